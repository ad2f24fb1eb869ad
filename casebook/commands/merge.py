"""`merge`: the runs and marks of another copy of the workspace."""

import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from casebook.commands.royale import show_round
from casebook.commands.sync import bank_if_valid, write_cases
from casebook.commands.triage import read_marks_first, refresh_overviews
from casebook.context import Context, Location, absolute
from casebook.errors import CasebookError
from casebook.history.hash_chain import Chain
from casebook.history.ledger import TabAdded
from casebook.history.marks import MERGED
from casebook.history.score_tab_format import TabSignature, score_tabs
from casebook.history.store import History
from casebook.history.tournaments import SCORES, read_tournaments
from casebook.merging.result import MergeResult
from casebook.reports.publisher import add_score_tabs
from casebook.reports.reporter import Reporter
from casebook.reports.results import RunReport
from casebook.royale.artifacts import round_folder
from casebook.sheets.locations import is_url
from casebook.triage.collector import collect_marks

if TYPE_CHECKING:
    from casebook.merging.merger import Merger
    from casebook.merging.other_copy import OtherCopy

_TABS_AT_ONCE = 20


def merge(context: Context, source: Location | None) -> MergeResult:
    from casebook.merging.case_file import drop_misnumbered
    from casebook.merging.conflicted_copies import ConflictedCopies
    from casebook.merging.folder import copy_at
    from casebook.merging.git_merge import stopped_merge
    from casebook.merging.merger import Merger

    context.require_bank()
    history = context.history = context.find_history()  # with no warning that it is missing
    with history.lock(), _scratch(context) as scratch:
        merger = Merger(context)
        git = synced = None
        if source is not None:
            copies = [copy_at(context, _local(source), scratch)]
        elif git := stopped_merge(context, scratch):
            copies = list(git.copies())
        else:
            synced = ConflictedCopies(context, scratch)
            copies = list(synced.copies())
        if not copies and not history.placements():
            return merger.result
        for copy in copies:
            merger.check(copy)
        if git:
            git.undo()
        marks = _merged_marks(history)
        for copy in copies:
            merger.take(copy)
        if synced:
            synced.vouch_for_marks()
        result = merger.result
        result.sources = [copy.label for copy in copies]

        read_marks_first(context)
        for copy in copies:
            unread = _read_marks(context, copy)
            if copy.bank:
                merger.compare_banks(copy.bank, has_unread_marks=copy.bank in unread)
            for name, path in copy.workbooks.items():
                if name and path in unread:
                    merger.keep_beside(context.root / name, path)
        for ours, theirs in git.rival_workbooks().items() if git else ():
            if str(ours) != context.scores_location():  # which gets the other side's tabs anew
                merger.keep_beside(ours, theirs)
        result.marks = _merged_marks(history) - marks

        _restore_tabs(context, result, merger.shared, _shown_in(context, copies) if synced else set())
        _keep_added_cells(context, merger, copies)
        if synced and result.complete:
            synced.put_away()
        _show_rounds(context, result, also_lost=synced is not None)
        drop_misnumbered(context.casefile, history)
        if history.numbers() and (
            bank := bank_if_valid(context, Reporter(history).find(None).header.controls)
        ):
            write_cases(context, bank)
        if git:
            result.git, result.unmerged = True, git.settle([each.path for each in result.kept])
    return result


def _merged_marks(history: History) -> int:
    return sum(mark.source.startswith(MERGED) for mark in history.logged_marks(Chain()))


def _local(source: Location) -> Path:
    if is_url(location := absolute(source)):
        raise CasebookError(
            f"{location} is a link. Download the other copy, and name its folder or zip. For the marks in a "
            "Google or Lark sheet, use `casebook triage --from`."
        )
    return Path(location)


@contextmanager
def _scratch(context: Context) -> Iterator[Path]:
    """The lock makes a fixed name safe, and so the next merge clears what a killed one left."""
    folder = context.history.scratch("merging")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _read_marks(context: Context, copy: "OtherCopy") -> set[Path]:
    """Those that nobody had read from its tabs yet. Returns the workbooks where some cannot be."""
    unread = set()
    for source, path in copy.workbooks.items():
        try:
            workbook = context.spreadsheet(str(path))
            problems = collect_marks(
                context.history, workbook, copy.source_of(source), context.settings.categories
            ).problems
        except CasebookError as error:
            problems = [f"Marks were not read: {error}"]
        for problem in problems:
            context.notify(f"In the other copy: {problem}")
            unread.add(path)
    return unread


def _keep_added_cells(context: Context, merger: "Merger", copies: Sequence["OtherCopy"]) -> None:
    from casebook.merging.added_cells import AddedCells

    added = AddedCells(context)
    for name, path in (each for copy in copies for each in copy.workbooks.items()):
        if tabs := added.tabs_in(path):
            is_bank = not name or any(path == copy.bank for copy in copies)
            if not (is_bank and is_url(context.location)):
                merger.keep_beside(Path(context.location) if is_bank else context.root / name, path)
            for tab in tabs:
                context.notify(
                    f'In the other copy, people added cells to the tab "{tab}". They are not marks, so they '
                    "were not taken in. Copy them from that workbook before you delete it."
                )


def _shown_in(context: Context, copies: Sequence["OtherCopy"]) -> set[str]:
    """The runs that only a conflicted copy of the workbook shows. The ledger cannot tell, if it is theirs."""

    def run_ids(locations: Collection[str]) -> set[str]:
        return {signature.run_id for signature in _signatures(context, locations)}

    theirs = [str(path) for copy in copies for path in copy.workbooks.values()]
    is_fresh = any(copy.intermixed for copy in copies)  # later, a missing tab was removed on purpose
    return run_ids(theirs) - run_ids(context.score_workbooks()) if is_fresh else set()


def _signatures(context: Context, locations: Collection[str]) -> set[TabSignature]:
    found = set()
    for location in locations:
        with suppress(CasebookError):
            found |= {signature for _, signature in score_tabs(context.spreadsheet(location).tabs())}
    return found


def _restore_tabs(context: Context, result: MergeResult, shared: set[str], lacking: set[str]) -> None:
    reporter = Reporter(context.history)
    shared = shared | {placement.id for placement in context.history.placements()}
    by_workbook: dict[str | None, list[RunReport]] = {}
    added = [
        entry for entry in context.history.ledger() if isinstance(entry, TabAdded) and not entry.stand_in
    ]
    for summary in reporter.summaries:
        header = summary.header
        own = [entry for entry in added if entry.run_id == header.id]
        had_tab = any(entry.head == summary.digest or not summary.complete for entry in own)
        is_lacking = header.id in lacking and not any(entry.archived for entry in own)
        is_wanted = is_lacking or (header.id in shared and not had_tab)
        if is_wanted and not header.controls.no_tab and not summary.damage:
            by_workbook.setdefault(header.controls.scores, []).append(reporter.report(summary))
    for scores, reports in by_workbook.items():
        shown = set()  # a workbook that came alone has its tabs already
        with suppress(CasebookError):
            shown = {(e.run_id, e.digest) for e in _signatures(context, [context.scores_location(scores)])}
        for start in range(0, len(reports), _TABS_AT_ONCE):
            add_score_tabs(context, reporter, reports[start : start + _TABS_AT_ONCE])
        result.tabs += [each.tab for each in reports if each.tab and (each.id, each.digest) not in shown]
        result.complete &= not any(report.tab_pending for report in reports)
    if reporter.summaries:
        refresh_overviews(context, reporter, changed=bool(result.marks or result.runs) and not result.tabs)


def _show_rounds(context: Context, result: MergeResult, *, also_lost: bool) -> None:
    """A round's files and tab name runs by number, so they are written anew here, not copied."""
    for tournament in read_tournaments(context.history, Chain()):
        for number, played in enumerate(tournament.rounds, 1):
            is_lost = not (round_folder(context.history, tournament, number) / SCORES).is_file()
            if played.decided and (not played.shown or (also_lost and is_lost)):
                show_round(context, replace(tournament, rounds=tournament.rounds[:number]))
                result.complete &= played.shown is not None
