"""HumanEval: a function to complete, and a `check(candidate)` of asserts."""

import ast
from functools import partial
from typing import Any

from casebook.bank.importers.datasets import Lose, Unusable, read_dataset
from casebook.bank.importers.fields import text_of
from casebook.bank.importers.problem_folders import stage_problem
from casebook.bank.importers.source import Imported, ImportRequest, Preview
from casebook.cases.case import Case
from casebook.problems.asserts import parse_quietly


def recognises(preview: Preview) -> bool:
    return {"task_id", "prompt", "test", "entry_point"} <= preview.keys


def read(request: ImportRequest) -> Imported:
    return read_dataset(request, partial(_case, request))


def _case(request: ImportRequest, fields: dict[str, Any], lose: Lose) -> Case:
    task_id, prompt, test, function, solution = (
        text_of(fields.get(key)).replace("\r\n", "\n")
        for key in ("task_id", "prompt", "test", "entry_point", "canonical_solution")
    )
    if not (task_id.strip() and prompt.strip() and function.isidentifier()):
        raise Unusable("it lacks a task_id, a prompt or an entry_point")
    statement = f"Complete this Python function.\n\n```python\n{prompt.strip()}\n```"
    # A prompt that ends in a bare signature is not yet Python.
    starter = prompt.strip() + ("\n    pass\n" if prompt.rstrip().endswith(":") else "\n")
    settings = {
        "id": task_id,
        "function": function,
        "asserts": "tests.py",
        "starter": "starter.py",
        "completes_starter": True,
        "time_limit_ms": 3000,
        "memory_limit_mb": 1024,
    }
    files = {"problem.md": statement, "starter.py": starter, "tests.py": _tests(starter, test, function)}
    return Case(
        task_id,
        statement,
        expected=(prompt + solution).strip() if solution.strip() else "",
        coding=stage_problem(request, "humaneval", task_id.removeprefix("HumanEval/"), settings, files),
        domain="coding",
        tags=("humaneval",),
        private=False,
        metadata={"question_id": task_id},
    )


def _tests(starter: str, test: str, function: str) -> str:
    """The tests get their own copy of the prompt's helpers, so that an answer cannot bend them."""
    try:
        helpers = [node for node in parse_quietly(starter).body if getattr(node, "name", None) != function]
        statements = [part for node in parse_quietly(test).body for part in _unwrapped(node, function)]
    except SyntaxError as error:
        raise Unusable("its prompt or its test is not valid Python") from error
    return "".join(f"{ast.unparse(node)}\n" for node in helpers + statements)


def _unwrapped(node: ast.stmt, function: str) -> list[ast.stmt]:
    """The body of `check` in its place, so that each assert counts as a test."""
    if not (isinstance(node, ast.FunctionDef) and node.name == "check" and len(node.args.args) == 1):
        return [node]
    if any(isinstance(inner, ast.Return | ast.Nonlocal) for inner in ast.walk(node)):
        return [node]
    padding = [s for s in node.body if isinstance(s, ast.Assert) and ast.unparse(s.test) == "True"]
    naming = ast.parse(f"{node.args.args[0].arg} = {function}").body
    return naming + [statement for statement in node.body if statement not in padding]
