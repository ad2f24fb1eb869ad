"""What people wrote on another copy's score tabs besides marks. A tab that is written anew lacks it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history.score_tab_format import parse_header, score_tabs
from casebook.sheets.cells import text_at
from casebook.sheets.protocol import Grid, Spreadsheet, TabInfo

_Cell = tuple[str, str, str]  # its row's case, its header and its text


class AddedCells:
    def __init__(self, context: Context) -> None:
        self._context, self._branches = context, context.history.branches()
        self._ours: dict[str, list[tuple[Spreadsheet, TabInfo, str]]] = {}
        for location in context.score_workbooks():
            with suppress(CasebookError):
                workbook = context.spreadsheet(location)
                for tab, run_id, digest in self._score_tabs(workbook):
                    self._ours.setdefault(run_id, []).append((workbook, tab, digest))

    def tabs_in(self, path: Path) -> list[str]:
        """The score tabs of that workbook with cells that no tab of the same run has here."""
        found = []
        with suppress(CasebookError):  # it was named when its marks could not be read
            workbook = self._context.spreadsheet(str(path))
            for tab, run_id, digest in self._score_tabs(workbook):
                ours = self._ours.get(run_id, [])
                if not ours or any(tab.fingerprint and tab.fingerprint == e.fingerprint for _, e, _ in ours):
                    continue
                here = {cell for book, each, _ in ours for cell in _cells(book.read([each.name])[0])}
                added = set(_cells(workbook.read([tab.name])[0])) - here
                if all(digest != shown for _, _, shown in ours):
                    # The run got further on one side, so casebook's own columns differ too.
                    headers = {header for _, header, _ in here}
                    added = {cell for cell in added if cell[1] not in headers}
                if added:
                    found.append(tab.name)
        return found

    def _score_tabs(self, workbook: Spreadsheet) -> Iterator[tuple[TabInfo, str, str]]:
        for tab, signature in score_tabs(workbook.tabs()):
            yield tab, self._branches.get(signature.digest, signature.run_id), signature.digest


def _cells(grid: Grid) -> Iterator[_Cell]:
    """Those of the table outside the columns that every score tab has, however it was sorted."""
    for top, cells in enumerate(grid.rows):
        if "Case" in (names := list(map(parse_header, cells))) and "Your verdict" in names:
            yield from _cells_under(grid, top, names)
            return


def _cells_under(grid: Grid, top: int, names: Sequence[str | None]) -> Iterator[_Cell]:
    for row in range(top + 1, len(grid.rows)):
        case = text_at(grid, row, names.index("Case"))
        for column, text in enumerate(grid.rows[row]):
            if text.strip() and not (column < len(names) and names[column]):
                yield case, text_at(grid, top, column), " ".join(text.split())
