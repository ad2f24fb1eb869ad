"""The leaderboard as the page shows it. The allow-list of `public_data` holds for it too."""

from collections.abc import Sequence

from msgspec import Struct

from casebook.history.summary import RunSummary
from casebook.reports.dashboard.public_data import Rate, rate_of
from casebook.reports.leaderboard import Board, Row, leaderboard
from casebook.reports.reporter import Reporter
from casebook.reports.sentences import dollars, percent
from casebook.settings import Settings
from casebook.text import printable


class RowView(Struct):
    rank: int | None
    run: int
    rate: Rate | None
    correctness: str | None  # only where it is not the pass rate
    post_cutoff: str | None
    peer_score: float | None
    self_bias: float | None
    cost_per_pass: str | None
    median_latency_ms: float | None
    ungraded: int
    app: bool
    unblinded: bool
    self_judged: bool


class BoardView(Struct):
    mode: str
    cases: int
    settings: list[str]  # other than the prompt version and the judges, which its runs name
    differences: dict[str, str]
    rows: list[RowView]


def board_views(reporter: Reporter, settings: Settings, in_full: Sequence[RunSummary]) -> list[BoardView]:
    """Ranking reads journals, so it covers the runs in full and each model's latest on their prompts.

    Each mode is ranked alone, so that a board says how it differs from the first of its own mode.
    """
    prompts = {each.header.answering.prompt_version for each in in_full}
    rivals = {
        (each.header.model, each.header.answering.mode, each.header.answering.prompt_version): each
        for each in reporter.summaries
        if each.header.answering.prompt_version in prompts and not each.header.selection
    }
    modes: dict[str, set[int]] = {}
    for summary in sorted([*in_full, *rivals.values()], key=lambda each: each.number):
        modes.setdefault(summary.header.answering.mode, set()).add(summary.number)
    return [
        _board(board)
        for numbers in modes.values()
        for board in leaderboard(reporter, settings=settings, runs=numbers).boards
    ]


def _board(board: Board) -> BoardView:
    return BoardView(
        mode=board.mode,
        cases=board.cases,
        settings=[
            printable(words)
            for name, words in board.settings.items()
            if name not in ("mode", "prompt", "judging") and words != "default sampling"
        ],
        differences={name: printable(words) for name, words in board.differences.items()},
        rows=[_row(row, board) for row in board.rows],
    )


def _row(row: Row, board: Board) -> RowView:
    cost, unseen = row.figures.cost_per_solved_usd, row.views["post-cutoff"]
    return RowView(
        rank=row.rank,
        run=row.run,
        rate=rate_of(row.pass_rate, row.interval),
        correctness=None if row.correctness == row.pass_rate else percent(row.correctness),
        post_cutoff=f"{percent(unseen.pass_rate)} (n={unseen.cases:,})" if unseen.cases else None,
        peer_score=row.peer_score,
        self_bias=next((bias.net for bias in board.self_bias if bias.model == row.model), None),
        cost_per_pass=None if cost is None else dollars(cost),
        median_latency_ms=row.figures.median_latency_ms,
        ungraded=row.ungraded,
        app=row.app,
        unblinded=row.unblinded,
        self_judged=row.self_judged,
    )
