"""Models side by side. The fields of these results are the keys of `leaderboard --json`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from casebook.analysis.figures import RunFigures, peer_score_of, run_figures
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
from casebook.analysis.rates import headline, tally
from casebook.cases.case import Case
from casebook.cases.freshness import VIEWS, in_view
from casebook.history.outline import Outcome, Outline
from casebook.history.records import Header
from casebook.history.run import Run
from casebook.models.model import ModelSpec
from casebook.reports.building import Reporter, screening_only, self_judged
from casebook.runner.selection import suite_matcher
from casebook.settings import Settings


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
    unblinded: bool
    screening_only: bool
    self_judged: bool
    cutoff: date | None
    views: dict[str, View]
    figures: RunFigures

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


class Leaderboard(Struct):
    suite: str | None
    today: date  # which the dated views count back from
    boards: list[Board]
    warnings: list[str]


def leaderboard(
    reporter: Reporter,
    *,
    suite: str | None = None,
    settings: Settings | None = None,
    runs: Collection[int] | None = None,
) -> Leaderboard:
    """`settings` give named suites and today's cut-offs. `runs` are the numbers to rank, or else all."""
    outlines = [each for each in reporter.outlines if runs is None or each.number in runs]
    ranker = _Ranker(reporter, settings or Settings())
    entries = ranker.entries(outlines, suite)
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
        self, outlines: Sequence[Outline], suite: str | None
    ) -> list[tuple[Outline, dict[str, Setting]]]:
        """Each sound run, cut down to the cases that it is ranked on."""
        self.warnings += [
            f"Run {each.number} is left out: its journal is damaged." for each in outlines if each.damage
        ]
        outlines = [each for each in outlines if not each.damage]
        self._describe_cases(outlines)
        if suite and outlines:
            outlines = self._within(suite, outlines)
        outlines = [replace(each, outcomes=list(headline(each.outcomes))) for each in outlines]
        judged = {version for version, case in self._cases.items() if case.needs_judge}
        coding = {version for version, case in self._cases.items() if case.coding}
        return [
            (
                each,
                settings_of(
                    each,
                    judged=each.header.grading.peers or _has_any(each, judged),
                    coding=_has_any(each, coding),
                ),
            )
            for each in outlines
            if each.outcomes
        ]

    def _describe_cases(self, outlines: Sequence[Outline]) -> None:
        """A case's dates and labels are those of the latest run that had it, for every model alike."""
        for outline in reversed(outlines):
            if new := {version_of(each) for each in outline.outcomes}.difference(self._cases):
                snapshots = self._reporter.load(outline).cases
                self._cases |= {version: snapshots[version[0]].case for version in new}

    def _within(self, suite: str, outlines: Sequence[Outline]) -> list[Outline]:
        models = {each.header.model: self._model(each.header) for each in outlines}
        undated = [name for name, model in models.items() if not model.cutoff]
        if suite == "post-cutoff" and suite not in self._settings.suites and len(undated) < len(models):
            self.warnings += [f"{name} is left out: casebook.toml gives it no cutoff." for name in undated]
            models = {name: model for name, model in models.items() if model.cutoff}
        matches = suite_matcher(suite, self._settings.suites, list(models.values()))
        wanted = {version for version, case in self._cases.items() if matches(case)}
        return [
            replace(outline, outcomes=[each for each in outline.outcomes if version_of(each) in wanted])
            for outline in outlines
            if outline.header.model in models
        ]

    def _model(self, header: Header) -> ModelSpec:
        alias = self._settings.models.get(header.model)
        return (
            replace(header.asking.model, cutoff=alias.cutoff)
            if alias and alias.cutoff
            else header.asking.model
        )

    def board(self, group: Group, first: Group) -> Board:
        cases = {version[0]: self._cases[version] for version in group.cases}
        rows = sorted(
            (self._row(outline, cases) for outline in group.outlines), key=lambda row: (merit(row), row.model)
        )
        for row, place in zip(rows, places([merit(row) for row in rows]), strict=True):
            row.rank = None if row.assured is None else place
        asking = group.outlines[0].header.asking
        return Board(
            cases=len(cases),
            mode=asking.mode,
            prompt_version=asking.prompt_version,
            settings={name: setting.words for name, setting in group.settings.items() if setting.words},
            differences=differences(group, first),
            rows=rows,
            self_bias=self_bias([self._reporter.load(outline) for outline in group.outlines]),
        )

    def _row(self, outline: Outline, cases: Mapping[str, Case]) -> Row:
        header, run = outline.header, self._reporter.load(outline)
        counts, cutoff = tally(outline.outcomes), self._model(header).cutoff
        correct = _correctness(run, outline)
        worst = [
            replace(each, status="fail") if each.status == "ungraded" else each for each in outline.outcomes
        ]
        return Row(
            model=header.model,
            run=header.number,
            started_at=header.started_at,
            environment=header.asking.environment,
            regrade_of=header.regrade_of,
            correctness=correct,
            assured=None if correct is None else _correctness(run, replace(outline, outcomes=worst)),
            pass_rate=counts.pass_rate,
            interval=counts.interval,
            peer_score=peer_score_of(run, outline.outcomes),
            complete=not counts.ungraded,
            ungraded=counts.ungraded,
            unblinded=header.asking.unblinded,
            screening_only=screening_only(header),
            self_judged=self_judged(header),
            cutoff=cutoff,
            views={view: self._view(view, outline.outcomes, cases, cutoff) for view in VIEWS},
            figures=run_figures(run, outline.outcomes, cases),
        )

    def _view(
        self, view: str, outcomes: Iterable[Outcome], cases: Mapping[str, Case], cutoff: date | None
    ) -> View:
        counts = tally(
            [each for each in outcomes if in_view(cases[each.id], view, today=self.today, cutoff=cutoff)]
        )
        return View(counts.cases, counts.pass_rate, counts.interval)


def _correctness(run: Run, outline: Outline) -> float | None:
    return correctness(run, outline) if run.header.grading.peers else tally(outline.outcomes).pass_rate


def _has_any(outline: Outline, versions: set[CaseVersion]) -> bool:
    return bool(versions) and not versions.isdisjoint(map(version_of, outline.outcomes))
