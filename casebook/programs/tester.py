"""From a model's answer to a verdict."""

import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from casebook.cases.case import Case, Terms
from casebook.errors import CasebookError, Fault
from casebook.problems.asserts import plan_asserts
from casebook.problems.languages import Language, load_languages, require_language
from casebook.problems.loader import problem_of
from casebook.problems.problem import DEFAULT_TIME_MS, PREDICTIONS, Problem
from casebook.problems.scoring import Scoring
from casebook.programs.builder import Builder, CompileError, Program, source_name
from casebook.programs.checkers import Checkers, ReadyChecker
from casebook.programs.code_extraction import extract_code
from casebook.programs.instructions import included_files
from casebook.programs.outcomes import TestOutcome
from casebook.programs.predicted_values import test_prediction
from casebook.programs.program_run import ProgramRun, drivers, needs_driver
from casebook.programs.result import ProgramResult
from casebook.sandbox.protocol import Limits, Sandbox
from casebook.text import storable

UNMEASURED = "The problem's time limit could not be measured. Mend the cause, then run `casebook resume`."
ANSWER_FILES = "the answer files"  # as a jury's submission: the checker is given each test's own answer


class Tester:
    """Tests answers to the coding cases of the workspace at `root`. Threads may share one."""

    __test__ = False  # its name makes pytest take it for a test

    def __init__(self, root: Path, sandbox: Sandbox) -> None:
        self._root = root
        self._sandbox = sandbox
        self._builder = Builder(sandbox)
        self._checkers = Checkers(root, sandbox, self._builder)

    def test(self, case: Case, answer: str, *, visible_only: bool = False) -> ProgramResult:
        """With `visible_only` no hidden test enters a sandbox, so the result may be shown to the model."""
        assert case.coding is not None
        if case.coding.repository:
            from casebook.programs.repository.patch_tester import test_patch

            return test_patch(self._root, self._sandbox, case, answer, visible_only=visible_only)
        try:
            languages = load_languages(self._root)
            language = require_language(languages, case.coding.answer_language)
            problem = problem_of(self._root, case.coding, unchanged=True)
            if (problem.asserts or problem.function) and not language.owns("a.py"):
                raise Fault(
                    "Assert tests and function calls work only in Python. Change the case's language."
                )
            if not problem.tests and not problem.asserts:
                raise Fault("The case has no tests. Add some.")
            if problem.derivation:
                raise Fault(UNMEASURED)
            if visible_only:
                visible = tuple(test for test in problem.tests if test.visible)
                scoring = Scoring(pass_fail=True) if problem.scoring.root else problem.scoring
                problem = replace(problem, tests=visible, asserts="", scoring=scoring)
            if problem.scenario in PREDICTIONS:
                result = test_prediction(self._sandbox, problem, storable(answer))
            else:
                result = self._test(case, problem, storable(answer), language, languages)
        except CasebookError as error:
            raise Fault(str(error)) from error
        return replace(result, sandbox=self._sandbox.description)

    def _test(
        self, case: Case, problem: Problem, answer: str, language: Language, languages: Mapping[str, Language]
    ) -> ProgramResult:
        terms = (case.coding and case.coding.terms) or Terms()
        plan = plan_asserts(problem.asserts, function=problem.function) if problem.asserts else None
        total = len(problem.tests) + (len(plan.tests) if plan else 0)
        if terms.submission == ANSWER_FILES:
            return self._test_answer_files(problem, languages)
        limit = problem.time_ms or DEFAULT_TIME_MS
        if terms.submission:
            code, program = "", _jury_program(problem, terms.submission, language)
        elif code := extract_code(answer, language) or "":
            program = _program(problem, code, language)
        else:
            needs = f"It needs a ```{language.fence} block."
            return ProgramResult("NO_CODE", total=total, message=needs, time_limit_ms=limit)
        try:
            with self._builder.built(program) as box, ExitStack() as stack:
                if needs_driver(problem, program):
                    box.write(drivers())
                checkers, startup = (
                    self._ready(stack, problem, languages),
                    self._builder.startup(box, program),
                )
                run = ProgramRun(self._sandbox, box, program, problem, checkers, startup)
                outcomes = list(
                    run.run_tests(stop_early=terms.stop_early, partial_pass=case.pass_score < 100)
                )
                if plan and not (terms.stop_early and any(found.verdict != "AC" for found in outcomes)):
                    outcomes += run.run_asserts(plan)
        except CompileError as error:
            return ProgramResult("CE", total=total, message=str(error), code=code, time_limit_ms=limit)
        if not language.startup and any(found.verdict == "RE" for found in outcomes):
            self._builder.prove(language)
        result = replace(_sum_up(problem, outcomes, total), code=code, time_limit_ms=limit)
        seen = tuple(dict.fromkeys([result.verdict, *(found.verdict for found in outcomes)]))
        return replace(result, verdicts=seen) if terms.submission else result

    def _ready(
        self, stack: ExitStack, problem: Problem, languages: Mapping[str, Language]
    ) -> list[ReadyChecker]:
        needed = problem.checkers if problem.tests else ()
        return [stack.enter_context(self._checkers.ready(problem, one, languages)) for one in needed]

    def _test_answer_files(self, problem: Problem, languages: Mapping[str, Language]) -> ProgramResult:
        outcomes = []
        with ExitStack() as stack:
            checker = self._ready(stack, problem, languages)[0]
            for test in problem.tests:
                ruling = checker.check(problem, test, problem.data(test.answer), Limits(1000, 1000, 256))
                why = ruling.objection or ""
                outcomes.append(TestOutcome(test.name, "WA" if why else "AC", why, 0, 0, ruling.points))
        return _sum_up(problem, outcomes, len(outcomes))


def _program(problem: Problem, code: str, language: Language) -> Program:
    source = source_name(language, code.encode())
    files = {source: code.encode()}
    if problem.completes_starter:
        first = re.search(r"(?m)^([ \t]*)[^\s#]", code)
        if first and first[1]:  # only the function's body
            files[source] = f"{problem.starter.rstrip()}\n{code}".encode()
        else:
            files["_casebook/starter.py"] = problem.starter.encode()
    return _with_included(problem, Program(language, files, source))


def _with_included(problem: Problem, program: Program) -> Program:
    language = program.language
    included = {name: problem.code(source) for name, source in included_files(problem, language).items()}
    main = next(filter(included.__contains__, language.entry_points), program.main)
    return Program(language, program.files | included, main)


def _jury_program(problem: Problem, name: str, language: Language) -> Program:
    submission = next((one for one in problem.submissions if one.name == name), None)
    if submission is None:
        raise Fault(f"The problem no longer has the submission {name}.")
    if not submission.files:
        return _program(problem, problem.code(submission.file).decode(errors="replace"), language)
    files = {path.removeprefix(f"{submission.file}/"): problem.code(path) for path in submission.files}
    sources = sorted(filter(language.owns, files)) or sorted(files)
    likely = [
        *filter(files.__contains__, language.entry_points),
        *(n for n in sources if b"main" in files[n]),
    ]
    return _with_included(problem, Program(language, files, (likely or sources)[0]))


def _sum_up(problem: Problem, outcomes: Sequence[TestOutcome], total: int) -> ProgramResult:
    failures = [found for found in outcomes if found.verdict != "AC"]
    if not failures and len(outcomes) != total:
        raise Fault(f"Only {len(outcomes)} of {total} tests ran.")
    accepted = {found.test: found.points for found in outcomes if found.verdict == "AC"}
    score = problem.scoring.score([test.name for test in problem.tests], accepted)
    if score and problem.asserts and any(found.test.isdigit() for found in failures):
        score = replace(score, percent=0)  # a row's asserts are in no subtask, and must not be dropped
    short = set(score.short if score else ())
    first = next((found for found in outcomes if found.verdict != "AC" or found.test in short), None)
    result = ProgramResult(
        first.verdict if first else "AC",
        passed=len(outcomes) - len(failures) - len(short),
        total=total,
        first_failure=first.test if first else None,
        message=first.message if first else "",
        cpu_ms=max((found.cpu_ms for found in outcomes), default=None),
        memory_kb=max((found.memory_kb for found in outcomes), default=None),
        skipped=total - len(outcomes),
        score=score.percent if score else None,
        failed_test=first.failed if first else None,
    )
    if score and score.percent == 100:  # a test that failed is worth nothing, as samples often are
        return replace(result, verdict="AC", first_failure=None, message="")
    if score and result.verdict == "AC":
        given = f"gives this test {first.points.value:g}" if first and first.points else "gives too few"
        return replace(result, verdict="WA", message=f"The checker {given} points, short of full marks.")
    return result
