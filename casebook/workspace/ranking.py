"""`leaderboard`."""

from casebook.errors import CasebookError
from casebook.reports import leaderboard as ranking
from casebook.reports.building import Reporter
from casebook.workspace.home import Home


def leaderboard(home: Home, suite: str | None = None) -> ranking.Leaderboard:
    """Each model's latest run, ranked among those on the same cases and settings, with marks applied."""
    reporter = Reporter(home.history)
    if not reporter.outlines:
        home.require_bank()
    ranked = ranking.leaderboard(reporter, suite=suite, settings=home.settings)
    if suite and reporter.outlines and not ranked.boards:
        raise CasebookError(
            f'No run has a case in the suite "{suite}". A dated suite needs the column published_at, and the '
            "suite private needs the column private. After filling them in, start a run or a regrade."
        )
    return ranked
