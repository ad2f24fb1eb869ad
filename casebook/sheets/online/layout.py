"""A tab's size, and its cells in the stretches that one request can name."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TypeVar

from casebook.sheets.protocol import Position, Span, Style, Tab

_Value = TypeVar("_Value")

_DEFAULT_WIDTH = 100
_PLAIN = Style()


def size_for(tab: Tab) -> tuple[int, int]:
    """No larger than needed, since empty cells count against a spreadsheet's limit."""
    spans = [*tab.merges, *(dropdown.span for dropdown in tab.dropdowns)]
    if tab.chart:
        spans += [tab.chart.place, tab.chart.labels, *tab.chart.series]
    # Google refuses to freeze every row or every column.
    below_header = 1 if tab.header_row is None else tab.header_row + 2
    return (
        max(len(tab.rows), below_header, *(span.bottom + 1 for span in spans)),
        max(1, tab.frozen_columns + 1, *map(len, tab.rows), *(span.right + 1 for span in spans)),
    )


def frozen_for(tab: Tab) -> tuple[int, int]:
    """The rows and columns to freeze. Unlike Excel, Google refuses to freeze a part of a merged cell."""
    rows, columns = 0 if tab.header_row is None else tab.header_row + 1, tab.frozen_columns
    return (
        0 if any(span.top < rows <= span.bottom for span in tab.merges) else rows,
        0 if any(span.left < columns <= span.right for span in tab.merges) else columns,
    )


def width_of(tab: Tab, column: int) -> int:
    """In pixels."""
    return round(tab.widths[column] * 7 + 5) if column < len(tab.widths) else _DEFAULT_WIDTH


def styles_by_column(tab: Tab) -> Iterator[list[Style]]:
    for column in range(max(map(len, tab.rows), default=0)):
        yield [row[column].style if column < len(row) else _PLAIN for row in tab.rows]


def stretches(values: Iterable[_Value]) -> Iterator[tuple[_Value, int, int]]:
    """Each run of equal values, with its first and last index."""
    first = 0
    for value, run in groupby(values):
        last = first + sum(1 for _ in run) - 1
        yield value, first, last
        first = last + 1


def column_runs(cells: Iterable[Position]) -> Iterator[Span]:
    """Unbroken stretches down a column, which touch no cell but those given."""
    ordered = sorted((column, row) for row, column in cells)
    for (column, _), run in groupby(enumerate(ordered), lambda item: (item[1][0], item[1][1] - item[0])):
        rows = [row for _, (_, row) in run]
        yield Span(rows[0], column, rows[-1], column)
