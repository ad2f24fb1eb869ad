"""Finding a tab's header row, or that it has none."""

import re
from collections import Counter
from collections.abc import Sequence

from casebook.bank import cell_shapes as shapes
from casebook.bank.header_hints import Hint, hint_of
from casebook.bank.header_map import HeaderMap
from casebook.bank.headers import column_of
from casebook.sheets.protocol import Grid

HEADER_ROWS = 100
NO_HEADERS = -1
QUESTION_HINTS: tuple[Hint, ...] = ("question", "message", "about a question")
_TOP_ROWS = 20
_LONGEST_HEADER = 60


def find_header_row(grid: Grid, meanings: HeaderMap, needed: Sequence[str]) -> int | None:
    """The row that names the most columns, one of `needed` among them. A title names fewer."""
    best, most = None, 0
    for row, cells in enumerate(grid.rows[:HEADER_ROWS]):
        named = {meanings.column(cell) for cell in cells if cell} - {None}
        if len(named) > most and named.intersection(needed):
            best, most = row, len(named)
    return best


def find_case_headers(grid: Grid, meanings: HeaderMap) -> int | None:
    """A row with one of casebook's own words for the question, unless a likelier one stands above it."""
    spelled = find_header_row(grid, meanings, ("user_input", "problem"))
    hinted = hinted_header_row(grid, QUESTION_HINTS, spelled)
    if spelled is None or hinted is None:
        return hinted if spelled is None else spelled
    return hinted if _known(grid.rows[hinted]) > max(_known(grid.rows[spelled]), 1) else spelled


def hinted_header_row(grid: Grid, hints: Sequence[str], above: int | None = None) -> int | None:
    rows = grid.rows[: _TOP_ROWS if above is None else min(above, _TOP_ROWS)]
    # A lone A is more often a quiz's key than the header of its answers.
    found = [
        row for row, cells in enumerate(rows) if any(hint_of(c) in hints for c in cells if c not in "Aa")
    ]
    best = max(found, key=lambda row: _known(rows[row]), default=None)
    return best if best is not None and (_known(rows[best]) > 1 or best == likely_header_row(grid)) else None


def _known(cells: list[str]) -> int:
    return len({column_of(cell) or hint_of(cell) for cell in cells if len(cell) > 1} - {None})


def is_glossary(grid: Grid) -> bool:
    """A tab that explains the columns names them down a column, and not along a row."""
    named = [
        (row, index, column)
        for row, cells in enumerate(grid.rows[:HEADER_ROWS])
        for index, cell in enumerate(cells)
        if (column := column_of(cell))
    ]
    along = max(Counter(row for row, _ in {(row, column) for row, _, column in named}).values(), default=0)
    down = max(Counter(index for index, _ in {cell[1:] for cell in named}).values(), default=0)
    return along == 1 and down >= 3


def likely_header_row(grid: Grid) -> int | None:
    """The first of the fullest rows near the top, for a tab that has no known header."""
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in grid.rows[:_TOP_ROWS]]
    return filled.index(max(filled)) if any(filled) else None


def unknown_header_row(grid: Grid) -> int:
    """`NO_HEADERS` where the tab starts with a row like the rest."""
    row = likely_header_row(grid) or 0
    cells = [cell.strip() for cell in grid.rows[row] if cell.strip()]
    if _known(cells) > 1:
        return row
    below = grid.rows[row + 1 : row + 200]
    for index, cell in enumerate(map(str.strip, grid.rows[row])):
        column = [each[index].strip() for each in below if index < len(each)]
        long = len(cell.encode(errors="replace")) > _LONGEST_HEADER  # a Chinese character takes three
        sentence = long or cell.count(" ") > 4 or cell.endswith(("?", "？", "。"))
        if cell and (sentence or cell in column or (cell[0].isdigit() and shapes.are_flags([cell, *column]))):
            return NO_HEADERS
        if _is_code_like(cell, column):
            return NO_HEADERS
    return row


def _is_code_like(cell: str, column: list[str]) -> bool:
    """`AB-12.3` over `CD-4.56` is one more of them."""
    form = _form(cell)
    return "9" in form and len(form) > 2 and form in map(_form, column)


def _form(cell: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", cell[:_LONGEST_HEADER]))
