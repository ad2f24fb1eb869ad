"""Tabs and cells, from the API's JSON."""

from collections.abc import Collection, Sequence

from gspread.utils import absolute_range_name

from casebook.sheets.cells import first_signature, missing_tab, repeat_merged, without_trailing_blanks
from casebook.sheets.google.connection import Connection, OutOfDate
from casebook.sheets.google.staging_tabs import is_draft
from casebook.sheets.limits import Allowance
from casebook.sheets.number_formats import shown
from casebook.sheets.online.transport import Json
from casebook.sheets.protocol import SIGNATURE_ROWS, Grid, Span
from casebook.sheets.rich_text import Run, is_all_struck, spelled_out
from casebook.text import storable

CELL_FIELDS = (
    "formattedValue,effectiveValue(numberValue,errorValue),textFormatRuns(startIndex,format(strikethrough)),"
    "effectiveFormat(numberFormat(type),textFormat(strikethrough))"
)
_ISO_FORMATS = {"DATE": "yyyy-mm-dd", "DATE_TIME": "yyyy-mm-dd hh:mm:ss"}


class Survey:
    """The spreadsheet's tabs as they were last seen. Signatures are remembered, which saves a request."""

    def __init__(self, connection: Connection) -> None:
        self.sheets: list[Json] = []
        self._connection = connection
        self._signatures: dict[int, str | None] = {}

    @property
    def grids(self) -> list[Json]:
        """The finished tabs that hold cells, and not a chart or a database connection."""
        return [
            sheet
            for sheet in self.sheets
            if sheet["properties"].get("sheetType", "GRID") == "GRID" and not is_draft(sheet)
        ]

    def signature_of(self, sheet: Json) -> str | None:
        return self._signatures[id_of(sheet)]

    def refresh(self, doubted_signatures: Collection[str] = ()) -> None:
        self.sheets = self._connection.sheets("properties,charts(chartId),basicFilter(range),merges")
        unknown = [
            sheet
            for sheet in self.grids
            if id_of(sheet) not in self._signatures or self.signature_of(sheet) in doubted_signatures
        ]
        ranges = [rows_range(sheet, 0, min(SIGNATURE_ROWS, size_of(sheet)[0]) - 1) for sheet in unknown]
        for sheet, rows in zip(unknown, self._connection.values(ranges), strict=True):
            self._signatures[id_of(sheet)] = first_signature(text for row in rows for text in row)


def id_of(sheet: Json) -> int:
    return int(sheet["properties"].get("sheetId", 0))  # Google may leave out a field that is 0


def title_of(sheet: Json) -> str:
    return str(sheet["properties"]["title"])


def size_of(sheet: Json) -> tuple[int, int]:
    grid = sheet["properties"]["gridProperties"]
    return grid["rowCount"], grid["columnCount"]


def rows_range(sheet: Json, top: int, bottom: int) -> str:
    return absolute_range_name(title_of(sheet), f"{top + 1}:{bottom + 1}")


def cells_of(sheet: Json) -> list[list[Json]]:
    return [row.get("values", []) for block in sheet.get("data", []) for row in block.get("rowData", [])]


def fetch_tabs(connection: Connection, names: Sequence[str], cells: str, extra: str = "") -> list[Json]:
    """Whole tabs in the order asked, with the given fields of each cell."""
    if not names:
        return []
    fields = f"properties,merges,{extra}data(rowData(values({cells})))"
    try:
        found = connection.sheets(fields, [absolute_range_name(name) for name in dict.fromkeys(names)])
    except OutOfDate:
        found = connection.sheets("properties")
        if set(names) <= set(map(title_of, found)):
            raise
    by_title = {title_of(sheet): sheet for sheet in found}
    for name in names:
        if name not in by_title:
            raise missing_tab(connection.name, name, by_title)
    return [by_title[name] for name in names]


def grid_of(sheet: Json, place: str) -> Grid:
    grid = Grid(title_of(sheet), [])
    for number, cells in enumerate(cells_of(sheet)):
        grid.rows.append([_text(cell) for cell in cells])
        for column, cell in enumerate(cells):
            if "errorValue" in cell.get("effectiveValue", ()):
                grid.faulty[number, column] = cell.get("formattedValue", "#ERROR!")
            elif _is_struck(cell) and is_all_struck(_runs(cell)):
                grid.struck.add((number, column))
    repeat_merged(grid, map(span_of, sheet.get("merges", [])), Allowance(f"{place}, tab {grid.name}"))
    without_trailing_blanks(grid.rows)
    return grid


def span_of(area: Json) -> Span:
    top, left = area.get("startRowIndex", 0), area.get("startColumnIndex", 0)
    return Span(top, left, area["endRowIndex"] - 1, area["endColumnIndex"] - 1)


def _text(cell: Json) -> str:
    number = cell.get("effectiveValue", {}).get("numberValue")
    kind = cell.get("effectiveFormat", {}).get("numberFormat", {}).get("type")
    if number is not None and kind in _ISO_FORMATS:
        return shown(number, _ISO_FORMATS[kind])
    text = spelled_out(_runs(cell)) if "textFormatRuns" in cell else cell.get("formattedValue", "")
    return storable(text.replace("\r\n", "\n"))


def _is_struck(cell: Json) -> bool:
    return bool(cell.get("effectiveFormat", {}).get("textFormat", {}).get("strikethrough"))


def _runs(cell: Json) -> list[Run]:
    """Google counts in UTF-16 units, and has no raised or lowered text."""
    units = cell.get("formattedValue", "").encode("utf-16-le", "surrogatepass")
    formats: list[Json] = [{}, *cell.get("textFormatRuns", [])]
    starts = [2 * each.get("startIndex", 0) for each in formats]
    return [
        (
            units[start:end].decode("utf-16-le", "surrogatepass"),
            "struck" if each.get("format", {}).get("strikethrough", _is_struck(cell)) else "",
        )
        for each, start, end in zip(formats, starts, [*starts[1:], None], strict=True)
    ]
