"""Tables, filters, validation and conditional formats grow with the rows and columns that are added."""

from collections.abc import Mapping
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from casebook.sheets.excel.ranges import overlap, parse_span, span_name
from casebook.sheets.excel.workbook import Sheet, Workbook
from casebook.sheets.excel.xml_editor import Element, decode_text, encode_text, quoted
from casebook.sheets.protocol import Grid, Position, Span

_LONGEST_COLUMN_NAME = 255


class Growth(Struct, frozen=True):
    """Where the table ended, and what is added to it."""

    header_row: int
    last_row: int
    last_column: int
    new_rows: frozenset[int]
    headers: dict[int, str]  # of the new columns
    corner: Position  # the lowest row and the last column that are written

    @classmethod
    def of(cls, grid: Grid, cells: Mapping[Position, str], header_row: int) -> Self:
        filled = {number for number, row in enumerate(grid.rows) if any(row)}
        new_rows = frozenset(row for row, _ in cells if row > header_row and row not in filled)
        first_new = min(new_rows, default=len(grid.rows))
        header = grid.rows[header_row] if header_row < len(grid.rows) else []
        last_column = max((column for column, text in enumerate(header) if text), default=-1)
        headers = {column: text for (row, column), text in sorted(cells.items()) if row == header_row}
        return cls(
            header_row,
            max(header_row, max((number for number in filled if number < first_new), default=0)),
            last_column,
            new_rows,
            {column: text for column, text in headers.items() if column > last_column},
            (max(row for row, _ in cells), max(column for _, column in cells)),
        )

    @property
    def is_empty(self) -> bool:
        return self.last_row == self.header_row

    def down(self, span: Span) -> Span:
        """A range that reached the last row reaches the new last row."""
        first = self.last_row + 1 if self.is_empty else self.last_row
        reached = span.top <= first and self.last_row <= span.bottom
        return replace(span, bottom=max([span.bottom, *self.new_rows])) if reached else span

    def across(self, span: Span) -> Span:
        right = span.right
        while right + 1 in self.headers:
            right += 1
        return replace(span, right=right)


def grow_ranges(book: Workbook, sheet: Sheet, root: Element, growth: Growth) -> None:
    for dimension in root.children("dimension"):
        old, (row, column) = parse_span(dimension.get("ref", "A1")), growth.corner
        dimension.set("ref", span_name(Span(0, 0, max(old.bottom, row), max(old.right, column))))
    for element in root.children("autoFilter"):
        old = parse_span(element.get("ref", "A1"))
        new = growth.down(growth.across(old) if old.top == growth.header_row else old)
        if new != old:
            element.set("ref", span_name(new))
            book.set_filter(sheet, new)
    _grow_tables(book, sheet, root, growth)
    extensions = root.find("extLst", "ext")
    validations = [
        rule for parent in (root, *extensions) for rule in parent.find("dataValidations", "dataValidation")
    ]
    for rule in validations:
        # A cell can have only one validation.
        _grow_rule(
            rule, growth, [span for other in validations if other is not rule for span in _spans(other)]
        )
    newer = [
        rule
        for parent in extensions
        for rule in parent.find("conditionalFormattings", "conditionalFormatting")
    ]
    for rule in root.children("conditionalFormatting") + newer:
        _grow_rule(rule, growth, [], whole_rows=True)


def _spans(rule: Element) -> list[Span]:
    """Rules that came with Excel 2010 keep their ranges in a child, and older ones in an attribute."""
    child = rule.child("sqref")
    return [parse_span(name) for name in (child.text if child else rule.get("sqref")).split()]


def _grow_rule(rule: Element, growth: Growth, obstacles: list[Span], whole_rows: bool = False) -> None:
    old, new = _spans(rule), []
    for span in old:
        grown = growth.down(span) if span.bottom > growth.header_row else span
        if whole_rows and span.left == 0 and span.right > 0:
            grown = growth.across(grown)
        others = obstacles + [other for other in old if other is not span]
        new.append(span if grown != span and any(overlap(grown, other) for other in others) else grown)
    if new != old:
        names = " ".join(map(span_name, new))
        if child := rule.child("sqref"):
            child.text = names
        else:
            rule.set("sqref", names)


def _grow_tables(book: Workbook, sheet: Sheet, root: Element, growth: Growth) -> None:
    links = book.package.links(sheet.part or "")
    tables = [book.package.edit(link.part) for link in links if link.kind == "table"]
    # Excel calls a file corrupt if a table overlaps any of these.
    solid = tables + root.find("mergeCells", "mergeCell") + root.children("autoFilter")
    for table in tables:
        if table.get("tableType", "worksheet") != "worksheet":
            continue  # Its shape belongs to the query that fills it.
        old = parse_span(table.get("ref"))
        obstacles = [parse_span(other.get("ref", "A1")) for other in solid if other is not table]
        totals = int(table.get("totalsRowCount", "0"))
        new = old if totals else growth.down(old)
        if any(overlap(new, other) for other in obstacles):
            new = old
        wide = growth.across(new)
        has_header = old.top == growth.header_row and table.get("headerRowCount", "1") == "1"
        if has_header and not any(overlap(wide, other) for other in obstacles):
            names = [growth.headers[column] for column in range(old.right + 1, wide.right + 1)]
            new = replace(new, right=old.right + _add_columns(table, names))
        if new != old:
            table.set("ref", span_name(new))
            for element in table.children("autoFilter"):
                element.set("ref", span_name(replace(new, bottom=new.bottom - totals)))


def _add_columns(table: Element, names: list[str]) -> int:
    """Add columns for as long as their names are ones that a table allows, and return how many."""
    holder = table.child("tableColumns")
    for added, name in enumerate(names):
        columns = holder.children() if holder else []
        taken = {decode_text(column.get("name")).casefold() for column in columns}
        if not holder or name.casefold() in taken or len(name) > _LONGEST_COLUMN_NAME:
            return added
        number = 1 + max((int(column.get("id")) for column in columns), default=0)
        coded = encode_text(name).replace("\n", "_x000a_")
        holder.add(f'<tableColumn id="{number}" name={quoted(coded)}/>')
        holder.set("count", len(columns) + 1)
    return len(names)
