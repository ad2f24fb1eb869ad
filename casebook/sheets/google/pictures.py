"""A Google sheet's pictures. The API tells nothing of them, so they come from the sheet's export."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from casebook.errors import CasebookError
from casebook.sheets.cells import first_signature, reach_marked_rows
from casebook.sheets.google.connection import Connection
from casebook.sheets.google.public import PublicCopy
from casebook.sheets.protocol import SIGNATURE_ROWS, Grid

_UNREAD = (
    "Google gave no copy of the sheet, which is the only way to its pictures. Let casebook's account "
    "download it, under Share > Settings, or use File > Download > Microsoft Excel and run that file."
)


def add_pictures(connection: Connection, grids: Sequence[Grid], indexes: Sequence[int]) -> None:
    """`indexes` are the tabs' places, since the export changes the names that Excel would not take."""
    own = [(grid, index) for grid, index in zip(grids, indexes, strict=True) if not _is_signed(grid)]
    if not own:
        return
    copy = PublicCopy(connection)
    try:
        names = [tab.name for tab in copy.tabs()]
        exported = copy.read([grid.name if grid.name in names else names[index] for grid, index in own])
    except (CasebookError, IndexError):
        for grid, _ in own:
            grid.unread_pictures = _UNREAD
        return
    for (grid, _), same in zip(own, exported, strict=True):
        for position, pictures in same.pictures.items():
            grid.faulty.pop(position, None)
            grid.pictures[position] = [
                replace(each, read=each.read and partial(_read, each.read, copy)) for each in pictures
            ]
        reach_marked_rows(grid)


def _is_signed(grid: Grid) -> bool:
    return first_signature(text for row in grid.rows[:SIGNATURE_ROWS] for text in row) is not None


def _read(read: Callable[[], bytes], _copy: PublicCopy) -> bytes:
    """The copy's file lasts only while something holds the copy."""
    return read()
