"""One built program against one problem's tests."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from casebook.errors import Fault
from casebook.problems.asserts import AssertPlan
from casebook.problems.casebook_format import expected_return
from casebook.problems.problem import DEFAULT_MEMORY_MB, DEFAULT_TIME_MS, Problem, Test
from casebook.programs import output_comparison
from casebook.programs.builder import Program, Startup, box_for
from casebook.programs.checkers import MEND, ReadyChecker, Ruling, judging_limits
from casebook.programs.outcomes import TestOutcome, ending, outcome, tail
from casebook.programs.result import Verdict
from casebook.programs.self_repair import failed_test
from casebook.sandbox.protocol import Box, Command, Execution, Limits, Sandbox

_LEFT_EARLY: tuple[Verdict, str] = ("RE", "The program ended before it had answered the test.")
_ASSERT_VERDICTS: dict[str, Verdict] = {"passed": "AC", "wrong": "WA", "crashed": "RE"}
_TIMEOUTS_BEFORE_GIVING_UP = 3
# Carrying a call costs the program up to twice what it costs the tests, whose figure it cannot forge.
_CARRYING_RATIO = 2
_MOST_CARRYING_MS = 20_000


class _Report(msgspec.Struct):
    """From the assert tests: each one's kind of result and its text, and the CPU time spent on calls."""

    results: list[tuple[str, str]]
    asking_ms: int


@cache
def drivers() -> dict[str, bytes]:
    """The `python_harness` package, under the name that it has in a box."""
    folder = Path(__file__).parent / "python_harness"
    return {f"_casebook/{path.name}": path.read_bytes() for path in folder.glob("*.py")}


def needs_driver(problem: Problem, program: Program) -> bool:
    calls = problem.asserts or problem.function or problem.livecodebench
    return bool(calls) and program.language.owns("a.py")


class ProgramRun(msgspec.Struct, frozen=True):
    sandbox: Sandbox
    box: Box
    program: Program
    problem: Problem
    checkers: Sequence[ReadyChecker]
    startup: Startup = Startup()

    def run_tests(self, *, stop_early: bool = False, partial_pass: bool = False) -> Iterator[TestOutcome]:
        """Goes on after a failure, for the count of tests passed, until that has become too slow.

        No test is left out that could earn points. With `partial_pass`, less than all of them may pass.
        """
        scoring = self.problem.scoring
        scored = bool(scoring.root or (partial_pass and self.checkers and not scoring.pass_fail))
        timeouts: Counter[int] = Counter()
        for test in self.problem.tests:
            subtask = scoring.all_or_nothing(test.name)
            lot = id(subtask)
            if timeouts[lot] >= _TIMEOUTS_BEFORE_GIVING_UP and (subtask or not scored):
                continue
            found = self._interact(test) if self.problem.interactive else self._run(test)
            yield found
            scored |= found.points is not None
            timeouts[lot] += found.verdict == "TLE" or found.cpu_ms > self._limits(test).cpu_ms
            if stop_early and found.verdict != "AC" and not scored:
                return

    def run_asserts(self, plan: AssertPlan) -> list[TestOutcome]:
        """The tests run in a second box, so the program sees their arguments and never what they expect."""
        limits = self._limits(None)
        ran, report = self._answer_asserts(plan, limits)
        if ran.exceeded in ("cpu", "wall") and report.asking_ms > limits.cpu_ms / 10:
            # The time may have gone on carrying a great many calls between the boxes.
            cpu_ms = limits.cpu_ms + _MOST_CARRYING_MS
            ran, report = self._answer_asserts(plan, replace(limits, cpu_ms=cpu_ms, wall_ms=3 * cpu_ms))
        ran = replace(ran, cpu_ms=max(0, ran.cpu_ms - _CARRYING_RATIO * report.asking_ms))
        failure, results = ending(ran, limits, self.program.language, self._runtime_kb), report.results
        if failure and all(kind == "passed" for kind, _ in results):
            results[-1] = ("gone", "")
        outcomes = []
        for number, (kind, text) in enumerate(results, 1):
            if kind == "broken":
                raise Fault(f"The assert tests fail whatever the program does. {MEND}\n{text}")
            verdict, message = (failure or _LEFT_EARLY) if kind == "gone" else (_ASSERT_VERDICTS[kind], "")
            outcomes.append(outcome(str(number), ran, (verdict, f"{text}\n{message}".strip())))
        return outcomes

    def _answer_asserts(self, plan: AssertPlan, limits: Limits) -> tuple[Execution, _Report]:
        env = self.program.env(limits.memory_mb)
        serving = Command(self._driven("serve"), self._with_startup(limits), env=env, scratch=True)
        checking = Command(self._driver("assert_runner"), judging_limits(limits), env=self.program.env())
        with self.sandbox.box(box_for(self.program.language)) as box:
            box.write({**drivers(), "plan.json": msgspec.json.encode(plan)})
            dialogue = self.sandbox.converse((self.box, serving), (box, checking))
            written = box.read("report.json")
        ran, tests = self._less_startup(dialogue.first), dialogue.second
        if written is None or tests.exit_code:
            raise Fault(f"The assert tests could not run to their end. {MEND}\n{tail(tests.stderr)}".strip())
        report = msgspec.json.decode(written, type=_Report)
        if ran.exceeded == "wall" and tests.cpu_ms - report.asking_ms > limits.wall_ms / 2:
            raise Fault(f"The assert tests themselves take longer than time_limit_ms allows. {MEND}")
        return ran, report

    def _run(self, test: Test) -> TestOutcome:
        given = self.problem.data(test.input)
        # Read first, so that a test that is not JSON is a fault and not the program's crash.
        expected = expected_return(self.problem, test) if self.problem.function else None
        ran = self._less_startup(self.box.run(self._command(test, given)))
        failure, points = ending(ran, self._limits(test), self.program.language, self._runtime_kb), None
        if not failure and self.checkers:
            ruling = self._ruling(test, ran.stdout)
            printed = output_comparison.labelled("Printed", ran.stdout)
            failure = ("WA", f"{printed}\n{ruling.objection}") if ruling.objection else None
            points = ruling.points
        elif not failure:
            failure = self._mistake(test, ran.stdout, expected)
        if failure is None:
            return outcome(test.name, ran, None, points)
        shown = output_comparison.labelled("Input", given)
        found = outcome(test.name, ran, (failure[0], f"{shown}\n{failure[1]}"))
        if self.problem.scenario != "self-repair":
            return found
        return replace(found, failed=failed_test(self.problem, test, ran, failure))

    def _ruling(self, test: Test, output: bytes) -> Ruling:
        points = None
        for checker in self.checkers:
            ruling = checker.check(self.problem, test, output, self._limits(test))
            if ruling.objection:
                return ruling
            points = points or ruling.points
        return Ruling(points=points)

    def _mistake(self, test: Test, output: bytes, expected: object) -> tuple[Verdict, str] | None:
        problem = self.problem
        if problem.function:
            if (value := output_comparison.returned(output)) is None:
                return _LEFT_EARLY
            why = output_comparison.value_difference(
                value[0], expected, test.comparison, livecodebench=self._by_upstream_rules(test)
            )
        elif self._by_upstream_rules(test):
            why = output_comparison.line_difference(output, problem.data(test.answer))
        else:
            why = output_comparison.token_difference(output, problem.data(test.answer), test.comparison)
        return ("WA", why) if why else None

    def _by_upstream_rules(self, test: Test) -> bool:
        return self.problem.livecodebench and test.comparison.absolute is None

    def _interact(self, test: Test) -> TestOutcome:
        interactor, command = self.checkers[0], self._command(test, b"")
        asking = interactor.interaction(self.problem, test, command.limits)
        dialogue = self.sandbox.converse((self.box, command), (interactor.box, asking))
        ran = self._less_startup(dialogue.first)
        failure = ending(ran, self._limits(test), self.program.language, self._runtime_kb)
        # Once the interactor has ended without accepting, what becomes of the program is only a consequence.
        # So is its wait for an interactor that ran past its own limits.
        kept_waiting = dialogue.first.exceeded == "wall" and dialogue.second.exceeded
        ruling = Ruling()
        if failure is None or dialogue.second_ended_first or kept_waiting:
            ruling = interactor.ruling(dialogue.second, self.problem, test)
        return outcome(
            test.name, ran, ("WA", ruling.objection) if ruling.objection else failure, ruling.points
        )

    def _command(self, test: Test, given: bytes) -> Command:
        language, limits = self.program.language, self._limits(test)
        if self.problem.function:
            argv = self._driven("call")
        elif self.problem.livecodebench and needs_driver(self.problem, self.program):
            argv = self._driven("script")
        else:
            argv = [*self.program.argv(language.run, limits.memory_mb), *test.arguments]
        env = self.program.env(limits.memory_mb)
        return Command(argv, self._with_startup(limits), given, env, scratch=True)

    def _with_startup(self, limits: Limits) -> Limits:
        return replace(
            limits,
            cpu_ms=limits.cpu_ms + self.startup.cpu_ms,
            wall_ms=limits.wall_ms + 3 * self.startup.cpu_ms,
            memory_mb=limits.memory_mb + self._runtime_kb // 1024,
        )

    def _less_startup(self, ran: Execution) -> Execution:
        return replace(ran, cpu_ms=max(0, ran.cpu_ms - self.startup.cpu_ms))

    @property
    def _runtime_kb(self) -> int:
        """A runtime that is at work also holds compiled code and a collector's tables."""
        return 2 * self.startup.memory_kb

    def _driver(self, module: str) -> list[str]:
        interpreter = [word for word in self.program.language.run if "{" not in word]
        return [*interpreter, "-m", f"_casebook.{module}"]

    def _driven(self, mode: str) -> list[str]:
        rules = "livecodebench" if self.problem.livecodebench else "casebook"
        return [*self._driver("answer_runner"), mode, self.program.main, self.problem.function or "-", rules]

    def _limits(self, test: Test | None) -> Limits:
        cpu_ms = (test and test.time_ms) or self.problem.time_ms or DEFAULT_TIME_MS
        memory_mb = (test and test.memory_mb) or self.problem.memory_mb or DEFAULT_MEMORY_MB
        return Limits(cpu_ms, max(3 * cpu_ms, 1000), memory_mb, output_bytes=self.problem.output_mb * 2**20)
