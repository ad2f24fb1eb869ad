"""Flat records as a CSV, JSON Lines or Excel file, or as a pandas table."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from casebook.errors import CasebookError
from casebook.files import replacing
from casebook.sheets import limits
from casebook.sheets.cells import fit, units
from casebook.sheets.csv_file import write_rows
from casebook.text import printable, storable

if TYPE_CHECKING:
    import pandas

_TAB = "Results"
_NARROWEST, _WIDEST = 10, 60
_ROWS_MEASURED = 200
# Excel reads _x0041_ as the letter A, unless its first underscore is itself written that way.
_EXCEL_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")


def to_dataframe(rows: Sequence[dict[str, object]]) -> "pandas.DataFrame":
    import pandas

    return pandas.DataFrame(list(rows))


def write_table(format: str, path: Path, rows: Sequence[dict[str, object]]) -> int:
    """Write `csv`, `jsonl` or `xlsx`, whole or not at all, and return the number of rows.

    JSON Lines holds each text exactly. The others spell out control characters.
    """
    try:
        {"csv": _write_csv, "jsonl": _write_lines, "xlsx": _write_workbook}[format](path, rows)
    except OSError as error:
        raise CasebookError(f"{path} cannot be written: {error.strerror}. Choose another place.") from error
    return len(rows)


def _write_lines(path: Path, rows: Sequence[dict[str, object]]) -> None:
    with replacing(path) as stream:
        for row in rows:
            record = {key: storable(value) if isinstance(value, str) else value for key, value in row.items()}
            stream.write(msgspec.json.encode(record) + b"\n")


def _write_csv(path: Path, rows: Sequence[dict[str, object]]) -> None:
    write_rows(path, _cells(rows))


def _write_workbook(path: Path, rows: Sequence[dict[str, object]]) -> None:
    import pandas
    from openpyxl.styles import Font

    if len(rows) >= limits.ROWS:
        raise CasebookError(f"{len(rows):,} rows are more than an Excel tab holds. Use --format csv.")
    cells = [[_excel_text(each) if isinstance(each, str) else each for each in row] for row in _cells(rows)]
    with replacing(path) as stream, pandas.ExcelWriter(stream, engine="openpyxl") as writer:
        table = pandas.DataFrame(cells, dtype=object)
        table.to_excel(writer, sheet_name=_TAB, header=False, index=False, freeze_panes=(1, 0))
        sheet = writer.sheets[_TAB]
        for column in sheet.iter_cols():
            for cell in column:
                if cell.data_type in ("f", "e"):  # openpyxl takes =1+1 for a formula and #N/A for an error
                    cell.data_type, cell.quotePrefix = "s", True
            column[0].font = Font(name="Calibri", size=11, bold=True)
            longest = max(units(str(cell.value)) for cell in column[:_ROWS_MEASURED])
            sheet.column_dimensions[column[0].column_letter].width = min(
                max(longest + 4, _NARROWEST), _WIDEST
            )
        if rows:
            sheet.auto_filter.ref = sheet.dimensions


def _cells(rows: Sequence[dict[str, object]]) -> list[list[str | float | None]]:
    """The header, then the rows under it."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    return [list(map(_cell, columns)), *([_cell(row.get(key)) for key in columns] for row in rows)]


def _cell(value: object) -> str | float | None:
    return value if isinstance(value, int | float | None) else printable(storable(str(value)))


def _excel_text(text: str) -> str:
    return fit(_EXCEL_ESCAPE.sub("_x005F_", text), limits.EXCEL_CELL_UNITS)
