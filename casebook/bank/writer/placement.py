"""The rows that new cases would take in a bank. Nothing is written here."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from casebook.bank.bank import Bank, CaseTable
from casebook.bank.header_hints import hint_of
from casebook.bank.header_map import HeaderMap
from casebook.bank.headers import COLUMNS, METADATA_PREFIX, header_for, is_chinese
from casebook.bank.layout import lay_out
from casebook.bank.option_cells import options_of
from casebook.bank.row_reader import RowReader
from casebook.bank.row_writer import to_cells
from casebook.bank.writer.new_cases import IdAllocator, split_new
from casebook.cases.case import Case
from casebook.cases.case_json import from_json, to_json
from casebook.cases.categories import CHINESE_NAMES, main_category
from casebook.errors import CasebookError
from casebook.sheets.cells import fit, units
from casebook.sheets.protocol import Grid, Position
from casebook.text import excerpt

_YES_AND_NO = (
    ("yes", "no"),
    ("true", "false"),
    ("y", "n"),
    ("1", "0"),
    ("on", "off"),
    ("是", "否"),
    ("启用", "禁用"),
)
_OPTION = "option in column "
_CUTTABLE = ("bad_answer",)  # with the metadata: no model sees these, and no verdict depends on them


class RowPlan(Struct):
    """`rows` holds the cells of each of `cases`, by column name."""

    cases: list[Case] = []
    rows: list[dict[str, str]] = []
    already: list[str] = []
    left_out: list[str] = []
    refused: list[str] = []  # the ids, as they came, of the new cases that the bank cannot hold


def plan_rows(bank: Bank, table: CaseTable | None, cases: Sequence[Case], cell_limit: int | None) -> RowPlan:
    """`table` is the tab that gets the rows, if there is one yet."""
    new, known = split_new(bank, cases)
    plan = RowPlan(already=[held.id for _, held in known])
    plan.left_out += [
        f"{held.id}: it is in the bank with nothing to grade by, and a row is never changed. "
        "Fill in its expected there, or delete the row and add it again."
        for case, held in known
        if case.gradable and not held.gradable
    ]
    if copies := len(cases) - len(new) - len(known):
        plan.left_out.append(f"{copies:,} of the cases only repeated an earlier one.")
    allocator = IdAllocator(bank, table, new)
    renamed: dict[str | None, str] = {}
    for case in new:
        try:
            cut = _fitted(to_cells(case), cell_limit)
            _check(case, in_cells=not bank.name.lower().endswith(".json"))
        except CasebookError as error:
            plan.left_out.append(f"{_name(case)}: left out. {error}")
            plan.refused.append(case.id)
            continue
        named = allocator.named(replace(case, parent=renamed.get(case.parent, case.parent)))
        if case.id and named.id != case.id:
            renamed[case.id] = named.id
            plan.left_out.append(f"{case.id}: that id is taken by another question, so it is {named.id}.")
        plan.left_out += [
            f"{named.id}: {column} was cut to the {cell_limit:,} characters that a cell holds."
            for column in cut
        ]
        row = to_cells(named) | cut
        if allocator.goes_unwritten(named.id):
            del row["id"]
        plan.cases.append(named)
        plan.rows.append(row)
    return plan


def _name(case: Case) -> str:
    return excerpt(case.id) or f'"{excerpt(case.user_input, 40)}"'


def _fitted(cells: dict[str, str], limit: int | None) -> dict[str, str]:
    """The cells that had to be cut. One that decides a question or a grade is never cut."""
    long = {column: text for column, text in cells.items() if limit and units(text) > limit}
    for column, text in long.items():
        if column in COLUMNS and column not in _CUTTABLE:
            raise CasebookError(
                f"Its {column} has {len(text):,} characters, and a cell holds {limit:,}. "
                "Shorten it, or keep it in a .csv or .json bank, which has no such limit."
            )
    return {column: fit(text, limit or 0) for column, text in long.items()}


def _check(case: Case, in_cells: bool) -> None:
    """A row that could not be read back would stop the whole bank from running."""
    if not in_cells:
        from_json(to_json(case), "Its JSON")
        return
    if case.coding and case.coding.asserts and case.coding.tests:
        raise CasebookError(
            "It has both assert lines and input tests, and a cell holds one kind. Use a .json bank."
        )
    cells = {column: text for column, text in to_cells(case).items() if column in COLUMNS}
    errors: list[str] = []
    table = lay_out(Grid("", [["user_input", *cells], ["", *cells.values()]]), 0, "", HeaderMap({}))
    if RowReader(table, {}, errors).read(1) is None or errors:
        raise CasebookError(errors[0].partition(": ")[2] if errors else "Its question is blank.")


def columns_of(rows: Sequence[dict[str, str]]) -> list[str]:
    """casebook's own columns in their usual order, then the metadata."""
    used = dict.fromkeys(column for row in rows for column in row)
    return [column for column in COLUMNS if column in used] + [name for name in used if name not in COLUMNS]


class Placement(Struct):
    cells: dict[Position, str]
    first_row: int
    new_headers: list[str]

    @classmethod
    def from_the_top(cls, headers: list[str], rows: Sequence[dict[str, str]]) -> "Placement":
        """The rows of a new tab, under these headers."""
        indexes = {header: index for index, header in enumerate(headers)}
        cells = {
            (number, indexes[name]): text for number, row in enumerate(rows, 1) for name, text in row.items()
        }
        return cls(cells, 1, [])


def place_rows(table: CaseTable, rows: Sequence[dict[str, str]], language: str) -> Placement:
    """The rows under the tab's last, in its columns and its spellings. A missing column goes at the end."""
    filled = [number for number, texts in enumerate(table.grid.rows) if "".join(texts).strip()]
    first_row = (
        max(table.header_row, *filled, *(row for row, _ in (*table.grid.faulty, *table.grid.pictures))) + 1
    )
    placement = Placement({}, first_row, [])
    refuse_headerless(table)
    rows = [_spread(row, table) for row in rows]
    if "enabled" in table.columns and table.below(table.columns["enabled"][0]):
        rows = [{"enabled": "yes"} | row for row in rows]
    for column in columns_of(rows):
        index = column_index(table, column)
        if index is None:
            index = free_column(table) + len(placement.new_headers)
            placement.new_headers.append(header_for(column, language))
            placement.cells[table.header_row, index] = placement.new_headers[-1]
        examples = table.below(index)[-20:]
        for number, row in enumerate(rows, first_row):
            if column in row:
                placement.cells[number, index] = _spelled(column, row[column], examples, language)
    return placement


def refuse_headerless(table: CaseTable) -> None:
    if table.header_row < 0:
        raise CasebookError(
            f"{table.place} has no header row, so casebook cannot write in it. Add one first."
        )


def _spread(row: dict[str, str], table: CaseTable) -> dict[str, str]:
    """A row's options as a cell each, where the tab has a column for each."""
    indexes = table.columns.get("options", [])
    if len(indexes) < 2 or "options" not in row:
        return row
    options = options_of([row["options"]])
    if len(options) > len(indexes):
        raise CasebookError(
            f"{table.place} has {len(indexes)} columns of options, and a new case has {len(options)}. "
            "Add columns for the rest, or name another tab with --tab."
        )
    rest = {column: text for column, text in row.items() if column != "options"}
    return rest | {f"{_OPTION}{index}": text for index, text in zip(indexes, options, strict=False) if text}


def column_index(table: CaseTable, column: str) -> int | None:
    if column.startswith(_OPTION):
        return int(column.removeprefix(_OPTION))
    if column in COLUMNS:
        return next(iter(table.columns.get(column, ())), None)
    name = column.removeprefix(METADATA_PREFIX).strip()
    index = table.others.get(name)
    # An empty column headed `material` is unused only until something is written in it.
    safe = (
        index in table.withheld
        or hint_of(name) in (None, "note")
        or (index is not None and table.below(index))
    )
    return index if safe else None


def free_column(table: CaseTable) -> int:
    """The first column after all that hold anything from the header down, with a header or without."""
    rows = table.grid.rows[table.header_row :]
    used = [index for texts in rows for index, text in enumerate(texts) if text.strip()]
    used += [index for row, index in table.grid.pictures if row > table.header_row]
    return max([-1, *used, *(index for _, index in table.grid.faulty)]) + 1


def _spelled(column: str, text: str, examples: list[str], language: str) -> str:
    """A yes, a no or a category as the column already has them, so that its dropdown accepts it."""
    if column in ("enabled", "private"):
        for example in (example.strip() for example in reversed(examples)):
            for pair in _YES_AND_NO:
                if example.lower() in pair:
                    word = pair[text == "no"]
                    return word.upper() if example.isupper() else word.title() if example.istitle() else word
        return {"yes": "是", "no": "否"}[text] if language == "zh" else text
    if column == "failure_category" and (category := main_category(text)) and text == category:
        same = [example for example in examples if main_category(example) == category and "/" not in example]
        return same[-1] if same else CHINESE_NAMES[category] if any(map(is_chinese, examples)) else text
    return text
