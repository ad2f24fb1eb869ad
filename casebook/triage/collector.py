"""Marks from a workbook's score tabs into history."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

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
from casebook.triage.new_marks import new_marks

_TABS_AT_ONCE = 20


class Collected(Struct):
    tabs: int = 0
    added: list[Mark] = []
    problems: list[str] = []


class _Settled(Struct):
    """A cache: the tabs that held nothing new while history had this many marks."""

    marks: int = 0
    fingerprints: set[str] = set()


def collect_marks(history: History, workbook: Spreadsheet, source: str) -> Collected:
    """Tabs of other banks' runs are passed over, and so are those unchanged since they were last read."""
    summaries = {summary.header.id: summary for summary in history.summaries()}
    present = workbook.tabs()
    tabs = [(tab, mark) for tab, mark in score_tabs(present) if mark.run_id in summaries]
    collected = Collected(len(tabs), problems=[*_lost_lines(history, workbook, present, summaries)])
    if not tabs:
        return collected
    with history.lock():
        recorded, cache, settled = history.marks(), history.scratch(f"{digest(source)}.triaged"), _Settled()
        with suppress(OSError, msgspec.DecodeError):
            settled = msgspec.json.decode(cache.read_bytes(), type=_Settled)
        clean = settled.fingerprints if settled.marks <= len(recorded) else set()
        # A tab and its copies are read together, or a mark on one could be taken for a change to another.
        changed = {mark for tab, mark in tabs if tab.fingerprint not in clean}
        to_read = sorted(
            ((tab, mark) for tab, mark in tabs if mark in changed), key=lambda pair: pair[1].number
        )
        clean = {tab.fingerprint for tab, _ in tabs if tab.fingerprint}
        read: list[Mark] = []
        for (tab, mark), grid in zip(
            to_read, _grids(workbook, [tab.name for tab, _ in to_read]), strict=True
        ):
            reading = read_tab(grid, mark, summaries[mark.run_id], workbook=workbook.name, source=source)
            read += reading.marks
            collected.problems += reading.problems
            if reading.problems:
                clean.discard(tab.fingerprint or "")
        collected.added = new_marks(read, recorded)
        history.add_marks(collected.added)
        with suppress(OSError):
            cache.write_bytes(msgspec.json.encode(_Settled(len(recorded) + len(collected.added), clean)))
    return collected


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
        mark = added[grid.name]
        if read_tab(grid, mark, summaries[mark.run_id], workbook=workbook.name, source="").marks:
            yield (
                f"{workbook.name}, tab {grid.name}: the line that says whose tab it is has gone, so its "
                f"marks were not read. If it is run {mark.number}'s, add a row on top that says "
                f"[casebook {mark}]"
            )


def _grids(workbook: Spreadsheet, names: Sequence[str]) -> Iterator[Grid]:
    for start in range(0, len(names), _TABS_AT_ONCE):
        yield from workbook.read(names[start : start + _TABS_AT_ONCE])
