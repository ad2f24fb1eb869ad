"""Cells that hold the tests of a coding case."""

import ast
import textwrap
import warnings

import msgspec
from msgspec import Struct

from casebook.cases.case import CodeTest, Coding
from casebook.errors import CasebookError

_FIX = 'Write Python assert lines, or JSON such as [{"input": "1 2", "output": "3"}].'


class _Test(Struct, forbid_unknown_fields=True):
    input: str | int | float
    output: str | int | float
    visible: bool = False


def parse_tests(cell: str) -> tuple[tuple[CodeTest, ...], str]:
    """The input and output pairs of a cell, or else its assert lines."""
    if not cell.lstrip().startswith(("[", "{")):
        asserts = textwrap.dedent(cell).strip() if cell[0].isspace() else cell.strip()
        check_asserts(asserts)
        return (), asserts
    try:
        found = msgspec.json.decode(cell, type=list[_Test] | _Test)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise CasebookError(f"Its JSON cannot be read ({error}). {_FIX}") from None
    tests = found if isinstance(found, list) else [found]
    return tuple(CodeTest(str(test.input), str(test.output), test.visible) for test in tests), ""


def check_asserts(source: str) -> None:
    """Tests that cannot run, or that assert nothing, would decide every answer the same way."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = f"line {error.lineno}: {error.msg}" if isinstance(error, SyntaxError) else "too complex"
        raise CasebookError(f"That is not valid Python ({cause}). {_FIX}") from None
    if not any(map(_asserts_something, ast.walk(tree))):
        raise CasebookError(f"It asserts nothing, so any program would pass. {_FIX}")


def _asserts_something(node: ast.AST) -> bool:
    return isinstance(node, ast.Assert | ast.Raise) or (
        isinstance(node, ast.Attribute) and node.attr.startswith("assert")
    )


def format_tests(coding: Coding) -> str:
    return coding.asserts or (msgspec.json.encode(coding.tests).decode() if coding.tests else "")
