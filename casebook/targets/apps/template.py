"""The placeholders of an app's table. They are filled into parsed values in one pass, so text stays text."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from casebook.targets.apps.exchange import Query, as_text

PLACEHOLDER = re.compile(r"\{\{([^{}\n]{1,120})\}\}")
ENV = "env."
_OWN: dict[str, Callable[[Query], object]] = {
    "question": lambda query: query.question,
    "messages": lambda query: query.listed,
    "system_prompt": lambda query: "\n\n".join(m.content for m in query.messages if m.role == "system"),
    "session": lambda query: query.session,
    "sample_id": lambda query: query.sample_id,
    "id": lambda query: query.case_id,
}
Lookup = Callable[[str], object]


def placeholders_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from (name.strip() for name in PLACEHOLDER.findall(value))
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from placeholders_in(inner)


def is_column(name: str) -> bool:
    return name not in _OWN and not name.startswith(ENV)


def lookup_for(query: Query, environment: Mapping[str, str]) -> Lookup:
    def find(name: str) -> object:
        if name in _OWN:
            return _OWN[name](query)
        return environment[name.removeprefix(ENV)] if name.startswith(ENV) else query.variables[name]

    return find


def fill(value: Any, find: Lookup) -> Any:
    """A placeholder that is a whole value keeps its type, so `{{messages}}` becomes a list."""
    if isinstance(value, dict):
        return {key: fill(inner, find) for key, inner in value.items()}
    if isinstance(value, list):
        return [fill(inner, find) for inner in value]
    if not isinstance(value, str):
        return value
    whole = PLACEHOLDER.fullmatch(value)
    return find(whole[1].strip()) if whole else fill_text(value, find)


def fill_text(text: str, find: Lookup) -> str:
    return PLACEHOLDER.sub(lambda at: as_text(find(at[1].strip())), text)
