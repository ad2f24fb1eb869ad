"""Getting score tabs into their workbook, or into one beside it while it cannot take them."""

from collections.abc import Sequence
from pathlib import Path

from casebook.errors import CasebookError, Unwritable
from casebook.history.chain import FORMAT, now
from casebook.history.ledger import TabAdded
from casebook.history.score_tabs import score_tabs
from casebook.reports.building import Reporter
from casebook.reports.overview import overview_tab
from casebook.reports.results import RunReport
from casebook.reports.score_tab import score_tab
from casebook.sheets.opening import is_url
from casebook.workspace.home import Home


def publish(home: Home, reporter: Reporter, reports: Sequence[RunReport]) -> None:
    """Add each tab that is missing, and note in `reports` where it went. They share one workbook."""
    conduct = reporter.find(reports[0].run).header.conduct
    if conduct.no_tab:
        return
    location = home.location
    try:
        location = home.scores_location(conduct.scores)
        if location == home.location:
            home.require_bank()  # or a bank that was moved during the run would be made anew
        _add_tabs(home, reporter, reports, location, stand_in=False)
    except (Unwritable, CasebookError) as error:
        home.notify(str(error))
        stand_in = _beside(home, location)
        try:
            _add_tabs(home, reporter, reports, stand_in, stand_in=True)
        except (Unwritable, CasebookError) as second:
            home.notify(str(second))
        for report in reports:
            report.tab, report.workbook, report.tab_pending = None, None, True


def place_for_lost_bank(home: Home) -> str | None:
    """A workbook for the score tabs, if the bank that would take them is gone or cannot be opened."""
    try:
        if home.scores_location() == home.location:
            home.require_bank()
            home.spreadsheet().tabs()
    except CasebookError:
        folder = home.root if is_url(home.location) else Path(home.location).parent
        return home.relative(str(folder / f"{home.name}.scores.xlsx"))
    return None


def _add_tabs(
    home: Home, reporter: Reporter, reports: Sequence[RunReport], location: str, *, stand_in: bool
) -> None:
    workbook, history = home.spreadsheet(location), home.history
    present = score_tabs(workbook.tabs())
    noted = [entry for entry in history.ledger() if isinstance(entry, TabAdded)]
    shown: dict[int, tuple[str, str]] = {}  # each run's tab, and the digest that it shows
    missing = []
    for report in reports:
        outline = reporter.find(report.run)
        own = [(tab.name, mark.digest) for tab, mark in present if mark.run_id == report.id]
        if current := [each for each in own if each[1] == report.digest or not outline.complete]:
            shown[report.run] = current[-1]
            continue
        digests = {digest for _, digest in own} | {entry.head for entry in noted if entry.run_id == report.id}
        completed = outline.complete and bool(digests - {report.digest})
        missing.append((report, score_tab(report, reporter.load(outline), completed=completed)))
    if missing:
        overview = [] if stand_in else [overview_tab(history.name, reporter.outlines)]
        names = workbook.publish([*overview, *(tab for _, tab in missing)])[len(overview) :]
        shown |= {report.run: (name, report.digest) for (report, _), name in zip(missing, names, strict=True)}
    place = home.relative(location)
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


def _beside(home: Home, location: str) -> str:
    if is_url(location):
        return str(home.root / f"{home.name}.results.xlsx")
    return str(Path(location).with_suffix(".results.xlsx"))
