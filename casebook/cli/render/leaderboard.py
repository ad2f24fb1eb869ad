"""A leaderboard, as the terminal shows it: several narrow tables, each without the columns that are empty."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace
from rich.cells import cell_len

from casebook.analysis.metrics import Metrics
from casebook.cli.render.comparison import room
from casebook.cli.render.terminal import for_this_bank, print_table, say, warn
from casebook.reports.leaderboard import Board, Leaderboard, Row
from casebook.reports.metric_sentences import UNKNOWN, duration, megabytes, points, verdict_counts
from casebook.reports.sentences import dollars, percent
from casebook.text import counted, excerpt

Cells = dict[str, str]
_BOARDS_SHOWN = 4
_BESIDE_THE_NAME = 66  # the columns that the widest of the usual tables takes
_LABELS = ("Difficulty", "Topic", "Domain", "Model")
_OF_WORDS = (*_LABELS, "Environment", "Verdicts")
_VIEW_HEADERS = {"fresh-365d": "365 days", "fresh-90d": "90 days", "fresh-30d": "30 days"}
_MARKS = {
    "†": "Unblinded: its code or agent was not confined, and could have read the key.",
    "*": "Graded by the local judge, which is for screening only.",
    "‡": "Judged by itself, so it may have favoured its own answers.",
}


def print_leaderboard(leaderboard: Leaderboard, by: Sequence[str], *, everything: bool) -> None:
    for warning in leaderboard.warnings:
        warn(warning)
    if not leaderboard.boards:
        say("This bank has no runs to rank yet. Start one with `casebook run`.")
    shown = leaderboard.boards if everything else leaderboard.boards[:_BOARDS_SHOWN]
    for number, board in enumerate(map(_named_to_fit, shown), 1):
        title = "Leaderboard" if number == 1 else f"\nBoard {number}"
        suite = f" of the suite {leaderboard.suite}" if leaderboard.suite else ""
        say(f"{title}: {counted(board.cases, 'case')}{suite}", bold=True)
        if board.differences:
            _paragraph(f"Ranked apart: {'; '.join(board.differences.values())}.")
        else:
            _paragraph(" · ".join(board.settings.values()))
        _print_standings(board)
        if everything or number == 1:
            _print_details(board, by)
    if hidden := len(leaderboard.boards) - len(shown):
        say(f"\nTo see {counted(hidden, 'more board')}, add --all.")


def _named_to_fit(board: Board) -> Board:
    """A narrow terminal gets models without their providers, unless two would then look alike."""
    short = {row.model: row.model.rstrip("/").rpartition("/")[2] for row in board.rows}
    if max(map(len, short)) <= room(0) - _BESIDE_THE_NAME or len(set(short.values())) < len(short):
        return board
    return replace(
        board,
        rows=[replace(row, model=short[row.model]) for row in board.rows],
        self_bias=[replace(bias, model=short[bias.model]) for bias in board.self_bias],
    )


def _print_standings(board: Board) -> None:
    uneven = len({row.figures.samples for row in board.rows}) > 1
    _table("", [_standing(row, uneven) for row in board.rows])
    for mark, meaning in _MARKS.items():
        if any(mark in _marks(row) for row in board.rows):
            _paragraph(f"{mark} {meaning}", fg="yellow")
    for row in board.rows:
        if not row.complete:
            place = f" It is placed by the {percent(row.assured)} that it is sure of." if row.rank else ""
            _paragraph(
                f"! {row.model} is incomplete: {row.ungraded:,} ungraded.{place} To finish it:",
                fg="yellow",
            )
            for command in row.finish_with:
                say(f"  {for_this_bank(command)}", fg="yellow")


def _standing(row: Row, uneven: bool) -> Cells:
    """Where rows are `uneven` in their graded answers, cost and time cannot be read without the count."""
    by_tests = row.correctness != row.pass_rate or row.peer_score is not None
    low, high = row.interval or (None, None)
    return {
        "#": str(row.rank or UNKNOWN),
        "Model": _name(row),
        "Run": str(row.run),
        "Environment": row.environment or UNKNOWN,
        "Graded": f"{row.figures.samples:,}" if uneven else UNKNOWN,
        "Correct": percent(row.correctness),
        # The interval is that of the pass rate, in which peers have a say.
        "Interval": UNKNOWN if by_tests or low is None else f"{percent(low)}–{percent(high)}",
        "Peers": UNKNOWN if row.peer_score is None else f"{row.peer_score:.1f}",
        "Cost": _money(row.figures.cost_usd),
        "$/solved": _money(row.figures.cost_per_solved_usd),
        "Time": duration(row.figures.wall_ms),
    }


def _marks(row: Row) -> str:
    applies = {"!": not row.complete, "†": row.unblinded, "*": row.screening_only, "‡": row.self_judged}
    return "".join(mark for mark in applies if applies[mark])


def _name(row: Row) -> str:
    return f"{row.model}{' (app)' * row.app} {_marks(row)}".rstrip()


def _print_details(board: Board, by: Sequence[str]) -> None:
    rows = board.rows

    def table(title: str, cells: Sequence[Cells]) -> None:
        if any(value != UNKNOWN for each in cells for value in each.values()):
            _table(title, [{"Model": _name(row), **each} for row, each in zip(rows, cells, strict=True)])

    if any(view.cases for row in rows for name, view in row.views.items() if name != "all"):
        table("Freshness: the pass rate, and of how many cases", [_views(row) for row in rows])
    if "difficulty" not in by and 1 < len({name for row in rows for name in row.figures.by_difficulty}) <= 5:
        table("By difficulty", [_rates(row.figures.by_difficulty) for row in rows])
    repeated = any(len(row.figures.pass_at_k) > 1 for row in rows)
    table("Tries", [_tries(row.figures, repeated) for row in rows])
    table("Code", [_code(row.figures) for row in rows])
    table("Speed and size", [_effort(row.figures) for row in rows])
    biases = [
        {"Model": b.model, "Raw": points(b.raw), "Leniency": points(b.leniency), "Net": points(b.net)}
        for b in board.self_bias
    ]
    _table("Self-bias: points that a model gives itself above its peers", biases)
    for kind in by:
        _print_breakdown(rows, kind)


def _print_breakdown(rows: Sequence[Row], kind: str) -> None:
    lines: dict[str, list[Cells]] = {}
    most = max((k for row in rows for k in row.figures.pass_at_k), default=1)
    for row in rows:
        groups: Mapping[str, Metrics] = getattr(row.figures, f"by_{kind}")
        for label, figures in groups.items():
            lines.setdefault(label, []).append(
                {
                    kind.capitalize(): excerpt(label, 24),
                    "Model": _name(row),
                    "Cases": f"{figures.cases:,}",
                    "pass@1": percent(figures.pass_at_1),
                    f"pass@{most}": percent(figures.pass_at_k.get(most)),
                    "Tests": percent(figures.test_pass_ratio),
                    "Latency": duration(figures.median_latency_ms),
                    "$/solved": _money(figures.cost_per_solved_usd),
                }
            )
    if not lines:
        say(f"\nNo graded case has a {kind}. Fill in the column {'tags' if kind == 'topic' else kind}.")
    _table(f"By {kind}", [line for group in lines.values() for line in group])


def _views(row: Row) -> Cells:
    return {
        _VIEW_HEADERS.get(name, name.capitalize()): _rate_of(view.pass_rate, view.cases)
        for name, view in row.views.items()
    }


def _rates(groups: Mapping[str, Metrics]) -> Cells:
    # The space keeps a group that is named like another column from taking its place.
    return {f" {excerpt(name, 16)}": _rate_of(each.pass_at_1, each.cases) for name, each in groups.items()}


def _rate_of(rate: float | None, cases: int) -> str:
    return f"{percent(rate)} ({cases:,})" if cases else UNKNOWN


def _tries(figures: Metrics, repeated: bool) -> Cells:
    chances = figures.pass_at_k if repeated else {}
    return {
        **{f"pass@{k}": percent(rate) for k, rate in chances.items()},
        "Repair success": _rate_of(figures.repair_success, figures.repair_tries or 0),
        "Attempts to AC": f"{figures.attempts_to_ac:.2f}" if figures.attempts_to_ac else UNKNOWN,
    }


def _code(figures: Metrics) -> Cells:
    return {
        "Compiles": percent(figures.compile_rate),
        "Tests passed": percent(figures.test_pass_ratio),
        "Verdicts": ", ".join(verdict_counts(figures)) or UNKNOWN,
    }


def _effort(figures: Metrics) -> Cells:
    return {
        "Latency": duration(figures.median_latency_ms),
        "Tokens in": UNKNOWN if figures.input_tokens is None else f"{figures.input_tokens:,}",
        "Tokens out": UNKNOWN if figures.output_tokens is None else f"{figures.output_tokens:,}",
        "CPU": duration(figures.median_cpu_ms),
        "Memory": megabytes(figures.median_memory_kb),
    }


def _money(amount: float | None) -> str:
    return UNKNOWN if amount is None else dollars(amount)


def _table(title: str, rows: Sequence[Cells]) -> None:
    names = dict.fromkeys(name for row in rows for name in row)
    headers = [name for name in names if any(row.get(name, UNKNOWN) != UNKNOWN for row in rows)]
    if not headers:
        return
    for part in _fitted(headers, rows):
        say(title and f"\n{title}", bold=bool(title))
        cells = ([row.get(name, UNKNOWN) for name in part] for row in rows)
        print_table(part, cells, right=[name for name in part if name not in _OF_WORDS])
        title = ""


def _fitted(headers: Sequence[str], rows: Sequence[Cells]) -> list[list[str]]:
    """The columns in as few tables as fit the terminal. Each has those that say what a row is."""
    widths = {name: 2 + max(map(cell_len, [name, *(row.get(name, "") for row in rows)])) for name in headers}
    labels = [name for name in headers if name in _LABELS]
    parts: list[list[str]] = [[]]
    for name in headers:
        full = sum(widths[each] for each in (*parts[-1], name)) > room(-2)
        if full and name not in labels and parts[-1][-1:] != labels[-1:]:
            parts.append(labels.copy())
        parts[-1].append(name)
    return parts


def _paragraph(text: str, **style: Any) -> None:
    say(textwrap.fill(text, room(1), subsequent_indent="  ", break_on_hyphens=False), **style)
