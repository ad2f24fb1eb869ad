"""What a Lark link names, as a `Spreadsheet`: a sheet, or a Base, which is only read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from casebook.errors import CasebookError, Unwritable
from casebook.links import LarkLink
from casebook.sheets.cells import missing_tab
from casebook.sheets.lark import cell_writer, tab_writer
from casebook.sheets.lark.base_reader import Base
from casebook.sheets.lark.book import Book, Sheet
from casebook.sheets.lark.cell_reader import read_sheet
from casebook.sheets.lark.connection import Connection
from casebook.sheets.protocol import Grid, Position, Tab, TabInfo
from casebook.text import printable


class LarkSpreadsheet:
    """Making one uses no network."""

    def __init__(self, link: LarkLink) -> None:
        self._link = link
        self._connection = Connection(link)

    @cached_property
    def _document(self) -> Book | Base:
        token = self._link.id
        if self._link.kind == "wiki":
            with self._connection.expecting_known_shapes():
                node = self._connection.ask("wiki/v2/spaces/get_node", token=token)["node"]
                kind, token, title = node["obj_type"], node["obj_token"], node.get("title", "")
            if kind not in ("sheet", "bitable"):
                raise CasebookError(
                    f'The Lark wiki page "{printable(title)}" is not a sheet or a Base. Copy its table into '
                    "a sheet, or download it as .xlsx and give casebook that file."
                )
            self._connection.is_base = kind == "bitable"
        return (Base if self._connection.is_base else Book)(self._connection, token)

    @property
    def name(self) -> str:
        return self._connection.name

    @property
    def writable(self) -> bool:
        return isinstance(self._document, Book)

    @cached_property
    def linked_tab(self) -> str | None:
        """A link that was copied while a score tab was on show names none."""
        document = self._document
        wanted = self._link.table if isinstance(document, Base) else self._link.sheet
        with self._connection.expecting_known_shapes():
            document.learn_title()  # this is asked first, and messages about the bank give its name
            if wanted is None:
                return None
            names = _tab_names(document)
        if wanted not in names:
            raise CasebookError(
                f"{self.name}: the tab that the link names ({wanted}) was not found. Copy the link again, "
                "or end it before the ? to use every tab."
            )
        return names[wanted]

    def tabs(self) -> list[TabInfo]:
        document = self._document
        with self._connection.expecting_known_shapes():
            if isinstance(document, Base):
                return [TabInfo(name) for name in document.tables()]
            document.refresh()
            return [
                TabInfo(each.title, each.hidden, signed) for each, signed in document.signatures().items()
            ]

    def read(self, names: Sequence[str]) -> list[Grid]:
        document = self._document
        with self._connection.expecting_known_shapes():
            if isinstance(document, Book):
                document.refresh()
                return [self._grid(document, document.titled(name)) for name in names]
            tables = document.tables()
            for name in names:
                if name not in tables:
                    raise missing_tab(self.name, name, tables)
            return [document.grid(tables[name], name) for name in names]

    def publish(self, tabs: Sequence[Tab]) -> list[str]:
        with self._writing() as book:
            return tab_writer.publish(book, tabs) if tabs else []

    def archive(
        self, grids: Sequence[Grid], stem: Path, copied: Callable[[Mapping[str, Path]], None]
    ) -> dict[str, str]:
        from casebook.sheets.lark.tab_remover import archive_tabs

        with self._writing() as book:
            return archive_tabs(book, grids, stem, copied) if grids else {}

    def fill(self, grid: Grid, cells: Mapping[Position, str], header_row: int) -> None:
        with self._writing() as book:
            book.refresh()
            if book.titled(grid.name).kind != "sheet":
                raise self._only_read()
            if cells:
                cell_writer.fill(book, grid, cells)

    def _grid(self, book: Book, sheet: Sheet) -> Grid:
        if sheet.kind == "sheet":
            return read_sheet(book, sheet).grid
        token, _, table = book.details()[sheet.id]["blockInfo"]["blockToken"].partition("_")
        return Base(self._connection, token).grid(table, sheet.title)

    @contextmanager
    def _writing(self) -> Iterator[Book]:
        try:
            if isinstance(self._document, Base):
                raise self._only_read()
            with self._connection.expecting_known_shapes():
                yield self._document
        except CasebookError as error:
            raise Unwritable(str(error)) from None

    def _only_read(self) -> Unwritable:
        return Unwritable(
            f"{self.name}: casebook reads a Base table, and never changes it. Make the change in Lark, or "
            "keep the bank in a Lark sheet or a workbook."
        )


def _tab_names(document: Book | Base) -> dict[str, str | None]:
    """By id, with None for a tab that casebook made."""
    if isinstance(document, Base):
        return {table: name for name, table in document.tables().items()}
    document.refresh()
    return {sheet.id: None if signed else sheet.title for sheet, signed in document.signatures().items()}
