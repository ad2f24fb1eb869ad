"""`leaderboard`."""

from casebook.context import Context
from casebook.errors import CasebookError
from casebook.reports import leaderboard as ranking
from casebook.reports.reporter import Reporter


def leaderboard(context: Context, suite: str | None = None) -> ranking.Leaderboard:
    """Each model's latest run, ranked among those on the same cases and settings, with marks applied."""
    reporter = Reporter(context.history)
    if not reporter.summaries:
        context.require_bank()
    ranked = ranking.leaderboard(reporter, suite=suite, settings=context.settings)
    if suite and reporter.summaries and not ranked.boards:
        raise CasebookError(
            f'No run has a case in the suite "{suite}". A dated suite needs the column published_at, and the '
            "suite private needs the column private. After filling them in, start a run or a regrade."
        )
    return ranked
