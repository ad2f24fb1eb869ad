"""The history that a JSON bank brings, put into the schema's form with nothing lost."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta

AS_GIVEN = "as_given"

_Entry = dict[str, Any]
_Reader = Callable[[Any], Any]
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")


def _as(kind: Any) -> _Reader:
    return lambda value: msgspec.convert(value, kind, strict=False)


def _text(value: Any) -> str:
    return str(value) if type(value) in (int, float) else msgspec.convert(value, str)


def _optional_text(value: Any) -> str | None:
    return None if value is None else _text(value)


def _score(value: Any) -> float:
    score = msgspec.convert(value, Annotated[float, Meta(ge=0, le=100)], strict=False)
    return value if type(value) is int else float(score)


def _time(value: Any) -> str:
    text = msgspec.convert(value, str)
    moment = datetime.fromisoformat(text)
    return text if _RFC_3339.fullmatch(text) else moment.replace(tzinfo=moment.tzinfo or UTC).isoformat()


_count = _as(Annotated[int, Meta(ge=1, le=2**53)])
_SHARED: dict[str, _Reader] = {"run": _count, "run_id": _text, "sample": _count}
_READERS: dict[str, Mapping[str, _Reader]] = {
    "execution_history": _SHARED
    | {"model": _text, "mode": _text, "score": _score, "passed": _as(bool), "tested_at": _time}
    | dict.fromkeys(("prompt_version", "environment", "failure_reason"), _optional_text),
    "reviews": _SHARED
    | {"reviewed_at": _time}
    | dict.fromkeys(("verdict", "category", "note", "reviewer"), _optional_text),
}
NEEDED = ("run", "model", "score", "passed", "tested_at")
_NULL_IF_ABSENT = ("prompt_version", "failure_reason")


def mend_entries(key: str, entries: list[_Entry]) -> tuple[list[_Entry], list[_Entry]]:
    """Those that fit the schema or could be made to, and those, untouched, that lack what it needs."""
    fitting, unfit = [], []
    for entry in entries:
        mended = _mended(entry, _READERS[key])
        if key == "reviews":
            fitting.append(mended)
        elif all(name in mended for name in NEEDED):
            fitting.append(mended | {name: mended.get(name) for name in _NULL_IF_ABSENT})
        else:
            unfit.append(entry)
    return fitting, unfit


def _mended(entry: _Entry, readers: Mapping[str, _Reader]) -> _Entry:
    """A value that is changed or left out stays under `as_given`."""
    mended = {}
    for name, value in entry.items():
        with suppress(ValueError, msgspec.ValidationError):
            mended[name] = readers[name](value) if name in readers else value
    changed = {
        name: value
        for name, value in entry.items()
        if name not in mended or type(mended[name]) is not type(value) or mended[name] != value
    }
    if changed:
        mended[AS_GIVEN] = changed | ({AS_GIVEN: entry[AS_GIVEN]} if AS_GIVEN in entry else {})
    return mended
