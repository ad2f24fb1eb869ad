"""`triage`: colleagues' marks, from the score tabs into history."""

import os
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from casebook.analysis.marked_verdicts import in_conflict
from casebook.analysis.pass_rates import headline, tally
from casebook.commands.sync import bank_if_valid, write_cases
from casebook.commands.triage_archives import Archives
from casebook.context import Context, Location
from casebook.errors import CasebookError, Unwritable
from casebook.exit_codes import CommandResult
from casebook.history.marks import Mark
from casebook.history.summary import RunSummary
from casebook.reports.overview import overview_signature, overview_tab
from casebook.reports.publisher import OVERVIEW_OWED
from casebook.reports.reporter import Reporter
from casebook.sheets.locations import is_url
from casebook.text import counted
from casebook.triage.collector import Collected, collect_marks
from casebook.triage.marks_file import collect_page_marks


class MarkRead(Struct):
    id: str
    run: int
    sample: int
    verdict: str | None
    category: str | None
    note: str
    reviewer: str
    own_category: str | None = None


class RateChange(Struct):
    run: int
    before: float | None
    after: float | None


class Conflict(Struct):
    id: str
    marks: list[MarkRead]  # oldest first, so the last verdict counts


class TriageResult(CommandResult):
    tabs: int
    added: int
    marks: list[MarkRead]
    problems: list[str]
    conflicts: list[Conflict]
    rates: list[RateChange]


def triage(context: Context, source: Location | None = None) -> TriageResult:
    """Read the marks on the bank's score tabs, or at `source`: a copy, or a dashboard's file of marks."""
    before = Reporter(context.history)
    if not before.summaries:
        context.require_bank()
    before.find(None)
    collected = (
        _from_copy(context, os.fspath(source)) if source else _from_own_workbooks(context, every_archive=True)
    )
    if not collected.tabs and not source:
        context.require_bank()
        if collected.problems:
            raise CasebookError(*collected.problems)
    with context.history.lock():
        after = Reporter(context.history)
        refresh_overviews(context, after, changed=bool(collected.added))
        if collected.added and (bank := bank_if_valid(context, after.find(None).header.controls)):
            write_cases(context, bank)
        rates = [
            RateChange(new.number, _rate(old), _rate(new))
            for old, new in zip(before.summaries, after.summaries, strict=False)
        ]
    conflicts = {
        outcome.marks: Conflict(outcome.id, [_shown(mark) for mark in outcome.marks])
        for summary in after.summaries
        for outcome in summary.outcomes
        if outcome.marks and in_conflict(outcome.marks)
    }
    return TriageResult(
        tabs=collected.tabs,
        added=len(collected.added),
        marks=[_shown(mark) for mark in collected.added],
        problems=collected.problems,
        conflicts=list(conflicts.values()),
        rates=[change for change in rates if change.before != change.after],
    )


def read_marks_first(context: Context) -> None:
    """What `run`, `resume` and `regrade` do by themselves. No trouble with a mark stops them."""
    context.warn_of_missing_history(context.history)
    for problem in _from_own_workbooks(context).problems:
        context.notify(problem)


def warn_of_unread_marks(context: Context) -> None:
    """For commands that show figures and change nothing."""
    with suppress(CasebookError, OSError):
        found = _from_own_workbooks(context, record=False)
        if found.added or found.unread:
            what = counted(len(found.added), "mark") if found.added else "marks that cannot be read"
            context.notify(
                f"These figures leave out {what} on the score tabs. Read marks with `casebook triage`."
            )


def read_workbook(context: Context, location: str, *, record: bool = True) -> Collected:
    # The bank's own marks keep one source when it is renamed.
    source = "" if location == context.location else context.relative(location)
    workbook = context.spreadsheet(location)
    return collect_marks(context.history, workbook, source, context.settings.categories, record=record)


def _from_own_workbooks(context: Context, *, record: bool = True, every_archive: bool = False) -> Collected:
    total, archives = Collected(), Archives(context)
    for location in context.score_workbooks() if context.history.numbers() else ():
        if not every_archive and archives.is_read(location):
            continue
        stamp = archives.stamp(location)
        try:
            collected = read_workbook(context, location, record=record)
        except CasebookError as error:
            collected = Collected(problems=[f"Marks were not read: {error}"])
        if record and location in archives and not collected.problems:
            archives.note_read({location: stamp})
        total.tabs += collected.tabs
        total.added += collected.added
        total.problems += collected.problems
        total.unread += collected.unread
    return total


def _from_copy(context: Context, location: str) -> Collected:
    if not is_url(location) and not os.path.isfile(location):
        raise CasebookError(f"There is no file at {location}. Check the path.")
    suffix = "" if is_url(location) else Path(location).suffix.lower()
    if suffix == ".json":
        return collect_page_marks(context.history, Path(location), context.settings.categories)
    if suffix in (".html", ".htm"):
        raise CasebookError(
            f"{location} is a page, and its marks stay in the browser. Ask your colleague to press "
            '"Save marks to a file", and to send that file.'
        )
    source = context.relative(location)
    own = source == context.relative(context.location)
    collected = collect_marks(
        context.history, context.spreadsheet(location), "" if own else source, context.settings.categories
    )
    if not collected.tabs and collected.problems:
        raise CasebookError(*collected.problems)
    if not collected.tabs:
        raise CasebookError(
            f"{location} has no score tab of this bank's {counted(len(context.history.numbers()), 'run')}. "
            "Check that it is the right file, and that its tabs still have their [casebook …] line."
        )
    return collected


def refresh_overviews(context: Context, reporter: Reporter, *, changed: bool) -> None:
    """People triage with the workbook still open, so an Overview that was missed is owed until next time."""
    owed, signature = context.history.scratch(OVERVIEW_OWED), overview_signature(context.history.name)
    if not changed and not owed.exists():
        return
    missed, archives = False, Archives(context)
    for location in context.score_workbooks():
        if location in archives:
            continue
        try:
            workbook = context.spreadsheet(location)
            present = workbook.tabs()
            if any(tab.signature == signature for tab in present):
                workbook.publish([overview_tab(reporter, workbook, present)])
        except (Unwritable, CasebookError) as error:
            missed = True
            context.notify(f"The marks count, but the Overview waits for the next `casebook triage`. {error}")
    with suppress(OSError):
        if missed:
            owed.touch()
        else:
            owed.unlink()


def _rate(summary: RunSummary) -> float | None:
    return tally(headline(summary.outcomes)).pass_rate


def _shown(mark: Mark) -> MarkRead:
    return MarkRead(
        mark.case,
        mark.run,
        mark.sample,
        mark.verdict,
        mark.category,
        mark.note,
        mark.reviewer,
        mark.own_category or None,
    )
