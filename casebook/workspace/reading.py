"""`report`, `history` and `verify`: looking at what is recorded. None of them changes it."""

from msgspec import Struct

from casebook.analysis.rates import headline, tally
from casebook.errors import CasebookError
from casebook.history.frozen import changes_in_frozen
from casebook.history.outline import Outcome, Outline, Status
from casebook.history.score_tabs import RunMark, score_tabs
from casebook.history.verifying import find_changes
from casebook.reports.building import Reporter
from casebook.reports.results import Report
from casebook.settings import suggestion
from casebook.text import tidy_number
from casebook.workspace.home import Home


class CaseSample(Struct):
    sample: int
    status: Status
    graded_status: Status
    score: float | None
    category: str | None
    failure_reason: str | None
    verdict: str | None
    edited: bool  # its question or key differs from that of the run before


class RunLine(Struct):
    run: int
    id: str
    started_at: str
    model: str
    prompt_version: str | None
    environment: str | None
    mode: str
    judges: list[str]
    regrade_of: int | None
    selection: bool
    passed: int
    failed: int
    ungraded: int
    pass_rate: float | None
    interval: tuple[float, float] | None
    cost_usd: float | None
    results: list[CaseSample]  # of the one case that was asked for


class Timeline(Struct):
    case: str | None
    runs: list[RunLine]


class Verified(Struct):
    ok: bool
    runs: int
    changes: list[str]


def report(home: Home, run: int | str | None = None) -> Report:
    """One run, with colleagues' marks applied. The default is the latest."""
    reporter = Reporter(home.history)
    return Report([reporter.report(reporter.find(run))])


def history(home: Home, case: str | None = None) -> Timeline:
    """All runs, oldest first, or one case through the runs that had it."""
    outlines = Reporter(home.history).outlines
    if not outlines:
        home.require_bank()
    if case is None:
        return Timeline(None, [_line(outline, []) for outline in outlines])
    lines: list[RunLine] = []
    previous = None
    for outline in outlines:
        if samples := [outcome for outcome in outline.outcomes if outcome.id == case]:
            version = (samples[0].question_hash, samples[0].key_hash)
            lines.append(_line(outline, samples, edited=previous not in (None, version)))
            previous = version
    if not lines:
        known = {outcome.id for outline in outlines[-1:] for outcome in outline.outcomes}
        raise CasebookError(f'No run has had a case "{case}".{suggestion(case, known)} Check its id.')
    return Timeline(case, lines)


def verify(home: Home) -> Verified:
    """Check every log against its own digests, the ledger and the score tabs."""
    if not home.history.numbers():
        home.require_bank()
    tabs: list[tuple[str, RunMark]] = []
    for location in home.score_workbooks():
        workbook = home.spreadsheet(location)
        try:
            tabs += [(f"{workbook.name}, tab {tab.name},", mark) for tab, mark in score_tabs(workbook.tabs())]
        except CasebookError as error:
            home.notify(f"Its score tabs were not checked: {error}")
    changes = find_changes(home.history, tabs, home.casefile) + changes_in_frozen(home.history)
    numbers = home.history.numbers()
    for place, mark in tabs:
        if mark.number not in numbers and not changes:
            home.notify(
                f"{place} shows a run that is not in this history. It is another bank's, or was removed."
            )
    return Verified(not changes, len(numbers), changes)


def _line(outline: Outline, samples: list[Outcome], edited: bool = False) -> RunLine:
    header, figures = outline.header, tally(samples or headline(outline.outcomes))
    return RunLine(
        run=header.number,
        id=header.id,
        started_at=header.started_at,
        model=header.model,
        prompt_version=header.asking.prompt_version,
        environment=header.asking.environment,
        mode=header.asking.mode,
        judges=[judge.name for judge in header.grading.judges],
        regrade_of=header.regrade_of,
        selection=header.selection,
        passed=figures.passed,
        failed=figures.failed,
        ungraded=figures.ungraded,
        pass_rate=figures.pass_rate,
        interval=figures.interval,
        cost_usd=outline.cost_usd,
        results=[
            CaseSample(
                each.sample,
                each.status,
                each.graded_status,
                tidy_number(each.score),
                each.category,
                each.failure_reason,
                each.verdict,
                edited,
            )
            for each in samples
        ],
    )
