"""What holds for a cell's text in every kind of spreadsheet."""

import re
from collections.abc import Iterable, Mapping

from msgspec.structs import astuple, replace

from casebook.errors import CasebookError, Unwritable
from casebook.sheets.limits import Allowance
from casebook.sheets.protocol import SIGNATURE, Grid, Picture, Position, Span, cell_name
from casebook.text import excerpt, storable

CUT = "… [cut]"
EDITED = "it was edited just now, so try again"
NO_STORED_VALUE = "a formula with no stored value"
WPS_PICTURE = re.compile(r"""\s*=?@?(?:_xlfn\.)?DISPIMG\(\s*"([^"]*)"[^()]*\)\s*""", re.IGNORECASE)


def lost_wps_picture() -> Picture:
    """The formula outlives the picture when a workbook is exported, or saved by another program."""
    return Picture(problem="was placed by WPS, and is not in this file. Save the bank from WPS as .xlsx.")


def units(text: str) -> int:
    """A text's length as spreadsheets count it, in UTF-16 units."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def head(text: str, limit: int) -> str:
    """At most `limit` UTF-16 units of a text, never ending in half a character."""
    return text[:limit].encode("utf-16-le", "surrogatepass")[: limit * 2].decode("utf-16-le", "ignore")


def fit(text: str, limit: int) -> str:
    """The text, cut and saying so if it is over `limit` UTF-16 units."""
    text = storable(text)
    if len(text) * 2 <= limit or units(text) <= limit:
        return text
    return head(text, limit - len(CUT)) + CUT if limit > len(CUT) else head(text, limit)


def first_signature(texts: Iterable[str]) -> str | None:
    """The words of the first signature among a tab's top cells, taken in reading order."""
    return next((found[1] for text in texts if (found := SIGNATURE.match(text))), None)


def check_fill(place: str, then: Grid, now: Grid, cells: Mapping[Position, str]) -> None:
    """Refuse to fill a tab that has changed since it was read, or a cell that holds something."""
    if not same_cells(then, now):
        raise Unwritable(f"{place} was edited while casebook was working on it. Run the command again.")
    for row, column in cells:
        holds_picture = any(picture.in_cell for picture in now.pictures.get((row, column), ()))
        if text_at(now, row, column).strip() or (row, column) in now.faulty or holds_picture:
            raise Unwritable(
                f"{place}, cell {cell_name(row, column)}: it is not blank, and casebook never writes over "
                "a cell. Clear it, then run the command again."
            )


def formula_in_the_way(place: str, position: Position) -> Unwritable:
    return Unwritable(
        f"{place}, cell {cell_name(*position)}: it looks blank but holds a formula, which "
        "casebook never writes over. Clear it, then run the command again."
    )


def same_cells(then: Grid, now: Grid) -> bool:
    return then.rows == now.rows or _filled(then) == _filled(now)


def _filled(grid: Grid) -> list[tuple[int, int, str]]:
    return [
        (row, column, text)
        for row, texts in enumerate(grid.rows)
        for column, text in enumerate(texts)
        if text
    ]


def without_trailing_blanks(rows: list[list[str]]) -> list[list[str]]:
    for row in rows:
        while row and not row[-1]:
            row.pop()
    while rows and not rows[-1]:
        rows.pop()
    return rows


def repeat_merged(grid: Grid, merges: Iterable[Span], allowance: Allowance) -> None:
    """Repeat each merged cell down its rows, and drop whatever the merge hides."""
    for top, left, bottom, right in map(astuple, merges):
        text, fault = text_at(grid, top, left), grid.faulty.get((top, left))
        pictures: list[Picture] = []
        for number, row in enumerate(grid.rows[top : bottom + 1], top):
            allowance.count(max(len(row), left + 1), len(text))
            row.extend([""] * (left + 1 - len(row)))
            for column in range(left, min(right + 1, len(row))):
                row[column] = ""
                grid.faulty.pop((number, column), None)
            row[left] = text
            if fault:
                grid.faulty[number, left] = fault
            for column in range(left, right + 1) if grid.pictures else ():
                pictures += (replace(p, between_rows=False) for p in grid.pictures.pop((number, column), ()))
        for number in range(top, min(bottom + 1, len(grid.rows))) if pictures else ():
            grid.pictures[number, left] = pictures


def reach_marked_rows(grid: Grid) -> None:
    """A row with no text is still a row if it has a fault or a picture."""
    last = max([*grid.faulty, *grid.pictures], default=(-1, 0))[0]
    grid.rows.extend([] for _ in range(last + 1 - len(grid.rows)))


def text_at(grid: Grid, row: int, column: int) -> str:
    return grid.rows[row][column] if row < len(grid.rows) and column < len(grid.rows[row]) else ""


def missing_tab(place: str, name: str, names: Iterable[str]) -> CasebookError:
    return CasebookError(f'{place} has no tab "{name}". Its tabs are: {excerpt(", ".join(names), 300)}.')
