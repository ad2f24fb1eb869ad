"""How wide and how tall the tables of casebook's tabs are."""

from collections.abc import Sequence

from casebook.sheets.protocol import Cell

# Of a screen 1,366 pixels wide, row numbers and the scroll bar leave 1,296. A character is 7 pixels wide in
# most workbooks, and 8 in those from a Chinese Excel.
LAPTOP_CHARACTERS = 162
_MOST_LINES, _POINTS_PER_LINE = 12, 13.5


def row_height(row: Sequence[Cell], widths: Sequence[float]) -> float:
    """Not every program fits a row to its text, and one long answer must not fill the screen."""
    lines = [
        _lines(cell.value, int(width))
        for cell, width in zip(row, widths, strict=False)
        if isinstance(cell.value, str) and cell.style.wrap
    ]
    return min(max(lines, default=1), _MOST_LINES) * _POINTS_PER_LINE + 5


def _lines(text: str, width: int) -> int:
    """Roughly, when wrapped. In GB 18030 a Chinese character takes two bytes, as it takes two columns."""
    paragraphs = text[: width * _MOST_LINES * 2].encode("gb18030", "replace").split(b"\n")
    return sum([1 + int(len(paragraph) / (width * 1.1)) for paragraph in paragraphs])
