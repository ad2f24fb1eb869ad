"""`history`: all runs, or one case through them."""

from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import asdict

from casebook.analysis.pass_rates import headline, tally
from casebook.analysis.renames import ids_of
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.exit_codes import CommandResult
from casebook.history.summary import Outcome, RunSummary, Status
from casebook.reports.reporter import Reporter
from casebook.text import suggestion, tidy_number

if TYPE_CHECKING:
    import pandas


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


class Timeline(CommandResult):
    case: str | None
    runs: list[RunLine]

    def to_dataframe(self) -> "pandas.DataFrame":
        """A row for each run, or for each sample of the one case."""
        from casebook.reports.exports.tables import to_dataframe

        rows: list[dict[str, object]] = []
        for line in self.runs:
            run = {name: value for name, value in asdict(line).items() if name != "results"}
            rows += [run | {"case": self.case} | asdict(sample) for sample in line.results] or [run]
        columns = [name for name in RunLine.__struct_fields__ if name != "results"]
        return to_dataframe(rows) if rows else to_dataframe([]).reindex(columns=columns)


def history(context: Context, case: str | None = None) -> Timeline:
    """All runs, oldest first, or one case through the runs that had it."""
    summaries = Reporter(context.history).summaries
    if not summaries:
        context.require_bank()
    if case is None:
        return Timeline(None, [_line(summary, []) for summary in summaries])
    lines: list[RunLine] = []
    previous, ids = None, ids_of(case, summaries)
    for summary in summaries:
        if samples := [outcome for outcome in summary.outcomes if outcome.id in ids]:
            version = (samples[0].question_hash, samples[0].key_hash)
            lines.append(_line(summary, samples, edited=previous not in (None, version)))
            previous = version
    if not lines:
        known = {outcome.id for summary in summaries[-1:] for outcome in summary.outcomes}
        raise CasebookError(f'No run has had a case "{case}".{suggestion(case, known)} Check its id.')
    return Timeline(case, lines)


def _line(summary: RunSummary, samples: list[Outcome], edited: bool = False) -> RunLine:
    header, figures = summary.header, tally(samples or headline(summary.outcomes))
    return RunLine(
        run=header.number,
        id=header.id,
        started_at=header.started_at,
        model=header.model,
        prompt_version=header.answering.prompt_version,
        environment=header.answering.environment,
        mode=header.answering.mode,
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
