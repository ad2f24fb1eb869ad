"""A sheet's export as a workbook, which needs no credentials if anyone with the link may see it."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from email.message import Message
from functools import cached_property
from pathlib import Path

from casebook.errors import CasebookError
from casebook.sheets.excel.spreadsheet import ExcelSpreadsheet
from casebook.sheets.google.connection import Connection, OutOfDate
from casebook.sheets.protocol import Grid, TabInfo
from casebook.sheets.tab_names import LONGEST


class PublicCopy:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def tabs(self) -> list[TabInfo]:
        with self._workbook() as workbook:
            return workbook.tabs()

    def read(self, names: Sequence[str]) -> list[Grid]:
        with self._workbook() as workbook:
            return workbook.read(names)

    def tab_with_id(self, tab_id: int) -> TabInfo | None:
        """A workbook has no such ids, but the tab's own export is named `Title - Tab.csv`."""
        tabs = self.tabs()
        if len(tabs) == 1:
            return tabs[0]
        try:
            export = self._connection.export(format="csv", gid=tab_id)
        except OutOfDate:
            return None
        named = _file_stem(export.headers.get("Content-Disposition", ""))
        wanted = _letters(named).removeprefix(_letters(self._connection.title or ""))
        # The export shortens long names, and drops characters that Excel does not allow.
        exact = [tab for tab in tabs if named.endswith(f" - {tab.name}") and _letters(tab.name) == wanted]
        close = [
            tab
            for tab in tabs
            if _letters(tab.name) == wanted
            or (len(tab.name) >= LONGEST and wanted.startswith(_letters(tab.name)))
        ]
        found = exact or close
        return found[0] if len(found) == 1 else None

    @cached_property
    def _file(self) -> Path:
        response = self._connection.export(format="xlsx")
        named = _file_stem(response.headers.get("Content-Disposition", ""))
        self._connection.title = self._connection.title or named
        folder = tempfile.mkdtemp(prefix="casebook-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        path = Path(folder, "public-sheet.xlsx")
        path.write_bytes(response.content)
        return path

    @contextmanager
    def _workbook(self) -> Iterator[ExcelSpreadsheet]:
        path, name = self._file, self._connection.name
        try:
            yield ExcelSpreadsheet(path, None)
        except CasebookError as error:
            problems = (text.replace(str(path), name).replace(path.name, name) for text in error.problems)
            raise CasebookError(*problems) from None


def _file_stem(disposition: str) -> str:
    """Google sends the name twice: in ASCII with its spaces dropped, and then whole."""
    whole = disposition.partition("filename*=")[2]
    header = Message()
    header["Content-Disposition"] = f"attachment; filename*={whole}" if whole else disposition
    return (header.get_filename() or "").rpartition(".")[0]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name))
