"""`archive`: old score tabs, out of the workbook and into archives beside it."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct, field

from casebook.commands.sync import bank_if_valid, write_cases
from casebook.commands.triage import read_workbook, refresh_overviews
from casebook.commands.triage_archives import Archives
from casebook.context import Context
from casebook.errors import CasebookError, Unwritable
from casebook.exit_codes import CommandResult
from casebook.history.hash_chain import FORMAT, now
from casebook.history.ledger import TabAdded
from casebook.history.records import RunHeader
from casebook.history.score_tab_format import score_tabs
from casebook.reports.compare_tab import compared_command
from casebook.reports.publisher import OVERVIEW_OWED
from casebook.reports.reporter import Reporter
from casebook.sheets.locations import is_url
from casebook.sheets.protocol import TabInfo


class ArchivedTab(Struct):
    tab: str
    workbook: str  # the archive, from the workspace


class HeldTab(Struct):
    tab: str
    reason: str


class ArchiveResult(CommandResult):
    archived: list[ArchivedTab] = field(default_factory=list)
    held: list[HeldTab] = field(default_factory=list)  # old enough to go, and still in the workbook
    marks: int = 0  # those that were read first, and were new


class _ScoreTab(Struct):
    name: str
    run: RunHeader
    digest: str


def archive(context: Context, keep: int) -> ArchiveResult:
    if isinstance(keep, bool) or not isinstance(keep, int) or keep < 0:
        raise CasebookError(f"--keep is {keep}. Give the number of score tabs to keep, such as 20.")
    history, result = context.history, ArchiveResult()
    if not history.numbers():
        context.require_bank()
    with history.lock():
        reporter = Reporter(history)
        reporter.find(None)
        noted = (each for each in history.ledger() if isinstance(each, TabAdded))
        own = {
            context.scores_location(each.workbook) for each in noted if not (each.stand_in or each.archived)
        }
        try:
            for location in context.score_workbooks():
                if location in own or location == context.scores_location():
                    _archive_workbook(context, reporter, location, keep, result)
        except Unwritable as error:
            raise CasebookError(str(error)) from error
        finally:
            _refresh(context, reporter, result)
            if result.marks and (bank := bank_if_valid(context, reporter.find(None).header.controls)):
                write_cases(context, bank)
    return result


def apply_keep_tabs(context: Context, reporter: Reporter, location: str) -> None:
    """After a run, which stands whatever happens here. The caller holds the history's lock."""
    if context.settings.keep_tabs is None:
        return
    result = ArchiveResult()
    try:
        _archive_workbook(context, reporter, location, context.settings.keep_tabs, result)
    except (Unwritable, CasebookError) as error:
        context.notify(f"Old score tabs were not archived, and wait for the next run. {error}")
    _refresh(context, reporter, result)


def _refresh(context: Context, reporter: Reporter, result: ArchiveResult) -> None:
    current = Reporter(context.history) if result.marks else reporter
    refresh_overviews(context, current, changed=bool(result.archived or result.marks))


def _archive_workbook(
    context: Context, reporter: Reporter, location: str, keep: int, result: ArchiveResult
) -> None:
    workbook = context.spreadsheet(location)
    present = workbook.tabs()
    tabs = _own_tabs(reporter, present)
    old = {tab.name: tab for tab in tabs[: max(len(tabs) - keep, 0)]}
    staying = {tab.run.command for tab in tabs if tab.name not in old}
    gone = {summary.header.command for summary in reporter.summaries} - staying
    compared = _originals([tab for tab in present if compared_command(tab.signature) in gone])
    if not old and not compared:
        return
    # The tabs are read before their marks are, and stay if they change: so no mark can leave unread.
    grids = workbook.read([tab.name for tab in present if tab.name in old or tab in compared])
    collected = read_workbook(context, location)
    result.marks += len(collected.added)
    for problem in collected.problems:
        context.notify(problem)
    held = {name: "a mark on it cannot be read" for name in collected.unread if name in old}
    places: dict[str, Path] = {}

    def copied(copies: Mapping[str, Path]) -> None:
        places.update(copies)
        context.history.scratch(OVERVIEW_OWED).touch()  # or a kill would leave its links dead
        for name in filter(old.__contains__, copies):
            _note(context, old[name], copies[name])

    folder = context.root if is_url(context.location) else Path(context.location).parent
    if leaving := [grid for grid in grids if grid.name not in held]:
        archives = Archives(context)
        unread = archives.unread()
        held |= workbook.archive(leaving, folder / context.name, copied)
        archives.note_read({each: archives.stamp(each) for each in set(map(str, places.values())) - unread})
    result.archived += [ArchivedTab(name, context.relative(os.fspath(path))) for name, path in places.items()]
    for name, reason in held.items():
        result.held.append(HeldTab(name, reason))
        context.notify(f'The tab "{name}" stays in {workbook.name}, as {reason}.')


def _own_tabs(reporter: Reporter, present: Sequence[TabInfo]) -> list[_ScoreTab]:
    """Oldest first. Another bank's tabs are not among them, nor are the copies that people made."""
    history = reporter.history
    runs, branches = {each.header.id: each.header for each in reporter.summaries}, history.branches()
    noted = [entry for entry in history.ledger() if isinstance(entry, TabAdded)]
    names, archived = (
        {(each.head, each.tab) for each in noted},
        {each.head for each in noted if each.archived},
    )
    found = score_tabs(present)
    twins = Counter(signature for _, signature in found)
    tabs = [
        _ScoreTab(tab.name, run, signature.digest)
        for tab, signature in found
        if (run := runs.get(branches.get(signature.digest, signature.run_id)))
        # Under another name it is the tab itself only if there is no other, here or in an archive.
        and (
            (signature.digest, tab.name) in names
            or (twins[signature] == 1 and signature.digest not in archived)
        )
    ]
    return sorted(tabs, key=lambda tab: tab.run.number)


def _originals(compared: Sequence[TabInfo]) -> list[TabInfo]:
    """Spreadsheets name a copy `Compare 1-2 (2)`, `Compare 1-2_2` or `Copy of Compare 1-2`."""
    return [tab for tab in compared if tab.name.startswith("Compare ") and not {"(", "_"} & set(tab.name)]


def _note(context: Context, tab: _ScoreTab, path: Path) -> None:
    context.history.note(
        TabAdded(
            format=FORMAT,
            at=now(),
            head=tab.digest,
            run=tab.run.number,
            run_id=tab.run.id,
            tab=tab.name,
            workbook=context.relative(os.fspath(path)),
            archived=True,
        )
    )
