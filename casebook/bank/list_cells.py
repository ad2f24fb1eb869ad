"""Cells that hold a list, as JSON or as Python prints one."""

import warnings
from contextlib import suppress

import msgspec

_LONGEST_PYTHON = 100_000


def literal_of(cell: str) -> object:
    """The list or the mapping that a cell spells, or None."""
    if not cell.startswith(("[", "{")) or not cell.endswith(("]", "}")):
        return None
    with suppress(msgspec.MsgspecError, RecursionError):
        return msgspec.json.decode(cell)
    if len(cell) > _LONGEST_PYTHON or ("'" not in cell and '"' not in cell):
        return None
    import ast

    # numpy prints an array without commas, and Python would join its texts into one.
    if "', " not in cell and '", ' not in cell:
        cell = cell.replace("' '", "', '").replace("'\n '", "', '")
    with (
        suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        return ast.literal_eval(cell)
    return None
