"""Copying tabs to archives from a service's export of the whole spreadsheet."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from casebook.sheets.cells import text_at
from casebook.sheets.excel.cell_reader import Reader
from casebook.sheets.excel.tab_archives import copy_to_archives, obstacles
from casebook.sheets.excel.workbook import opened
from casebook.sheets.protocol import Grid

_LONGEST_NUMBER = 30  # numbers and dates may be shown another way in the export


def copy_from_export(
    export: bytes, place: str, grids: Sequence[Grid], known: Mapping[str, str], stem: Path
) -> tuple[dict[str, Path], dict[str, str]]:
    """Where each tab was copied to, and why each other one must stay. `known` has such reasons already."""
    wanted = {grid.name: grid for grid in grids}
    held = {name: why for name, why in known.items() if name in wanted}
    with opened(io.BytesIO(export), place) as book:
        reader, exported = Reader(book), {sheet.name: sheet for sheet in book.sheets}
        for name, grid in wanted.items():
            if name not in exported:
                held[name] = (
                    "its name is one that Excel does not allow, so shorten it and use plain characters"
                )
            elif not _is_whole(reader.grid(exported[name]), grid):
                held[name] = "the export of it lacks some of its text"
        held = obstacles(book, [exported[name] for name in wanted if name not in held]) | held
        return copy_to_archives(book, [exported[name] for name in wanted if name not in held], stem), held


def _is_whole(copy: Grid, original: Grid) -> bool:
    pairs = (
        (text, text_at(copy, row, column))
        for row, texts in enumerate(original.rows)
        for column, text in enumerate(texts)
        if text.strip()
    )
    return all(
        kept and (len(text) <= _LONGEST_NUMBER or kept.split() == text.split()) for text, kept in pairs
    )
