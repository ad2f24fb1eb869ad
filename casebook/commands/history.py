"""`report`, `history` and `verify`: looking at what is recorded. None of them changes it."""

from msgspec import Struct

from casebook.analysis.pass_rates import headline, tally
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history.frozen import changes_in_frozen
from casebook.history.score_tab_format import TabSignature, score_tabs
from casebook.history.summary import Outcome, RunSummary, Status
from casebook.history.verification import find_changes
from casebook.reports.reporter import Reporter
from casebook.reports.results import Report
from casebook.settings import suggestion
from casebook.text import tidy_number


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


class VerifyResult(Struct):
    ok: bool
    runs: int
    changes: list[str]


def report(context: Context, run: int | str | None = None) -> Report:
    """One run, with colleagues' marks applied. The default is the latest."""
    reporter = Reporter(context.history)
    return Report([reporter.report(reporter.find(run))])


def history(context: Context, case: str | None = None) -> Timeline:
    """All runs, oldest first, or one case through the runs that had it."""
    summaries = Reporter(context.history).summaries
    if not summaries:
        context.require_bank()
    if case is None:
        return Timeline(None, [_line(summary, []) for summary in summaries])
    lines: list[RunLine] = []
    previous = None
    for summary in summaries:
        if samples := [outcome for outcome in summary.outcomes if outcome.id == case]:
            version = (samples[0].question_hash, samples[0].key_hash)
            lines.append(_line(summary, samples, edited=previous not in (None, version)))
            previous = version
    if not lines:
        known = {outcome.id for summary in summaries[-1:] for outcome in summary.outcomes}
        raise CasebookError(f'No run has had a case "{case}".{suggestion(case, known)} Check its id.')
    return Timeline(case, lines)


def verify(context: Context) -> VerifyResult:
    """Check every log against its own digests, the ledger and the score tabs."""
    if not context.history.numbers():
        context.require_bank()
    tabs: list[tuple[str, TabSignature]] = []
    for location in context.score_workbooks():
        workbook = context.spreadsheet(location)
        try:
            tabs += [(f"{workbook.name}, tab {tab.name},", mark) for tab, mark in score_tabs(workbook.tabs())]
        except CasebookError as error:
            context.notify(f"Its score tabs were not checked: {error}")
    changes = find_changes(context.history, tabs, context.casefile) + changes_in_frozen(context.history)
    numbers = context.history.numbers()
    for place, mark in tabs:
        if mark.number not in numbers and not changes:
            context.notify(
                f"{place} shows a run that is not in this history. It is another bank's, or was removed."
            )
    return VerifyResult(not changes, len(numbers), changes)


def _line(summary: RunSummary, samples: list[Outcome], edited: bool = False) -> RunLine:
    header, figures = summary.header, tally(samples or headline(summary.outcomes))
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
        cost_usd=summary.cost_usd,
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
