"""A bank once it has been read: its cases, its problems, and where each came from."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct

from casebook.bank.headers import Role, column_of, squeezed
from casebook.bank.option_cells import KeyStyle
from casebook.cases.case import Case
from casebook.errors import CasebookError
from casebook.sheets.protocol import Grid, cell_name, column_name
from casebook.text import excerpt


class Column(Struct, frozen=True):
    """A filled column and its role. `column` is casebook's name for it, or `metadata`."""

    tab: str
    header: str
    column: str
    role: Role


class Doubt(Struct, frozen=True):
    """Columns that are left unused until the user makes one of the `choices`."""

    indexes: tuple[int, ...]
    reason: str  # follows `the column "X"`
    choices: tuple[str, ...]


class RuleSplit(Struct):
    """How a cell that holds both kinds of rule was read."""

    id: str
    place: str
    must_include: list[str]
    must_not_include: list[str]


class CaseTable(Struct):
    """A tab of cases. Rows and columns count from 0, and a tab with no headers has them in row -1."""

    grid: Grid
    header_row: int
    columns: dict[str, list[int]]
    place: str  # `bank.xlsx, tab Cases`
    others: dict[str, int] = {}  # the columns kept as metadata, by name
    ids: dict[int, str] = {}  # by row, drafts included
    derived: set[str] = set()  # the ids that are not in the sheet
    withheld: set[int] = set()  # the columns in doubt or marked as metadata, which nothing may name
    named: set[int] = set()  # the columns that a `{{Header}}` sends
    mapped: set[int] = set()
    inferred: set[int] = set()  # the columns that their cells and neighbours helped to settle
    labelling: set[int] = set()  # the columns of labels that an answer must give
    fallbacks: list[int] = []  # the columns that grade a row which has no other key
    lists_turns: bool = False  # a question may be a list of them
    doubts: list[Doubt] = []
    key_style: KeyStyle | None = None

    @property
    def of_records(self) -> bool:
        """It was read from JSON, which has no cells to name."""
        return _is_json(self.place, self.grid.name)

    @property
    def headers(self) -> list[str]:
        if self.header_row < 0:
            return [column_name(index) for index in range(max(map(len, self.grid.rows), default=0))]
        return self.grid.rows[self.header_row]

    def column_at(self, index: int) -> str | None:
        return next((column for column, indexes in self.columns.items() if index in indexes), None)

    def text(self, row: int, index: int) -> str:
        cells = self.grid.rows[row] if row >= 0 else self.headers
        return cells[index] if index < len(cells) else ""

    def below(self, index: int) -> list[str]:
        """The filled cells under a header."""
        rows = self.grid.rows[self.header_row + 1 :]
        return [cells[index] for cells in rows if index < len(cells) and cells[index].strip()]

    def cell(self, row: int, index: int) -> str:
        """A cell's place, for a message."""
        if self.of_records:
            return f'{self.row(row)}, "{excerpt(self.text(0, index), 40)}"' if row else self.place
        return (
            f"{self.place}, {f'cell {cell_name(row, index)}' if row >= 0 else f'column {column_name(index)}'}"
        )

    def row(self, row: int) -> str:
        return f"{self.place}, record {row}" if self.of_records else f"{self.place}, row {row + 1}"


class Bank(Struct):
    name: str
    cases: list[Case] = []  # every gradable case, disabled ones too
    drafts: list[Case] = []
    prompts: dict[str, str] = {}
    language: Literal["en", "zh"] = "en"
    errors: list[str] = []
    warnings: list[str] = []
    places: dict[str, str] = {}
    broken: set[str] = set()  # the ids of the rows that have errors
    tables: list[CaseTable] = []
    unread_tables: list[CaseTable] = []  # the tabs in which no question column was found
    unread_prompts: list[str] = []  # the places of tabs that look like prompt versions, and were not read so
    splits: list[RuleSplit] = []
    # id, then `execution_history` or `reviews`
    imported_history: dict[str, dict[str, list[dict[str, Any]]]] = {}
    unread: dict[str, list[str]] = {}  # the warnings about each squeezed header that casebook does not know
    attachment_sources: dict[str, Callable[[], bytes]] = {}  # how to read each one's bytes, by its hash

    def at(self, case: Case) -> str:
        """A case's tab, row and id, for a message."""
        return f"{self.places.get(case.id, self.name)} ({case.id})"

    def column(self, name: str) -> dict[str, str]:
        """The filled cells of a column, word for word, by case id. Its header then draws no warning."""
        found = [(table, index) for table in self.tables if (index := _index(table, name)) is not None]
        if not found:
            texts = self._metadata(name)
        else:
            texts = {}
            for table, index in found:
                if index in table.inferred and table.column_at(index) == "expected":
                    raise CasebookError(
                        f'{table.place}: "{excerpt(name, 40)}" is its only answer key, so it cannot also '
                        'be the answers to grade. Add a column "expected" or "must_include".'
                    )
                texts |= self._cells(table, index)
        withdrawn = self.unread.pop(squeezed(name), [])
        self.warnings[:] = [warning for warning in self.warnings if warning not in withdrawn]
        return {case_id: text for case_id, text in texts.items() if text.strip()}

    def _cells(self, table: CaseTable, index: int) -> dict[str, str]:
        faulty = table.grid.faulty
        problems = [
            f"{table.cell(row, index)} holds {faulty[row, index]}. Paste the answer as text, or clear it."
            for row in table.ids
            if (row, index) in faulty
        ]
        if problems:
            raise CasebookError(*problems)
        return {case_id: table.text(row, index) for row, case_id in table.ids.items()}

    def _metadata(self, name: str) -> dict[str, str]:
        cases = self.cases + self.drafts
        names = dict.fromkeys(key for case in cases for key in case.metadata)
        key = name if name in names else next((key for key in names if squeezed(key) == squeezed(name)), None)
        if key is not None:
            return {case.id: case.metadata.get(key, "") for case in cases}
        headers = dict.fromkeys(header for table in self.tables for header in table.headers) or names
        raise CasebookError(
            f'{self.name} has no column "{excerpt(name)}". Name one of its headers: {quoted(list(headers))}.'
        )


@lru_cache(maxsize=256)
def _is_json(place: str, tab: str) -> bool:
    return place.removesuffix(f", {tab}").lower().endswith((".json", ".jsonl"))


def _index(table: CaseTable, name: str) -> int | None:
    """An exact header comes first, since `GPT-3.5` and `GPT-35` squeeze to the same."""
    headers = [header.strip() for header in table.headers]
    if name.strip() in headers and name.strip():
        return headers.index(name.strip())
    wanted = squeezed(name)
    alike = [index for index, header in enumerate(headers) if wanted and squeezed(header) == wanted]
    return next(iter(alike or table.columns.get(column_of(name) or "", [])), None)


def quoted(names: list[str], limit: int = 40) -> str:
    """Headers or tab names, listed for a message."""
    filled = [f'"{excerpt(name, 40)}"' for name in names if name.strip()]
    return ", ".join(filled[:limit]) + (", …" if len(filled) > limit else "") or "(none)"
