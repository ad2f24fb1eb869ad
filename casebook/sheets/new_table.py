"""A new table with headers and no rows, ready for `fill`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from casebook.errors import CasebookError, Unwritable
from casebook.sheets.cells import units
from casebook.sheets.locations import DELIMITED_SUFFIXES, WORKBOOK_SUFFIXES, open_spreadsheet
from casebook.sheets.protocol import Cell, Style, Tab

_HEADER = Style(bold=True, size=11, color="FFFFFF", fill="1F3864", wrap=True, border=True)
_BODY = Style(size=11, wrap=True)
_HEADER_HEIGHT = 22
_NARROW, _WIDE = 16, 48
# A table knows nothing of what its columns mean, but these words tell of prose in any table.
_PROSE = ("input", "prompt", "question", "answer", "expected", "include", "conversation", "test", "note")
_CHINESE_PROSE = ("问题", "输入", "提示", "答", "包含", "对话", "备注")


def create_table(
    path: Path, tab_name: str, headers: Sequence[str], widths: Mapping[str, float] | None = None
) -> None:
    """Make an .xlsx, .csv or .tsv file. `widths` are by header, in characters. Never overwrites."""
    suffix = path.suffix.lower()
    if os.path.lexists(path):
        raise CasebookError(f"{path} is there already. Choose another name.")
    if suffix in DELIMITED_SUFFIXES:
        from casebook.sheets.csv_file import write_rows

        write_rows(path, [headers])
        return
    if suffix not in WORKBOOK_SUFFIXES:
        raise CasebookError(f"{path} cannot be made in that format. End its name in .xlsx, .csv or .tsv.")
    tab = Tab(
        tab_name,
        signature="",
        rows=[[Cell(header, _HEADER) for header in headers]],
        widths=[(widths or {}).get(header) or _width(header) for header in headers],
        heights={0: _HEADER_HEIGHT},
        header_row=0,
        column_styles=dict.fromkeys(range(len(headers)), _BODY),
    )
    try:
        open_spreadsheet(str(path)).publish([tab])
    except Unwritable as error:
        raise CasebookError(str(error)) from error


def _width(header: str) -> float:
    prose = any(word in header.lower() for word in _PROSE + _CHINESE_PROSE)
    return max(_WIDE if prose else _NARROW, units(header) + 5)
