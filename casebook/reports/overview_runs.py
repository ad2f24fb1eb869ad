"""The runs that an Overview lists: those in history, and those that only the Overview itself remembers."""

import re
from collections.abc import Sequence

from msgspec import Struct

from casebook.analysis.baselines import distinct_names
from casebook.analysis.pass_rates import headline, tally
from casebook.history.summary import RunSummary
from casebook.reports.sentences import Sentences
from casebook.sheets.cells import text_at
from casebook.sheets.protocol import Grid

# An Overview is read back by these headers and states, so a released one never changes.
RUN_HEADERS = (
    ("Run", "运行"),
    ("Pass rate", "通过率"),
    ("Passed", "通过"),
    ("Failed", "不通过"),
    ("Ungraded", "未评分"),
    ("Date", "日期"),
)
ID_HEADER, CASE_HEADER, QUESTION_HEADER = ("Run id", "运行编号"), ("Case", "用例"), ("Question", "问题")
_LABEL = re.compile(r"(\d{1,9})\*? · (.+?)(?: · |$)")
_COLUMN = re.compile(r"Run (\d{1,9})")
_CHINESE_STATES = {
    "pass": "通过",
    "fail": "不通过",
    "undecided": "待定",
    "flaky": "不稳定",
    "ungraded": "未评分",
    "excluded": "已排除",
}
_STATES = {
    word: state for state, chinese in _CHINESE_STATES.items() for word in (state.capitalize(), chinese)
}


class ListedRun(Struct):
    number: int
    id: str  # blank if an Overview of release 0.1.0 remembered it
    label: str
    line: str  # the chart's line that it is a point of
    pass_rate: float | None
    counts: tuple[int, ...]  # passed, failed and ungraded
    day: str
    summary: RunSummary | None = None
    states: dict[str, str] = {}  # by case, where there is no summary


class Remembered(Struct):
    runs: list[ListedRun] = []
    questions: dict[str, str] = {}


def listed_runs(summaries: Sequence[RunSummary], say: Sentences) -> list[ListedRun]:
    names = distinct_names(summaries)
    listed = []
    for summary in summaries:
        header, figures = summary.header, tally(headline(summary.outcomes))
        name = names[header.model]
        mode = header.answering.mode != "model" and say.word(header.answering.mode)
        parts = [
            f"{summary.number}{'*' if header.grading.screening_only else ''}",
            name,
            header.answering.prompt_version,
            mode,
            header.regrade_of and say("regrade"),
            header.selection and say("some cases"),
        ]
        listed.append(
            ListedRun(
                summary.number,
                header.id,
                " · ".join(part for part in parts if isinstance(part, str)),
                f"{name} · {mode}" if mode else name,
                figures.pass_rate,
                (figures.passed, figures.failed, figures.ungraded),
                header.started_at[:10],
                summary,
            )
        )
    return listed


def remembered(overview: Grid, summaries: Sequence[RunSummary]) -> Remembered:
    """What an Overview shows of runs that history lacks, as when the workbook came alone by mail."""
    ids, numbers = {each.header.id for each in summaries}, {each.number for each in summaries}
    runs = [
        run for run in _read_runs(overview) if (run.id not in ids if run.id else run.number not in numbers)
    ]
    return Remembered(runs, _read_cases(overview, runs) if runs else {})


def _find(grid: Grid, header: tuple[str, str]) -> tuple[int, int] | None:
    places = ((row, cells) for row, cells in enumerate(grid.rows))
    return next(((row, cells.index(text)) for row, cells in places for text in header if text in cells), None)


def _read_runs(grid: Grid) -> list[ListedRun]:
    corner = _find(grid, RUN_HEADERS[0])
    if corner is None:
        return []
    top, left = corner
    id_column = next((at for at, text in enumerate(grid.rows[top]) if text in ID_HEADER), None)
    runs = []
    for row in range(top + 1, len(grid.rows)):
        label, rate, *figures, day = (text_at(grid, row, left + at) for at in range(len(RUN_HEADERS)))
        found = _LABEL.match(label)
        if not found or not all(figure.isdecimal() for figure in figures):
            continue
        counts, run_id, line = tuple(map(int, figures)), "", found[2]
        if id_column is not None:
            run_id = text_at(grid, row, id_column)
            lines = enumerate(grid.rows[top][id_column + 2 :], id_column + 2)
            line = next((name for at, name in lines if text_at(grid, row, at)), line)
        runs.append(ListedRun(int(found[1]), run_id, label, line, _rate(rate, *counts[:2]), counts, day))
    return runs


def _rate(shown: str, passed: int, failed: int) -> float | None:
    """The cell shows a whole percentage. The counts give the rest, unless repeats weighed them unevenly."""
    if not shown.removesuffix("%").isdecimal() or not passed + failed:
        return None
    rounded, exact = int(shown.removesuffix("%")) / (100 if "%" in shown else 1), passed / (passed + failed)
    return exact if abs(exact - rounded) <= 0.005 else rounded


def _read_cases(grid: Grid, runs: Sequence[ListedRun]) -> dict[str, str]:
    """Give `runs` their columns of the grid, and return its questions."""
    corner = _find(grid, CASE_HEADER)
    if corner is None:
        return {}
    top, left = corner
    rows = {case_id: row for row in range(top + 1, len(grid.rows)) if (case_id := text_at(grid, row, left))}
    columns = {
        int(found[1]): at for at, text in enumerate(grid.rows[top]) if (found := _COLUMN.fullmatch(text))
    }
    for run in runs:
        if run.number in columns:
            shown = ((case_id, text_at(grid, row, columns[run.number])) for case_id, row in rows.items())
            run.states = {case_id: _STATES[text] for case_id, text in shown if text in _STATES}
    asked = next((at for at, text in enumerate(grid.rows[top]) if text in QUESTION_HEADER), None)
    return {} if asked is None else {case_id: text_at(grid, row, asked) for case_id, row in rows.items()}
