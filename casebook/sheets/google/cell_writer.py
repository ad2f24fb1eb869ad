"""Writing into blank cells of a user's own tab."""

from collections.abc import Iterator, Mapping

from casebook.errors import Unwritable
from casebook.sheets.cells import check_fill, formula_in_the_way, text_at, units
from casebook.sheets.google import layout
from casebook.sheets.google.cell_reader import (
    CELL_FIELDS,
    cells_of,
    fetch_tabs,
    grid_of,
    id_of,
    rows_range,
    size_of,
)
from casebook.sheets.google.connection import Connection, OutOfDate
from casebook.sheets.google.staging_tabs import Drafts, delete_sheet, encoded, fits, new_id
from casebook.sheets.limits import GOOGLE_CELL_UNITS
from casebook.sheets.online.layout import column_runs
from casebook.sheets.online.transport import Json
from casebook.sheets.protocol import Grid, Position, Span, cell_name

_Size = tuple[int, int]


def fill(connection: Connection, grid: Grid, cells: Mapping[Position, str], header_row: int) -> None:
    sheet, now = _fetch(connection, grid.name)
    place = f"{connection.name}, tab {grid.name}"
    check_fill(place, grid, now, cells)
    _check_cells(place, sheet, cells)
    used = len(now.rows), max(map(len, now.rows), default=0)
    needed = max(row for row, _ in cells) + 1, max(column for _, column in cells) + 1
    room = encoded(_make_room(sheet, needed))
    room += encoded(_extend_styles(connection, sheet, header_row, used, needed))
    grown = encoded(_grow_tables(sheet, header_row, used, needed))
    values = encoded(_values(id_of(sheet), cells))
    try:
        with Drafts(connection) as drafts:
            if not fits([*room, *values, *grown]):
                draft_id = new_id()
                drafts.write(draft_id, needed, _values(draft_id, cells))
                copies = [
                    layout.copy(draft_id, id_of(sheet), span, "PASTE_VALUES") for span in column_runs(cells)
                ]
                values = encoded([*copies, delete_sheet(draft_id)])
                check_fill(place, grid, _fetch(connection, grid.name)[1], cells)  # the draft took a while
            connection.change([*room, *values, *grown])
    except OutOfDate:
        after = _fetch(connection, grid.name)[1]
        if not all(text_at(after, *position) for position, text in cells.items() if text):
            raise


def _fetch(connection: Connection, name: str) -> tuple[Json, Grid]:
    cells = f"{CELL_FIELDS},userEnteredValue(formulaValue)"
    [sheet] = fetch_tabs(
        connection,
        [name],
        cells,
        "basicFilter,tables(tableId,range,columnProperties(columnIndex,columnType)),",
    )
    return sheet, grid_of(sheet, connection.name)


def _check_cells(place: str, sheet: Json, cells: Mapping[Position, str]) -> None:
    for row, present in enumerate(cells_of(sheet)):
        for column, cell in enumerate(present):
            if (row, column) in cells and "formulaValue" in cell.get("userEnteredValue", ()):
                raise formula_in_the_way(place, (row, column))
    for position, text in cells.items():
        if units(text) > GOOGLE_CELL_UNITS:
            raise Unwritable(
                f"{place}, cell {cell_name(*position)}: the text is over Google's limit of "
                f"{GOOGLE_CELL_UNITS:,} characters. Shorten it, or keep the bank in a CSV or JSON file."
            )


def _values(sheet_id: int, cells: Mapping[Position, str]) -> Iterator[Json]:
    for span in column_runs(cells):
        texts = ([cells[row, span.left]] for row in range(span.top, span.bottom + 1))
        yield from layout.write_values(sheet_id, span.top, span.left, texts)


def _make_room(sheet: Json, needed: _Size) -> Iterator[Json]:
    # Appended, since setting the size would cut off rows that someone has just added.
    for dimension, has, needs in zip(("ROWS", "COLUMNS"), size_of(sheet), needed, strict=True):
        if needs > has:
            yield {
                "appendDimension": {"sheetId": id_of(sheet), "dimension": dimension, "length": needs - has}
            }


def _extend_styles(
    connection: Connection, sheet: Json, header_row: int, used: _Size, needed: _Size
) -> Iterator[Json]:
    """New rows look like the last one, and new columns like the one to their left."""
    (height, width), last_row = used, max(used[0], needed[0]) - 1
    if height <= header_row or (needed[0] <= height and needed[1] <= width):
        return
    # Read and written out, because Google refuses to copy from a row that a filter hides.
    ranges = [rows_range(sheet, row, row) for row in sorted({header_row, height - 1})]
    [found] = connection.sheets("data(startRow,rowData(values(userEnteredFormat,dataValidation)))", ranges)
    rows = {block.get("startRow", 0): cells_of({"data": [block]}) for block in found.get("data", [])}
    header = next(iter(rows.get(header_row, [])), [])
    body = next(iter(rows.get(height - 1, [])), []) if height - 1 > header_row else []
    typed = _typed_columns(sheet, header_row)
    body = [_without_type(cell) if column in typed else cell for column, cell in enumerate(body)]
    looks = [(cell, Span(height, column, last_row, column)) for column, cell in enumerate(body[:width])]
    for cells, top, bottom in ((header, header_row, header_row), (body, header_row + 1, last_row)):
        if len(cells) >= width and (look := cells[width - 1].get("userEnteredFormat")):
            looks.append(({"userEnteredFormat": look}, Span(top, width, bottom, needed[1] - 1)))
    for cell, span in looks:
        if cell and span.top <= span.bottom and span.left <= span.right:
            look = cell.get("userEnteredFormat", {})
            # A mask of the whole format would clear the number format, which is a change to it too.
            fields = [f"userEnteredFormat({','.join(look)})"] if span.left in typed else cell
            yield {
                "repeatCell": {
                    "range": layout.area(id_of(sheet), span),
                    "cell": cell,
                    "fields": ",".join(fields),
                }
            }


def _typed_columns(sheet: Json, header_row: int) -> set[int]:
    """A table's `columnIndex` counts from the table's own first column."""
    return {
        table["range"].get("startColumnIndex", 0) + column.get("columnIndex", 0)
        for table in sheet.get("tables", [])
        if table["range"].get("startRowIndex", 0) == header_row
        for column in table.get("columnProperties", [])
        if column.get("columnType", "COLUMN_TYPE_UNSPECIFIED") != "COLUMN_TYPE_UNSPECIFIED"
    }


def _without_type(cell: Json) -> Json:
    """A typed column owns its validation and number format, and Google refuses to set them on its cells."""
    look = {key: value for key, value in cell.get("userEnteredFormat", {}).items() if key != "numberFormat"}
    return {"userEnteredFormat": look} if look else {}


def _grow_tables(sheet: Json, header_row: int, used: _Size, needed: _Size) -> Iterator[Json]:
    def grown(area: Json) -> Json | None:
        if area.get("startRowIndex", 0) != header_row:
            return None
        ends = zip(("endRowIndex", "endColumnIndex"), used, needed, strict=True)
        further = {end: needs for end, uses, needs in ends if uses <= area.get(end, needs) < needs}
        return area | further if further else None

    for table in sheet.get("tables", []):
        if area := grown(table["range"]):
            yield {"updateTable": {"table": {"tableId": table["tableId"], "range": area}, "fields": "range"}}
    old = sheet.get("basicFilter")
    if old and "tableId" not in old and (area := grown(old["range"])):
        # Its sort order is left out, since setting that would move the user's rows.
        yield {"setBasicFilter": {"filter": {"range": area, "filterSpecs": old.get("filterSpecs", [])}}}
