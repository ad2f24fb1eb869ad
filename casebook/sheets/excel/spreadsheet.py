"""An .xlsx or .xlsm file as a `Spreadsheet`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from casebook.errors import Unwritable
from casebook.sheets.atomic_save import changing
from casebook.sheets.excel.cell_reader import Reader
from casebook.sheets.excel.workbook import Workbook, blank_workbook, opened
from casebook.sheets.excel.xml_editor import check_well_formed
from casebook.sheets.file_types import open_checked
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
        if self._is_yet_to_be_made():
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

        with self._editing() as book:
            return Publisher(book).publish(tabs)

    def fill(self, grid: Grid, cells: Mapping[Position, str], header_row: int) -> None:
        from casebook.sheets.excel.cell_writer import fill_tab

        if cells:
            with self._editing() as book:
                fill_tab(book, grid, cells, header_row)

    def _is_yet_to_be_made(self) -> bool:
        try:
            self._path.stat()
        except OSError as error:
            return isinstance(error, FileNotFoundError)
        return False

    def _open(self) -> AbstractContextManager[Workbook]:
        return opened(open_checked(self._path), self.name)

    @contextmanager
    def _editing(self) -> Iterator[Workbook]:
        with changing(self._path, self._backups) as change:
            new = self._is_yet_to_be_made()
            source = blank_workbook(self._path.suffix.lower() == ".xlsm") if new else open_checked(self._path)
            with opened(source, self.name) as book:
                yield book
                book.package.store_edits()
                if not book.archive.changed:
                    return
                book.refuse_if_sealed()

                def check(written: Path) -> None:
                    source.close()  # Windows cannot replace a file that is open.
                    self._check(written, book)

                change.save(book.archive.write, check)

    def _check(self, written: Path, meant: Workbook) -> None:
        with opened(written.open("rb"), f"The new copy of {self.name}") as book:
            for part in meant.archive.changed:
                check_well_formed(book.archive.chunks(part))
            parts = (sheet.part for sheet in book.sheets if sheet.part)
            if book.sheets != meant.sheets or not all(part in book.archive for part in parts):
                raise Unwritable(
                    f"{self.name} was left as it is, since its new copy did not read back the same. Open it, "
                    "save it again as .xlsx and close it."
                )
