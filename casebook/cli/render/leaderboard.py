"""A leaderboard, as the terminal shows it: several narrow tables, each without the columns that are empty."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace
from rich.cells import cell_len

from casebook.analysis.metrics import Metrics
from casebook.cli.render.comparison import room
from casebook.cli.render.terminal import _, for_this_bank, print_table, say, warn
from casebook.i18n import translatable
from casebook.reports.leaderboard import Board, Leaderboard, Row
from casebook.reports.metric_sentences import UNKNOWN, duration, megabytes, points, verdict_counts
from casebook.reports.sentences import dollars, percent
from casebook.text import excerpt

Cells = dict[str, str]
_BOARDS_SHOWN = 4
_BESIDE_THE_NAME = 66  # the columns that the widest of the usual tables takes
_LABELS = (translatable("Difficulty"), translatable("Topic"), translatable("Domain"), translatable("Model"))
_OF_WORDS = (*_LABELS, "Environment", "Verdicts")
_VIEW_HEADERS = {
    "all": translatable("All"),
    "fresh": translatable("Fresh"),
    "fresh-365d": "365 days",
    "fresh-90d": "90 days",
    "fresh-30d": "30 days",
}
_MARKS = {
    "†": "Unblinded: its code or agent was not confined, and could have read the key.",
    "*": "Graded by the local judge, which is for screening only.",
    "‡": "Judged by itself, so it may have favoured its own answers.",
}


def print_leaderboard(leaderboard: Leaderboard, by: Sequence[str], *, everything: bool) -> None:
    for warning in leaderboard.warnings:
        warn(warning)
    if not leaderboard.boards:
        say(_("This bank has no runs to rank yet. Start one with `casebook run`."))
    shown = leaderboard.boards if everything else leaderboard.boards[:_BOARDS_SHOWN]
    for number, board in enumerate(map(_named_to_fit, shown), 1):
        cases = _.counted(board.cases, "case")
        if leaderboard.suite:
            cases = _("{cases} of the suite {suite}", cases=cases, suite=leaderboard.suite)
        if number == 1:
            say(_("Leaderboard: {cases}", cases=cases), bold=True)
        else:
            say("\n" + _("Board {number}: {cases}", number=number, cases=cases), bold=True)
        if board.differences:
            _paragraph(
                _(
                    "Ranked apart: {reasons}.",
                    reasons=_.clauses([*map(_.message, board.differences.values())]),
                )
            )
        else:
            _paragraph(" · ".join(map(_.message, board.settings.values())))
        _print_standings(board)
        if everything or number == 1:
            _print_details(board, by)
    if hidden := len(leaderboard.boards) - len(shown):
        say("\n" + _("To see {more_boards}, add --all.", more_boards=_.counted(hidden, "more board")))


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
            _paragraph(f"{mark} {_.message(meaning)}", fg="yellow")
    for row in board.rows:
        if not row.complete:
            state = _("{model} is incomplete: {ungraded:,} ungraded.", model=row.model, ungraded=row.ungraded)
            place = (
                _("It is placed by the {rate} that it is sure of.", rate=percent(row.assured))
                if row.rank
                else ""
            )
            _paragraph("! " + _.sentences(state, place, _("To finish it:")), fg="yellow")
            for command in row.finish_with:
                say(f"  {for_this_bank(command)}", fg="yellow")


def _standing(row: Row, uneven: bool) -> Cells:
    """Where rows are `uneven` in their graded answers, cost and time cannot be read without the count."""
    by_tests = row.correctness != row.pass_rate or row.peer_score is not None
    low, high = row.interval or (None, None)
    return {
        "#": str(row.rank or UNKNOWN),
        _("Model"): _name(row),
        _("Run"): str(row.run),
        _("Environment"): row.environment or UNKNOWN,
        _("Graded"): f"{row.figures.samples:,}" if uneven else UNKNOWN,
        _("Correct"): percent(row.correctness),
        # The interval is that of the pass rate, in which peers have a say.
        _("Interval"): UNKNOWN if by_tests or low is None else f"{percent(low)}–{percent(high)}",
        _("Peers"): UNKNOWN if row.peer_score is None else f"{row.peer_score:.1f}",
        _("Cost"): _money(row.figures.cost_usd),
        _("$/solved"): _money(row.figures.cost_per_solved_usd),
        _("Time"): duration(row.figures.wall_ms),
    }


def _marks(row: Row) -> str:
    applies = {"!": not row.complete, "†": row.unblinded, "*": row.screening_only, "‡": row.self_judged}
    return "".join(mark for mark in applies if applies[mark])


def _name(row: Row) -> str:
    name = _("{model} (app)", model=row.model) if row.app else row.model
    return f"{name} {_marks(row)}".rstrip()


def _print_details(board: Board, by: Sequence[str]) -> None:
    rows = board.rows

    def table(title: str, cells: Sequence[Cells]) -> None:
        if any(value != UNKNOWN for each in cells for value in each.values()):
            _table(title, [{_("Model"): _name(row), **each} for row, each in zip(rows, cells, strict=True)])

    if any(view.cases for row in rows for name, view in row.views.items() if name != "all"):
        table(_("Freshness: the pass rate, and of how many cases"), [_views(row) for row in rows])
    if "difficulty" not in by and 1 < len({name for row in rows for name in row.figures.by_difficulty}) <= 5:
        table(_("By difficulty"), [_rates(row.figures.by_difficulty) for row in rows])
    repeated = any(len(row.figures.pass_at_k) > 1 for row in rows)
    table(_("Tries"), [_tries(row.figures, repeated) for row in rows])
    table(_("Code"), [_code(row.figures) for row in rows])
    table(_("Speed and size"), [_effort(row.figures) for row in rows])
    biases = [
        {
            _("Model"): b.model,
            _("Raw"): points(b.raw),
            _("Leniency"): points(b.leniency),
            _("Net"): points(b.net),
        }
        for b in board.self_bias
    ]
    _table(_("Self-bias: points that a model gives itself above its peers"), biases)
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
                    _(kind.capitalize()): excerpt(label, 24),
                    _("Model"): _name(row),
                    _("Cases"): f"{figures.cases:,}",
                    "pass@1": percent(figures.pass_at_1),
                    f"pass@{most}": percent(figures.pass_at_k.get(most)),
                    _("Tests"): percent(figures.test_pass_ratio),
                    _("Latency"): duration(figures.median_latency_ms),
                    _("$/solved"): _money(figures.cost_per_solved_usd),
                }
            )
    if not lines:
        say(
            "\n"
            + _(
                "No graded case has a {kind}. Fill in the column {column}.",
                kind=_(kind),
                column="tags" if kind == "topic" else kind,
            )
        )
    _table(_("By {kind}", kind=_(kind)), [line for group in lines.values() for line in group])


def _views(row: Row) -> Cells:
    return {
        _.message(_VIEW_HEADERS.get(name, name.capitalize())): _rate_of(view.pass_rate, view.cases)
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
        _("Repair success"): _rate_of(figures.repair_success, figures.repair_tries or 0),
        _("Attempts to AC"): f"{figures.attempts_to_ac:.2f}" if figures.attempts_to_ac else UNKNOWN,
    }


def _code(figures: Metrics) -> Cells:
    return {
        _("Compiles"): percent(figures.compile_rate),
        _("Tests passed"): percent(figures.test_pass_ratio),
        _("Verdicts"): ", ".join(verdict_counts(figures)) or UNKNOWN,
    }


def _effort(figures: Metrics) -> Cells:
    return {
        _("Latency"): duration(figures.median_latency_ms),
        _("Tokens in"): UNKNOWN if figures.input_tokens is None else f"{figures.input_tokens:,}",
        _("Tokens out"): UNKNOWN if figures.output_tokens is None else f"{figures.output_tokens:,}",
        "CPU": duration(figures.median_cpu_ms),
        _("Memory"): megabytes(figures.median_memory_kb),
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
        print_table(part, cells, right=[name for name in part if name not in map(_, _OF_WORDS)])
        title = ""


def _fitted(headers: Sequence[str], rows: Sequence[Cells]) -> list[list[str]]:
    """The columns in as few tables as fit the terminal. Each has those that say what a row is."""
    widths = {name: 2 + max(map(cell_len, [name, *(row.get(name, "") for row in rows)])) for name in headers}
    labels = [name for name in headers if name in map(_, _LABELS)]
    parts: list[list[str]] = [[]]
    for name in headers:
        full = sum(widths[each] for each in (*parts[-1], name)) > room(-2)
        if full and name not in labels and parts[-1][-1:] != labels[-1:]:
            parts.append(labels.copy())
        parts[-1].append(name)
    return parts


def _paragraph(text: str, **style: Any) -> None:
    say(textwrap.fill(text, room(1), subsequent_indent="  ", break_on_hyphens=False), **style)
