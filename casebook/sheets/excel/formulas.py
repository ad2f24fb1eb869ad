"""Keeping the user's formulas true when the cells that they may read have changed."""

import re
from collections.abc import Iterable

from casebook.sheets.excel.workbook import Sheet, Workbook

_FORMULA_END = re.compile(rb"</(?:[\w.-]+:)?f>")
_OVERLAP = 64


def has_formulas(book: Workbook, sheet: Sheet) -> bool:
    if not sheet.part:
        return False
    book.archive.check_size(sheet.part)
    tail = b""
    for chunk in book.archive.chunks(sheet.part):
        window = tail + chunk
        if b"f>" in window and _FORMULA_END.search(window):
            return True
        tail = window[-_OVERLAP:]
    return False


def refresh_formulas(book: Workbook, sheets: Iterable[Sheet]) -> None:
    """Excel shows a formula's stored value until it is told to work it out again."""
    if any(has_formulas(book, sheet) for sheet in sheets):
        book.recalculate_on_opening()
