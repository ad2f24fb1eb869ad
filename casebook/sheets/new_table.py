"""A new table with headers and no rows, ready for `fill`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from casebook.errors import CasebookError, Unwritable
from casebook.sheets.atomic_save import changing
from casebook.sheets.cells import fit, units
from casebook.sheets.limits import EXCEL_CELL_UNITS
from casebook.sheets.locations import DELIMITED_SUFFIXES, WORKBOOK_SUFFIXES
from casebook.sheets.tab_names import unique_name
from casebook.text import printable

if TYPE_CHECKING:
    import openpyxl

_HEADER_HEIGHT = 22
_NARROW, _WIDE = 16, 48
# A table knows nothing of what its columns mean, but these words tell of prose in any table.
_PROSE = ("input", "prompt", "question", "answer", "expected", "include", "conversation", "test", "note")
_CHINESE_PROSE = ("问题", "输入", "提示", "答", "包含", "对话", "备注")


def create_table(path: Path, tab_name: str, headers: Sequence[str]) -> None:
    """Make an .xlsx, .csv or .tsv file. Never overwrites."""
    suffix = path.suffix.lower()
    if os.path.lexists(path):
        raise CasebookError(f"{path} is there already. Choose another name.")
    if suffix in DELIMITED_SUFFIXES:
        from casebook.sheets.csv_file import write_rows

        write_rows(path, [headers])
        return
    if suffix not in WORKBOOK_SUFFIXES:
        raise CasebookError(f"{path} cannot be made in that format. End its name in .xlsx, .csv or .tsv.")
    try:
        with changing(path, None) as change:
            change.save(_workbook(tab_name, headers, macros=suffix == ".xlsm").save, check=lambda _: None)
    except Unwritable as error:
        raise CasebookError(str(error)) from error


def _workbook(tab_name: str, headers: Sequence[str], *, macros: bool) -> "openpyxl.Workbook":
    import openpyxl
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.utils import get_column_letter
    from openpyxl.xml.constants import XLSM

    class MacroWorkbook(openpyxl.Workbook):
        """Excel refuses an .xlsm file whose content type says .xlsx."""

        mime_type = XLSM

    book = MacroWorkbook() if macros else openpyxl.Workbook()
    book.properties.creator = "casebook"
    sheet = book.worksheets[0]
    sheet.title = unique_name(tab_name, ())
    for number, header in enumerate(headers, 1):
        cell = sheet.cell(1, number, fit(printable(header), EXCEL_CELL_UNITS))
        cell.data_type = "s"  # even if it starts like a formula
        cell.font = Font(name="Calibri", size=11, bold=True, color="FFFFFF")
        cell.fill = PatternFill("solid", start_color="1F3864")
        cell.alignment = Alignment(vertical="center", wrap_text=True)
        column = sheet.column_dimensions[get_column_letter(number)]
        column.width, column.alignment = _width(header), Alignment(vertical="top", wrap_text=True)
    sheet.row_dimensions[1].height = _HEADER_HEIGHT
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = sheet.dimensions
    return book


def _width(header: str) -> float:
    prose = any(word in header.lower() for word in _PROSE + _CHINESE_PROSE)
    return max(_WIDE if prose else _NARROW, min(units(header) + 5, 2 * _WIDE))
