"""Writing into blank cells of a user's own tab, in one request."""

from collections.abc import Mapping

from casebook.errors import Unwritable
from casebook.sheets.cells import check_fill, formula_in_the_way, same_cells, text_at, units
from casebook.sheets.lark.book import Book
from casebook.sheets.lark.cell_reader import read_sheet
from casebook.sheets.lark.limits import CELL_UNITS, COLUMNS_A_REQUEST, ROWS_A_REQUEST
from casebook.sheets.online.layout import column_runs
from casebook.sheets.protocol import Grid, Position, cell_name
from casebook.text import storable


def fill(book: Book, grid: Grid, cells: Mapping[Position, str]) -> None:
    place = f"{book.connection.name}, tab {grid.name}"
    rows, columns = {row for row, _ in cells}, {column for _, column in cells}
    if len(rows) > ROWS_A_REQUEST or len(columns) > COLUMNS_A_REQUEST:
        raise Unwritable(
            f"{place}: Lark takes {ROWS_A_REQUEST:,} rows of {COLUMNS_A_REQUEST} columns in one write, and "
            "casebook does not write a part. Add fewer rows at a time, or keep the bank in a workbook."
        )
    for position, text in cells.items():
        if units(text) > CELL_UNITS:
            raise Unwritable(
                f"{place}, cell {cell_name(*position)}: the text is over Lark's limit of "
                f"{CELL_UNITS:,} characters. Shorten it, or keep the bank in a CSV or JSON file."
            )
    sheet = book.grow(book.titled(grid.name), max(rows) + 1, max(columns) + 1)

    def is_written(is_first_look: bool = False) -> bool:
        """Lark cannot make a write wait on a condition, so a look comes just before each try."""
        now = read_sheet(book, book.current(sheet), thorough=True)
        is_there = all(text_at(now.grid, *at).strip() == storable(text).strip() for at, text in cells.items())
        if is_there and not is_first_look and not same_cells(grid, now.grid):
            return True
        check_fill(place, grid, now.grid, cells)
        if formulas := now.formulas.intersection(cells):
            raise formula_in_the_way(place, min(formulas))
        return False

    is_written(is_first_look=True)
    ranges = [
        {
            "range": sheet.range(span),
            "values": [[storable(cells[row, span.left])] for row in range(span.top, span.bottom + 1)],
        }
        for span in column_runs(cells)
    ]
    book.change("POST", "values_batch_update", {"valueRanges": ranges}, is_written)
