"""A table from a pasted request: its question becomes a placeholder, and its secrets become variables."""

import base64
import json
import re
from typing import Any
from urllib.parse import parse_qsl, unquote

from casebook.errors import CasebookError
from casebook.targets.apps.exchange import parsed
from casebook.targets.apps.safety import is_secret_field, is_secret_name
from casebook.targets.apps.setup.curl import CurlRequest
from casebook.targets.apps.setup.question import QUESTION, address_with_question, with_question, with_session
from casebook.targets.apps.shapes import SESSION_KEY, key_of, places_in
from casebook.targets.apps.template import placeholders_in

# What a browser adds, and what the HTTP client must set itself.
_NOISE = re.compile(
    r"sec-.*|accept-(encoding|language)|content-length|host|connection|priority|dnt|pragma", re.I
)
_SHELL_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}|\$([A-Z_][A-Z0-9_]*)\b", re.A)
_SCHEME = re.compile(r"(Bearer|Basic|Token|Key) +", re.I)
_LIKE_A_KEY = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w.+/=-]{20,}", re.A)
_FORM = "application/x-www-form-urlencoded"
_BUILDERS = {
    "dify": r"/(chat-messages|workflows/run)/?$",
    "coze": r"/v3/chat/?$",
    "ragflow": r"/api/v1/(chats_openai|openai|chats)/(?P<chat_id>[^/]+)/(chat/)?completions/?$",
    "fastgpt": r"/api/v[12]/chat/completions/?$",
}
_FASTGPT_KEYS = {"chatId", "detail", "appId", "variables"}


class Draft:
    def __init__(self, name: str) -> None:
        self.table: dict[str, Any] = {}
        self.secrets: dict[str, str] = {}  # by variable. They are never written or shown
        self.origins: dict[str, str] = {}  # where each was in the request
        self.notes: list[str] = []
        self._stem = re.sub(r"\W+", "_", name, flags=re.A).strip("_").upper()[:30]

    def variable(self, suffix: str = "KEY") -> str:
        stem = self._stem if self._stem[:1].isalpha() else f"APP_{self._stem}".rstrip("_")
        return f"{stem}_{re.sub(r'[^A-Z0-9]+', '_', suffix.upper())[:25]}"

    def take(self, request: CurlRequest, question: str | None) -> None:
        """`question` is the text that each case's question replaces. Default: the likeliest."""
        if request.left_out:
            self.notes.append(f"Left out, as a table has no such setting: {', '.join(request.left_out)}.")
        headers = {
            name: self._header(name, value)
            for name, value in request.headers.items()
            if not _NOISE.fullmatch(name)
        }
        body = self._without_secrets(_body(request.body, headers))
        url = self._address(request.url, headers)
        if not self._take_builder(url, headers, body, question):
            self._take_plain(request.method, url, headers, body, question)
        for steps, value in places_in(self.table.get("body")):
            if value and re.fullmatch(r"user([_-]?id)?", key_of(steps), re.I) and "{{" not in str(value):
                self.notes.append(
                    f"Every case is sent with the same {key_of(steps)}. If the app remembers its users, "
                    'write "{{sample_id}}" there.'
                )

    def _take_plain(
        self, method: str | None, url: str, headers: dict[str, str], body: Any, question: str | None
    ) -> None:
        if not {"question", "messages"} & set(placeholders_in([url, body])):
            if body is not None and (marked := with_question(body, question)) is not None:
                body = marked
            else:
                url = address_with_question(url, question)
        body = with_session(body)
        has_null = (
            body is not None and "null" in (text := json.dumps(body, ensure_ascii=False)) and _has_null(body)
        )
        self.table = {
            "url": url,
            "method": None if method == ("GET" if body is None else "POST") else method,
            "headers": headers,
            "body": text if has_null else body,
        }
        self.table = {key: value for key, value in self.table.items() if value}

    def _take_builder(self, url: str, headers: dict[str, str], body: Any, question: str | None) -> bool:
        address = url.partition("?")[0]
        kind, found = next(
            ((k, m) for k, path in _BUILDERS.items() if (m := re.search(path, address))), (None, None)
        )
        bearer = next((name for name in headers if name.lower() == "authorization"), "")
        key = re.fullmatch(r"Bearer \{\{env\.(\w+)\}\}", headers.get(bearer, ""))
        if not (found and key and isinstance(body, dict)) or (
            kind == "fastgpt" and not _FASTGPT_KEYS & set(body)
        ):
            return False
        inputs = body.get("inputs") or body.get("custom_variables") or body.get("variables") or {}
        is_workflow = "workflows" in found[0]
        table: dict[str, Any] = {
            "kind": kind,
            "url": address[: found.start()] if kind == "ragflow" else address,
            "api_key_env": key[1],
            "headers": {name: value for name, value in headers.items() if name != bearer},
            "inputs": (with_question(inputs, question) or {"query": QUESTION}) if is_workflow else inputs,
            "output": "text" if is_workflow else None,
            "bot_id": body.get("bot_id"),
            "app_id": body.get("appId"),
            "chat_id": found.groupdict().get("chat_id"),
        }
        table["inputs"] = {name: value for name, value in table["inputs"].items() if not _has_null(value)}
        self.table = {name: value for name, value in table.items() if value}
        return True

    def _hidden(self, value: str, origin: str, suffix: str = "KEY") -> str:
        variable = next((name for name, known in self.secrets.items() if known == value), None)
        if variable is None:
            variable = self.variable(suffix)
            while variable in self.secrets:
                variable += "_2"
            self.secrets[variable], self.origins[variable] = value, origin
        return f"{{{{env.{variable}}}}}"

    def _header(self, name: str, value: str) -> str:
        named = _from_shell(value)
        scheme = found[0] if (found := _SCHEME.match(value)) else ""
        is_secret = (
            is_secret_name(name) or scheme or _LIKE_A_KEY.fullmatch(value.replace("application/", " "))
        )
        if "{{" in named and name.lower() != "cookie":
            return named
        if not value or not is_secret or "{{" in value:
            return named
        origin = f'the header {name}, after "{scheme.strip()}"' if scheme else f"the header {name}"
        is_key = name.lower() == "authorization" or name.lower().endswith("key")
        suffix = "KEY" if is_key else re.sub("^x-", "", name, flags=re.I)
        return scheme + self._hidden(value.removeprefix(scheme), origin, suffix)

    def _address(self, url: str, headers: dict[str, str]) -> str:
        if login := re.match(r"(\w+://)([^/?#]+)@", url):
            encoded = base64.b64encode(unquote(login[2]).encode()).decode()
            headers["Authorization"] = "Basic " + self._hidden(
                encoded, "the address's name:password, in base64"
            )
            url = login[1] + url[login.end() :]

        def field(found: re.Match[str]) -> str:
            name, value = found[1], unquote(found[2])
            if SESSION_KEY.fullmatch(name):
                return f"{name}={{{{session}}}}"
            is_secret = value and "{{" not in value and (is_secret_name(name) or name == "code")
            return f"{name}={self._hidden(value, f'{name} in the address')}" if is_secret else found[0]

        return re.sub(r"(?<=[?&])([^=&]+)=([^&#]*)", field, _from_shell(url))

    def _without_secrets(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {key: self._without_secrets(inner, key) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._without_secrets(inner, name) for inner in value]
        if isinstance(value, str) and is_secret_name(name) and _SHELL_VARIABLE.fullmatch(value):
            return _from_shell(value)
        return self._hidden(value, f"{name} in the body") if is_secret_field(name, value) else value


def _from_shell(text: str) -> str:
    return _SHELL_VARIABLE.sub(lambda found: f"{{{{env.{found[1] or found[2]}}}}}", text)


def _body(text: str | None, headers: dict[str, str]) -> Any:
    """Takes out a `Content-Type` that says no more than the body does."""
    header = next((name for name in headers if name.lower() == "content-type"), "Content-Type")
    declared = headers.get(header, "").lower()
    if text is None:
        return None
    if isinstance(value := parsed(text), dict | list):
        if declared.startswith("application/json"):
            del headers[header]
        return value
    if "json" in declared or text.lstrip().startswith("{"):
        raise CasebookError("The curl command's body is not valid JSON. Mend it, or paste all of it.")
    if _FORM in declared or (not declared and re.match(r"[\w.-]+=", text)):
        headers[header] = _FORM
        return dict(parse_qsl(text, keep_blank_values=True))
    return text


def _has_null(value: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value is None or any(map(_has_null, inner))
