"""Loosely typed fields of other formats as the parts of a case."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from casebook.attachments.incoming import NO_WORDS
from casebook.cases.attachment import Attachment, NewAttachment
from casebook.cases.case import Case, Rule
from casebook.cases.categories import parse_category
from casebook.prompts import Message
from casebook.text import counted

_PLACES_SHOWN = 3


class Losses:
    """What could not be carried over. A cause is told once, with the first places that it applies to."""

    def __init__(self) -> None:
        self._places: dict[str, dict[str, None]] = {}

    def add(self, place: str, cause: str) -> None:
        self._places.setdefault(cause, {})[place] = None

    def lines(self) -> list[str]:
        return [f"{_listed(list(places))}: {cause}" for cause, places in self._places.items()]


def _listed(places: list[str]) -> str:
    file = places[0].rpartition(", ")[0] + ", "
    shown = ", ".join([places[0], *(place.removeprefix(file) for place in places[1:_PLACES_SHOWN])])
    more = len(places) - _PLACES_SHOWN
    return f"{shown} and {counted(more, 'other')}" if more > 0 else shown


def text_of(value: object) -> str:
    """Any JSON value as text. Null and NaN are blank."""
    if value is None or value != value:
        return ""
    return str(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def is_filled(value: object) -> bool:
    return text_of(value).strip() not in ("", "[]", "{}")


def decoded(value: Any) -> Any:
    """A CSV cell may hold a JSON list or object."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if is_filled(value) else []


def numbered(letter: str, rules: Iterable[tuple[str, float | None]]) -> tuple[Rule, ...]:
    """Texts and weights as rules `I1`, `I2`… or `N1`, `N2`…, each on one line."""
    lines = ((" ".join(filter(None, map(str.strip, text.splitlines()))), weight) for text, weight in rules)
    kept = [(text, weight) for text, weight in lines if text]
    return tuple(Rule(f"{letter}{number}", *rule) for number, rule in enumerate(kept, 1))


def case_from_messages(messages: Sequence[Message], case_id: str = "") -> Case | None:
    """The case that asks these messages. None unless the user speaks last.

    What was attached to any turn goes with the question, and is yet to be checked.
    """
    attachments = tuple(
        NewAttachment("", each.name, data=each.data) if each.data else Attachment(each.name)
        for message in messages
        for each in message.media
    )
    turns = [
        Message(message.role, message.content.strip() or NO_WORDS) if message.media else message
        for message in messages
        if message.role != "system"
    ]
    if not turns or turns[-1].role != "user" or not turns[-1].content.strip():
        return None
    system = "\n\n".join(message.content for message in messages if message.role == "system")
    return Case(case_id, turns[-1].content, system, tuple(turns[:-1]), attachments=attachments)


def described(case: Case, metadata: Mapping[str, Any]) -> Case:
    """Put another tool's metadata in casebook's own columns where they exist, and keep the rest."""
    rest = {str(key): value for key, value in metadata.items() if is_filled(value)}
    category = parse_category(text_of(rest.get("failure_category")))
    if category:
        del rest["failure_category"]
    domain = text_of(rest.pop("domain", None) or rest.pop("category", None))
    return replace(
        case,
        domain=domain or case.domain,
        failure_category=category,
        tags=(*case.tags, *map(text_of, as_list(decoded(rest.pop("tags", None))))),
        difficulty=text_of(rest.pop("difficulty", None)) or None,
        metadata=case.metadata | {key: text_of(value) for key, value in rest.items()},
    )
