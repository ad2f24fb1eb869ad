"""From a model's answer to a verdict."""

import math
import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from casebook.cases.case import Case
from casebook.errors import CasebookError, Fault
from casebook.problems.asserts import AssertPlan, plan_asserts
from casebook.problems.description import jury_solutions
from casebook.problems.languages import Language, load_languages, require_language
from casebook.problems.loader import problem_of
from casebook.problems.problem import DEFAULT_TIME_MS, Problem
from casebook.programs.builder import Builder, CompileError, Program, source_name
from casebook.programs.checkers import Checkers
from casebook.programs.code_extraction import extract_code
from casebook.programs.instructions import included_files
from casebook.programs.outcomes import TestOutcome
from casebook.programs.program_run import ProgramRun, drivers, needs_driver
from casebook.programs.result import ProgramResult
from casebook.sandbox.protocol import Sandbox
from casebook.text import storable

_REFERENCE_TIME_MS = 60_000


class Tester:
    """Tests answers to the coding cases of the workspace at `root`. Threads may share one."""

    __test__ = False  # its name makes pytest take it for a test

    def __init__(self, root: Path, sandbox: Sandbox) -> None:
        self._root = root
        self._sandbox = sandbox
        self._builder = Builder(sandbox)
        self._checkers = Checkers(root, sandbox, self._builder)
        self._derived: dict[str, int] = {}
        self._deriving: dict[str, threading.Lock] = {}

    def test(self, case: Case, answer: str, *, visible_only: bool = False) -> ProgramResult:
        """With `visible_only` no hidden test enters a sandbox, so the result may be shown to the model."""
        assert case.coding is not None
        if case.coding.repository:
            from casebook.programs.repository.patch_tester import test_patch

            return test_patch(self._root, self._sandbox, case, answer, visible_only=visible_only)
        try:
            languages = load_languages(self._root)
            language = require_language(languages, case.coding.language)
            problem = problem_of(self._root, case.coding, unchanged=True)
            if (problem.asserts or problem.function) and not language.owns("a.py"):
                raise Fault(
                    "Assert tests and function calls work only in Python. Change the case's language."
                )
            if not problem.tests and not problem.asserts:
                raise Fault("The case has no tests. Add some.")
            if visible_only:
                problem = replace(problem, tests=tuple(t for t in problem.tests if t.visible), asserts="")
            result = self._test(problem, storable(answer), language, languages)
        except CasebookError as error:
            raise Fault(str(error)) from error
        return replace(result, sandbox=self._sandbox.description)

    def _test(
        self, problem: Problem, answer: str, language: Language, languages: Mapping[str, Language]
    ) -> ProgramResult:
        plan = plan_asserts(problem.asserts, function=problem.function) if problem.asserts else None
        total = len(problem.tests) + (len(plan.tests) if plan else 0)
        code = extract_code(answer, language)
        if code is None:
            return ProgramResult("NO_CODE", total=total, message=f"It needs a ```{language.name} block.")
        if problem.derivation:
            problem = replace(problem, time_ms=self._derived_limit(problem, languages))
        try:
            outcomes = self._run(problem, _program(problem, code, language), plan, languages)
        except CompileError as error:
            return ProgramResult("CE", total=total, message=str(error), code=code)
        if not language.startup and any(found.verdict == "RE" for found in outcomes):
            self._builder.prove(language)
        return replace(_sum_up(outcomes, total), code=code, time_limit_ms=problem.time_ms or DEFAULT_TIME_MS)

    def _run(
        self, problem: Problem, program: Program, plan: AssertPlan | None, languages: Mapping[str, Language]
    ) -> list[TestOutcome]:
        with self._builder.built(program) as box, ExitStack() as stack:
            if needs_driver(problem, program):
                box.write(drivers())
            needed = problem.checkers if problem.tests else ()
            checkers = [stack.enter_context(self._checkers.ready(problem, one, languages)) for one in needed]
            program_run = ProgramRun(
                self._sandbox, box, program, problem, checkers, self._builder.startup(box, program)
            )
            return [*program_run.run_tests(problem.tests), *(program_run.run_asserts(plan) if plan else ())]

    def _derived_limit(self, problem: Problem, languages: Mapping[str, Language]) -> int:
        """Time the accepted submissions on this machine, once."""
        assert problem.derivation is not None
        key = problem.hash()
        with self._deriving.setdefault(key, threading.Lock()):
            if key not in self._derived:
                times = self._reference_times(replace(problem, time_ms=_REFERENCE_TIME_MS), languages)
                step = problem.derivation.step_ms
                steps = math.ceil(max(times, default=0) * problem.derivation.multiplier / step)
                self._derived[key] = max(steps, 1) * step if times else DEFAULT_TIME_MS
        return self._derived[key]

    def _reference_times(self, problem: Problem, languages: Mapping[str, Language]) -> list[int]:
        times = []
        for known in jury_solutions(problem, languages) if problem.tests else ():
            if known.should_pass:
                program = _program(problem, known.code, languages[known.language])
                try:
                    result = _sum_up(self._run(problem, program, None, languages), len(problem.tests))
                except CompileError:
                    continue
                times += [result.cpu_ms or 0] if result.accepted else []
        return times


def _program(problem: Problem, code: str, language: Language) -> Program:
    source = source_name(language, code.encode())
    files = {source: code.encode()}
    if problem.completes_starter:
        first = re.search(r"(?m)^([ \t]*)[^\s#]", code)
        if first and first[1]:  # only the function's body
            files[language.source] = f"{problem.starter.rstrip()}\n{code}".encode()
        else:
            files["_casebook/starter.py"] = problem.starter.encode()
    included = {name: problem.code(source) for name, source in included_files(problem, language).items()}
    main = next(filter(included.__contains__, language.entry_points), source)
    return Program(language, files | included, main)


def _sum_up(outcomes: Sequence[TestOutcome], total: int) -> ProgramResult:
    first = next((found for found in outcomes if found.verdict != "AC"), None)
    if first is None and len(outcomes) != total:
        raise Fault(f"Only {len(outcomes)} of {total} tests ran.")
    return ProgramResult(
        first.verdict if first else "AC",
        passed=sum(found.verdict == "AC" for found in outcomes),
        total=total,
        first_failure=first.test if first else None,
        message=first.message if first else "",
        cpu_ms=max((found.cpu_ms for found in outcomes), default=None),
        memory_kb=max((found.memory_kb for found in outcomes), default=None),
        skipped=total - len(outcomes),
    )
