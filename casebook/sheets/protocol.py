"""What every spreadsheet offers. Rows and columns count from 0 here, and as people count them in messages."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

# A tab that casebook made has a cell that starts with its signature, within the first rows and in any column.
SIGNATURE = re.compile(r"\[casebook ([a-z]+(?: [\w-]+)*)\]")
SIGNATURE_ROWS = 20

Position = tuple[int, int]


def cell_name(row: int, column: int) -> str:
    """(6, 6) is `G7`."""
    return f"{column_name(column)}{row + 1}"


def column_name(column: int) -> str:
    return (column_name(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)


class TabInfo(Struct, frozen=True):
    name: str
    hidden: bool = False
    signature: str | None = None  # the words of the signature, such as `overview`
    fingerprint: str | None = None  # changes whenever the tab's cells do; None if that is not known


class Picture(Struct, frozen=True):
    """A picture in or over a cell. `read` gives its bytes, or raises `CasebookError`."""

    size: int = 0  # in bytes
    read: Callable[[], bytes] | None = None
    problem: str = ""  # why it cannot be read, as the end of a sentence about it
    in_cell: bool = False  # it is the cell's value, and does not float
    crop: tuple[float, float, float, float] | None = None  # the shares cut from the left, top, right, bottom
    rotation: int = 0  # clockwise, in degrees
    between_rows: bool = False  # no row holds most of it
    drawn_over: bool = False  # a shape is in the same place


class Grid(Struct):
    """A tab's cells as the text that they show. Rows may differ in length, and blank rows are kept.

    A merged cell's text is repeated down its rows, in its first column. A date cell reads as ISO 8601.
    """

    name: str
    rows: list[list[str]]
    faulty: dict[Position, str] = {}  # `#N/A`, `a formula with no stored value`
    pictures: dict[Position, list[Picture]] = {}
    unread_pictures: str = ""  # why there may be more, and the fix
    struck: set[Position] = set()  # the cells whose whole text is struck through


class Style(Struct, frozen=True):
    """Colours are `RRGGBB`. Cells are aligned to the top."""

    bold: bool = False
    italic: bool = False
    size: int = 10
    color: str | None = None
    fill: str | None = None
    wrap: bool = False
    border: bool = False
    align: Literal["left", "center", "right"] = "left"
    percent: bool = False
    underline: bool = False


class Cell(Struct, frozen=True, gc=False):
    """Text is always written as text. One that is too long for the spreadsheet is cut, and says so."""

    value: str | float | None
    style: Style = Style()


class Span(Struct, frozen=True):
    """A rectangle of cells, both ends included."""

    top: int
    left: int
    bottom: int
    right: int


class Dropdown(Struct, frozen=True):
    """Offers choices, and still accepts other text."""

    span: Span
    choices: tuple[str, ...]


class Chart(Struct, frozen=True):
    """A native line chart of shares from 0 to 1, whose lines pass over blank cells.

    `labels` and each of `series` is one column, whose first cell is its title.
    """

    title: str
    labels: Span
    series: tuple[Span, ...]
    place: Span


class Thumbnail(Struct, frozen=True):
    """A small JPEG inside a cell. Its place, from the cell's top left corner, and its size are in pixels."""

    row: int
    column: int
    left: int
    top: int
    width: int
    height: int
    data: bytes
    description: str = ""


class Link(Struct, frozen=True):
    """Leads to a row of the tab with this signature. If there is no such tab, it is left out."""

    signature: str
    row: int = 0


class Tab(Struct):
    """A tab to write. Its rows already hold its signature."""

    name: str
    signature: str
    rows: Sequence[Sequence[Cell]]
    widths: Sequence[float] = ()  # in characters
    heights: Mapping[int, float] = {}  # in points; other rows fit their text
    header_row: int | None = None  # frozen with the rows above it, and given a filter
    frozen_columns: int = 0
    merges: Sequence[Span] = ()
    dropdowns: Sequence[Dropdown] = ()
    chart: Chart | None = None
    links: Mapping[Position, Link] = {}
    rewrite: bool = False
    thumbnails: Sequence[Thumbnail] = ()  # only a workbook shows them, as Google's API cannot add a picture


class Spreadsheet(Protocol):
    """Reading raises `CasebookError`. A write happens whole, or raises `Unwritable` and changes nothing."""

    @property
    def name(self) -> str:
        """What to call it in a message."""
        ...

    @property
    def writable(self) -> bool:
        """False if every write would be refused, as for .xls. True does not promise that one will succeed."""
        ...

    @property
    def linked_tab(self) -> str | None:
        """The user's tab that the location itself names, as a link may."""
        ...

    def tabs(self) -> list[TabInfo]:
        """The tabs in order, without reading them whole. Empty for a workbook that is yet to be made."""
        ...

    def read(self, names: Sequence[str]) -> list[Grid]: ...

    def publish(self, tabs: Sequence[Tab]) -> list[str]:
        """Add tabs last, and return the names that they got, which are valid and unique.

        A tab with the same signature that is there already is left alone, or replaced if `rewrite` is set.
        """
        ...

    def archive(
        self, grids: Sequence[Grid], stem: Path, copied: Callable[[Mapping[str, Path]], None]
    ) -> dict[str, str]:
        """Move tabs to the workbooks `<stem>.archive-N.xlsx`. Returns those that stay, each with the reason.

        A tab stays if anything points to it, if a copy would lose something, or if it no longer reads as its
        grid. `copied` is told where each tab went, after the copies are checked and before any is removed.
        """
        ...

    def fill(self, grid: Grid, cells: Mapping[Position, str], header_row: int) -> None:
        """Write text into blank cells of a user's tab, in the style of their neighbours.

        Tables, filters and validation grow to take in new rows. Refused if the tab no longer reads as `grid`.
        """
        ...
