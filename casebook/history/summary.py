"""A run without its long texts: enough for rates and flips, and small enough to keep for every run."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from casebook.cases.case import Case, Category, Terms
from casebook.cases.categories import main_category
from casebook.cases.placeholders import columns_named_in, names_in
from casebook.history.marks import Mark
from casebook.history.records import AnswerConfig, RunHeader, SampleKey
from casebook.history.run import Run
from casebook.programs.result import ProgramResult
from casebook.prompts import Attempt, total_usage
from casebook.text import digest

Status = Literal["pass", "fail", "ungraded", "undecided", "excluded"]


class Outcome(Struct, array_like=True, gc=False):
    """One sample. `status` is the graders' until marks are applied; `graded_status` stays theirs."""

    id: str
    sample: int
    question_hash: str
    key_hash: str
    system_hash: str
    answer_hash: str | None
    synthetic: bool
    bank_category: Category | None
    verdict: str | None
    status: Status = "ungraded"
    graded_status: Status = "ungraded"
    score: float | None = None
    category: Category | None = None
    failure_reason: str | None = None
    needs_review: bool = False
    tested_at: str | None = None
    marks: tuple[Mark, ...] = ()
    terms: Terms | None = None  # of a case that asks for a program, with its language filled in

    @property
    def key(self) -> SampleKey:
        return (self.id, self.sample)


class RunSummary(Struct):
    header: RunHeader
    digest: str
    damage: str | None
    outcomes: list[Outcome]
    cost_usd: float | None
    judge_cost_usd: float | None

    @property
    def number(self) -> int:
        return self.header.number

    @property
    def complete(self) -> bool:
        return all(outcome.status != "ungraded" for outcome in self.outcomes)

    @property
    def lacks_answers(self) -> bool:
        return any(outcome.answer_hash is None for outcome in self.outcomes)


def by_case(outcomes: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    grouped: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        grouped.setdefault(outcome.id, []).append(outcome)
    return grouped


def summary_of(run: Run) -> RunSummary:
    return RunSummary(
        header=run.header,
        digest=run.chain.digest,
        damage=run.chain.damage,
        outcomes=[_outcome(run, key) for key in run.samples()],
        cost_usd=run.usage().cost_usd,
        judge_cost_usd=total_usage(run.judge_usage.values()).cost_usd,
    )


def _answer_hash(attempt: Attempt) -> str:
    """A mark follows its answer by this, so it covers all that a rule can look at."""
    if not (attempt.turns or attempt.sources or attempt.tool_calls):
        return digest(attempt.text)
    calls = [(call.name, call.arguments) for call in attempt.tool_calls]
    return digest(attempt.text, [turn.answer for turn in attempt.turns], attempt.sources, calls)


def _system_hash(case: Case, answering: AnswerConfig) -> str:
    """With the cells that this run's prompt version or app names, which are no part of the question."""
    cells = []
    if case.variables:
        named = [*names_in(answering.prompt_text), *columns_named_in(answering.app or {})]
        cells = [case.variables[name] for name in named if name in case.variables]
    return digest(case.system_prompt, *cells) if case.system_prompt or cells else ""


def _terms(case: Case, program: ProgramResult | None) -> Terms | None:
    """A run that did not settle its limit at the start has it only in its results."""
    if case.coding is None or case.coding.repository:
        return None
    terms = case.coding.terms or Terms()
    limit = terms.time_limit_ms or (program.time_limit_ms if program else None)
    return Terms(
        case.coding.answer_language, limit, memory_factor=terms.memory_factor, scenario=terms.scenario
    )


def _outcome(run: Run, key: SampleKey) -> Outcome:
    snapshot = run.cases[key[0]]
    case, answer, program = snapshot.case, run.answers.get(key), run.programs.get(key)
    outcome = Outcome(
        id=case.id,
        sample=key[1],
        question_hash=snapshot.question_hash,
        key_hash=snapshot.key_hash,
        system_hash=_system_hash(case, run.header.answering),
        answer_hash=_answer_hash(answer.attempt) if answer else None,
        synthetic=case.synthetic,
        bank_category=main_category(case.failure_category),
        verdict=program.verdict if program else None,
        terms=_terms(case, program),
    )
    if grade := run.grades.get(key):
        assessment = grade.assessment
        outcome.status = outcome.graded_status = assessment.status
        outcome.score = assessment.score
        outcome.category = assessment.category
        outcome.failure_reason = assessment.failure_reason
        outcome.needs_review = assessment.needs_review
        outcome.tested_at = grade.at
    return outcome
