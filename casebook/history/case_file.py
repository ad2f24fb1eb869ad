"""cases/<bank>.json: the bank as JSON, with a view of each case's history that only ever grows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from casebook.cases.case import Case
from casebook.cases.case_json import to_json
from casebook.files import replacing
from casebook.history.marks import Mark
from casebook.history.records import RunHeader
from casebook.history.summary import Outcome, RunSummary
from casebook.text import tidy_number

_EMPTY = Raw(b"[]")


class StoredCase(Struct):
    """What an earlier file holds of a case. It stays as bytes, since there may be a great deal of it."""

    id: str
    execution_history: Raw = _EMPTY
    reviews: Raw = _EMPTY


class _EntryKey(Struct, frozen=True, gc=False):
    run_id: str | None = None
    sample: int = 1


_KEYS = msgspec.json.Decoder(list[_EntryKey])
_ENTRIES = msgspec.json.Decoder(list[dict[str, Any]])


def read_stored(path: Path) -> dict[str, StoredCase]:
    """Raises `msgspec.DecodeError` if the file is not one that casebook wrote."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return {}
    return {stored.id: stored for stored in msgspec.json.decode(data, type=list[StoredCase])}


def stored_entries(stored: StoredCase) -> list[dict[str, Any]]:
    return _ENTRIES.decode(stored.execution_history)


def write_casefile(
    path: Path,
    cases: Iterable[Case],
    *,
    stored: Mapping[str, StoredCase],
    imported: Mapping[str, Mapping[str, Sequence[Any]]],
    summaries: Sequence[RunSummary],
    marks: Sequence[Mark],
    new_ids: Mapping[str, str] = {},
) -> None:
    """Keep every entry that is `stored` or `imported` from a JSON bank, and add those that are new.

    `new_ids` gives the id of each case that history knows by another.
    """
    stored = {**{new: stored[old] for old, new in new_ids.items() if old in stored}, **stored}
    graded: dict[str, list[tuple[RunHeader, Outcome]]] = {}
    for header, outcome in graded_outcomes(summaries):
        graded.setdefault(new_ids.get(outcome.id, outcome.id), []).append((header, outcome))
    reviews: dict[str, list[Any]] = {}
    for mark in marks:
        reviews.setdefault(new_ids.get(mark.case, mark.case), []).append(_review(mark))
    with replacing(path) as stream:
        stream.write(b"[")
        for index, case in enumerate(cases):
            before, given = stored.get(case.id) or StoredCase(case.id), imported.get(case.id, {})
            history = _with_unseen(bytes(before.execution_history), given.get("execution_history", ()))
            history = _extended(history, _new_entries(history, graded.get(case.id, ())))
            marked = _with_unseen(
                bytes(before.reviews), [*given.get("reviews", ()), *reviews.get(case.id, ())]
            )
            body = msgspec.json.format(msgspec.json.encode(to_json(case)), indent=2)[:-2]
            stream.write(b",\n" if index else b"\n")
            stream.write(b'%s,\n  "execution_history": %s,\n  "reviews": %s\n}' % (body, history, marked))
        stream.write(b"\n]\n")


def graded_outcomes(summaries: Iterable[RunSummary]) -> Iterator[tuple[RunHeader, Outcome]]:
    """Passes and failures. A fault or a tie is no verdict, and an edited journal is no witness."""
    for summary in summaries:
        if not summary.damage:
            for outcome in summary.outcomes:
                if outcome.graded_status in ("pass", "fail"):
                    yield summary.header, outcome


def entry_of(header: RunHeader, outcome: Outcome) -> dict[str, Any]:
    return {
        "run": header.number,
        "run_id": header.id,
        "sample": outcome.sample,
        "model": header.model,
        "prompt_version": header.answering.prompt_version,
        "environment": header.answering.environment,
        "mode": header.answering.mode,
        "score": tidy_number(outcome.score),
        "passed": outcome.graded_status == "pass",
        "failure_reason": outcome.failure_reason,
        "tested_at": outcome.tested_at,
    }


def _review(mark: Mark) -> dict[str, Any]:
    fields = ("run", "run_id", "sample", "verdict", "category", "note", "reviewer")
    own = {"own_category": mark.own_category} if mark.own_category else {}
    return {field: getattr(mark, field) for field in fields} | own | {"reviewed_at": mark.at}


def _new_entries(history: bytes, graded: Iterable[tuple[RunHeader, Outcome]]) -> list[dict[str, Any]]:
    present = {(key.run_id, key.sample) for key in _KEYS.decode(history)}
    new = [
        entry_of(header, outcome) for header, outcome in graded if (header.id, outcome.sample) not in present
    ]
    return sorted(new, key=lambda entry: entry["tested_at"])


def _with_unseen(array: bytes, entries: Sequence[Any]) -> bytes:
    if not entries:
        return array
    present = _ENTRIES.decode(array)
    unseen = []
    for entry in entries:
        if entry not in present:
            present.append(entry)
            unseen.append(entry)
    return _extended(array, unseen)


def _extended(array: bytes, entries: Sequence[Any]) -> bytes:
    """A JSON array with more entries, one to a line, and its earlier bytes as they were."""
    if not entries:
        return array
    start = array[:-1].rstrip()
    lines = b",\n    ".join(msgspec.json.format(msgspec.json.encode(entry), indent=0) for entry in entries)
    return b"%s%s\n    %s\n  ]" % (start, b"" if start == b"[" else b",", lines)
