"""Mending a cases/<bank>.json that came from the other copy, and so has that copy's run numbers."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from casebook.files import replacing
from casebook.history.case_file import entry_of, graded_outcomes
from casebook.history.store import History


def drop_misnumbered(path: Path, history: History) -> None:
    """They are written again from the journals and the marks."""
    summaries = history.summaries()
    numbers = {summary.header.id: summary.number for summary in summaries}
    forked = {each.journal_id for each in history.placements() if each.id != each.journal_id}
    true = {(h.id, each.id, each.sample): entry_of(h, each) for h, each in graded_outcomes(summaries)}

    def holds(case_id: object, key: str, entry: Any) -> bool:
        run_id = entry.get("run_id")
        if key == "execution_history" and run_id in forked:  # it may be the other branch's
            return bool(entry == true.get((run_id, str(case_id), entry.get("sample"))))
        return bool(numbers.get(run_id, entry.get("run")) == entry.get("run"))

    # A file that is not as casebook writes it is dealt with when it is written.
    with suppress(FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError, AttributeError, TypeError):
        cases, dropped = msgspec.json.decode(path.read_bytes(), type=list[dict[str, Any]]), False
        for case in cases:
            for key in case.keys() & {"execution_history", "reviews"}:
                kept = [entry for entry in case[key] if holds(case.get("id"), key, entry)]
                dropped |= len(kept) < len(case[key])
                case[key] = kept
        if dropped:
            with replacing(path) as stream:
                stream.write(msgspec.json.format(msgspec.json.encode(cases), indent=2) + b"\n")
