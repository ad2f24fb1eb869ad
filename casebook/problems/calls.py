"""Python calls and values as text, for the problems whose answer is what a call returns."""

import ast
import warnings
from typing import Any

LONGEST = 200_000
UNREADABLE = (ValueError, SyntaxError, TypeError, MemoryError, RecursionError)


def call_of(function: str | None, given: str) -> str:
    """A function's arguments are one a line. With no function, `given` is the call itself."""
    return f"{function}({', '.join(given.strip().split(chr(10)))})" if function else given.strip()


def literal(text: str) -> list[Any] | None:
    """The value in a list, or None if the text is no literal."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return [ast.literal_eval(text.strip())] if len(text) <= LONGEST else None
    except UNREADABLE:
        return None
