"""Test output prediction and code execution: the answer is what a call returns, and not a program."""

import ast
import json
import re
import warnings
from typing import Any

from casebook.errors import Fault
from casebook.problems.calls import LONGEST, UNREADABLE, literal
from casebook.problems.problem import Problem
from casebook.programs.outcomes import head
from casebook.programs.result import ProgramResult
from casebook.sandbox.protocol import Command, Limits, Sandbox
from casebook.text import excerpt

INSTRUCTIONS = (
    "Work out the value that belongs in place of ??, and write it as a Python literal. "
    "End your reply with the completed assert, on one line, in a code block that starts with ```python"
)
_EVALUATE = ["python3", "-I", "-c", "import sys; print(repr(eval(sys.stdin.read())))"]
_EVALUATING = Limits(3000, 9000, 256, output_bytes=LONGEST)


def test_prediction(sandbox: Sandbox, problem: Problem, answer: str) -> ProgramResult:
    if not problem.tests:  # only the visible ones were asked for
        return ProgramResult("AC")
    test = problem.tests[0]
    wanted = problem.data(test.answer).decode(errors="replace")
    try:
        expected = [json.loads(wanted)] if problem.scenario == "test-output" else literal(wanted)
    except (ValueError, RecursionError):
        expected = None
    if expected is None:
        raise Fault(f"The output of test {test.name} is not a value. Mend it, then run `casebook regrade`.")
    claimed = _claimed(answer)
    if not claimed:
        return ProgramResult("NO_CODE", total=1, message="It needs a line such as: assert f(1) == 2")
    if (literal(claimed) or _evaluated(sandbox, claimed)) == expected:
        return ProgramResult("AC", passed=1, total=1, code=claimed)
    message = f"Expected: {head(wanted.encode())}\nPredicted: {excerpt(claimed, 300)}"
    return ProgramResult("WA", total=1, first_failure=test.name, message=message, code=claimed)


def _evaluated(sandbox: Sandbox, expression: str) -> list[Any] | None:
    """LiveCodeBench takes `[0] * 3` too. The box has neither the function nor what is expected."""
    with sandbox.box() as box:
        ran = box.run(Command(_EVALUATE, _EVALUATING, expression.encode()))
    return None if ran.exit_code or ran.exceeded else literal(ran.stdout.decode(errors="replace"))


def _claimed(answer: str) -> str:
    """The right side of the last assert; or else a tagged answer, or a reply that is only a value."""
    text = answer[-LONGEST:].replace("\r\n", "\n").rpartition("[ANSWER]")[2].partition("[/ANSWER]")[0]
    starts = [found.start() for found in re.finditer(r"(?<![\w\"'])assert\s[^\n]*==", text)]
    if not starts:
        blocks = re.findall(r"(?s)```\w*\n(.*?)```", text)
        bare = (blocks[-1] if blocks else text).strip().strip("`")
        return bare if literal(bare) or blocks or "[/ANSWER]" in answer else ""
    lines = text[starts[-1] :].split("\n")
    for count in range(1, min(len(lines), 200) + 1):
        statement = "\n".join(lines[:count])
        for source in (statement, statement.partition("`")[0]):
            if side := _right_side(source):
                return side
    return lines[0].rpartition("==")[2].strip(" `")


def _right_side(statement: str) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            first = ast.parse(statement).body[0]
    except UNREADABLE:
        return None
    if isinstance(first, ast.Assert) and isinstance(first.test, ast.Compare):
        equal = len(first.test.ops) == 1 and isinstance(first.test.ops[0], ast.Eq)
        return ast.get_source_segment(statement, first.test.comparators[0]) if equal else None
    return None
