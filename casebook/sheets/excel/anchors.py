"""Which cell a floating picture is over."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from msgspec import Struct

from casebook.sheets import limits

EMU_PER_PIXEL = 9525
_EMU_PER_POINT = 12700
_PIXELS_PER_CHARACTER = 7
_ROW = re.compile(rb"<(?:\w+:)?row\s([^<>]*)>")
_NUMBER = re.compile(rb"""\br=["'](\d+)""")
_HEIGHT = re.compile(rb"""\bht=["']([\d.]+)""")
_MOST_CROSSED = 2000


class Axis(Struct):
    """The sizes of the rows, or of the columns."""

    usual: float
    sizes: dict[int, float]

    def size(self, index: int) -> float:
        return self.sizes.get(index, self.usual)

    def find(self, start: int, offset: float, length: float) -> tuple[int, bool]:
        """The row or column that something belongs to, and whether that is in doubt.

        A corner often strays into the row above, so the centre decides. But a program puts the corner
        exactly on the cell that it means, and lets the picture hang over as many rows as it will.
        """
        index, edge, middle = start, -offset, length / 2
        while edge + self.size(index) <= middle and index - start < _MOST_CROSSED:
            edge += self.size(index)
            index += 1
        if not length or min(edge + self.size(index), length) - max(edge, 0) > middle:
            return index, False
        return (index, True) if offset else (start, False)

    def between(self, start: int, offset: float, end: int, end_offset: float) -> float:
        crossed = range(start, min(end, start + _MOST_CROSSED))
        return max(0, sum(map(self.size, crossed)) - offset + end_offset)


class Geometry:
    """`sheet` is the tab's XML without its rows, and `chunks` all of it."""

    def __init__(self, sheet: Element, chunks: Iterable[bytes]) -> None:
        usual = next((each.attrib for each in sheet.iterfind("*/{*}sheetFormatPr")), {})
        character = _PIXELS_PER_CHARACTER * EMU_PER_PIXEL
        self._rows = Axis(float(usual.get("defaultRowHeight", 15)) * _EMU_PER_POINT or 1, _heights(chunks))
        self._columns = Axis(float(usual.get("defaultColWidth", 9.14)) * character or 1, {})
        for column in sheet.iterfind("*/{*}cols/{*}col[@width]"):
            span = range(int(column.get("min", 1)) - 1, min(int(column.get("max", 0)), limits.COLUMNS))
            self._columns.sizes |= dict.fromkeys(span, float(column.attrib["width"]) * character)

    def place(self, anchor: Element) -> tuple[int, int, bool]:
        """The row, the column, and whether the row is in doubt."""
        row, doubt = _along(self._rows, anchor, "row", "y")
        return row, _along(self._columns, anchor, "col", "x")[0], doubt


def _along(axis: Axis, anchor: Element, name: str, letter: str) -> tuple[int, bool]:
    def corner(which: str) -> tuple[int, float]:
        index, offset = (anchor.findtext(f"{{*}}{which}/{{*}}{name}{end}") or "0" for end in ("", "Off"))
        return max(0, int(index)), float(offset)

    def attribute(tag: str, key: str) -> float:
        return next((float(each.get(key, 0)) for each in anchor.iterfind(f"{{*}}{tag}")), 0)

    start, offset = corner("from")
    if anchor.find("{*}to") is not None:
        return axis.find(start, offset, axis.between(start, offset, *corner("to")))
    return axis.find(start, offset + attribute("pos", letter), attribute("ext", f"c{letter}"))


def _heights(chunks: Iterable[bytes]) -> dict[int, float]:
    heights, pending, row = {}, b"", -1
    for chunk in chunks:
        whole, end, pending = (pending + chunk).rpartition(b">")
        pending = pending[pending.rfind(b"<") :] if b"<" in pending else b""
        for attributes in _ROW.findall(whole + end):
            row = int(number[1]) - 1 if (number := _NUMBER.search(attributes)) else row + 1
            if height := _HEIGHT.search(attributes):
                heights[row] = float(height[1]) * _EMU_PER_POINT
    return heights
