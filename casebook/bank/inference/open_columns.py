"""The columns of a tab that have no use yet, and what is known of each."""

from collections.abc import Collection

from casebook.bank.bank import CaseTable, Doubt
from casebook.bank.cell_shapes import says_nothing
from casebook.bank.header_hints import Hint, hint_of
from casebook.bank.header_map import HeaderMap
from casebook.bank.headers import column_of, squeezed
from casebook.cases.values import trimmed

SAMPLE = 200
_BY_NAME: dict[str, Hint] = {"options": "options", "passage": "passage", "rules": "rules"}
_CORE: tuple[Hint, ...] = ("question", "expected", "answer", "points", "forbidden", "rules")


class OpenColumns:
    """`free` holds the columns that no flag and no spelling has settled. It is left with the unused ones."""

    def __init__(self, table: CaseTable, free: list[int], meanings: HeaderMap) -> None:
        self.table, self.free, self.meanings = table, free, meanings
        self.spelled = {index: column_of(table.headers[index]) for index in free}
        self.hints = {
            index: _BY_NAME.get(column) if column else hint_of(table.headers[index])
            for index, column in self.spelled.items()
        }
        self._cells: dict[int, list[str]] = {}

    @property
    def has_released_runs(self) -> bool:
        return self.meanings.was_metadata(None)

    def was_metadata(self, index: int) -> bool:
        pictured = any(at == index for _, at in self.table.grid.pictures)
        return self.meanings.was_metadata(None if pictured else trimmed(self.header(index)) or None)

    def header(self, index: int) -> str:
        return self.table.text(self.table.header_row, index)

    def stem(self, index: int) -> str:
        """The same for `Point 1` and `point_2`."""
        return squeezed(self.header(index)).rstrip("0123456789")

    def cells(self, index: int) -> list[str]:
        """A sample of the filled cells, from the whole length of the column."""
        if index not in self._cells:
            filled = self.table.below(index)
            spread = (cell.strip() for cell in filled[:: len(filled) // SAMPLE + 1])
            self._cells[index] = [cell for cell in spread if not says_nothing(cell)]
        return self._cells[index]

    def left(self) -> list[int]:
        table = self.table
        return [index for index in self.free if index not in table.withheld and index not in table.fallbacks]

    def hinted(self, *hints: Hint) -> list[int]:
        """The filled columns with these hints, in the hints' order. With no rows yet, words decide."""
        blank = len(self.table.grid.rows) == self.table.header_row + 1
        found = ((hint, at) for hint in hints for at in self.left() if self.hints.get(at) == hint)
        return [at for hint, at in found if self.cells(at) or (blank and hint in _CORE)]

    def has(self, *columns: str) -> bool:
        return any(column in self.table.columns for column in columns)

    def only(self, column: str) -> int | None:
        """The one column of that name, if its spelling gave it the name and no flag did."""
        indexes = self.table.columns.get(column, [])
        return indexes[0] if len(indexes) == 1 and indexes[0] not in self.table.mapped else None

    def take(self, column: str, *indexes: int) -> None:
        if any(map(self.was_metadata, indexes)):
            self.doubt(indexes, "was only a note in this bank's earlier runs", column)
            return
        table = self.table
        table.columns[column] = sorted([*table.columns.get(column, []), *indexes])
        table.inferred.update(indexes)
        self.free[:] = [index for index in self.free if index not in indexes]

    def release(self, column: str) -> int:
        """Take back a column whose cells belie its header."""
        (index,) = self.table.columns.pop(column)
        self.free.append(index)
        return index

    def doubt(self, indexes: Collection[int], reason: str, *choices: str) -> None:
        self.table.doubts.append(Doubt(tuple(indexes), reason, choices))
        self.table.withheld.update(indexes)
