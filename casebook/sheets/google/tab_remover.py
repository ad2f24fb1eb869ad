"""Archiving a Google sheet's tabs. The copies are made from its export, which has the comments too."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from casebook.sheets.cells import EDITED, same_cells
from casebook.sheets.google.cell_reader import CELL_FIELDS, fetch_tabs, grid_of, id_of, title_of
from casebook.sheets.google.connection import Connection
from casebook.sheets.google.staging_tabs import delete_sheet, encoded
from casebook.sheets.online.exports import copy_from_export
from casebook.sheets.online.transport import Json
from casebook.sheets.protocol import Grid


def archive_tabs(
    connection: Connection, grids: Sequence[Grid], stem: Path, copied: Callable[[Mapping[str, Path]], None]
) -> dict[str, str]:
    sheets = connection.sheets("properties,charts(spec),protectedRanges(protectedRangeId)")
    wanted = {grid.name: grid for grid in grids}
    export = connection.export(format="xlsx").content
    places, held = copy_from_export(export, connection.name, grids, dict(_obstacles_in_google(sheets)), stem)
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
