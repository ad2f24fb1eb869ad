"""The answers whose fate is known, and how each fared."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from casebook.cases.case import Case, Rule
from casebook.errors import Fault
from casebook.history.run import Run
from casebook.programs.result import ProgramResult
from casebook.prompts import Attempt, Message
from casebook.rubrics.judge import Assessment, Finding, Opinion
from casebook.rubrics.scoring import assess
from casebook.targets.supplied import supplied_attempt

EXPECTED, BAD_ANSWER = "expected", "bad_answer"


class KnownAnswer(Struct, frozen=True):
    """One known answer, and its case as it applies to that answer."""

    case: Case
    name: str  # a column of the row, or a file of the problem
    attempt: Attempt
    should_pass: bool


class KnownAnswerResult(Struct, frozen=True):
    """`open` means that only a judge could tell, and `tied` that the judges could not agree."""

    status: Literal["pass", "fail", "open", "tied", "fault"]
    reason: str = ""
    program: ProgramResult | None = None
    unsure: bool = False


def trials_of(root: Path, case: Case) -> Iterator[KnownAnswer]:
    """A repository task's own reference patch is not among them: `check_task` tries it."""
    alone = _as_last_reply(case)
    for name, text in ((EXPECTED, case.expected), (BAD_ANSWER, case.bad_answer)):
        if text.strip() and (alone is case or (alone.gradable and name == EXPECTED)):
            yield KnownAnswer(alone, name, supplied_attempt(text), name == EXPECTED)
    coding = case.coding
    if coding is None or coding.repository:
        return
    from casebook.problems.description import known_solutions
    from casebook.programs.code_extraction import fenced

    # A problem's own solutions are bare programs. They answer to its tests, and not to rules about a reply.
    bare = replace(_without_rules(case), bad_answer="")
    for known in known_solutions(root, bare):
        in_its_language = replace(bare, coding=replace(coding, language=known.language))
        yield KnownAnswer(
            in_its_language, known.name, Attempt(fenced(known.code, known.language)), known.should_pass
        )


def case_to_run(trial: KnownAnswer, number: int, judged: bool) -> Case | None:
    """What the pipeline grades, under the trial's number. With no judge, that may be its tests alone."""
    case = replace(trial.case, id=str(number))
    if judged or not case.needs_judge:
        return case
    return _without_rules(case) if case.coding else None


def fate_of(trial: KnownAnswer, number: int, run: Run | None, judged: bool) -> KnownAnswerResult:
    key = (str(number), 1)
    if run is None or key[0] not in run.cases:
        return _without_judge(trial)
    if key not in run.grades:
        return KnownAnswerResult("fault", run.why_ungraded(key))
    assessment, program = run.grades[key].assessment, run.programs.get(key)
    if assessment.status == "undecided":
        return KnownAnswerResult("tied")
    if assessment.status == "pass" and trial.case.needs_judge and not judged:
        return _without_judge(trial)
    unsure = any(rule.unsure for rule in assessment.rules)
    return KnownAnswerResult(assessment.status, _reason(assessment), program, unsure)


def _as_last_reply(case: Case) -> Case:
    """A known answer is one reply, with no sources or calls. It can be held only to rules about that reply.

    A bad answer that keeps those proves nothing, as it may have been bad in what is missing.
    """
    last = len(case.next_turns) + 1

    def applies(rule: Rule) -> bool:
        if rule.kind in ("calls", "retrieved"):
            return False
        if rule.turn:
            return rule.turn == last
        return last == 1 or rule.forbids or (rule.kind or "").startswith(("json", "max_"))

    if last == 1 and all(map(applies, case.rules)):
        return case
    kept = [replace(rule, text=rule.body) for rule in case.rules if applies(rule)]
    *earlier, question = case.user_input, *case.next_turns
    return replace(
        case,
        conversation=(*case.conversation, *(Message("user", text) for text in earlier)),
        user_input=question,
        next_turns=(),
        expected="",
        pass_score=case.pass_score if case.pass_score == 100 else 0,
        must_include=tuple(rule for rule in kept if not rule.forbids),
        must_not_include=tuple(rule for rule in kept if rule.forbids),
    )


def _without_rules(case: Case) -> Case:
    return replace(case, expected="", must_include=(), must_not_include=())


def _without_judge(trial: KnownAnswer) -> KnownAnswerResult:
    """The verdict is known wherever the kindest judge and the harshest would reach the same one."""

    def graded(*, kindly: bool) -> Assessment:
        judged = (rule for rule in trial.case.rules if not rule.mechanical)
        findings = tuple(Finding(rule.id, present=kindly != rule.forbids) for rule in judged)
        return assess(trial.case, trial.attempt.text, [Opinion("", findings)])

    try:
        if (best := graded(kindly=True)).status == "fail":
            return KnownAnswerResult("fail", _reason(best))
        return KnownAnswerResult("pass" if graded(kindly=False).status == "pass" else "open")
    except Fault as fault:
        return KnownAnswerResult("fault", str(fault))


def _reason(assessment: Assessment) -> str:
    return (assessment.failure_reason or "").removeprefix(f"{assessment.category}: ")
