"""The leaderboard as the page shows it. A redacted page has it too, so the allow-list of `figures` holds."""

from msgspec import Struct

from casebook.history.records import RunHeader
from casebook.reports.dashboard.public_data import Rate, Wording, rate_of, worded
from casebook.reports.leaderboard import Board, Row, leaderboard
from casebook.reports.reporter import Reporter
from casebook.reports.sentences import Sentences, dollars, percent
from casebook.settings import Settings
from casebook.text import counted

_CHINESE_SETTINGS = {
    "cases": "用例",
    "prompt": "提示词",
    "system_prompts": "系统提示词",
    "judging": "评委或评分说明",
    "template": "编程题的说明模板",
    "scenario": "评测场景",
    "attempts": "尝试次数",
    "budget": "预算",
}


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
    title: Wording
    differences: Wording | None
    rows: list[RowView]


def board_views(reporter: Reporter, settings: Settings) -> list[BoardView]:
    """Each mode is ranked alone, so that a board says how it differs from the first of its own mode."""
    modes: dict[str, set[int]] = {}
    for summary in reporter.summaries:
        modes.setdefault(summary.header.answering.mode, set()).add(summary.number)
    return [
        _board(board, reporter.find(board.rows[0].run).header)
        for numbers in modes.values()
        for board in leaderboard(reporter, settings=settings, runs=numbers).boards
    ]


def _board(board: Board, header: RunHeader) -> BoardView:
    return BoardView(
        mode=board.mode,
        title=worded(lambda say: _title(board, header, say)),
        differences=worded(lambda say: _differences(board, say)) if board.differences else None,
        rows=[_row(row, board) for row in board.rows],
    )


def _title(board: Board, header: RunHeader, say: Sentences) -> str:
    english = [board.settings[name] for name in board.settings if name != "mode"]
    chinese = [
        f"提示词 {board.prompt_version}" if board.prompt_version else "",
        "评委 " + say.listed([judge.name for judge in header.grading.judges])
        if header.grading.judges
        else "",
    ]
    cases = say(counted(board.cases, "case"), f"{board.cases:,} 个用例")
    return " · ".join(filter(None, [cases, *(chinese if say.chinese else english)]))


def _differences(board: Board, say: Sentences) -> str:
    names = [_CHINESE_SETTINGS.get(name) or say.word(name) for name in board.differences]
    return say(
        f"Ranked apart from the first board: {'; '.join(board.differences.values())}.",
        f"与第一个榜单分开排名，不同之处：{say.listed(names)}。",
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
