"""The workspace's HTTP apps as promptfoo's providers."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

_PLACEHOLDER = re.compile(r"\{\{([^{}\n]{1,120})\}\}")
_PLAIN_PATH = re.compile(r'(?:(?:^|\.)(?:[A-Za-z_]\w*|"[^"\\]+")|\[\d+\])+', re.ASCII)
_OWN = {"session": "sessionId", "sample_id": "sessionId"}
_CARRIED = ("url", "method", "headers", "api_key_env", "body", "answer", "session")
_STREAMED = ("event", "end", "cumulative")


def variable_name(name: str) -> str:
    """A header as a name that a template can hold."""
    spelled = re.sub(
        r"\W", lambda found: "_" if found[0].isascii() else f"u{ord(found[0]):x}", name, flags=re.A
    )
    return f"_{spelled}" if spelled[:1].isdigit() or spelled == "prompt" else spelled


def names_in(table: Any) -> Iterator[str]:
    """What a test's variables must give the app."""
    found = (
        name.strip() for name in _PLACEHOLDER.findall(json.dumps(table, ensure_ascii=False, default=str))
    )
    return (name for name in found if name not in _OWN and not name.startswith("env."))


def why_not_portable(table: Mapping[str, Any]) -> str | None:
    if "kind" in table or "url" not in table:
        return "only a plain HTTP app needs no code"
    if any(table.get(key) for key in _STREAMED):
        return "reading its stream needs code"
    if not all(_PLAIN_PATH.fullmatch(table[key]) for key in ("answer", "session") if key in table):
        return "its paths would need code"
    return None


def provider_for(name: str, table: Mapping[str, Any], left_out: list[str]) -> dict[str, Any]:
    if others := [key for key in table if key not in _CARRIED]:
        left_out.append(
            f"promptfoo has no place for these keys of the app {name}, so they were left out: "
            f"{', '.join(others)}."
        )
    body, headers = table.get("body"), dict(table.get("headers", {}))
    if isinstance(body, str) and body.lstrip().startswith(('{"', "{ ", "{\n", "[")):
        try:
            body = json.loads(body)
        except ValueError:
            body = table["body"]
    if "api_key_env" in table:
        headers["Authorization"] = f"Bearer {{{{env.{table['api_key_env']}}}}}"
    if isinstance(body, dict | list) and "content-type" not in map(str.lower, headers):
        headers["Content-Type"] = "application/json"
    config = {
        "url": _renamed(table["url"], " | urlencode"),
        "method": table.get("method", "GET" if body is None else "POST").upper(),
        "headers": _renamed(headers),
        "body": _renamed(body),
        "transformResponse": _javascript("json", table["answer"]) if "answer" in table else "text",
        "sessionParser": _javascript("data.body", table["session"]) if "session" in table else None,
    }
    return {"id": "http", "label": name, "config": {key: value for key, value in config.items() if value}}


def _renamed(value: Any, escape: str = "") -> Any:
    def tag(found: re.Match[str]) -> str:
        name = found[1].strip()
        return f"{{{{{name if name.startswith('env.') else _OWN.get(name, variable_name(name)) + escape}}}}}"

    if isinstance(value, dict):
        return {key: _renamed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_renamed(inner) for inner in value]
    return _PLACEHOLDER.sub(tag, value) if isinstance(value, str) else value


def _javascript(start: str, path: str) -> str:
    steps = path if path.startswith("[") else f".{path}"
    return start + re.sub(r'\.("[^"]+")', r"[\1]", steps)
