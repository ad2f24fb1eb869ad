"""The table of text that all of a workbook's tabs share."""

import re
from collections.abc import Iterator, Mapping
from xml.etree import ElementTree

from casebook.sheets.excel.archive import Archive, Damaged
from casebook.sheets.excel.xml_editor import decode_text, escape, plain_text
from casebook.sheets.rich_text import Effect, Run, spelled_out

_ROOT_TAG = re.compile(rb"<((?:[\w.-]+:)?)sst\b[^>]*>")
_PLAIN = re.compile(r'\s*<si><t(?: xml:space="preserve")?>([^<]*)</t>')
_OPAQUE = re.compile(rb"<!--.*?-->|<!\[CDATA\[(.*?)\]\]>", re.S)


def runs_of(holder: ElementTree.Element, cell_effect: Effect = "") -> list[Run]:
    """A string's pieces, without its pronunciation guide. One with no format of its own has the cell's."""
    runs: list[Run] = []
    for child in holder:
        if child.tag.endswith("}t"):
            runs.append((decode_text(child.text or ""), cell_effect))
        elif child.tag.endswith("}r"):
            font = child.find("{*}rPr")
            effect = cell_effect if font is None else effect_of({e.tag: e.get("val") for e in font})
            runs += [(decode_text(piece.text or ""), effect) for piece in child.iterfind("{*}t")]
    return runs


def effect_of(font: Mapping[str, str | None]) -> Effect:
    """From the `val` of each of a font's elements."""
    values = {tag.rpartition("}")[2]: value for tag, value in font.items()}
    if values.get("strike", "0") not in ("0", "false"):
        return "struck"
    position = values.get("vertAlign")
    return "superscript" if position == "superscript" else "subscript" if position == "subscript" else ""


class SharedStrings:
    """Once Excel has saved a workbook, this table holds every answer of every run.

    So it is unpacked only as far as is needed, and cut into items without parsing those never asked for.
    """

    def __init__(self, archive: Archive, part: str | None) -> None:
        self._batches = self._split(archive, part) if part else iter(())
        self._items: list[bytes | str] = []
        self._formatted: dict[int, ElementTree.Element] = {}
        self._opening = self._closing = b""

    def __getitem__(self, index: int) -> str:
        while not 0 <= index < len(self._items):
            batch = next(self._batches, None)
            if batch is None:
                raise Damaged("the text of a cell is missing")
            self._items += batch
        item = self._items[index]
        if isinstance(item, bytes):
            item = self._items[index] = self._parse(index, item)
        return item

    def runs(self, index: int, cell_effect: Effect) -> list[Run]:
        text = self[index]
        holder = self._formatted.get(index)
        return [(text, cell_effect)] if holder is None else runs_of(holder, cell_effect)

    def _parse(self, index: int, item: bytes) -> str:
        if plain := _PLAIN.fullmatch(item.decode()):
            return plain_text(plain[1])
        self._formatted[index] = ElementTree.fromstring(self._opening + item + self._closing)[-1]
        return spelled_out(runs_of(self._formatted[index]))

    def _split(self, archive: Archive, part: str) -> Iterator[list[bytes]]:
        archive.check_size(part)
        chunks = archive.chunks(part)
        start = next(chunks, b"")
        root = _ROOT_TAG.search(start)
        if not root:
            raise Damaged("its table of text cannot be read")
        item, end = b"<%bsi>" % root[1], b"</%bsi>" % root[1]
        self._opening, self._closing = root[0], b"%b</%bsst>" % (end, root[1])
        unusual = re.compile(rb"si(?:\s*/|\s+)>")
        empty, loose_end = rb"<%bsi\s*/>" % root[1], rb"</%bsi\s+>" % root[1]
        pending, chunk = b"", start[root.end() :]
        while True:
            pending += chunk
            if b"<!" in pending:
                pending = _OPAQUE.sub(_as_plain_text, pending + b"".join(chunks))
            if unusual.search(pending):
                pending = re.sub(loose_end, end, re.sub(empty, item + end, pending))
            *items, pending = pending.split(end)
            yield items
            # Reading as much again as is pending keeps one very long item from being scanned over and over.
            chunk = _at_least(len(pending), chunks)
            if not chunk:
                return


def _as_plain_text(found: re.Match[bytes]) -> bytes:
    return escape((found[1] or b"").decode()).encode()


def _at_least(size: int, chunks: Iterator[bytes]) -> bytes:
    taken = bytearray()
    for chunk in chunks:
        taken += chunk
        if len(taken) > size:
            break
    return bytes(taken)
