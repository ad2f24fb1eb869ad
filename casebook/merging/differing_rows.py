"""Where two copies of a bank differ in what people wrote. casebook's own tabs do not count."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct, structs

from casebook.bank.bank import Bank, CaseTable
from casebook.bank.loader import read_bank
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.merging.result import DifferingRow
from casebook.sheets.protocol import Grid, column_name
from casebook.text import excerpt


class _Row(Struct):
    number: int
    id: str | None
    cells: dict[str, str]  # the filled ones, by header


def differing_rows(context: Context, other: Path) -> list[DifferingRow]:
    ours, theirs = _bank(context, context.location), _bank(context, str(other))
    if context.is_json or other.suffix.lower() == ".json":
        return list(_differing_cases(ours, theirs))
    here, there = _tabs(context, context.location, ours), _tabs(context, str(other), theirs)
    if len(here) == len(there) == 1:  # a CSV file's one tab is named for the file
        there = dict(zip(here, there.values(), strict=True))
    found = [row for tab in here | there for row in _differing(tab, here.get(tab, []), there.get(tab, []))]
    listed, questions = {row.id for row in found}, {case.id: case.question_hash for case in theirs.cases}
    return found + [
        DifferingRow(None, case.id, None, None, "has other pictures")
        for case in ours.cases
        if case.id not in listed and questions.get(case.id, case.question_hash) != case.question_hash
    ]


def _bank(context: Context, location: str) -> Bank:
    """One that cannot be read as cases is still compared cell by cell."""
    is_json = location.lower().endswith(".json")
    try:
        source = Path(location) if is_json else context.spreadsheet(location)
        return read_bank(source, root=context.root, mapping=context.layout({})[1])
    except CasebookError:
        if is_json:
            raise
        return Bank(location)


def _tabs(context: Context, location: str, bank: Bank) -> dict[str, list[_Row]]:
    workbook, tables = context.spreadsheet(location), {table.grid.name: table for table in bank.tables}
    grids = workbook.read([tab.name for tab in workbook.tabs() if not tab.signature])
    return {grid.name: list(_rows(grid, tables.get(grid.name))) for grid in grids}


def _rows(grid: Grid, table: CaseTable | None) -> Iterator[_Row]:
    """Cells go by their headers, so that a moved or added column alone is no difference in every row."""
    for index, cells in enumerate(grid.rows):
        headers = table.headers if table and index >= table.header_row else []
        filled: dict[str, str] = {}
        for column, text in enumerate(cells):
            if text.strip():
                header = headers[column].strip() if column < len(headers) else ""
                filled[header if header and header not in filled else f"column {column_name(column)}"] = text
        if filled:
            yield _Row(index + 1, table.ids.get(index) if table else None, filled)


def _differing(tab: str, ours: Sequence[_Row], theirs: Sequence[_Row]) -> Iterator[DifferingRow]:
    unmatched = _without(theirs, ours)
    for row in _without(ours, theirs):
        twins = (e for e in unmatched if e.id == row.id and (row.id or e.number == row.number))
        if twin := next(twins, None):
            unmatched.remove(twin)
            changes = [
                f'{header} is "{excerpt(here, 60)}" here and "{excerpt(there, 60)}" there'
                for header in row.cells | twin.cells
                if (here := row.cells.get(header, "")) != (there := twin.cells.get(header, ""))
            ]
            yield DifferingRow(tab, row.id, row.number, twin.number, "; ".join(changes))
        else:
            yield DifferingRow(tab, row.id, row.number, None, f"only here: {_gist(row)}")
    for row in unmatched:
        yield DifferingRow(tab, row.id, None, row.number, f"only there: {_gist(row)}")


def _without(rows: Sequence[_Row], others: Sequence[_Row]) -> list[_Row]:
    spare, left = Counter(frozenset(row.cells.items()) for row in others), []
    for row in rows:
        spare[key := frozenset(row.cells.items())] -= 1
        if spare[key] < 0:
            left.append(row)
    return left


def _gist(row: _Row) -> str:
    return excerpt(" | ".join(text for text in row.cells.values() if text != row.id))


def _differing_cases(ours: Bank, theirs: Bank) -> Iterator[DifferingRow]:
    here, there = ({case.id: case for case in bank.cases + bank.drafts} for bank in (ours, theirs))
    for case_id, case in (there | here).items():
        if case_id not in here or case_id not in there:
            side = "here" if case_id in here else "there"
            yield DifferingRow(None, case_id, None, None, f"only {side}: {excerpt(case.user_input)}")
        elif case != there[case_id]:
            other = structs.asdict(there[case_id])
            fields = [name for name, value in structs.asdict(case).items() if value != other[name]]
            yield DifferingRow(None, case_id, None, None, f"differs in {', '.join(fields)}")
