"""Cell references as Excel writes them."""

import re
from functools import lru_cache

from casebook.sheets import limits
from casebook.sheets.excel.archive import Damaged
from casebook.sheets.protocol import Span, cell_name, column_name

_CORNER = re.compile(r"\$?([A-Za-z]{1,3})?\$?([1-9][0-9]{0,6})?")


@lru_cache(maxsize=limits.COLUMNS)
def column_index(letters: str) -> int:
    if not (letters.isascii() and letters.isalpha() and len(letters) <= 3):
        raise Damaged("a cell's address is not valid")
    index = 0
    for letter in letters.upper():
        index = index * 26 + ord(letter) - 64
    return index - 1


def column_of(reference: str | None, previous: int) -> int:
    """A cell may leave out its address, and then follows the one before it."""
    return column_index(reference.rstrip("0123456789")) if reference else previous + 1


def row_of(number: str | None, previous: int) -> int:
    row = int(number) - 1 if number else previous + 1
    if row < 0:
        raise Damaged("a row's number is not valid")
    return row


def parse_span(reference: str) -> Span:
    """`B2`, `B2:C9`, or whole columns or rows such as `B:C`."""
    first, _, last = reference.partition(":")
    start, end = _CORNER.fullmatch(first), _CORNER.fullmatch(last or first)
    if not (start and end and first):
        raise Damaged("a range's address is not valid")
    top, bottom = sorted((int(start[2] or 1) - 1, int(end[2] or limits.ROWS) - 1))
    left, right = sorted((column_index(start[1] or "A"), column_index(end[1] or "XFD")))
    return Span(top, left, bottom, right)


def span_name(span: Span) -> str:
    first, last = cell_name(span.top, span.left), cell_name(span.bottom, span.right)
    return first if first == last else f"{first}:{last}"


def formula_reference(tab: str, span: Span) -> str:
    """`'Run 1'!$A$2:$C$9`."""
    first = f"${column_name(span.left)}${span.top + 1}"
    last = f"${column_name(span.right)}${span.bottom + 1}"
    return "'" + tab.replace("'", "''") + "'!" + (first if first == last else f"{first}:{last}")


def overlap(one: Span, other: Span) -> bool:
    rows = one.top <= other.bottom and other.top <= one.bottom
    return rows and one.left <= other.right and other.left <= one.right
