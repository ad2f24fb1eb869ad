"""A judge's verdicts beside people's: the run that gets them, and the figures that they make."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from casebook.analysis.agreement import Agreement, agreement_of, table_of
from casebook.audit.labels import Labelled, marked_outcomes
from casebook.cases.case import Case
from casebook.history.hash_chain import FORMAT, now
from casebook.history.records import (
    Answer,
    AnswerConfig,
    CaseSnapshot,
    GradingConfig,
    RunControls,
    RunHeader,
    SampleKey,
)
from casebook.history.run import Run
from casebook.history.store import RunPlan
from casebook.history.summary import RunSummary
from casebook.prompts import total_usage
from casebook.rubrics.judge import Assessment
from casebook.targets.spec import SuppliedSpec
from casebook.text import digest
from casebook.version import __version__


class Disagreement(Struct, kw_only=True):
    id: str
    run: int | None
    kind: Literal["false pass", "false fail"]
    needs_review: bool  # the judge's verdict was flagged as doubtful
    question: str
    answer: str
    rules: list[str]
    reason: str  # the judge's
    note: str  # the colleague's


class JudgeMetrics(Agreement, kw_only=True):
    judge: str
    judge_calls: str
    runs: list[int]  # whose recorded verdicts these are
    screening_only: bool
    ungraded: int
    undecided: int
    cost_usd: float | None
    disagreements: list[Disagreement]  # the worst first


class Verdicts(Struct):
    """Where one judge, or one panel, keeps its verdict on each row."""

    grading: GradingConfig
    places: dict[str, tuple[Run, SampleKey]]
    runs: list[int] = []

    def assessments(self) -> dict[str, Assessment]:
        return {
            name: run.grades[key].assessment for name, (run, key) in self.places.items() if key in run.grades
        }


def judging_plan(rows: Sequence[Labelled], grading: GradingConfig) -> RunPlan:
    """A run of supplied answers, so that they are judged exactly as any run's are. It holds no label."""
    cases = [_for_the_judge(row) for row in rows]
    header = RunHeader(
        format=FORMAT,
        id=digest(grading),
        number=0,
        command="calibrate",
        started_at=now(),
        casebook_version=__version__,
        bank="calibration",
        bank_version="",
        language="en",
        cases=len(cases),
        answering=AnswerConfig.of(SuppliedSpec("answers", "answers")),
        grading=grading,
        controls=RunControls(),
    )
    snapshots = [CaseSnapshot(case, case.question_hash, case.key_hash) for case in cases]
    return RunPlan(header, snapshots, [Answer(row.name, 1, now(), row.attempt) for row in rows])


def fresh_verdicts(run: Run) -> Verdicts:
    return Verdicts(run.header.grading, {key[0]: (run, key) for key in run.samples()})


def recorded_verdicts(
    summaries: Sequence[RunSummary], load: Callable[[RunSummary], Run], names: Collection[str]
) -> list[Verdicts]:
    """For each way of judging that history has used, its verdicts on the rows with these `names`."""
    set_ups: dict[str, list[RunSummary]] = {}
    for summary in summaries:
        set_ups.setdefault(summary.header.grading.identity, []).append(summary)
    found = []
    for members in set_ups.values():
        places = {
            name: (load(summary), outcome.key)
            for name, (summary, outcome) in marked_outcomes(members).items()
            if name in names
        }
        if places:
            numbers = sorted({run.header.number for run, _ in places.values()})
            found.append(Verdicts(members[-1].header.grading, places, numbers))
    return found


def common_rows(judges: Sequence[Verdicts]) -> list[set[str]]:
    """The rows to measure each judge on: those that all of them graded.

    A judge that faults kept from most rows is measured apart, so that it does not void the others' figures.
    """
    graded = [set(judge.assessments()) for judge in judges]
    enough = max(map(len, graded)) / 2
    shared = set.intersection(*(names for names in graded if len(names) >= enough))
    return [shared if len(names) >= enough else names for names in graded]


def figures_of(verdicts: Verdicts, rows: Sequence[Labelled]) -> JudgeMetrics:
    assessments, grading = verdicts.assessments(), verdicts.grading
    judged = [(row, assessments[row.name]) for row in rows if row.name in assessments]
    decided = [(row, each) for row, each in judged if each.status != "undecided"]
    wrong = [(row, each) for row, each in decided if row.passed != (each.status == "pass")]
    usage = total_usage(
        run.judge_usage[key] for run, key in verdicts.places.values() if key in run.judge_usage
    )
    return JudgeMetrics(
        **asdict(agreement_of(table_of((each.status == "pass", row.passed) for row, each in decided))),
        judge=" + ".join(judge.name for judge in grading.judges),
        judge_calls=grading.judge_calls,
        runs=verdicts.runs,
        screening_only=grading.screening_only,
        ungraded=len(verdicts.places) - len(assessments),
        undecided=len(judged) - len(decided),
        cost_usd=usage.cost_usd,
        disagreements=[_disagreement(*pair) for pair in sorted(wrong, key=lambda pair: _gravity(pair[1]))],
    )


def _for_the_judge(row: Labelled) -> Case:
    """A program has passed its tests already, and its reference solution must not become a rule."""
    case = replace(row.case, id=row.name)
    return replace(case, coding=None, expected="") if case.coding else case


def _gravity(wrong: Assessment) -> tuple[bool, bool, float]:
    """Sorts first what nobody would look at: false passes, unflagged verdicts, scores far from the line."""
    passed = wrong.status == "pass"
    return not passed, wrong.needs_review, (wrong.score or 0) * (-1 if passed else 1)


def _disagreement(row: Labelled, wrong: Assessment) -> Disagreement:
    reasons: Mapping[str, None] = dict.fromkeys(rule.reason for rule in wrong.rules if rule.reason)
    return Disagreement(
        id=row.case.id,
        run=row.run,
        kind="false fail" if row.passed else "false pass",
        needs_review=wrong.needs_review,
        question=row.case.user_input,
        answer=row.answer,
        rules=[f"{'Must not' if rule.forbids else 'Must'} include: {rule.text}" for rule in row.case.rules],
        reason=wrong.failure_reason or "; ".join(reasons),
        note=row.note,
    )
