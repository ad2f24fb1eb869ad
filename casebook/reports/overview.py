"""The Overview tab: a chart with a line for each model, the runs, and a grid of cases by the latest runs."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from casebook.analysis.pass_rates import case_state
from casebook.history.ledger import TabAdded
from casebook.history.score_tab_format import score_tabs
from casebook.history.summary import by_case
from casebook.reports import styles
from casebook.reports.overview_runs import (
    CASE_HEADER,
    ID_HEADER,
    QUESTION_HEADER,
    RUN_HEADERS,
    ListedRun,
    Remembered,
    listed_runs,
    remembered,
)
from casebook.reports.reporter import Reporter
from casebook.reports.score_columns import badge
from casebook.reports.sentences import Sentences
from casebook.reports.table_layout import row_height
from casebook.sheets.protocol import Cell, Chart, Link, Position, Span, Spreadsheet, Tab, TabInfo
from casebook.text import digest, excerpt

LATEST_RUNS = 20
MOST_CASES = 2000
_MOST_LINES = 16
_CHART_TOP, _RUNS_TOP = 5, 22  # the second is the row of the table's header
_FIRST_WIDTHS = (56, 13)
_NUMBER_COLUMN = len(RUN_HEADERS) + 1
_EMPTY, _ABSENT = Cell(None), Cell(None, styles.TEXT)
_CENTRED_HEADER = replace(styles.HEADER, align="center")
_LABEL = replace(styles.TEXT, wrap=False)
_LINKED_LABEL = replace(styles.LINK, border=True)
# On a light fill, since LibreOffice draws every link in dark blue.
_LINKED_HEADER = replace(_LINKED_LABEL, bold=True, fill="DCE6F5", align="center")
_ID = replace(_LABEL, color="6B7280", size=8)
_CHART_HEADER = replace(_CENTRED_HEADER, fill="6B7280", size=9)
_CHART_NUMBER = replace(styles.NUMBER, color="6B7280")
_CHART_RATE = replace(_CHART_NUMBER, percent=True)


def overview_signature(bank: str) -> str:
    """Two banks may send their scores to one workbook, and each keeps its own Overview."""
    return f"overview v1 {digest(bank)[:8]}"


def remembered_runs(reporter: Reporter, workbook: Spreadsheet, present: Sequence[TabInfo]) -> Remembered:
    """The runs on the workbook's Overview that history lacks. It is read only if there may be some."""
    summaries, signature = reporter.summaries, overview_signature(reporter.history.name)
    names, ids = [tab.name for tab in present if tab.signature == signature], {s.header.id for s in summaries}
    has_no_gap = bool(summaries) and summaries[-1].number == len(summaries)
    if not names or (has_no_gap and all(each.run_id in ids for _, each in score_tabs(present))):
        return Remembered()
    return remembered(workbook.read(names[-1:])[0], summaries)


def overview_tab(
    reporter: Reporter, workbook: Spreadsheet, present: Sequence[TabInfo], adding: Sequence[Tab] = ()
) -> Tab:
    """`present` are the workbook's tabs, and `adding` those that go in with the Overview."""
    summaries, signature = reporter.summaries, overview_signature(reporter.history.name)
    say, earlier = Sentences(summaries[-1].header.language), remembered_runs(reporter, workbook, present)
    runs = sorted([*earlier.runs, *listed_runs(summaries, say)], key=lambda run: run.number)
    tabs = _tabs_of(runs, [*present, *(TabInfo(tab.name, signature=tab.signature) for tab in adding)])
    archives = {
        entry.run_id: entry.workbook
        for entry in reporter.history.ledger()
        if isinstance(entry, TabAdded) and entry.archived
    }
    lines = list(dict.fromkeys(run.line for run in runs))
    latest = list(dict.fromkeys(run.line for run in reversed(runs)))[:_MOST_LINES]
    lines = [line for line in lines if line in latest]
    shown = runs[: -LATEST_RUNS - 1 : -1]
    grid = _grid(shown, tabs, reporter, earlier.questions, say)
    last = _RUNS_TOP + len(runs)
    grid_top = last + 4
    links: dict[Position, Link] = {(3, 1): Link(signature, grid_top - 1)}
    links |= {(row, 0): tabs[run.label] for row, run in enumerate(runs, _RUNS_TOP + 1) if run.label in tabs}
    links |= {(grid_top, at): tabs[run.label] for at, run in enumerate(shown, 2) if run.label in tabs}
    newest = _EMPTY
    if run := next((run for run in reversed(runs) if run.label in tabs), None):
        links[3, 0] = tabs[run.label]
        newest = Cell(say("Open the newest: Run {label}", label=run.label), styles.LINK)
    notice = say("casebook rewrites this tab after every run and triage, so anything typed here is lost.")
    cautions = _cautions(runs, len(grid) - 1, say)
    top = [
        [Cell(say("Overview"), styles.TITLE)],
        [Cell(notice, styles.LINE)],
        [Cell(f"[casebook {signature}]", styles.FAINT), Cell(cautions or None, styles.CAUTION)],
        [newest, Cell(say("Go to the cases"), styles.LINK)],
    ]
    return Tab(
        name=say("Overview"),
        signature=signature,
        rows=[
            *top,
            *[[]] * (_RUNS_TOP - 1 - len(top)),
            [Cell(say("Every run"), styles.TITLE)],
            *_runs(runs, lines, tabs, archives, say),
            [],
            [],
            [Cell(say("Each case in the latest runs"), styles.TITLE)],
            *grid[: MOST_CASES + 1],
        ],
        widths=[*_FIRST_WIDTHS, *[12] * max(LATEST_RUNS, _NUMBER_COLUMN + len(lines))],
        heights={0: 22, _RUNS_TOP - 1: 22, grid_top - 1: 22}
        | {at: row_height(row, _FIRST_WIDTHS) for at, row in enumerate(grid[: MOST_CASES + 1], grid_top)},
        chart=Chart(
            title=say("Pass rate by run"),
            labels=Span(_RUNS_TOP, _NUMBER_COLUMN, last, _NUMBER_COLUMN),
            series=tuple(Span(_RUNS_TOP, at, last, at) for at, _ in enumerate(lines, _NUMBER_COLUMN + 1)),
            place=Span(_CHART_TOP, 0, _RUNS_TOP - 3, _NUMBER_COLUMN),
        ),
        links=links,
        rewrite=True,
    )


def _tabs_of(runs: Sequence[ListedRun], tabs: Sequence[TabInfo]) -> dict[str, Link]:
    """By each run's label, its latest tab."""
    found: dict[str | int, Link] = {}
    for tab, signature in score_tabs(tabs):
        found[signature.run_id] = found[signature.number] = Link(tab.signature or "")
    return {run.label: link for run in runs if (link := found.get(run.id or run.number))}


def _cautions(runs: Sequence[ListedRun], cases: int, say: Sentences) -> str:
    cautions = []
    if any(run.label.startswith(f"{run.number}*") for run in runs):
        cautions.append(say("* Graded by the local judge, which is for screening only."))
    if missing := sum(run.summary is None for run in runs):
        cautions.append(
            say("Runs whose history is missing, shown as they last stood: {missing:,}.", missing=missing)
        )
    if cases > MOST_CASES:
        cautions.append(say("The grid shows the first {most_cases:,} cases.", most_cases=MOST_CASES))
    return " ".join(cautions)


def _runs(
    runs: Sequence[ListedRun],
    lines: Sequence[str],
    tabs: Mapping[str, Link],
    archives: Mapping[str, str],
    say: Sentences,
) -> list[list[Cell]]:
    """The grey columns feed the chart."""
    first, *titles = (say.stored(*title) for title in (*RUN_HEADERS, ID_HEADER))
    rows = [
        [
            Cell(first, styles.HEADER),
            *(Cell(title, _CENTRED_HEADER) for title in titles),
            *(Cell(title, _CHART_HEADER) for title in ("#", *lines)),
        ]
    ]
    for run in runs:
        archive = archives.get(run.id) if run.label not in tabs else None
        rows.append(
            [
                Cell(run.label, _LINKED_LABEL if run.label in tabs else _LABEL),
                Cell(run.pass_rate, styles.RATE),
                *(Cell(count, styles.NUMBER) for count in run.counts),
                Cell(run.day, styles.NUMBER),
                Cell(run.id, _ID),
                Cell(run.number, _CHART_NUMBER),
                *(Cell(run.pass_rate if line == run.line else None, _CHART_RATE) for line in lines),
                *([Cell(say("Archived in {archive}", archive=archive), styles.FAINT)] if archive else []),
            ]
        )
    return rows


def _grid(
    runs: Sequence[ListedRun],
    tabs: Mapping[str, Link],
    reporter: Reporter,
    remembered_questions: Mapping[str, str],
    say: Sentences,
) -> list[list[Cell]]:
    """`runs` are newest first, so a question reads as it was last asked."""
    badges = {state: badge(state, say) for state in styles.BADGES}
    columns: list[Mapping[str, str]] = []
    questions: dict[str, str] = {}
    for run in runs:
        if run.summary is None:
            columns.append(run.states)
            questions |= {
                each: remembered_questions.get(each, "") for each in run.states if not questions.get(each)
            }
            continue
        columns.append({each: case_state(samples) for each, samples in by_case(run.summary.outcomes).items()})
        if new := [each for each in columns[-1] if not questions.get(each)]:
            cases = reporter.load(run.summary).cases
            questions |= {each: excerpt(cases[each].case.user_input, 110) for each in new}
    header = [
        Cell(f"Run {run.number}", _LINKED_HEADER if run.label in tabs else _CENTRED_HEADER) for run in runs
    ]
    return [
        [
            Cell(say.stored(*QUESTION_HEADER), styles.HEADER),
            Cell(say.stored(*CASE_HEADER), styles.HEADER),
            *header,
        ],
        *(
            [
                Cell(question, styles.TEXT),
                Cell(case_id, styles.NAME),
                *(badges[column[case_id]] if case_id in column else _ABSENT for column in columns),
            ]
            for case_id, question in list(questions.items())[: MOST_CASES + 1]
        ),
    ]
