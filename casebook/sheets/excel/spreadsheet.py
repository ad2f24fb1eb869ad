"""An .xlsx or .xlsm file as a `Spreadsheet`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from casebook.sheets.cells import EDITED, same_cells
from casebook.sheets.excel.cell_reader import Reader
from casebook.sheets.excel.editing import editing, is_yet_to_be_made
from casebook.sheets.excel.workbook import Workbook, opened
from casebook.sheets.file_types import open_checked
from casebook.sheets.locks import refuse_if_open
from casebook.sheets.protocol import Grid, Position, Tab, TabInfo
from casebook.text import storable


class ExcelSpreadsheet:
    """Every call reads the file afresh, so edits that were saved in the meantime are never lost."""

    writable = True
    linked_tab = None

    def __init__(self, path: Path, backups: Path | None = None) -> None:
        self._path = path
        self._backups = backups

    @property
    def name(self) -> str:
        return storable(self._path.name)

    def tabs(self) -> list[TabInfo]:
        if is_yet_to_be_made(self._path):
            return []
        with self._open() as book:
            return list(map(Reader(book).info, book.sheets))

    def read(self, names: Sequence[str]) -> list[Grid]:
        if not names:
            return []
        with self._open() as book:
            reader = Reader(book, lambda: open_checked(self._path))
            return [reader.grid(book.sheet(name)) for name in names]

    def publish(self, tabs: Sequence[Tab]) -> list[str]:
        from casebook.sheets.excel.tab_writer import Publisher

        with editing(self._path, self._backups) as book:
            return Publisher(book).publish(tabs)

    def archive(
        self, grids: Sequence[Grid], stem: Path, copied: Callable[[Mapping[str, Path]], None]
    ) -> dict[str, str]:
        from casebook.sheets.excel.tab_archives import copy_to_archives, obstacles
        from casebook.sheets.excel.tab_remover import remove_tabs

        with editing(self._path, self._backups) as book:
            # A workbook that cannot be saved is refused now, before any copy is made of its tabs.
            refuse_if_open(self._path)
            book.refuse_if_sealed()
            book.refuse_if_structure_locked()
            reader = Reader(book)
            sheets = [book.sheet(grid.name) for grid in grids]
            pairs = zip(sheets, grids, strict=True)
            held = {sheet.name: EDITED for sheet, grid in pairs if not same_cells(grid, reader.grid(sheet))}
            held |= obstacles(book, [sheet for sheet in sheets if sheet.name not in held])
            if leaving := [sheet for sheet in sheets if sheet.name not in held]:
                copied(copy_to_archives(book, leaving, stem))
                remove_tabs(book, leaving)
        return held

    def fill(self, grid: Grid, cells: Mapping[Position, str], header_row: int) -> None:
        from casebook.sheets.excel.cell_writer import fill_tab

        if cells:
            with editing(self._path, self._backups) as book:
                fill_tab(book, grid, cells, header_row)

    def _open(self) -> AbstractContextManager[Workbook]:
        return opened(open_checked(self._path), self.name)
