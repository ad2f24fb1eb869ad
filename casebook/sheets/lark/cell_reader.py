"""A sheet's tab as a grid. No one rendering tells all, so a user's tab is read in three."""

import re
from typing import Any

from msgspec import Struct

from casebook.errors import CasebookError
from casebook.sheets.cells import (
    NO_STORED_VALUE,
    first_signature,
    reach_marked_rows,
    repeat_merged,
    without_trailing_blanks,
)
from casebook.sheets.lark.book import SHOWN, Book, Sheet, Values, blocks, start_of
from casebook.sheets.lark.cell_values import fault_of, is_picture, picture_of, runs_of, segments_of, text_of
from casebook.sheets.limits import Allowance
from casebook.sheets.number_formats import shown
from casebook.sheets.protocol import SIGNATURE_ROWS, Grid, Picture, Position, Span
from casebook.sheets.rich_text import is_all_struck

_RAW = {"valueRenderOption": "UnformattedValue"}  # dates as numbers, and pictures with their tokens
_TYPED = {"valueRenderOption": "Formula"}
_TRIES = 4
_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])")
_NOT_WORKED_OUT = re.compile(r"=.*\b(?:IMPORTRANGE|ARRAYFORMULA)\(", re.I | re.S)
_DATE = re.compile(r"\d\s*(?:[-/年月]\s*\d|[-/ ][A-Za-z]{3})|[A-Za-z]{3,}\.? \d|\d\.\d+\.\d")
_FLOATING = Picture(
    problem="floats over the cells, and Lark does not tell which row holds it. Delete it, and use "
    "Insert > Image > Image in cell."
)


class Reading(Struct):
    grid: Grid
    formulas: set[Position]


def read_sheet(book: Book, sheet: Sheet, *, thorough: bool = False) -> Reading:
    """Unless `thorough`, a tab that casebook made is read only as it shows."""
    for _ in range(_TRIES):
        book.revisions.clear()
        seen = _values(book, sheet, SHOWN)
        top = sorted(at for at in seen if at[0] < SIGNATURE_ROWS)
        is_users = first_signature(text_of(seen[at]) for at in top) is None
        raw, typed = (_values(book, sheet, each) if is_users or thorough else {} for each in (_RAW, _TYPED))
        if len(book.revisions) <= 1:
            reading = _reading(book, sheet, seen, raw, typed)
            if is_users:
                _add_floating_pictures(book, sheet, reading.grid)
            repeat_merged(reading.grid, sheet.merges, Allowance(f"{book.connection.name}, tab {sheet.title}"))
            without_trailing_blanks(reading.grid.rows)
            reach_marked_rows(reading.grid)
            return reading
        sheet = book.current(sheet)
    raise CasebookError(
        f"{book.connection.name} kept changing while casebook read it. Try again when the typing has paused."
    )


def _values(book: Book, sheet: Sheet, rendering: dict[str, str]) -> Values:
    found: Values = {}
    for block in blocks(sheet.whole):
        found |= book.values([(sheet, block)], rendering).get(sheet.id, {})
    return found


def _reading(book: Book, sheet: Sheet, seen: Values, raw: Values, typed: Values) -> Reading:
    grid = Grid(sheet.title, [])
    formulas = {at for at, value in typed.items() if _is_formula(value, raw.get(at))}
    for at in sorted({*seen, *raw, *formulas}):
        value, (row, column) = seen.get(at, raw.get(at)), at
        text = _iso_date(raw.get(at), text_of(value))
        grid.rows.extend([] for _ in range(row + 1 - len(grid.rows)))
        grid.rows[row] += [*[""] * (column - len(grid.rows[row])), text]
        if fault := _formula_fault(text_of(typed[at]), value) if at in formulas else fault_of(value):
            grid.faulty[at] = fault
        if pictures := list(filter(is_picture, segments_of(raw.get(at, value)))):
            grid.pictures[at] = [picture_of(book.connection, each.get("fileToken")) for each in pictures]
        if is_all_struck(runs_of(value)):
            grid.struck.add(at)
    if merged := [span.bottom for span in sheet.merges if span.top < len(grid.rows)]:
        grid.rows.extend([] for _ in range(max(merged) + 1 - len(grid.rows)))
    allowance = Allowance(f"{book.connection.name}, tab {sheet.title}")
    for number, texts in enumerate(grid.rows):
        allowance.count_row(number, texts)
    return Reading(grid, formulas)


def _is_formula(typed: Any, raw: Any) -> bool:
    """Text that only starts with `=` reads the same either way."""
    if isinstance(typed, dict):
        return typed.get("type") == "formula"
    return isinstance(typed, str) and (text_of(typed) != text_of(raw) or bool(_NOT_WORKED_OUT.match(typed)))


def _formula_fault(formula: str, value: Any) -> str | None:
    """The API does not work out a reference to another spreadsheet, nor an array formula."""
    text = text_of(value)
    if value is None or (text in ("", formula) and _NOT_WORKED_OUT.match(formula)):
        return NO_STORED_VALUE
    return text if _ERROR.fullmatch(text) else fault_of(value)


def _iso_date(raw: Any, text: str) -> str:
    """The API does not say that a cell is a date. It is one if it shows the day that its number counts."""
    if type(raw) not in (int, float) or raw < 1 or not _DATE.search(text):
        return text
    iso = shown(raw, "yyyy-mm-dd hh:mm:ss" if ":" in text else "yyyy-mm-dd")
    if not (day := re.match(r"(\d{4})-(\d\d)-(\d\d)", iso)):
        return text
    year, month, date = map(int, day.groups())
    numbers = set(map(int, re.findall(r"\d+", text)))
    has_month = month in numbers or re.search("[A-Za-z]{3}", text)
    is_fraction = re.fullmatch(r"\d+ \d+/\d+", text) or (raw % 1 and raw < 366)
    return iso if has_month and numbers & {year, date} and not is_fraction else text


def _add_floating_pictures(book: Book, sheet: Sheet, grid: Grid) -> None:
    for each in book.connection.ask(f"{book.v3}/sheets/{sheet.id}/float_images/query").get("items") or []:
        grid.pictures.setdefault(start_of(each["range"], Span(0, 0, 0, 0)), []).append(_FLOATING)
