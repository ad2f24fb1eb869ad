"""The cells that a prompt version or an app may name, which are never a part of the key."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from casebook.bank.bank import Bank, CaseTable, quoted
from casebook.bank.header_hints import may_be_key
from casebook.bank.headers import METADATA_PREFIX, VARIABLE, role_of
from casebook.bank.roles import map_flags
from casebook.bank.row_reader import cell_text, faulty_cell
from casebook.cases.case import Case
from casebook.cases.placeholders import lookup, name_key
from casebook.errors import CasebookError
from casebook.text import excerpt


def with_variables(bank: Bank, cases: Sequence[Case], names: Iterable[str], asker: str) -> list[Case]:
    """The cases with the cells under these headers in `variables`, by the names as they are given.

    Each such column then counts as sent. One that may not be named raises `CasebookError`, whose message
    starts with `asker`, such as `[apps.support]`.
    """
    names = list(dict.fromkeys(names))
    cells = {name: _cells(bank, cases, name, asker) for name in names}
    return [
        replace(case, variables=case.variables | {name: cells[name].get(case.id, "") for name in names})
        for case in cases
    ]


def _cells(bank: Bank, cases: Sequence[Case], name: str, asker: str) -> dict[str, str]:
    start = f"{asker} names {{{{{excerpt(name, 40)}}}}}"
    if not bank.tables:
        held = {case.id: lookup(case.variables)(name) for case in cases}
        if all(value is None for value in held.values()):
            raise CasebookError(f"{start}, but no case of {bank.name} has a variable of that name.")
        return {case_id: value or "" for case_id, value in held.items()}
    found = [(table, index) for table in bank.tables if (index := index_named(table, name)) is not None]
    if not found:
        open_to_it = [t.headers[i] for t in bank.tables for i in range(len(t.headers)) if not refusal(t, i)]
        raise CasebookError(f"{start}, but {bank.name} has no such column. Choose from {quoted(open_to_it)}.")
    cells = {}
    for table, index in found:
        if reason := refusal(table, index):
            raise CasebookError(f"{start}, but {table.cell(table.header_row, index)} {reason}")
        table.named.add(index)
        for row, case_id in table.ids.items():
            if fault := table.grid.faulty.get((row, index)):
                raise CasebookError(faulty_cell(table, row, index, fault))
            cells[case_id] = cell_text(table.text(row, index)).strip()
    return cells


def index_named(table: CaseTable, name: str) -> int | None:
    headers = [header.strip() for header in table.headers]
    if name in headers:
        return headers.index(name)
    keys = [name_key(header).removeprefix(METADATA_PREFIX).strip() for header in headers]
    return keys.index(name_key(name)) if name_key(name) in keys else None


def refusal(table: CaseTable, index: int) -> str | None:
    """Why a column's cells may not be sent, as the end of a sentence that starts with its place."""
    if is_part_of_key(table, index):
        return "heads a part of the answer key, which a model never sees. Name another column."
    send = map_flags(table, (index,), VARIABLE)
    if index in table.withheld:
        return f"heads a column that is kept from the model. To send it, add {send}."
    if table.column_at(index) is None and may_be_key(table.headers[index]):
        return f"may head a part of the answer key. If it does not, add {send}."
    return None


def is_part_of_key(table: CaseTable, index: int) -> bool:
    """A bad answer and the user's correction of it give the key away too."""
    column = table.column_at(index)
    if index in table.fallbacks:
        return True
    if column is not None:
        return role_of(column) == "key" or column == "bad_answer"
    return name_key(table.headers[index]).removeprefix(METADATA_PREFIX).strip() == "follow up"
