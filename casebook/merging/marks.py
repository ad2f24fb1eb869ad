"""Taking in the marks in the other copy's log."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from casebook.history.hash_chain import Chain
from casebook.history.marks import Mark
from casebook.history.store import History
from casebook.merging.other_copy import OtherCopy
from casebook.merging.runs import Match


def take_marks(history: History, copy: OtherCopy, matches: Sequence[Match]) -> None:
    """A mark is the same mark in every copy, whatever its run is called there and however it came."""
    by_id = {match.theirs.header.id: match for match in matches}
    their_journals = {run_id: match.theirs.journal_id for run_id, match in by_id.items()}
    our_journals = {placement.id: placement.journal_id for placement in history.placements()}
    held = Counter(_identity(mark, our_journals) for mark in history.logged_marks(Chain()))
    new = []
    for mark in copy.history.logged_marks(Chain()):
        held[identity := _identity(mark, their_journals)] -= 1
        if held[identity] < 0:
            match = by_id.get(mark.run_id)
            placed = replace(mark, run=match.number, run_id=match.id) if match else mark
            new.append(replace(placed, source=copy.source_of(mark.source)))
    history.add_marks(new)


def _identity(mark: Mark, journals: Mapping[str, str]) -> Mark:
    return replace(mark, run=0, run_id=journals.get(mark.run_id, mark.run_id), source="")
