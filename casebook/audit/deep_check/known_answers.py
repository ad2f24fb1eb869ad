"""The answers whose fate is known, and how each fared."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from casebook.cases.case import Case, Coding, Rule, Terms
from casebook.errors import Fault
from casebook.history.run import Run
from casebook.problems.jury import JurySubmission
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
    submission: JurySubmission | None = None
    unrunnable: str = ""  # why no language of the table can run it
    answer_files: bool = False  # it is no program, but each test's own answer as the output


class KnownAnswerResult(Struct, frozen=True):
    """`open` means that only a judge could tell, and `tied` that the judges could not agree."""

    status: Literal["pass", "fail", "open", "tied", "fault", "not_run"]
    reason: str = ""
    program: ProgramResult | None = None
    unsure: bool = False


def trials_of(root: Path, case: Case) -> Iterator[KnownAnswer]:
    """A repository task's own reference patch is not among them: `check_task` tries it."""
    alone = _as_last_reply(case)
    for name, text in ((EXPECTED, case.expected), (BAD_ANSWER, case.bad_answer)):
        if text.strip() and (alone is case or (alone.gradable and name == EXPECTED)):
            yield KnownAnswer(alone, name, supplied_attempt(text), name == EXPECTED)
    if case.coding and case.coding.problem and not case.coding.repository:
        yield from _jury_trials(root, case, case.coding)


def _jury_trials(root: Path, case: Case, coding: Coding) -> Iterator[KnownAnswer]:
    from casebook.problems.jury import language_for
    from casebook.problems.languages import load_languages
    from casebook.problems.loader import problem_of
    from casebook.programs.terms import settled, with_terms
    from casebook.programs.tester import ANSWER_FILES

    problem, languages = problem_of(root, coding), load_languages(root)
    assert problem.contents is not None
    # A problem's own solutions are bare programs. They answer to its tests, and not to rules about a reply.
    bare = replace(_without_rules(case), bad_answer="")
    has_right_answer = case.expected.strip() or any(one.must_pass for one in problem.submissions)
    for one in problem.submissions:
        language = language_for(one, problem.contents, languages)
        if isinstance(language, str):
            yield KnownAnswer(bare, one.name, Attempt(one.name), one.must_pass, one, unrunnable=language)
            continue
        tried = settled(bare, Terms(language.name, submission=one.name), languages, root)
        tried = tried if one.must_pass else replace(tried, pass_score=100)
        yield KnownAnswer(tried, one.name, Attempt(one.name), one.must_pass, one)
    if problem.checkers and not problem.interactive and not has_right_answer:
        # No program runs, so any limit serves.
        tried = with_terms(bare, Terms(derived_ms=1000, submission=ANSWER_FILES))
        yield KnownAnswer(tried, ANSWER_FILES, Attempt(ANSWER_FILES), True, answer_files=True)


def case_to_run(trial: KnownAnswer, number: int, judged: bool) -> Case | None:
    """What the pipeline grades, under the trial's number. With no judge, that may be its tests alone."""
    if trial.unrunnable:
        return None
    case = replace(trial.case, id=str(number))
    if judged or not case.needs_judge:
        return case
    return _without_rules(case) if case.coding else None


def fate_of(trial: KnownAnswer, number: int, run: Run | None, judged: bool) -> KnownAnswerResult:
    key = (str(number), 1)
    if trial.unrunnable:
        return KnownAnswerResult("not_run", trial.unrunnable)
    if run is None or key[0] not in run.cases:
        return _without_judge(trial)
    if key not in run.grades:
        from casebook.programs.builder import NOT_INSTALLED

        why = run.why_ungraded(key)
        return KnownAnswerResult("not_run" if trial.submission and NOT_INSTALLED in why else "fault", why)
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
