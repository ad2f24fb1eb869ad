"""Marks into history, from a workbook's score tabs or one at a time. Reading twice adds nothing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress

import msgspec
from msgspec import Struct

from casebook.history.ledger import TabAdded
from casebook.history.marks import Mark
from casebook.history.score_tab_format import TabSignature, score_tabs
from casebook.history.store import History
from casebook.history.summary import RunSummary
from casebook.sheets.protocol import Grid, Spreadsheet, TabInfo
from casebook.text import digest
from casebook.triage.mark_reader import read_tab

_TABS_AT_ONCE = 20
_Row = tuple[str, str, str, int]


class Collected(Struct):
    tabs: int = 0
    added: list[Mark] = []
    problems: list[str] = []
    unread: list[str] = []  # the tabs that have such problems


class _Settled(Struct):
    """A cache: the tabs that held nothing new while history had this many marks."""

    marks: int = 0
    fingerprints: set[str] = set()


def collect_marks(
    history: History,
    workbook: Spreadsheet,
    source: str,
    categories: Mapping[str, str] = {},
    *,
    record: bool = True,
) -> Collected:
    """Tabs of other banks' runs are passed over, and so are those unchanged since they were last read.

    `categories` are the team's own. Without `record`, the new marks are only found.
    """
    summaries = {summary.header.id: summary for summary in history.summaries()}
    present = workbook.tabs()
    branches = history.branches()
    tabs = [
        (tab, msgspec.structs.replace(signature, run_id=run_id))
        for tab, signature in score_tabs(present)
        if (run_id := branches.get(signature.digest, signature.run_id)) in summaries
    ]
    collected = Collected(len(tabs), problems=[*_lost_lines(history, workbook, present, summaries)])
    if not tabs:
        return collected
    with history.lock() if record else nullcontext():
        recorded, cache, settled = history.marks(), history.scratch(f"{digest(source)}.triaged"), _Settled()
        with suppress(OSError, msgspec.DecodeError):
            settled = msgspec.json.decode(cache.read_bytes(), type=_Settled)
        clean = settled.fingerprints if settled.marks <= len(recorded) else set()
        # A tab and its copies are read together, or a mark on one could be taken for a change to another.
        changed = {signature for tab, signature in tabs if tab.fingerprint not in clean}
        to_read = sorted(
            ((tab, signature) for tab, signature in tabs if signature in changed),
            key=lambda pair: pair[1].number,
        )
        clean = {tab.fingerprint for tab, _ in tabs if tab.fingerprint}
        read: list[Mark] = []
        for (tab, signature), grid in zip(
            to_read, _grids(workbook, [tab.name for tab, _ in to_read]), strict=True
        ):
            reading = read_tab(
                grid,
                signature,
                summaries[signature.run_id],
                workbook=workbook.name,
                source=source,
                categories=categories,
            )
            read += reading.marks
            collected.problems += reading.problems
            if reading.problems:
                collected.unread.append(tab.name)
                clean.discard(tab.fingerprint or "")
        collected.added = _new_marks(read, recorded)
        if not record:
            return collected
        history.add_marks(collected.added)
        with suppress(OSError):
            cache.write_bytes(msgspec.json.encode(_Settled(len(recorded) + len(collected.added), clean)))
    return collected


def record_mark(history: History, mark: Mark) -> bool:
    """Add a mark that is on no tab, unless the latest one on its answer says the same.

    It has no `tab_digest`, so it is never taken for a change to a row, which the row would then undo.
    """

    def answer(mark: Mark) -> tuple[str | None, ...]:
        return mark.case, mark.question_hash, mark.key_hash, mark.answer_hash

    with history.lock():
        earlier = [other for other in history.marks() if answer(other) == answer(mark)]
        is_new = not _said_already(mark, earlier[-1:])
        if is_new:
            history.add_marks([mark])
    return is_new


def _new_marks(read: Iterable[Mark], recorded: Iterable[Mark]) -> list[Mark]:
    """`read` comes from one workbook."""
    known = _by_row(recorded)
    new = []
    for row, marks in _by_row(read).items():
        before = known.setdefault(row, [])
        own = [mark for mark in before if mark.source == marks[0].source]
        # A row that was read from this workbook before counts whenever it changes, even back again.
        # In a copy of the workbook or of the tab, only what has never been seen is news.
        latest = own[-1:] if len(marks) == 1 else []
        for mark in marks:
            if not _said_already(mark, latest or before):
                new.append(mark)
                before.append(mark)
    return new


def _by_row(marks: Iterable[Mark]) -> dict[_Row, list[Mark]]:
    rows: dict[_Row, list[Mark]] = {}
    for mark in marks:
        rows.setdefault((mark.run_id, mark.tab_digest, mark.case, mark.sample), []).append(mark)
    return rows


def _said_already(mark: Mark, earlier: Sequence[Mark]) -> bool:
    """A cell that has been cleared says nothing."""
    return any(
        mark.verdict in (None, other.verdict)
        and (not mark.category or (mark.category, mark.own_category) == (other.category, other.own_category))
        and mark.note in ("", other.note)
        and mark.reviewer in ("", other.reviewer)
        for other in earlier
    )


def _lost_lines(
    history: History, workbook: Spreadsheet, present: Sequence[TabInfo], summaries: Mapping[str, RunSummary]
) -> Iterator[str]:
    """Marked tabs whose top lines were deleted. A name is too little to trust, so they are not read."""
    added = {
        entry.tab: TabSignature(entry.run, entry.run_id, entry.head)
        for entry in history.ledger()
        if isinstance(entry, TabAdded) and entry.run_id in summaries
    }
    for grid in _grids(workbook, [tab.name for tab in present if not tab.signature and tab.name in added]):
        signature = added[grid.name]
        if read_tab(grid, signature, summaries[signature.run_id], workbook=workbook.name, source="").marks:
            yield (
                f"{workbook.name}, tab {grid.name}: the line that says whose tab it is has gone, so its "
                f"marks were not read. If it is run {signature.number}'s, add a row on top that says "
                f"[casebook {signature}]"
            )


def _grids(workbook: Spreadsheet, names: Sequence[str]) -> Iterator[Grid]:
    for start in range(0, len(names), _TABS_AT_ONCE):
        yield from workbook.read(names[start : start + _TABS_AT_ONCE])
