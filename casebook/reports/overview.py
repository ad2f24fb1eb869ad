"""The Overview tab: pass rate by run, with a chart, and a grid of cases by the latest runs."""

from collections.abc import Sequence
from itertools import zip_longest

from msgspec.structs import replace

from casebook.analysis.baselines import short_name
from casebook.analysis.pass_rates import case_state, headline, tally
from casebook.history.summary import RunSummary, by_case
from casebook.reports import styles
from casebook.reports.sentences import Sentences
from casebook.sheets.protocol import Cell, Chart, Span, Tab
from casebook.text import digest

LATEST_RUNS = 20
MOST_CASES = 2000
_CHART_TOP, _TABLES_TOP = 4, 20
_RUN_WIDTHS = (36, 10, 9, 9, 10, 12, 3)
_EMPTY = Cell(None)
_CENTRED_HEADER = replace(styles.HEADER, align="center")


def overview_signature(bank: str) -> str:
    """Two banks may send their scores to one workbook, and each keeps its own Overview."""
    return f"overview v1 {digest(bank)[:8]}"


def overview_tab(bank: str, summaries: Sequence[RunSummary]) -> Tab:
    say, signature = Sentences(summaries[-1].header.language), overview_signature(bank)
    runs, grid = _runs(summaries, say), _grid(summaries[-LATEST_RUNS:], say)
    notice = say(
        "casebook rewrites this tab after every run and triage, so anything typed here is lost.",
        "casebook 每次运行或读取判定后都会重写本页，在此输入的内容会丢失。其他页不会被重写。",
    )
    cautions = []
    if any(summary.header.grading.screening_only for summary in summaries):
        cautions.append(
            say("* Graded by the local judge, which is for screening only.", "* 由本地评委评分，仅供初筛。")
        )
    if len(grid) > MOST_CASES + 1:
        cautions.append(
            say(f"The grid shows the first {MOST_CASES:,} cases.", f"表格只显示前 {MOST_CASES} 个用例。")
        )
    top = [
        [Cell(say("Overview", "总览"), styles.TITLE)],
        [Cell(notice, styles.LINE)],
        [Cell(f"[casebook {signature}]", styles.FAINT), Cell(" ".join(cautions) or None, styles.CAUTION)],
    ]
    beside = zip_longest(runs, grid[: MOST_CASES + 1], fillvalue=list[Cell]())
    tables = [[*left, *[_EMPTY] * (len(_RUN_WIDTHS) - len(left)), *right] for left, right in beside]
    last = _TABLES_TOP + len(summaries)
    return Tab(
        name=say("Overview", "总览"),
        signature=signature,
        rows=[*top, *[[]] * (_TABLES_TOP - len(top)), *tables],
        widths=[*_RUN_WIDTHS, 16, *[10] * LATEST_RUNS],
        heights={0: 22},
        chart=Chart(
            title=say("Pass rate by run", "各次运行的通过率"),
            labels=Span(_TABLES_TOP, 0, last, 0),
            series=(Span(_TABLES_TOP, 1, last, 1),),
            place=Span(_CHART_TOP, 0, _TABLES_TOP - 2, len(_RUN_WIDTHS) + 2),
        ),
        rewrite=True,
    )


def _runs(summaries: Sequence[RunSummary], say: Sentences) -> list[list[Cell]]:
    titles = [
        ("Pass rate", "通过率"),
        ("Passed", "通过"),
        ("Failed", "不通过"),
        ("Ungraded", "未评分"),
        ("Date", "日期"),
    ]
    rows = [
        [Cell(say("Run", "运行"), styles.HEADER), *(Cell(say(*title), _CENTRED_HEADER) for title in titles)]
    ]
    for summary in summaries:
        figures = tally(headline(summary.outcomes))
        counts = (figures.passed, figures.failed, figures.ungraded, summary.header.started_at[:10])
        rows.append(
            [
                Cell(_label(summary, say), replace(styles.TEXT, wrap=False)),
                Cell(figures.pass_rate, styles.RATE),
                *(Cell(count, styles.NUMBER) for count in counts),
            ]
        )
    return rows


def _label(summary: RunSummary, say: Sentences) -> str:
    header = summary.header
    parts = [
        f"{summary.number}{'*' if header.grading.screening_only else ''}",
        short_name(header),
        header.answering.prompt_version,
        header.answering.mode != "model" and say.word(header.answering.mode),
        header.regrade_of and say("regrade", "重评"),
        header.selection and say("some cases", "部分用例"),
    ]
    return " · ".join(part for part in parts if isinstance(part, str))


def _grid(summaries: Sequence[RunSummary], say: Sentences) -> list[list[Cell]]:
    badges = {state: Cell(say.word(state).capitalize(), style) for state, style in styles.BADGES.items()}
    absent = Cell(None, styles.TEXT)
    columns = [by_case(summary.outcomes) for summary in reversed(summaries)]
    case_ids = list(dict.fromkeys(case_id for column in columns for case_id in column))[: MOST_CASES + 1]
    header = [Cell(f"Run {summary.number}", _CENTRED_HEADER) for summary in reversed(summaries)]
    return [
        [Cell(say("Case", "用例"), styles.HEADER), *header],
        *(
            [
                Cell(case_id, styles.NAME),
                *(badges[case_state(column[case_id])] if case_id in column else absent for column in columns),
            ]
            for case_id in case_ids
        ),
    ]
