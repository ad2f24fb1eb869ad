"""Getting score tabs into their workbook, or into one beside it while it cannot take them."""

from collections.abc import Sequence
from pathlib import Path

from casebook.context import Context
from casebook.errors import CasebookError, Unwritable
from casebook.history.hash_chain import FORMAT, now
from casebook.history.ledger import TabAdded
from casebook.history.records import GIVEN_UP
from casebook.history.score_tab_format import score_tabs
from casebook.reports.compare_tab import compare_signature, compare_tab, compared_command
from casebook.reports.overview import overview_signature, overview_tab
from casebook.reports.reporter import Reporter
from casebook.reports.results import RunReport
from casebook.reports.score_tab import score_tab
from casebook.sheets.locations import is_url
from casebook.sheets.protocol import Tab, TabInfo

OVERVIEW_OWED = "overview.owed"
_MANY_TABS, _HEAVY_BYTES = 40, 10 * 2**20


def add_score_tabs(
    context: Context, reporter: Reporter, reports: Sequence[RunReport], keep_tabs: int | None = None
) -> None:
    """Add each tab that is missing, and note in `reports` where it went. They share one workbook.

    Beyond `keep_tabs` the Overview is left owed, for the caller to write once the old tabs are archived.
    """
    controls = reporter.find(reports[0].run).header.controls
    if controls.no_tab:
        return
    location = context.location
    try:
        location = context.scores_location(controls.scores)
        if location == context.location:
            context.require_bank()  # or a bank that was moved during the run would be made anew
        _add_tabs(context, reporter, reports, location, stand_in=False, keep_tabs=keep_tabs)
    except (Unwritable, CasebookError) as error:
        context.notify(str(error))
        stand_in = _beside(context, location)
        try:
            _add_tabs(context, reporter, reports, stand_in, stand_in=True)
        except (Unwritable, CasebookError) as second:
            context.notify(str(second))
        for report in reports:
            report.tab, report.workbook, report.tab_pending = None, None, True


def place_for_lost_bank(context: Context) -> str | None:
    """A workbook for the score tabs, if the bank that would take them is gone or cannot be opened."""
    try:
        if context.scores_location() == context.location:
            context.require_bank()
            context.spreadsheet().tabs()
    except CasebookError:
        folder = context.root if is_url(context.location) else Path(context.location).parent
        return context.relative(str(folder / f"{context.name}.scores.xlsx"))
    return None


def _add_tabs(
    context: Context,
    reporter: Reporter,
    reports: Sequence[RunReport],
    location: str,
    *,
    stand_in: bool,
    keep_tabs: int | None = None,
) -> None:
    workbook, history = context.spreadsheet(location), context.history
    tabs = workbook.tabs()
    present = score_tabs(tabs)
    noted = [entry for entry in history.ledger() if isinstance(entry, TabAdded)]
    shown: dict[int, tuple[str, str]] = {}  # each run's tab, and the digest that it shows
    archived = {(entry.run_id, entry.head) for entry in noted if entry.archived}
    reports = [report for report in reports if (report.id, report.digest) not in archived]
    missing = []
    for report in reports:
        summary = reporter.find(report.run)
        own = [(tab.name, signature.digest) for tab, signature in present if signature.run_id == report.id]
        is_final = summary.complete or reporter.load(summary).stop_reason == GIVEN_UP
        if current := [each for each in own if each[1] == report.digest or not is_final]:
            shown[report.run] = current[-1]
            continue
        digests = {digest for _, digest in own} | {entry.head for entry in noted if entry.run_id == report.id}
        completed = summary.complete and bool(digests - {report.digest})
        missing.append(
            (
                report,
                score_tab(
                    report,
                    reporter.load(summary),
                    context.root,
                    completed=completed,
                    categories=context.settings.categories,
                ),
            )
        )
    if missing:
        new = [tab for _, tab in missing]
        is_crowded = keep_tabs is not None and len(present) + len(new) > keep_tabs
        if is_owed := is_crowded and any(tab.signature == overview_signature(history.name) for tab in tabs):
            history.scratch(OVERVIEW_OWED).touch()
        overview = [] if stand_in or is_owed else [overview_tab(reporter, workbook, tabs, new)]
        compared = _compare_tabs(reporter, [report for report, _ in missing], tabs)
        names = workbook.publish([*overview, *new, *compared])[len(overview) :][: len(new)]
        shown |= {report.run: (name, report.digest) for (report, _), name in zip(missing, names, strict=True)}
        _suggest_archiving(context, location, len(present) + len(new))
    place = context.relative(location)
    for report in reports:
        name, head = shown[report.run]
        if stand_in:
            report.stand_in = place
        else:
            report.tab, report.workbook, report.tab_pending, report.stand_in = name, place, False, None
        if not any((entry.head, entry.tab, entry.workbook) == (head, name, place) for entry in noted):
            history.note(
                TabAdded(
                    format=FORMAT,
                    at=now(),
                    head=head,
                    run=report.run,
                    run_id=report.id,
                    tab=name,
                    workbook=place,
                    stand_in=stand_in,
                )
            )


def _compare_tabs(reporter: Reporter, reports: Sequence[RunReport], present: Sequence[TabInfo]) -> list[Tab]:
    """One for each command with several runs, and one more if it showed them unfinished and they are done."""
    tabs = []
    for command in dict.fromkeys(reporter.find(report.run).header.command for report in reports):
        runs = [summary for summary in reporter.summaries if summary.header.command == command]
        earlier = [tab.signature for tab in present if compared_command(tab.signature) == command]
        is_outdated = all(run.complete for run in runs) and compare_signature(runs) not in earlier
        if len(runs) > 1 and (not earlier or is_outdated):
            tabs.append(compare_tab(runs, list(map(reporter.load, runs)), completed=bool(earlier)))
    return tabs


def _suggest_archiving(context: Context, location: str, tabs: int) -> None:
    size = 0 if is_url(location) else Path(location).stat().st_size
    if context.settings.keep_tabs is None and (tabs >= _MANY_TABS or (size >= _HEAVY_BYTES and tabs > 3)):
        keep = min(_MANY_TABS, tabs) // 2
        context.notify(
            f"{context.spreadsheet(location).name} has {tabs} score tabs, and is growing heavy. "
            f"Move the old ones out with `casebook archive --keep {keep}`, or write "
            f"keep_tabs = {keep} in casebook.toml."
        )


def _beside(context: Context, location: str) -> str:
    if is_url(location):
        return str(context.root / f"{context.name}.results.xlsx")
    return str(Path(location).with_suffix(".results.xlsx"))
