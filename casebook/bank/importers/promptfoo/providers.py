"""promptfoo's providers: an HTTP one becomes an app's table, and a model's tools go to the cases."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any
from urllib.parse import urlencode, urlsplit

from msgspec.structs import replace

from casebook.bank.headers import column_of
from casebook.bank.importers.datasets import Lose, Unusable
from casebook.bank.importers.fields import as_list, decoded, text_of
from casebook.bank.importers.promptfoo.documents import FILE, load, referred, typed
from casebook.bank.importers.promptfoo.suite import PromptfooSuite
from casebook.cases.case import Case
from casebook.cases.tools import tools_from_json
from casebook.errors import CasebookError
from casebook.prompts import ScriptedTool
from casebook.text import excerpt

_CARRIED = ("url", "method", "headers", "body", "queryParams", "transformResponse", "responseParser")
_TAG = re.compile(r"\{\{(.*?)\}\}|\{%.*?%\}", re.DOTALL)
_STEP = r"""\??\.([A-Za-z_]\w*)|(?:\?\.)?\[(\d+)\]|(?:\?\.)?\[["']([^"'\\]+)["']\]"""
_TAKEN = ("question", "messages", "system_prompt", "session", "sample_id", "id")

Asked = tuple[Case, dict[str, Any]]  # a case, and the variables of its test


class Providers:
    def __init__(self, suite: PromptfooSuite, lose: Lose) -> None:
        self._suite, self._lose = suite, lose
        self._entries = list(self._flattened(suite.providers()))
        self.tools = self._tools()
        self.columns: dict[str, str] = {}  # the header for each variable that an app is sent

    def apps(self, asked: Sequence[Asked]) -> dict[str, dict[str, Any]]:
        """The tables for casebook.toml, by name. They are yet to be checked."""
        tables: dict[str, dict[str, Any]] = {}
        for kind, label, config in self._entries:
            if not re.match(r"https?(?:$|://)", kind):
                self._lose(f"the provider `{excerpt(kind)}` is no part of a bank. Name a model with --model.")
                continue
            config = {"url": kind} | config
            name = _name(label, text_of(config["url"]))
            name += f"-{len(tables) + 1}" * (name in tables)
            try:
                tables[name] = self._table(name, config, asked)
            except Unusable as error:
                self._lose(f"the provider {name} was left out, because {error}. Use `casebook connect`.")
        return tables

    def with_columns(self, case: Case, variables: dict[str, Any]) -> Case:
        cells = {header: text_of(variables.get(name)) for name, header in self.columns.items()}
        return replace(case, variables=case.variables | cells)

    def _flattened(self, entries: Any, may_refer: bool = True) -> Iterator[tuple[str, str, dict[str, Any]]]:
        for entry in as_list(entries):
            if isinstance(entry, dict) and "id" not in entry and len(entry) == 1:
                ((kind, inner),) = entry.items()
                entry = (inner if isinstance(inner, dict) else {}) | {"id": kind}
            fields = entry if isinstance(entry, dict) else {"id": entry}
            kind = text_of(fields.get("id"))
            try:
                if may_refer and kind.startswith(FILE):
                    yield from self._flattened(load(referred(self._suite.folder, kind)[0]), False)
                else:
                    yield kind, text_of(fields.get("label")), self._suite.mapping(fields.get("config"))
            except Unusable as error:
                self._lose(f"a provider was left out, because {error}.")

    def _tools(self) -> tuple[ScriptedTool, ...]:
        configs = [config for _, _, config in self._entries if config.get("tools") or config.get("functions")]
        if any(config.get("tools") != configs[0].get("tools") for config in configs):
            self._lose("its providers have different tools, and only the first one's were used.")
        if any("functionToolCallbacks" in config for config in configs):
            self._lose("`functionToolCallbacks` is code, which casebook never runs from a file.")
        return tools_in(self._suite, configs[0], self._lose) if configs else ()

    def _table(self, name: str, config: dict[str, Any], asked: Sequence[Asked]) -> dict[str, Any]:
        if needed := [
            key for key in ("request", "transformRequest", "auth", "signatureAuth") if key in config
        ]:
            raise Unusable(f"casebook cannot carry its `{needed[0]}`")
        for key in sorted(config.keys() - {*_CARRIED, "sessionParser"}):
            self._lose(f"`{key}` of the provider {name} was left out.")
        url, query = text_of(config["url"]), config.get("queryParams")
        if isinstance(query, dict) and query:
            pairs = {key: re.sub(r"\{\{\s*(.*?)\s*\}\}", r"{{\1}}", text_of(v)) for key, v in query.items()}
            url += ("&" if "?" in url else "?") + urlencode(pairs, safe="{}")
        body = config.get("body")
        if isinstance(body, str) and body.startswith(FILE):
            body = self._suite.resolve(body)
        if isinstance(body, str):  # `{"q": {{prompt | dump}}}` is no JSON until it is filled in
            body = decoded(re.sub(r"\{\{\s*([\w.]+)\s*\|\s*dump\s*\}\}", r'"{{\1}}"', body))
        headers = {key: text_of(value) for key, value in self._suite.mapping(config.get("headers")).items()}
        method = text_of(config.get("method")).upper()
        parts = {"url": url, "method": method != "POST" and method, "headers": headers, "body": typed(body)}
        columns: dict[str, str] = {}
        table: dict[str, Any] = _renamed(parts, partial(_placeholder, asked, columns))
        table["answer"] = _path(config.get("transformResponse") or config.get("responseParser"), "json")
        table["session"] = _path(config.get("sessionParser"), "data.body")
        self.columns |= columns
        return {key: value for key, value in table.items() if value}


def tools_in(suite: PromptfooSuite, config: dict[str, Any], lose: Lose) -> tuple[ScriptedTool, ...]:
    """Those of a provider's `config` or of a test's `options`."""
    try:
        listed = [
            tool
            for each in as_list(config.get("tools") or config.get("functions"))
            for tool in as_list(load(referred(suite.folder, each)[0]) if isinstance(each, str) else each)
        ]
        tools = tools_from_json(typed(listed))
    except (Unusable, CasebookError) as error:
        lose(f"its tools were left out: {str(error).rstrip('.')}.")
        return ()
    if tools:
        lose('promptfoo has no result for a call. Write each tool\'s "result" in the column tools.')
    return tools


def _name(label: str, url: str) -> str:
    try:
        host = urlsplit(url).hostname or ""
    except ValueError:
        host = ""
    named = re.fullmatch(r"(?:(?:www|api)\.)?([a-z][\w-]*)\..+", host)
    return re.sub(r"[^\w-]+", "-", label.lower()).strip("-") or (named[1] if named else "app")


def _renamed(value: Any, placeholder: "partial[str]") -> Any:
    if isinstance(value, dict):
        return {key: _renamed(inner, placeholder) for key, inner in value.items()}
    if isinstance(value, list):
        return [_renamed(inner, placeholder) for inner in value]
    return _TAG.sub(lambda tag: f"{{{{{placeholder(tag)}}}}}", value) if isinstance(value, str) else value


def _placeholder(asked: Sequence[Asked], columns: dict[str, str], tag: re.Match[str]) -> str:
    """casebook's name for what a tag of promptfoo's fills in."""
    name = re.sub(r"\s*\|\s*(?:dump|safe|urlencode)\b", "", tag[1] or "").strip()
    if not re.fullmatch(r"(?:env\.)?\w+", name):
        raise Unusable(f"its template computes {excerpt(tag[0], 40)}, which casebook does not run")
    if name.startswith("env."):
        return name
    if name == "sessionId":
        return "session"
    if name == "prompt":
        return "messages" if any(case.system_prompt or case.conversation for case, _ in asked) else "question"
    if not any(name in variables for _, variables in asked):
        raise Unusable(f"it needs the variable `{name}`, which no test gives")
    if all(variables.get(name) == case.user_input for case, variables in asked):
        return "question"
    if name in ("id", "system_prompt") and all(v.get(name, "") == getattr(case, name) for case, v in asked):
        return name
    return columns.setdefault(name, f"var {name}" if column_of(name) or name in _TAKEN else name)


def _path(expression: Any, start: str) -> str:
    """JavaScript that only walks into the reply, such as `json.choices[0].text`, as JMESPath."""
    text = text_of(expression).strip().removesuffix(";")
    if text in ("", "text"):
        return ""
    if not re.fullmatch(rf"{re.escape(start)}(?:{_STEP})*", text):
        raise Unusable(f"`{excerpt(text, 40)}` is code, which casebook never runs from a file")
    steps = re.findall(_STEP, text.removeprefix(start))
    path = "".join(f".{key}" if key else f"[{at}]" if at else f'."{quoted}"' for key, at, quoted in steps)
    return path.removeprefix(".") or "@"
