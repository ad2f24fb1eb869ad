"""Cells that hold the tests of a coding case."""

import textwrap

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
        return (), textwrap.dedent(cell).strip()
    try:
        found = msgspec.json.decode(cell, type=list[_Test] | _Test)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise CasebookError(f"Its JSON cannot be read ({error}). {_FIX}") from None
    tests = found if isinstance(found, list) else [found]
    if not tests:
        raise CasebookError(f"That lists no test. {_FIX}")
    return tuple(CodeTest(str(test.input), str(test.output), test.visible) for test in tests), ""


def format_tests(coding: Coding) -> str:
    return coding.asserts or (msgspec.json.encode(coding.tests).decode() if coding.tests else "")
