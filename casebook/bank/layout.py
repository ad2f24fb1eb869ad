"""Finding a tab's header row, and what each of its columns holds."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from casebook.bank import headers
from casebook.bank.bank import Bank, CaseTable
from casebook.bank.headers import COLUMNS, METADATA_PREFIX, REPEATABLE_COLUMNS, column_of, squeezed
from casebook.bank.tool_cells import defines_tools
from casebook.cases.categories import parse_category
from casebook.cases.values import plain, trimmed
from casebook.errors import CasebookError
from casebook.sheets.protocol import Grid, column_name
from casebook.text import excerpt

HEADER_ROWS = 100
METADATA = "metadata"

# Where two columns give the same label, the second is only more description.
_LABELS = ("id", "domain", "difficulty", "failure_category", "published_at")
_RULE_OPENING = re.compile(
    r"\W*(?:\d\W+)?(?:(?:must|should|says|states|mentions|explains|does not|never)\b|literal:|regex:"
    r"|必须|不能|不得|禁止|应该|应当|提到|指出)",
    re.IGNORECASE,
)


class HeaderMap:
    """What headers mean in one bank: `--map` first, then the usual spellings."""

    def __init__(self, mapping: Mapping[str, str]) -> None:
        self.has_tools_tab = False  # without one, a column headed `tools` is someone's own note
        self.unused = {_key(header): header for header in mapping}
        self._mapped = {_key(header): _target(header, column) for header, column in mapping.items()}

    def is_mapped(self, header: str) -> bool:
        return bool(self._mapped) and _key(header) in self._mapped

    def column(self, header: str) -> str | None:
        column = self._mapped[_key(header)] if self.is_mapped(header) else column_of(header)
        return None if column == METADATA else column


def _key(header: str) -> str:
    return squeezed(header) or header.strip()


def _target(header: str, column: str) -> str:
    target = METADATA if plain(column) in (METADATA, "ignore") else column_of(column)
    if target is None:
        close = headers.closest_column(column)
        fix = f"Did you mean {close}?" if close else f"Choose from {', '.join(COLUMNS)} and {METADATA}."
        raise CasebookError(f'--map "{header}={column}": there is no column {column}. {fix}')
    return target


def find_header_row(grid: Grid, meanings: HeaderMap, needed: Sequence[str]) -> int | None:
    """The row that names the most columns, one of `needed` among them. A title names fewer."""
    best, most = None, 0
    for row, cells in enumerate(grid.rows[:HEADER_ROWS]):
        named = {meanings.column(cell) for cell in cells if cell} - {None}
        if len(named) > most and named.intersection(needed):
            best, most = row, len(named)
    return best


def is_glossary(grid: Grid) -> bool:
    """A tab that explains the columns names them down a column, and not along a row."""
    named = [
        (row, index, column)
        for row, cells in enumerate(grid.rows[:HEADER_ROWS])
        for index, cell in enumerate(cells)
        if (column := column_of(cell))
    ]
    along = max(Counter(row for row, _ in {(row, column) for row, _, column in named}).values(), default=0)
    down = max(Counter(index for index, _ in {cell[1:] for cell in named}).values(), default=0)
    return along == 1 and down >= 3


def likely_header_row(grid: Grid) -> int | None:
    """The first of the fullest rows near the top, for a message about a tab that has no known header."""
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in grid.rows[:20]]
    return filled.index(max(filled)) if any(filled) else None


def lay_out(grid: Grid, header_row: int, place: str, meanings: HeaderMap) -> CaseTable:
    table = CaseTable(grid, header_row, {}, place)
    named = [(index, header) for index, header in enumerate(table.headers) if trimmed(header)]
    # Headers that were mapped claim their columns first, and the ambiguous `category` last.
    named.sort(key=lambda item: (not meanings.is_mapped(item[1]), headers.is_category(item[1])))
    claimed, others = set(), []
    for index, header in named:
        column = meanings.column(header)
        if meanings.is_mapped(header):
            meanings.unused.pop(_key(header), None)
            claimed.add(column)
        elif (column in claimed and column not in REPEATABLE_COLUMNS) or (
            column == "tools" and not (meanings.has_tools_tab or any(map(defines_tools, table.below(index))))
        ):
            column = None
        elif column == "domain" and headers.is_category(header):
            column = "failure_category" if all(map(parse_category, set(table.below(index)))) else column
        if column is None or (column in _LABELS and column in table.columns):
            others.append(index)
        else:
            table.columns[column] = sorted([*table.columns.get(column, []), index])
    for index in sorted(others):
        header = table.headers[index]
        name = _metadata_name(header)
        if meanings.is_mapped(header) or name != trimmed(header) or headers.looks_like_rules(header):
            table.withheld.add(index)
        table.others[f"{name} ({column_name(index)})" if name in table.others else name] = index
    return table


def _metadata_name(header: str) -> str:
    name = trimmed(header)
    return name[len(METADATA_PREFIX) :].strip() if name.lower().startswith(METADATA_PREFIX) else name


def warn_of_unread_columns(table: CaseTable, meanings: HeaderMap, bank: Bank) -> None:
    """Name each column that may have been meant for grading, so that none is dropped silently."""
    for index in table.others.values():
        header = table.headers[index]
        advice = None if meanings.is_mapped(header) or column_of(header) else _advice(table, index, bank)
        if advice:
            warning = f'{table.cell(table.header_row, index)}: the column "{excerpt(header, 40)}" {advice}'
            bank.warnings.append(warning)
            bank.unread.setdefault(squeezed(header), []).append(warning)
    width = max(map(len, table.grid.rows[table.header_row :]))
    for index in range(width):
        if not trimmed(table.text(table.header_row, index)):
            text = next((cell for cell in table.below(index) if not cell.strip().isdigit()), None)
            if text:
                bank.warnings.append(
                    f"{table.place}, column {column_name(index)} has no header, so its text "
                    f'("{excerpt(text, 40)}") is ignored. Give it a header if it belongs to the cases.'
                )


def warn_of_earlier_table(table: CaseTable, meanings: HeaderMap, bank: Bank) -> None:
    """Rows above the header are taken for a title, which a smaller table of cases is not."""
    for row, cells in enumerate(table.grid.rows[: table.header_row]):
        named = set(map(meanings.column, cells))
        if "user_input" in named and named.intersection(headers.KEY_COLUMNS):
            bank.warnings.append(
                f"{table.place}, row {row + 1} looks like the header of another table, but only rows under "
                f"row {table.header_row + 1} are read. Give each table a tab of its own."
            )


def _advice(table: CaseTable, index: int, bank: Bank) -> str | None:
    header = excerpt(table.headers[index], 40)
    if header.startswith(headers.PROMPTFOO_PREFIX):
        command = f"casebook import {bank.name} --into bank.xlsx"
        return f"is promptfoo's. Convert the file with: {command}" if "expected" in header else None
    close = headers.closest_column(header)
    if close and (close not in table.columns or close in REPEATABLE_COLUMNS):
        return (
            f'is not one that casebook knows. Did you mean "{headers.header_for(close, bank.language)}"? '
            f'Rename it, or add --map "{header}={close}".'
        )
    cells = table.below(index)[:200]
    worded_as_rules = 2 * sum(bool(_RULE_OPENING.match(cell[:80])) for cell in cells) > len(cells)
    suspect = headers.looks_like_rules(header) or worded_as_rules
    if not cells or not suspect or plain(header).startswith(METADATA_PREFIX):
        return None
    return (
        f'looks like rules, but nothing is graded by it. To use it, add --map "{header}='
        f'{guess_key_column(header)}". If it is only a note, rename it "{METADATA_PREFIX} {header}".'
    )


def guess_key_column(header: str) -> str:
    text = plain(header)
    if re.search(r"not|n't|incorrect|wrong|avoid|forbid|prohibit|ban|exclud|不|禁|错", text):
        return "must_not_include"
    if re.search(r"answer|output|target|gold|ideal|solution|答", text):
        return "expected"
    return "must_include"
