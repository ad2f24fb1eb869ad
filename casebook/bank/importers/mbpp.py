"""MBPP, in full (`text`) or sanitized (`prompt`): a sentence, a solution and a few asserts."""

import ast
from typing import Any

from casebook.bank.importers.datasets import Lose, Unusable, read_dataset
from casebook.bank.importers.fields import as_list, decoded, text_of
from casebook.bank.importers.source import Imported, ImportRequest, Preview
from casebook.cases.case import Case, Coding
from casebook.errors import CasebookError
from casebook.problems.asserts import parse_quietly, plan_asserts

# The data set states no limits, and a few of its own solutions take seconds.
_TIME_MS = 20_000
_MEMORY_MB = 1024


def recognises(preview: Preview) -> bool:
    return {"task_id", "test_list"} <= preview.keys and bool({"text", "prompt"} & preview.keys)


def read(request: ImportRequest) -> Imported:
    return read_dataset(request, _case)


def _case(fields: dict[str, Any], lose: Lose) -> Case:
    task_id, question = text_of(fields.get("task_id")), text_of(fields.get("text") or fields.get("prompt"))
    if not task_id.strip() or not question.strip():
        raise Unusable("it has no task_id or no question")
    parts = [decoded(fields.get(key)) for key in ("test_imports", "test_setup_code", "test_list")]
    asserts = "\n".join(_tidy(line) for part in parts for line in as_list(part))
    try:
        names = plan_asserts(asserts).names
    except CasebookError as error:
        raise Unusable("its tests are not Python asserts") from error
    if as_list(decoded(fields.get("challenge_test_list"))):
        lose("the challenge tests were left out, as they are from published scores.")
    solution = _tidy(fields.get("code"))
    if summary := _summary(solution, names):
        question = f"{question.strip()}\n\n```python\n{summary}\n```"
    return Case(
        f"Mbpp/{task_id.removeprefix('Mbpp/')}",
        question.strip(),
        expected=solution,
        coding=Coding(asserts=asserts, time_limit_ms=_TIME_MS, memory_limit_mb=_MEMORY_MB),
        domain="coding",
        tags=("mbpp",),
        private=False,
        metadata={"question_id": task_id},
    )


def _tidy(code: object) -> str:
    return text_of(code).replace("\r\n", "\n").replace("\r", "\n").strip()


def _summary(solution: str, names: tuple[str, ...]) -> str:
    """Upstream shows the tests, so that a model can tell the arguments. Signatures hide the key."""
    try:
        body = parse_quietly(solution).body
    except SyntaxError:
        return ""
    lines = []
    for node in body:
        if isinstance(node, ast.FunctionDef) and node.name in names:
            lines.append(f"def {node.name}({ast.unparse(node.args)}): ...")
        elif isinstance(node, ast.ClassDef) and node.name in names:
            # The tests build these objects and set their fields, so the fields' names are part of the task.
            node.body = [one for one in node.body if getattr(one, "name", "") == "__init__"] or [ast.Pass()]
            lines.append(ast.unparse(node))
    return "\n".join(lines)
