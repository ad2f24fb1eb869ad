"""Spreadsheets that casebook reads and never changes: .xls, .ods and flat JSON."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from casebook.errors import Unwritable
from casebook.sheets.cells import first_signature, missing_tab
from casebook.sheets.file_types import open_checked
from casebook.sheets.ods import read_ods
from casebook.sheets.protocol import SIGNATURE_ROWS, Grid, Position, Tab, TabInfo
from casebook.text import storable


class ReadOnlySpreadsheet:
    """None of them can be read a tab at a time, so the file is read once for each version of it."""

    writable = False
    linked_tab = None

    def __init__(self, path: Path) -> None:
        self._path = path
        self._version: tuple[int, int] | None = None
        self._tabs: list[tuple[Grid, bool]] = []

    @property
    def name(self) -> str:
        return storable(self._path.name)

    def tabs(self) -> list[TabInfo]:
        return [
            TabInfo(
                grid.name, hidden, first_signature(text for row in grid.rows[:SIGNATURE_ROWS] for text in row)
            )
            for grid, hidden in self._load()
        ]

    def read(self, names: Sequence[str]) -> list[Grid]:
        grids = {grid.name: grid for grid, _ in self._load()}
        for name in names:
            if name not in grids:
                raise missing_tab(self.name, name, grids)
        return [replace(grids[name], rows=[list(row) for row in grids[name].rows]) for name in names]

    def publish(self, tabs: Sequence[Tab]) -> list[str]:
        raise self._refusal()

    def archive(
        self, grids: Sequence[Grid], stem: Path, copied: Callable[[Mapping[str, Path]], None]
    ) -> dict[str, str]:
        raise self._refusal()

    def fill(self, grid: Grid, cells: Mapping[Position, str], header_row: int) -> None:
        raise self._refusal()

    def _refusal(self) -> Unwritable:
        return Unwritable(
            f"{self.name} is in a format that casebook only reads. Save it as .xlsx and use that."
        )

    def _load(self) -> list[tuple[Grid, bool]]:
        with open_checked(self._path) as stream:
            status = self._path.stat()
            version = status.st_mtime_ns, status.st_size
            if version != self._version:
                if self._path.suffix.lower() == ".ods":
                    self._tabs = read_ods(stream, self.name)
                elif self._path.suffix.lower() != ".xls":
                    from casebook.sheets.json_table import read_json_tables

                    self._tabs = [(grid, False) for grid in read_json_tables(self._path, self.name)]
                else:
                    from casebook.sheets.xls import read_xls

                    self._tabs = read_xls(stream, self.name)
                self._version = version
        return self._tabs
