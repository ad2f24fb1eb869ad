"""What each of a tab's columns holds: by `--map`, by casebook's own spellings, then by inference."""

from casebook.bank import headers
from casebook.bank.bank import Bank, CaseTable
from casebook.bank.header_map import HeaderMap
from casebook.bank.header_rows import NO_HEADERS
from casebook.bank.headers import (
    METADATA,
    METADATA_PREFIX,
    PROMPTFOO_PREFIX,
    REPEATABLE_COLUMNS,
    WEIGHED_COLUMNS,
    column_of,
    squeezed,
)
from casebook.bank.inference import OpenColumns, settle
from casebook.bank.roles import doubt_warning
from casebook.cases.categories import parse_category
from casebook.cases.values import trimmed
from casebook.sheets.protocol import Grid, column_name
from casebook.text import excerpt

# Where two columns give the same label, the second is only more description.
_LABELS = ("id", "domain", "difficulty", "failure_category", "published_at")


def lay_out(
    grid: Grid,
    header_row: int,
    place: str,
    meanings: HeaderMap,
    *,
    letters: bool = True,
    assumed: dict[int, str] | None = None,
) -> CaseTable:
    """`letters` is whether what `--map` says of a column's letter is meant for this tab.

    `assumed` names columns as `--map` does, and gives way to it.
    """
    table = CaseTable(grid, header_row, {}, place)
    width = max(map(len, grid.rows))
    mapped = (assumed or {}) | meanings.by_index(table.headers, width, letters=letters)
    table.mapped = set(mapped)
    heads = [table.text(header_row, index) for index in range(width)]
    named = [index for index, header in enumerate(heads) if index in mapped or trimmed(header)]
    # Headers that were mapped claim their columns first, and the ambiguous `category` last.
    named.sort(key=lambda index: (index not in mapped, headers.is_category(heads[index])))
    others: list[int] = []
    free: list[int] = []
    for index in named:
        header = heads[index]
        column = mapped.get(index) or column_of(header)
        if index not in mapped:
            displaced = column in mapped.values() and column not in REPEATABLE_COLUMNS
            if not displaced and (column is None or column in WEIGHED_COLUMNS):
                (free if header_row != NO_HEADERS and not _is_marked(header) else others).append(index)
                continue
            if displaced:
                column = None
            elif column == "domain" and headers.is_category(header):
                column = "failure_category" if all(map(parse_category, set(table.below(index)))) else column
        if column is None or column == METADATA or (column in _LABELS and column in table.columns):
            others.append(index)
        else:
            table.columns[column] = sorted([*table.columns.get(column, []), index])
    # A second `expected` that a flag displaced is no less a key.
    table.withheld = {
        index
        for index in others
        if index in mapped
        or _is_marked(heads[index])
        or headers.role_of(column_of(heads[index]) or "") == "key"
    }
    free.sort()
    settle(OpenColumns(table, free, meanings))
    for index in sorted({*others, *free} - set(table.columns.get("options", ()))):
        name = _metadata_name(heads[index]) or column_name(index)
        table.others[f"{name} ({column_name(index)})" if name in table.others else name] = index
    return table


def _is_marked(header: str) -> bool:
    return trimmed(header).lower().startswith((METADATA_PREFIX, PROMPTFOO_PREFIX))


def _metadata_name(header: str) -> str:
    name = trimmed(header)
    return name[len(METADATA_PREFIX) :].strip() if name.lower().startswith(METADATA_PREFIX) else name


def warn_of_unread_columns(table: CaseTable, bank: Bank) -> None:
    """Name each column that may have been meant for the model or for grading, so that none is dropped."""
    found = [(doubt.indexes, doubt_warning(table, doubt)) for doubt in table.doubts]
    for index in table.others.values():
        header = table.text(table.header_row, index)
        if header.startswith(PROMPTFOO_PREFIX) and "expected" in header and index not in table.mapped:
            warning = (
                f'{table.cell(table.header_row, index)}: the column "{excerpt(header, 40)}" is promptfoo\'s. '
                f"Convert the file with: casebook import {bank.name} --into bank.xlsx"
            )
            found.append(((index,), warning))
    for indexes, warning in sorted(found):
        bank.warnings.append(warning)
        for index in indexes:
            bank.unread.setdefault(squeezed(table.headers[index]), []).append(warning)
    # In a CSV file, a cell beyond the last header is an error of its row.
    width = len(table.headers) if is_delimited(table) else max(map(len, table.grid.rows[table.header_row :]))
    if any(any(cells[width:]) for cells in table.grid.rows[table.header_row + 1 :]):
        return  # and the same comma may be what filled a column with no header
    for index in range(width):
        unused = index not in table.mapped | table.withheld and table.column_at(index) is None
        if unused and not trimmed(table.text(table.header_row, index)):
            text = next((cell for cell in table.below(index) if not cell.strip().isdigit()), None)
            if text:
                bank.warnings.append(
                    f"{table.place}, column {column_name(index)} has no header, so its text "
                    f'("{excerpt(text, 40)}") is ignored. Give it a header if it belongs to the cases.'
                )


def warn_of_earlier_table(table: CaseTable, meanings: HeaderMap, bank: Bank) -> None:
    """Rows above the header are taken for a title, which a smaller table of cases is not."""
    for row, cells in enumerate(table.grid.rows[: max(table.header_row, 0)]):
        named = set(map(meanings.column, cells))
        if "user_input" in named and named.intersection(headers.KEY_COLUMNS):
            bank.warnings.append(
                f"{table.place}, row {row + 1} looks like the header of another table, but only rows under "
                f"row {table.header_row + 1} are read. Give each table a tab of its own."
            )


def is_delimited(table: CaseTable) -> bool:
    return table.place.lower().endswith(".csv")
