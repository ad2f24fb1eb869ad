"""Excel 97-2003 workbooks. Of the libraries that read them, only xlrd gives number formats and errors."""

import io
import re
from typing import Any, BinaryIO

import xlrd  # type: ignore[import-untyped]

from casebook.errors import CasebookError
from casebook.sheets import limits
from casebook.sheets.cells import repeat_merged, without_trailing_blanks
from casebook.sheets.number_formats import BUILT_IN, shown
from casebook.sheets.protocol import Grid, Span
from casebook.sheets.rich_text import Effect, Run, spelled_out
from casebook.text import storable

_PICTURE = re.compile(rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff[\xe0\xe1]..(?:JFIF|Exif)", re.S)
_UNREAD = "casebook reads pictures only from .xlsx, and this file has some. Save the bank as that."
_SCRIPTS: dict[int, Effect] = {1: "superscript", 2: "subscript"}


def read_xls(stream: BinaryIO, name: str) -> list[tuple[Grid, bool]]:
    """Each tab, and whether it is hidden."""
    data = stream.read()
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
        tabs = [(_grid(book, sheet, name), bool(sheet.visibility)) for sheet in book.sheets()]
        for grid, _ in tabs if _PICTURE.search(data) else ():
            grid.unread_pictures = _UNREAD
        return tabs
    except CasebookError:
        raise
    except Exception as error:  # xlrd lets errors of every kind out of a damaged file.
        if "encrypted" in str(error):
            raise CasebookError(f"{name} is encrypted. Save a copy of it without a password.") from error
        raise CasebookError(
            f"{name} is damaged or is not an Excel workbook. Open it in Excel or LibreOffice and save it as "
            ".xlsx."
        ) from error


def _grid(book: Any, sheet: Any, name: str) -> Grid:
    grid = Grid(storable(sheet.name), [])
    allowance = limits.Allowance(f"{name}, tab {grid.name}")
    for number in range(sheet.nrows):
        cells = sheet.row(number)
        texts = [_text(book, cell) for cell in cells]
        allowance.count_row(number, texts)
        grid.rows.append(texts)
        for column, cell in enumerate(cells):
            if cell.ctype == xlrd.XL_CELL_ERROR:
                grid.faulty[number, column] = texts[column]
    for (number, column), starts in sheet.rich_text_runlist_map.items():
        text = spelled_out(_runs(book, sheet.cell(number, column), starts))
        grid.rows[number][column] = storable(text).replace("\r\n", "\n")
    merges = (Span(top, left, below - 1, beyond - 1) for top, below, left, beyond in sheet.merged_cells)
    without_trailing_blanks(grid.rows)
    repeat_merged(grid, merges, allowance)
    without_trailing_blanks(grid.rows)
    return grid


def _runs(book: Any, cell: Any, starts: list[tuple[int, int]]) -> list[Run]:
    starts = [(0, book.xf_list[cell.xf_index].font_index), *starts]
    ends = [*(start for start, _ in starts[1:]), None]
    fonts = [book.font_list[index] for _, index in starts]
    return [
        (cell.value[start:end], "struck" if font.struck_out else _SCRIPTS.get(font.escapement, ""))
        for (start, _), end, font in zip(starts, ends, fonts, strict=True)
    ]


def _text(book: Any, cell: Any) -> str:
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        key = book.xf_list[cell.xf_index].format_key
        code = book.format_map[key].format_str if key in book.format_map else None
        return shown(cell.value, code or BUILT_IN.get(key, "General"), bool(book.datemode))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, "#ERROR"))
    return storable(cell.value).replace("\r\n", "\n")
