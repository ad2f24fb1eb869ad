"""OpenDocument spreadsheets, which store each cell's text as it shows."""

import re
from collections.abc import Iterator
from typing import BinaryIO
from xml.etree.ElementTree import Element, XMLPullParser

from casebook.errors import CasebookError
from casebook.sheets import limits
from casebook.sheets.cells import NO_STORED_VALUE, reach_marked_rows, repeat_merged, without_trailing_blanks
from casebook.sheets.excel.archive import Archive, Damaged, reporting_damage
from casebook.sheets.excel.xml_editor import check_well_formed
from casebook.sheets.number_formats import iso_text
from casebook.sheets.protocol import Grid, Picture, Span
from casebook.sheets.rich_text import Effect, Run, spelled_out

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "style", "table", "text")
)
_LIBREOFFICE_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_CONTENT, _MANIFEST = "content.xml", "META-INF/manifest.xml"
_IMAGE = ".//{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}image"
_UNREAD = "casebook reads pictures only from .xlsx. Save the bank as that."
_CLOCK = re.compile(r"PT(\d+)H(\d+)M(\d+)[.\d]*S")
_SPACES = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}


def read_ods(stream: BinaryIO, name: str) -> list[tuple[Grid, bool]]:
    """Each tab, and whether it is hidden."""
    with reporting_damage(name):
        archive = Archive(stream, name)
        if _MANIFEST not in archive and "[Content_Types].xml" in archive:
            raise CasebookError(
                f"{name} is named .ods, but it is an Excel workbook. Rename it to end in .xlsx."
            )
        archive.check_size(_MANIFEST, limits.INDEX_BYTES)
        if b"encryption-data" in b"".join(archive.chunks(_MANIFEST)):
            raise CasebookError(f"{name} is encrypted. Save a copy of it without a password.")
        archive.check_size(_CONTENT)
        check_well_formed(archive.chunks(_CONTENT))
        return list(_tabs(archive, name))


def _tabs(archive: Archive, name: str) -> Iterator[tuple[Grid, bool]]:
    hidden_styles = set()
    effects: dict[str | None, Effect] = {}
    open_tables: list[_OdsTable] = []  # A chart or a cell can hold a table of its own, which is no tab.
    parser: XMLPullParser[Element] = XMLPullParser(("start", "end"))
    for chunk in archive.chunks(_CONTENT):
        parser.feed(chunk)
        for event, element in parser.read_events():  # type: ignore[misc]
            assert isinstance(element, Element)
            if element.tag == f"{_TABLE}table" and event == "start":
                open_tables.append(_OdsTable(name, element.get(f"{_TABLE}name", ""), effects))
            elif event == "start":
                continue
            elif element.tag == f"{_TABLE}table-row":
                open_tables[-1].add_row(element)
                element.clear()
            elif element.tag == f"{_TABLE}table":
                grid = open_tables.pop().finish()
                if element.find(_IMAGE) is not None:
                    grid.unread_pictures = _UNREAD
                if not open_tables:
                    yield grid, element.get(f"{_TABLE}style-name") in hidden_styles
            elif element.tag == f"{_STYLE}style" and element.find(f"*[@{_TABLE}display='false']") is not None:
                hidden_styles.add(element.get(f"{_STYLE}name"))
            elif element.tag == f"{_STYLE}style":
                effects[element.get(f"{_STYLE}name")] = _effect(element)


def _effect(style: Element) -> Effect:
    font = next((each.attrib for each in style.iterfind(f"{_STYLE}text-properties")), {})
    if font.get(f"{_STYLE}text-line-through-style", "none") != "none":
        return "struck"
    position = font.get(f"{_STYLE}text-position", "0")
    return (
        ""
        if position.startswith("0")
        else "subscript"
        if position.startswith(("sub", "-"))
        else "superscript"
    )


class _OdsTable:
    """Blank rows and cells are only counted, since one element can stand for a million of them."""

    def __init__(self, file_name: str, name: str, effects: dict[str | None, Effect]) -> None:
        self._effects = effects
        self._grid = Grid(name, [])
        self._allowance = limits.Allowance(f"{file_name}, tab {name}")
        self._merges: list[Span] = []
        self._next_row = 0

    def add_row(self, row: Element) -> None:
        texts, faults = self._cells(row)
        first, rows = self._next_row, self._grid.rows
        self._next_row += _count(row, f"{_TABLE}number-rows-repeated")
        for number in range(first, self._next_row) if texts else ():
            self._allowance.count_row(number, texts)
            rows.extend([] for _ in range(number - len(rows)))
            rows.append(list(texts))
            self._grid.faulty.update({(number, column): fault for column, fault in faults.items()})

    def finish(self) -> Grid:
        repeat_merged(self._grid, self._merges, self._allowance)
        without_trailing_blanks(self._grid.rows)
        reach_marked_rows(self._grid)
        return self._grid

    def _cells(self, row: Element) -> tuple[list[str], dict[int, str]]:
        texts: list[str] = []
        faults: dict[int, str] = {}
        end = 0
        for cell in row:
            column, end = end, end + _count(cell, f"{_TABLE}number-columns-repeated")
            down, across = (
                _count(cell, f"{_TABLE}number-{side}-spanned") - 1 for side in ("rows", "columns")
            )
            if (down or across) and column < limits.COLUMNS:
                self._merges.append(Span(self._next_row, column, self._next_row + down, column + across))
            if cell.find(_IMAGE) is not None and self._next_row < limits.ROWS:
                self._grid.pictures[self._next_row, column] = [Picture(problem=f"cannot be read: {_UNREAD}")]
            text, fault = _shown(cell, self._effects)
            if text or fault:
                if end > limits.COLUMNS:
                    raise Damaged("a row has more cells than a spreadsheet can")
                texts += [""] * (column - len(texts)) + [text] * (end - column)
                faults |= dict.fromkeys(range(column, end), fault) if fault else {}
        return texts, faults


def _count(element: Element, attribute: str) -> int:
    return max(1, int(element.get(attribute, 1)))


def _shown(cell: Element, effects: dict[str | None, Effect]) -> tuple[str, str | None]:
    """A cell's text, and what is wrong with it."""
    kind, paragraphs = cell.get(f"{_OFFICE}value-type"), cell.findall(f"{_TEXT}p")
    runs: list[Run] = []
    for paragraph in paragraphs:
        runs += [("\n" if runs else "", ""), (paragraph.text or "", "")]
        for span in paragraph:
            runs += [(_text(span), effects.get(span.get(f"{_TEXT}style-name"), "")), (span.tail or "", "")]
    text = spelled_out(runs)
    if cell.get(_LIBREOFFICE_TYPE, kind) == "error":
        return text, text or NO_STORED_VALUE
    if kind == "date":
        return iso_text(cell.get(f"{_OFFICE}date-value", text)), None
    if kind == "time" and (clock := _CLOCK.fullmatch(cell.get(f"{_OFFICE}time-value", ""))):
        return ":".join(part.zfill(2) for part in clock.groups()), None
    if kind == "boolean":
        return cell.get(f"{_OFFICE}boolean-value", text).upper(), None
    if cell.get(f"{_TABLE}formula") and not kind and not paragraphs:
        return "", NO_STORED_VALUE
    return text or cell.get(f"{_OFFICE}string-value") or cell.get(f"{_OFFICE}value", ""), None


def _text(element: Element) -> str:
    if element.tag in _SPACES:
        return _SPACES[element.tag] * min(_count(element, f"{_TEXT}c"), limits.EXCEL_CELL_UNITS)
    return (element.text or "") + "".join(_text(child) + (child.tail or "") for child in element)
