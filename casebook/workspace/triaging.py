"""`triage`: colleagues' marks, from the score tabs into history."""

import os
from contextlib import suppress

from msgspec import Struct

from casebook.analysis.marking import in_conflict
from casebook.analysis.rates import headline, tally
from casebook.errors import CasebookError, Unwritable
from casebook.history.marks import Mark
from casebook.history.outline import Outline
from casebook.reports.building import Reporter
from casebook.reports.overview import overview_mark, overview_tab
from casebook.sheets.opening import is_url
from casebook.text import counted
from casebook.triage.collecting import Collected, collect_marks
from casebook.workspace.home import Home, Location
from casebook.workspace.syncing import bank_if_sound, write_cases


class MarkRead(Struct):
    id: str
    run: int
    sample: int
    verdict: str | None
    category: str | None
    note: str
    reviewer: str


class RateChange(Struct):
    run: int
    before: float | None
    after: float | None


class Conflict(Struct):
    id: str
    marks: list[MarkRead]  # oldest first, so the last verdict counts


class Triaged(Struct):
    tabs: int
    added: int
    marks: list[MarkRead]
    problems: list[str]
    conflicts: list[Conflict]
    rates: list[RateChange]


def triage(home: Home, source: Location | None = None) -> Triaged:
    """Read the marks on the bank's score tabs, or on those of a copy at `source`."""
    before = Reporter(home.history)
    if not before.outlines:
        home.require_bank()
    before.find(None)
    collected = _from_copy(home, os.fspath(source)) if source else _from_own_workbooks(home)
    if not collected.tabs:
        home.require_bank()
        if collected.problems:
            raise CasebookError(*collected.problems)
    with home.history.lock():
        after = Reporter(home.history)
        _refresh_overviews(home, after, changed=bool(collected.added))
        home.read_like(after.find(None).header.conduct)
        if collected.added and (bank := bank_if_sound(home)):
            write_cases(home, bank)
        rates = [
            RateChange(new.number, _rate(old), _rate(new))
            for old, new in zip(before.outlines, after.outlines, strict=False)
        ]
    conflicts = {
        outcome.marks: Conflict(outcome.id, [_shown(mark) for mark in outcome.marks])
        for outline in after.outlines
        for outcome in outline.outcomes
        if outcome.marks and in_conflict(outcome.marks)
    }
    return Triaged(
        tabs=collected.tabs,
        added=len(collected.added),
        marks=[_shown(mark) for mark in collected.added],
        problems=collected.problems,
        conflicts=list(conflicts.values()),
        rates=[change for change in rates if change.before != change.after],
    )


def read_marks_first(home: Home) -> None:
    """What `run`, `resume` and `regrade` do by themselves. No trouble with a mark stops them."""
    for problem in _from_own_workbooks(home).problems:
        home.notify(problem)


def _from_own_workbooks(home: Home) -> Collected:
    total = Collected()
    for location in home.score_workbooks() if home.history.numbers() else ():
        # The bank's own marks keep one source when it is renamed.
        source = "" if location == home.location else home.relative(location)
        try:
            collected = collect_marks(home.history, home.spreadsheet(location), source)
        except CasebookError as error:
            collected = Collected(problems=[f"Marks were not read: {error}"])
        total = Collected(
            total.tabs + collected.tabs, total.added + collected.added, total.problems + collected.problems
        )
    return total


def _from_copy(home: Home, location: str) -> Collected:
    if not is_url(location) and not os.path.isfile(location):
        raise CasebookError(f"There is no file at {location}. Check the path.")
    source = home.relative(location)
    own = source == home.relative(home.location)
    collected = collect_marks(home.history, home.spreadsheet(location), "" if own else source)
    if not collected.tabs and not collected.problems:
        raise CasebookError(
            f"{location} has no score tab of this bank's {counted(len(home.history.numbers()), 'run')}. "
            "Check that it is the right file, and that its tabs still have their [casebook …] line."
        )
    return collected


def _refresh_overviews(home: Home, reporter: Reporter, *, changed: bool) -> None:
    """People triage with the workbook still open, so an Overview that was missed is owed until next time."""
    owed, mark = home.history.scratch("overview.owed"), overview_mark(home.history.name)
    if not changed and not owed.exists():
        return
    missed = False
    for location in home.score_workbooks():
        try:
            workbook = home.spreadsheet(location)
            if any(tab.mark == mark for tab in workbook.tabs()):
                workbook.publish([overview_tab(home.history.name, reporter.outlines)])
        except (Unwritable, CasebookError) as error:
            missed = True
            home.notify(f"The marks count, but the Overview waits for the next `casebook triage`. {error}")
    with suppress(OSError):
        if missed:
            owed.touch()
        else:
            owed.unlink()


def _rate(outline: Outline) -> float | None:
    return tally(headline(outline.outcomes)).pass_rate


def _shown(mark: Mark) -> MarkRead:
    return MarkRead(mark.case, mark.run, mark.sample, mark.verdict, mark.category, mark.note, mark.reviewer)
