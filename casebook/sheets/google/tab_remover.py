"""Archiving a Google sheet's tabs. The copies are made from its export, which has the comments too."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from casebook.sheets.cells import EDITED, same_cells, text_at
from casebook.sheets.excel.cell_reader import Reader
from casebook.sheets.excel.tab_archives import copy_to_archives, obstacles
from casebook.sheets.excel.workbook import opened
from casebook.sheets.google.cell_reader import CELL_FIELDS, fetch_tabs, grid_of, id_of, title_of
from casebook.sheets.google.connection import Connection, Json
from casebook.sheets.google.staging_tabs import delete_sheet, encoded
from casebook.sheets.protocol import Grid

_LONGEST_NUMBER = 30  # numbers and dates may be shown another way in the export


def archive_tabs(
    connection: Connection, grids: Sequence[Grid], stem: Path, copied: Callable[[Mapping[str, Path]], None]
) -> dict[str, str]:
    sheets = connection.sheets("properties,charts(spec),protectedRanges(protectedRangeId)")
    wanted = {grid.name: grid for grid in grids}
    held = {name: why for name, why in _obstacles_in_google(sheets) if name in wanted}
    with opened(io.BytesIO(connection.export(format="xlsx").content), connection.name) as book:
        reader, exported = Reader(book), {sheet.name: sheet for sheet in book.sheets}
        for name, grid in wanted.items():
            if name not in exported:
                held[name] = (
                    "its name is one that Excel does not allow, so shorten it and use plain characters"
                )
            elif not _is_whole(reader.grid(exported[name]), grid):
                held[name] = "Google's export of it lacks some of its text"
        held = obstacles(book, [exported[name] for name in wanted if name not in held]) | held
        places = copy_to_archives(book, [exported[name] for name in wanted if name not in held], stem)
    # Google cannot make a deletion wait on a condition, so the last look comes just before it.
    ids = {}
    for sheet in fetch_tabs(connection, list(places), CELL_FIELDS):
        if same_cells(grid_of(sheet, connection.name), wanted[title_of(sheet)]):
            ids[title_of(sheet)] = id_of(sheet)
        else:
            held[title_of(sheet)] = EDITED
    if ids:
        copied({name: places[name] for name in ids})
        connection.change(encoded(map(delete_sheet, ids.values())))
    return held


def _obstacles_in_google(sheets: Sequence[Json]) -> Iterator[tuple[str, str]]:
    """What an export may leave out."""
    names = {id_of(sheet): title_of(sheet) for sheet in sheets}
    for sheet in sheets:
        if sheet.get("protectedRanges"):
            yield title_of(sheet), "it is protected"
        for source in _sheet_ids(sheet.get("charts", [])):
            if source in names and source != id_of(sheet):
                yield names[source], f'a chart on "{title_of(sheet)}" points to it'
        if sheet.get("charts"):
            yield title_of(sheet), "it holds a chart, which an export may not keep"


def _sheet_ids(value: object) -> Iterator[int]:
    if isinstance(value, dict) and "sheetId" in value:
        yield value["sheetId"]
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _sheet_ids(each)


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
