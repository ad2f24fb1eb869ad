"""Models side by side. The fields of these results are the keys of `leaderboard --json`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import asdict, replace

from casebook.analysis.coding_boards import by_scenario, coding_settings, first_limits
from casebook.analysis.metrics import RunMetrics, peer_score_of, run_figures
from casebook.analysis.pass_rates import headline, tally
from casebook.analysis.peers import Bias, correctness, self_bias
from casebook.analysis.ranking import (
    CaseVersion,
    Group,
    Setting,
    differences,
    group_runs,
    merit,
    places,
    settings_of,
    version_of,
)
from casebook.cases.case import Case
from casebook.cases.freshness import VIEWS, in_view
from casebook.exit_codes import CommandResult
from casebook.history.records import RunHeader
from casebook.history.run import Run
from casebook.history.summary import Outcome, RunSummary
from casebook.planning.selection import suite_matcher
from casebook.reports.hints import faults_of, finishing_commands
from casebook.reports.reporter import Reporter, self_judged
from casebook.settings import Settings
from casebook.targets.spec import TargetSpec

if TYPE_CHECKING:
    import pandas


class View(Struct):
    """`cases` counts the graded cases in a freshness view."""

    cases: int
    pass_rate: float | None
    interval: tuple[float, float] | None


class Row(Struct, kw_only=True):
    """`assured` sets the rank: it is the correctness that holds whatever becomes of ungraded answers."""

    rank: int | None = None  # None when nothing was graded
    model: str
    run: int
    started_at: str
    environment: str | None
    regrade_of: int | None
    correctness: float | None
    assured: float | None
    pass_rate: float | None
    interval: tuple[float, float] | None
    peer_score: float | None
    complete: bool
    ungraded: int
    finish_with: list[str] = []  # the commands that would complete it
    unblinded: bool
    screening_only: bool
    self_judged: bool
    cutoff: date | None
    views: dict[str, View]
    figures: RunMetrics
    app: bool = False  # the user's own app, and no bare model

    @property
    def cost_per_answer(self) -> float | None:
        return self._per_answer(self.figures.cost_usd)

    @property
    def time_per_answer(self) -> float | None:
        return self._per_answer(self.figures.wall_ms)

    def _per_answer(self, total: float | None) -> float | None:
        return None if total is None else total / self.figures.samples


class Board(Struct, kw_only=True):
    """Runs on the same cases and settings, the best first. `differences` are from the first board."""

    cases: int
    mode: str
    prompt_version: str | None
    settings: dict[str, str]
    differences: dict[str, str]
    rows: list[Row]
    self_bias: list[Bias]


class Leaderboard(CommandResult):
    suite: str | None
    today: date  # which the dated views count back from
    boards: list[Board]
    warnings: list[str]

    def to_dataframe(self) -> "pandas.DataFrame":
        """A row for each model on each board. Ranks compare only within one `board`, numbered from 1."""
        from casebook.reports.exports.tables import to_dataframe

        boards = enumerate(self.boards, 1)
        return to_dataframe([_flat(number, board, row) for number, board in boards for row in board.rows])


def _flat(number: int, board: Board, row: Row) -> dict[str, object]:
    fields = asdict(row)
    del fields["finish_with"]
    metrics = asdict(fields.pop("figures"))
    fields["interval_low"], fields["interval_high"] = fields.pop("interval") or (None, None)
    fields |= {f"pass_rate_{name}": view.pass_rate for name, view in fields.pop("views").items()}
    shared = {
        "board": number,
        "cases": board.cases,
        "mode": board.mode,
        "prompt_version": board.prompt_version,
    }
    fields = shared | fields
    return fields | {
        name: value
        for name, value in metrics.items()
        if name not in fields and isinstance(value, str | int | float | None)
    }


def leaderboard(
    reporter: Reporter,
    *,
    suite: str | None = None,
    settings: Settings | None = None,
    runs: Collection[int] | None = None,
) -> Leaderboard:
    """`settings` give named suites and today's cut-offs. `runs` are the numbers to rank, or else all."""
    summaries = [each for each in reporter.summaries if runs is None or each.number in runs]
    ranker = _Ranker(reporter, settings or Settings())
    entries = ranker.entries(summaries, suite)
    groups = group_runs(entries)
    boards = [ranker.board(group, groups[0]) for group in groups]
    return Leaderboard(suite, ranker.today, boards, ranker.warnings)


class _Ranker:
    def __init__(self, reporter: Reporter, settings: Settings) -> None:
        self._reporter, self._settings = reporter, settings
        self._cases: dict[CaseVersion, Case] = {}
        self.today = date.today()
        self.warnings: list[str] = []

    def entries(
        self, summaries: Sequence[RunSummary], suite: str | None
    ) -> list[tuple[RunSummary, dict[str, Setting]]]:
        """Each sound run, cut down to the cases that it is ranked on."""
        self.warnings += [
            f"Run {each.number} is left out: its journal is damaged." for each in summaries if each.damage
        ]
        summaries = [each for each in summaries if not each.damage]
        self._describe_cases(summaries)
        if suite and summaries:
            summaries = self._within(suite, summaries)
        summaries = [replace(each, outcomes=list(headline(each.outcomes))) for each in summaries]
        summaries = [part for each in summaries for part in by_scenario(each)]
        limits = first_limits(summaries)
        scenarios = any(one.terms and one.terms.scenario for each in summaries for one in each.outcomes)
        judged = {version for version, case in self._cases.items() if case.needs_judge}
        coding = {version for version, case in self._cases.items() if case.coding}
        return [
            (
                each,
                settings_of(
                    each,
                    judged=each.header.grading.peers or _has_any(each, judged),
                    coding=_has_any(each, coding),
                )
                | coding_settings(each, limits, scenarios),
            )
            for each in summaries
            if each.outcomes
        ]

    def _describe_cases(self, summaries: Sequence[RunSummary]) -> None:
        """A case's dates and labels are those of the latest run that had it, for every model alike."""
        for summary in reversed(summaries):
            if new := {version_of(each) for each in summary.outcomes}.difference(self._cases):
                snapshots = self._reporter.load(summary).cases
                self._cases |= {version: snapshots[version[0]].case for version in new}

    def _within(self, suite: str, summaries: Sequence[RunSummary]) -> list[RunSummary]:
        models = {each.header.model: self._model(each.header) for each in summaries}
        undated = [name for name, model in models.items() if not model.cutoff]
        if suite == "post-cutoff" and suite not in self._settings.suites and len(undated) < len(models):
            self.warnings += [f"{name} is left out: casebook.toml gives it no cutoff." for name in undated]
            models = {name: model for name, model in models.items() if model.cutoff}
        matches = suite_matcher(suite, self._settings.suites, list(models.values()))
        wanted = {version for version, case in self._cases.items() if matches(case)}
        return [
            replace(summary, outcomes=[each for each in summary.outcomes if version_of(each) in wanted])
            for summary in summaries
            if summary.header.model in models
        ]

    def _model(self, header: RunHeader) -> TargetSpec:
        alias = self._settings.models.get(header.model)
        return (
            replace(header.answering.target, cutoff=alias.cutoff)
            if alias and alias.cutoff
            else header.answering.target
        )

    def board(self, group: Group, first: Group) -> Board:
        cases = {version[0]: self._cases[version] for version in group.cases}
        rows = sorted(
            (self._row(summary, cases) for summary in group.summaries),
            key=lambda row: (merit(row), row.model),
        )
        for row, place in zip(rows, places([merit(row) for row in rows]), strict=True):
            row.rank = None if row.assured is None else place
        answering = group.summaries[0].header.answering
        return Board(
            cases=len(cases),
            mode=answering.mode,
            prompt_version=answering.prompt_version,
            settings={name: setting.words for name, setting in group.settings.items() if setting.words},
            differences=differences(group, first),
            rows=rows,
            self_bias=self_bias([self._reporter.load(summary) for summary in group.summaries]),
        )

    def _row(self, summary: RunSummary, cases: Mapping[str, Case]) -> Row:
        header, run = summary.header, self._reporter.load(summary)
        counts, cutoff = tally(summary.outcomes), self._model(header).cutoff
        correct = _correctness(run, summary)
        worst = [
            replace(each, status="fail") if each.status == "ungraded" else each for each in summary.outcomes
        ]
        return Row(
            model=header.model,
            run=header.number,
            started_at=header.started_at,
            environment=header.answering.environment,
            regrade_of=header.regrade_of,
            correctness=correct,
            assured=None if correct is None else _correctness(run, replace(summary, outcomes=worst)),
            pass_rate=counts.pass_rate,
            interval=counts.interval,
            peer_score=peer_score_of(run, summary.outcomes),
            complete=not counts.ungraded,
            ungraded=counts.ungraded,
            finish_with=finishing_commands(summary.number, faults_of(run)) if counts.ungraded else [],
            app=header.answering.app is not None,
            unblinded=header.answering.unblinded,
            screening_only=header.grading.screening_only,
            self_judged=self_judged(header),
            cutoff=cutoff,
            views={view: self._view(view, summary.outcomes, cases, cutoff) for view in VIEWS},
            figures=run_figures(run, summary.outcomes, cases),
        )

    def _view(
        self, view: str, outcomes: Iterable[Outcome], cases: Mapping[str, Case], cutoff: date | None
    ) -> View:
        counts = tally(
            [each for each in outcomes if in_view(cases[each.id], view, today=self.today, cutoff=cutoff)]
        )
        return View(counts.cases, counts.pass_rate, counts.interval)


def _correctness(run: Run, summary: RunSummary) -> float | None:
    return correctness(run, summary) if run.header.grading.peers else tally(summary.outcomes).pass_rate


def _has_any(summary: RunSummary, versions: set[CaseVersion]) -> bool:
    return bool(versions) and not versions.isdisjoint(map(version_of, summary.outcomes))
