"""LiveCodeBench's self-repair: what its protocol shows a model of a failure, which may be a hidden test."""

from contextlib import suppress

from casebook.cases.case import Case
from casebook.problems.problem import Problem, Test
from casebook.programs import upstream_prompts
from casebook.programs.code_extraction import fenced
from casebook.programs.output_comparison import returned
from casebook.programs.result import FailedTest, ProgramResult, Verdict
from casebook.sandbox.protocol import Execution

_SHOWN = 300
_FAILURES = {"WA": "gives a wrong answer", "TLE": "is too slow", "CE": "cannot be run"}


def failed_test(problem: Problem, test: Test, ran: Execution, failure: tuple[Verdict, str]) -> FailedTest:
    given, wanted = (_cut(problem.data(data).decode(errors="replace")) for data in (test.input, test.answer))
    if failure[0] != "WA":
        return FailedTest(given, wanted, error=_cut(failure[1].strip().rpartition("\n")[2]))
    output = ran.stdout.decode(errors="replace")
    if problem.function and (value := returned(ran.stdout)):
        with suppress(ValueError):  # an integer that is too long to print
            output = str(value[0])
    return FailedTest(given, wanted, _cut(output))


def repair_request(case: Case, template: str, fence: str, result: ProgramResult) -> tuple[str, str]:
    """The system text and the user message of a fresh request to mend the program."""
    failed = result.failed_test or FailedTest(error=_cut(result.message))
    kind = result.verdict if result.verdict in _FAILURES else "RE" if result.failed_test else "CE"
    values = {
        "statement": case.user_input,
        "code": result.code.rstrip("\n"),
        "input": failed.input,
        "expected": failed.expected,
        "output": failed.output,
        "error": failed.error,
    }
    if upstream := upstream_prompts.filled(template, f"self-repair {kind}", values):
        return upstream
    shown = {"Input": failed.input, "Expected": failed.expected, "Got": failed.output, "Error": failed.error}
    parts = (
        case.user_input,
        f"This attempt {_FAILURES.get(kind, 'fails')}:",
        fenced(result.code, fence),
        *(f"{label}:\n{fenced(text, 'text')}" for label, text in shown.items() if text),
        "Say briefly what is wrong. Then end your reply with the whole corrected solution in one code block "
        f"that starts with ```{fence}",
    )
    return "", "\n\n".join(parts)


def _cut(text: str) -> str:
    return text if len(text) <= _SHOWN else f"{text[: _SHOWN // 2]} […] {text[-_SHOWN // 2 :]}"
