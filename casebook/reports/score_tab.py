"""A run's score tab: a few plain lines, then a table for colleagues to read and mark."""

from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path

from casebook.analysis.baselines import short_name
from casebook.cases.case import CATEGORIES
from casebook.history.records import RunHeader
from casebook.history.run import Run
from casebook.history.score_tab_format import CHINESE_VERDICTS, TabSignature
from casebook.reports import styles
from casebook.reports.metric_sentences import code_lines, peer_lines, tries_lines
from casebook.reports.results import RunReport
from casebook.reports.review_priority import spot_checks, urgency
from casebook.reports.score_columns import COLUMNS, ScoreColumn, ScoreRow, label_columns
from casebook.reports.sentences import Sentences, dollars
from casebook.reports.table_layout import LAPTOP_CHARACTERS, row_height
from casebook.reports.thumbnails import with_thumbnails
from casebook.sheets.cells import units
from casebook.sheets.protocol import Cell, Dropdown, Span, Tab
from casebook.sheets.tab_names import LONGEST
from casebook.text import excerpt

_LINE_LENGTH = 170  # what fits on the screen
_MOST_CAUTIONS = 5
_NARROWEST_TEXT = 16
_EMPTY = Cell(None)


def score_tab(
    report: RunReport, run: Run, root: Path, *, completed: bool = False, categories: Iterable[str] = ()
) -> Tab:
    """`completed` is for a run whose earlier tab showed it unfinished. `categories` are the team's own."""
    say, mark = Sentences(run.header.language), str(TabSignature(report.run, report.id, report.digest))
    rows = _rows(report, run, say)
    possible = [*COLUMNS, *label_columns((row.case for row in rows), say)]
    filled = ((column, [column.cell(row) for row in rows]) for column in possible)
    shown = [
        (column, cells)
        for column, cells in filled
        if column.always or any(cell != Cell(None, cell.style) for cell in cells)
    ]
    columns = [column for column, _ in shown]
    body = list(zip(*(cells for _, cells in shown), strict=True))
    place, widths = [column.header for column in columns].index, _widths(columns)
    top = _summary(report, say, mark, guide_column=place("Why"), legend_column=place("Your category"))
    header = [
        Cell(column.title(say), styles.INPUT_HEADER if column.style is styles.INPUT else styles.HEADER)
        for column in columns
    ]
    first, last = len(top) + 1, len(top) + len(body)
    verdicts = tuple(say.stored(*pair) for pair in CHINESE_VERDICTS.items())
    choices = {"Your verdict": verdicts, "Your category": (*map(say.word, CATEGORIES), *categories)}
    tab = Tab(
        name=f"Run {report.run} completed" if completed else _name(run.header),
        signature=mark,
        rows=[*top, header, *body],
        widths=widths,
        heights={0: 22, len(top): 20} | {at: row_height(row, widths) for at, row in enumerate(body, first)},
        header_row=len(top),
        frozen_columns=1,
        dropdowns=[
            Dropdown(Span(first, place(name), last, place(name)), offered)
            for name, offered in choices.items()
        ],
    )
    if not any(row.case.attachments for row in rows):
        return tab
    return with_thumbnails(
        tab, [row.case for row in rows], place("Attachments"), root / run.header.grading.files
    )


def _name(header: RunHeader) -> str:
    """The model, then as much of the prompt version and the date as a tab's name has room for."""
    start = f"Run {header.number} {short_name(header)}"
    version, day = header.answering.prompt_version, header.started_at[:10]
    endings = ([version, day], [version, day[5:]], [version], [day[5:]])
    names = (" ".join(filter(None, [start, *ending])) for ending in endings)
    return next((name for name in names if units(name) <= LONGEST), start)


def _rows(report: RunReport, run: Run, say: Sentences) -> list[ScoreRow]:
    """The most urgent first."""
    comparison, checks = report.comparison, spot_checks(report)
    flips = {flip.id: flip for flip in comparison.flips} if comparison else {}
    repeats = any(result.sample > 1 for result in report.results)
    rows = [
        ScoreRow(
            say,
            result,
            run.cases[result.id].case,
            answer.attempt if (answer := run.answers.get((result.id, result.sample))) else None,
            flips.get(result.id),
            comparison.not_comparable.get(result.id) if comparison else None,
            (result.id, result.sample) in checks,
            repeats,
        )
        for result in report.results
    ]
    return sorted(rows, key=lambda row: urgency(row.result, row.spot_check))


def _widths(columns: list[ScoreColumn]) -> list[float]:
    """So that everything up to `Your verdict` is on a laptop's screen at once."""
    front = columns[: [column.header for column in columns].index("Your verdict") + 1]
    room = LAPTOP_CHARACTERS - sum(column.width for column in front if not column.elastic)
    scale = room / sum(column.width for column in front if column.elastic)
    return [
        max(_NARROWEST_TEXT, int(column.width * scale)) if column.elastic else column.width
        for column in columns
    ]


def _summary(
    report: RunReport, say: Sentences, mark: str, *, guide_column: int, legend_column: int
) -> list[list[Cell]]:
    """Nothing is merged, since Google Sheets cannot freeze a column through a merged cell."""
    comparison = report.comparison
    costs = ((say("model"), report.cost_usd), (say("judge"), report.judge_cost_usd))
    paid = [f"{who} {dollars(cost)}" for who, cost in costs if cost]
    when = report.started_at[:16].replace("T", " ") + " UTC"
    guide = say("Is the result right? Say so in the blue columns.")
    paragraphs = (
        [
            say.clusters(report),
            *say.own_categories(report),
            *say.retrieval(report),
            *say.overruled(report),
            *say.synthetic(report),
        ],
        [say.flips(comparison), *([say.noise(comparison)] if comparison else [])],
        peer_lines(report, say) + tries_lines(report.figures, say),
        code_lines(report.figures, say),
    )
    lines = [
        Cell(excerpt(say.title(report), 120), styles.TITLE),
        Cell(say.sentences(say.pass_rate(report), *say.left_out(report)), styles.LEAD),
        *(Cell(say.sentences(*sentences), styles.LINE) for sentences in paragraphs if sentences),
        *(
            Cell(excerpt(line, _LINE_LENGTH), styles.CAUTION)
            for line in say.cautions(report)[:_MOST_CAUTIONS]
        ),
    ]
    legend = [Cell(say.category_help(category), styles.FAINT) for category in CATEGORIES]
    # The mark is in the one column that a colleague cannot do without.
    signed = Cell(" · ".join([f"[casebook {mark}]", when, *paid]), styles.FAINT)
    return [
        *(
            [line, *[_EMPTY] * (legend_column - 1), note] if note else [line]
            for line, note in zip_longest(lines, legend)
        ),
        [signed, *[_EMPTY] * (guide_column - 1), Cell(guide, styles.GUIDE)],
    ]
