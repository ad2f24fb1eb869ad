"""A tab's cells as the text that they show."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain
from typing import BinaryIO
from xml.etree.ElementTree import Element

from casebook.sheets import limits
from casebook.sheets.cells import (
    NO_STORED_VALUE,
    first_signature,
    reach_marked_rows,
    repeat_merged,
    without_trailing_blanks,
)
from casebook.sheets.excel.archive import Damaged
from casebook.sheets.excel.picture_reader import PictureReader
from casebook.sheets.excel.ranges import column_index, column_of, parse_span
from casebook.sheets.excel.rows import PlainCell, RowStream
from casebook.sheets.excel.shared_strings import SharedStrings, runs_of
from casebook.sheets.excel.styles import font_effects, number_format_codes
from casebook.sheets.excel.workbook import Sheet, Workbook
from casebook.sheets.excel.xml_editor import decode_text
from casebook.sheets.number_formats import iso_text, shown
from casebook.sheets.protocol import SIGNATURE_ROWS, Grid, Position, TabInfo
from casebook.sheets.rich_text import Effect, Run, is_all_struck, spelled_out

_TEXT_TYPES = ("s", "inlineStr", "str")


class Reader:
    def __init__(self, book: Workbook, reopen: Callable[[], BinaryIO] | None = None) -> None:
        self._book = book
        self._pictures = PictureReader(book, reopen)
        self._strings_part = book.package.linked(book.part, "sharedStrings")
        self._strings = SharedStrings(book.archive, self._strings_part)
        self._dates_from_1904 = book.dates_from_1904

    def info(self, sheet: Sheet) -> TabInfo:
        # An edit can change a shared text and leave the tab's own part as it was.
        parts = [part for part in (sheet.part, self._strings_part) if part]
        return TabInfo(
            sheet.name, sheet.hidden, self.signature(sheet), "-".join(map(self._book.archive.checksum, parts))
        )

    def signature(self, sheet: Sheet) -> str | None:
        return first_signature(self._top_texts(sheet.part)) if sheet.part else None

    def grid(self, sheet: Sheet) -> Grid:
        grid = Grid(sheet.name, [])
        if not sheet.part:
            return grid
        self._book.archive.check_size(sheet.part)
        allowance = limits.Allowance(f"{self._book.name}, tab {sheet.name}")
        stream = RowStream(self._book.archive.chunks(sheet.part))
        plain = ((number, len(row), self._plain_texts(row, number, grid)) for number, row in stream.plain())
        parsed = ((number, len(row), self._texts(row, number, grid)) for number, row in stream.parsed())
        for number, cells, texts in chain(plain, parsed):
            allowance.count_row(number, texts)
            allowance.count(max(1, cells) - min(cells, len(texts)))  # Blank ones cost time too.
            if texts:
                _place(grid.rows, number, texts)
        self._pictures.add_to(grid, sheet.part, stream.document)
        reach_marked_rows(grid)
        merges = stream.document.iterfind("*/{*}mergeCells/{*}mergeCell")
        repeat_merged(grid, (parse_span(merge.get("ref", "")) for merge in merges), allowance)
        without_trailing_blanks(grid.rows)
        reach_marked_rows(grid)
        return grid

    def _top_texts(self, part: str) -> Iterator[str]:
        self._book.archive.check_size(part, limit=None)
        for seen, (number, row) in enumerate(RowStream(self._book.archive.chunks(part)).parsed()):
            if max(seen, number) >= SIGNATURE_ROWS:
                return
            yield from (self._text(cell) or "" for cell in row if cell.get("t") in _TEXT_TYPES)

    def _plain_texts(self, row: list[PlainCell], number: int, grid: Grid) -> list[str]:
        texts: list[str] = []
        effects = self._effects
        for letters, style, kind, value, inline, _ in row:
            if text := self._value(value, kind, style) if value else inline:
                if effects and (effect := effects.get(style or "0")):
                    runs: list[Run] = [(text, effect)]
                    if kind == "s":
                        runs = self._strings.runs(int(value), effect)
                    text = _spelled_out(runs, grid, (number, column_index(letters)))
                _put(texts, column_index(letters), text)
        return texts

    def _texts(self, row: Element, number: int, grid: Grid) -> list[str]:
        texts: list[str] = []
        column = -1
        for cell in row:
            column = column_of(cell.get("r"), column)
            if not len(cell):
                continue
            text = self._text(cell)
            faulty = text is None or cell.get("t") == "e"
            if (faulty or len(cell) > 1) and (picture := self._pictures.in_cell(cell)):
                grid.pictures[number, column] = [picture]
                continue
            if faulty:
                grid.faulty[number, column] = text or NO_STORED_VALUE
            elif not text:
                continue
            elif effect := self._effects.get(cell.get("s", "0")):
                text = _spelled_out(self._runs(cell, text, effect), grid, (number, column))
            _put(texts, column, text or "")
        return texts

    def _runs(self, cell: Element, text: str, effect: Effect) -> list[Run]:
        if (inline := cell.find("{*}is")) is not None:
            return runs_of(inline, effect)
        if cell.get("t") == "s":
            return self._strings.runs(int(cell.findtext("{*}v") or ""), effect)
        return [(text, effect)]

    def _text(self, cell: Element) -> str | None:
        """None for a formula that was never worked out."""
        kind, value, formula = cell.get("t"), None, False
        for child in cell:
            if child.tag.endswith("}v"):
                value = child.text or ""
            elif child.tag.endswith("}is"):
                return spelled_out(runs_of(child))
            elif child.tag.endswith("}f"):
                formula = True
        if not value:
            return None if formula and (value is None or kind != "str") else ""
        return self._value(value, kind, cell.get("s"))

    def _value(self, value: str, kind: str | None, style: str | None) -> str:
        if kind == "s":
            return self._strings[int(value)]
        if kind == "b":
            return "TRUE" if value.strip() in ("1", "true") else "FALSE"
        if kind == "d":
            return iso_text(value)
        return decode_text(value) if kind and kind != "n" else self._number(value, style or "0")

    def _number(self, value: str, style: str) -> str:
        code = self._codes.get(style, "General")
        if code == "General" and value.isdecimal() and not value.startswith("0"):
            return value  # An id of more than 15 digits keeps them all.
        try:
            number = float(value)
        except ValueError:
            return value
        return shown(number, code, self._dates_from_1904)

    @cached_property
    def _codes(self) -> dict[str, str]:
        return number_format_codes(self._book)

    @cached_property
    def _effects(self) -> dict[str, Effect]:
        return font_effects(self._book)


def _spelled_out(runs: list[Run], grid: Grid, position: Position) -> str:
    if is_all_struck(runs):
        grid.struck.add(position)
    return spelled_out(runs)


def _put(texts: list[str], column: int, text: str) -> None:
    if column == len(texts):
        texts.append(text)
    else:
        texts += [""] * (column + 1 - len(texts))
        texts[column] = text


def _place(rows: list[list[str]], number: int, texts: list[str]) -> None:
    if number < len(rows) and rows[number]:
        raise Damaged(f"a tab has row {number + 1} twice")
    rows.extend([] for _ in range(number + 1 - len(rows)))
    rows[number] = texts
