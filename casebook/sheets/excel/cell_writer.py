"""Writing text into blank cells of the user's own tab, in the style of their neighbours."""

from collections.abc import Mapping

from casebook.errors import Unwritable
from casebook.sheets import limits
from casebook.sheets.cells import check_fill, units
from casebook.sheets.excel.cell_reader import Reader
from casebook.sheets.excel.expand_ranges import Growth, grow_ranges
from casebook.sheets.excel.formulas import refresh_formulas
from casebook.sheets.excel.ranges import column_of, overlap, parse_span, row_of
from casebook.sheets.excel.styles import wrapping_styles
from casebook.sheets.excel.workbook import Workbook
from casebook.sheets.excel.worksheet import TALLEST_ROW, text_cell
from casebook.sheets.excel.xml_editor import Element, quoted
from casebook.sheets.protocol import Grid, Position, Span, cell_name
from casebook.text import storable

_FIRST_CHILDREN = ("sheetPr", "dimension", "sheetViews", "sheetFormatPr", "cols", "sheetData")
_NEW_COLUMN_WIDTH = 28
_USUAL_WIDTH = 9
_LINE_HEIGHT = 15


def fill_tab(book: Workbook, grid: Grid, cells: Mapping[Position, str], header_row: int) -> None:
    sheet, reader = book.sheet(grid.name), Reader(book)
    place = f"{book.name}, tab {sheet.name}"
    check_fill(place, grid, reader.grid(sheet), cells)
    cells = {position: storable(text) for position, text in cells.items() if text}
    if not cells:
        return
    if not sheet.part:
        raise Unwritable(f"{place} has no cells. Choose another tab.")
    root = book.package.edit(sheet.part, limits.UNPACKED_BYTES)
    _refuse_if_unfit(place, root, cells)
    growth = Growth.of(grid, cells, header_row)
    _Filler(place, root, growth, wrapping_styles(book)).fill(cells)
    grow_ranges(book, sheet, root, growth)
    refresh_formulas(book, (other for other in book.sheets if reader.signature(other) is None))


def _refuse_if_unfit(place: str, root: Element, cells: Mapping[Position, str]) -> None:
    if any(lock.is_set("sheet") for lock in root.children("sheetProtection")):
        raise Unwritable(
            f"{place} is protected. In Excel, choose Review > Unprotect Sheet, then save and close."
        )
    rows: dict[int, list[int]] = {}
    for (row, column), text in cells.items():
        rows.setdefault(row, []).append(column)
        if row >= limits.ROWS or column >= limits.COLUMNS:
            raise Unwritable(f"{place} is full. Start another tab.")
        if units(text) > limits.EXCEL_CELL_UNITS:
            raise Unwritable(
                f"{place}, cell {cell_name(row, column)}: the text is longer than the "
                f"{limits.EXCEL_CELL_UNITS:,} characters that Excel holds. Shorten it, or use a CSV bank."
            )
    last_row = max(rows)
    for merge in (parse_span(element.get("ref")) for element in root.find("mergeCells", "mergeCell")):
        for row in range(merge.top, min(merge.bottom, last_row) + 1):
            for column in rows.get(row, ()):
                if overlap(merge, Span(row, column, row, column)) and (row, column) != (
                    merge.top,
                    merge.left,
                ):
                    raise Unwritable(
                        f"{place}, cell {cell_name(row, column)}: it is inside a merged cell, where its text "
                        "would not show. Unmerge it."
                    )


class _Filler:
    def __init__(self, place: str, root: Element, growth: Growth, wrapping: set[str]) -> None:
        self._wrapping = wrapping
        self._place = place
        self._root = root
        self._growth = growth
        self._data = root.ensure("sheetData", _FIRST_CHILDREN)
        self._rows: dict[int, Element] = {}
        number = -1
        for row in self._data.children("row"):
            number = row_of(row.get("r"), number)
            self._rows[number] = row
        if len(self._rows) != len(self._data.children()):
            raise Unwritable(f"{place} has its rows in disorder. Open it, save it again and close it.")
        self._columns = [
            (range(int(column.get("min")) - 1, int(column.get("max"))), column.attributes)
            for column in root.find("cols", "col")
        ]

    def fill(self, cells: Mapping[Position, str]) -> None:
        growth = self._growth
        texts: dict[int, dict[int, str]] = {}
        for (row, column), text in cells.items():
            texts.setdefault(row, {})[column] = text
        table_rows = range(growth.header_row, growth.last_row + 1) if growth.headers else ()
        for column in growth.headers:
            self._widen(column)
        for number in sorted({*texts, *(row for row in table_rows if row in self._rows)}):
            self._fill_row(number, texts.get(number, {}))
        self._data.replace_children(row for _, row in sorted(self._rows.items()))

    def _fill_row(self, number: int, texts: dict[int, str]) -> None:
        growth = self._growth
        nearest = number - 1 if number - 1 in self._rows else min(number - 1, growth.last_row)
        above = self._rows.get(nearest) if nearest > growth.header_row else None  # The header is no model.
        if number not in self._rows:
            self._rows[number] = self._new_row(number, above)
        row = self._rows[number]
        cells, models = _cells(row), _cells(above) if above else {}
        styled = [*growth.headers] if number >= growth.header_row else []
        if number in growth.new_rows:
            styled += [column for column in models if column <= growth.last_column]
        for column in sorted({*texts, *styled}):
            old = cells.get(column)
            style = old.get("s") if old else ""
            style = style or self._neighbours_style(column, row, cells, models)
            if column in texts or (style and not old):
                cells[column] = self._cell(row, (number, column), style, texts.get(column), old)
        others = [child for child in row.children() if child.name != "c"]
        row.replace_children([*(cell for _, cell in sorted(cells.items())), *others])
        if number in growth.new_rows and not row.is_set("customHeight"):
            wrapped = (column for column in texts if cells[column].get("s", "0") in self._wrapping)
            lines = max((self._lines(texts[column], column) for column in wrapped), default=1)
            # Not every program fits a row to its text on opening. This height still follows later edits.
            row.set("ht", min(lines * _LINE_HEIGHT, TALLEST_ROW) if lines > 1 else None)
        row.set("spans", None)  # It is only a hint, and may be wrong now.
        row.settle()
        if above:
            above.settle()

    def _new_row(self, number: int, above: Element | None) -> Element:
        row = self._data.make(f'<row r="{number + 1}"/>')
        if above and above.is_set("customFormat"):
            row.set("s", above.get("s", "0"))
            row.set("customFormat", 1)
        return row

    def _neighbours_style(
        self, column: int, row: Element, cells: dict[int, Element], models: dict[int, Element]
    ) -> str:
        model = cells.get(column - 1) if column in self._growth.headers else models.get(column)
        if model and model.get("s"):
            return model.get("s")
        if row.is_set("customFormat"):
            return row.get("s")
        return self._column(column).get("style", "")

    def _column(self, column: int) -> dict[str, str]:
        return next((settings for columns, settings in self._columns if column in columns), {})

    def _lines(self, text: str, column: int) -> int:
        """A generous guess, since lines break between words and Chinese characters are twice as wide."""
        width = max(1.0, 0.9 * float(self._column(column).get("width", _USUAL_WIDTH)))
        return sum(1 + int(len(line.encode("gbk", "replace")) / width) for line in text.split("\n"))

    def _cell(
        self, row: Element, position: Position, style: str, text: str | None, old: Element | None
    ) -> Element:
        name = cell_name(*position)
        if old and old.child("f"):
            raise Unwritable(
                f"{self._place}, cell {name}: it holds a formula, which casebook will not replace. Clear it."
            )
        attributes = f'r="{name}" s={quoted(style)}' if style else f'r="{name}"'
        return row.make(text_cell(attributes, text) if text else f"<c {attributes}/>")

    def _widen(self, column: int) -> None:
        if self._column(column):
            return
        holder = self._root.ensure("cols", _FIRST_CHILDREN)
        follower = next((other for other in holder.children() if int(other.get("min")) > column + 1), None)
        xml = f'<col min="{column + 1}" max="{column + 1}" width="{_NEW_COLUMN_WIDTH}" customWidth="1"/>'
        added = holder.add(xml, follower)
        added.set("style", self._column(column - 1).get("style"))
        self._columns.append((range(column, column + 1), added.attributes))


def _cells(row: Element) -> dict[int, Element]:
    cells: dict[int, Element] = {}
    column = -1
    for cell in row.children("c"):
        column = column_of(cell.get("r"), column)
        cells[column] = cell
    return cells
