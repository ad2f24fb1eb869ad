"""A sheet's rows, a few at a time, so that they do not pile up in memory."""

import re
from collections.abc import Iterator
from itertools import chain
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from casebook.sheets import limits
from casebook.sheets.excel.archive import Damaged
from casebook.sheets.excel.ranges import row_of
from casebook.sheets.excel.xml_editor import OWN_ENTITIES, plain_text

# A cell's column letters, style, type, value and inline text. The last is always blank.
PlainCell = tuple[str, str, str, str, str, str]

_DATA, _ROW_END = b"<sheetData>", b"</row>"
_PLAIN_ROW = re.compile(r'(?:<row [^<>]*/>)*+<row r="([1-9]\d*)"[^<>]*>')
# `(?:x|)` matches much faster than `(?:x)?`.
_PLAIN_CELL = re.compile(
    r'<c r="([A-Z]{1,3}+)[0-9]++"(?: s="([0-9]++)"|)(?: t="(s|n|b|str|inlineStr)"|)(?:/>'
    r"|>(?:<f\b[^<>]*(?:/>|>[^<]*</f>)|)<v>([^<&_]++)</v></c>"
    r'|><is><t(?: xml:space="preserve"|)>([^<]*+)</t></is></c>)|(<)'
)
# More XML than any one row needs: 16,384 cells, or the longest cell with every character escaped.
_LARGEST_ROW = 64 * limits.MIB
_MOST_TAGS_IN_A_ROW = 1_000_000


class RowStream:
    """Take `plain` rows first, if speed matters, and then the `parsed` ones, which are all the rest."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._number = -1
        builder = TreeBuilder()
        self.document = builder.start("document", {})
        self._parser = XMLParser(target=builder)

    def plain(self) -> Iterator[tuple[int, list[PlainCell]]]:
        """Rows in the form that nearly every program writes, which a pattern reads far faster than a parser.

        It stops at the first row with anything else in it, and leaves that to the parser.
        """
        head, data, pending = next(self._chunks, b"").partition(_DATA)
        left: list[bytes] = []
        while data and b"<!" not in head and not left and len(pending) < limits.MIB:
            *rows, pending = pending.split(_ROW_END)
            for index, row in enumerate(rows):
                if not (found := _plain_row(row.decode())):
                    left = rows[index:]
                    break
                self._number = found[0]
                yield found
            chunk = next(self._chunks, b"")
            if not chunk:
                break
            pending += chunk
        self._chunks = chain([head + data + _ROW_END.join([*left, pending])], self._chunks)

    def parsed(self) -> Iterator[tuple[int, Element]]:
        for row in self._elements():
            self._number = row_of(row.get("r"), self._number)
            yield self._number, row

    def _elements(self) -> Iterator[Element]:
        data = None
        size = tags = 0
        for chunk in self._chunks:
            if not len(self.document) and b"<!DOCTYPE" in chunk:
                raise Damaged(OWN_ENTITIES)
            self._parser.feed(chunk)
            size, tags = size + len(chunk), tags + chunk.count(b"<")
            data = self.document.find("*/{*}sheetData") if data is None else data
            if data is not None and len(data) > 1:
                yield from data[:-1]
                del data[:-1]
                size = tags = 0
            if size > _LARGEST_ROW or tags > _MOST_TAGS_IN_A_ROW:
                raise Damaged("a tab holds far more than cells could")
        self._parser.close()
        yield from self.document.iterfind("*/{*}sheetData/*")


def _plain_row(xml: str) -> tuple[int, list[PlainCell]] | None:
    start = _PLAIN_ROW.match(xml)
    if not start:
        return None
    cells: list[PlainCell] = _PLAIN_CELL.findall(xml, start.end())
    if ("", "", "", "", "", "<") in cells:
        return None
    if "&" in xml or "_x" in xml or "\r" in xml:
        cells = [(*cell[:4], plain_text(cell[4]), "") for cell in cells]
    return int(start[1]) - 1, cells
