"""A bank that is about to be written to, whatever it is kept in and whether or not it exists yet."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from casebook.attachments import store
from casebook.bank.bank import Bank, CaseTable, quoted
from casebook.bank.headers import header_for, squeezed
from casebook.bank.writer import json_bank
from casebook.bank.writer.placement import (
    Placement,
    RowPlan,
    column_index,
    columns_of,
    free_column,
    place_rows,
    plan_rows,
    refuse_headerless,
)
from casebook.cases.attachment import NewAttachment
from casebook.cases.case import Case
from casebook.errors import CasebookError, Unwritable
from casebook.exit_codes import DONE, INCOMPLETE
from casebook.sheets.locations import DELIMITED_SUFFIXES, WORKBOOK_SUFFIXES, cell_limit, is_url
from casebook.sheets.new_table import create_table
from casebook.sheets.protocol import Spreadsheet

_NEW_TAB = "Cases"
_USUAL_COLUMNS = dict.fromkeys(("id", "user_input", "expected", "must_include", "must_not_include"), "")


class Added(Struct):
    """What a command added to a bank, or with `dry_run` would add. `rows` are cells by column name."""

    bank: str
    tab: str | None = None
    dry_run: bool = False
    created: bool = False
    first_row: int | None = None  # as the spreadsheet numbers it
    added: list[str] = []
    rows: list[dict[str, str]] = []
    new_columns: list[str] = []
    already: list[str] = []
    drafts: list[str] = []
    disabled: list[str] = []
    left_out: list[str] = []
    warnings: list[str] = []
    format: str | None = None
    incomplete: bool = False
    apps: list[str] = []  # the names of the tables that casebook.toml gained

    @property
    def exit_code(self) -> int:
        """Incomplete when a fault or a limit stopped the command before it had made every case."""
        return INCOMPLETE if self.incomplete else DONE


class Destination:
    """`bank` is None for a file that is yet to be made, and `sheet` is None for JSON."""

    def __init__(
        self,
        location: str,
        sheet: Spreadsheet | None,
        bank: Bank | None,
        tab: str | None,
        backups: Path | None,
        root: Path,
    ) -> None:
        self._root = root
        self._location, self._sheet, self._backups = location, sheet, backups
        self._suffix = "" if is_url(location) else Path(location).suffix.lower()
        if self._suffix not in (".json", *WORKBOOK_SUFFIXES, *DELIMITED_SUFFIXES) and not is_url(location):
            raise CasebookError(f"casebook cannot add rows to {location}. Use an .xlsx, .csv or .json file.")
        self._is_new = bank is None
        self.bank = bank or Bank(Path(location).name)
        self._tab = tab
        self._table = self._choose_table(sheet) if sheet and bank else None

    def plan(self, cases: Sequence[Case]) -> RowPlan:
        table = self._table if self._table and self._table.columns else None
        return plan_rows(self.bank, table, cases, cell_limit(self._location))

    def write(self, plan: RowPlan, *, dry_run: bool = False) -> Added:
        """Add all of a plan's rows, or raise `CasebookError` and leave the bank as it was."""
        if plan.refused and not plan.cases and not plan.already:
            raise CasebookError(*plan.left_out)
        added = Added(
            self.bank.name,
            dry_run=dry_run,
            created=self._is_new and bool(plan.cases),
            added=[case.id for case in plan.cases],
            rows=plan.rows,
            already=plan.already,
            drafts=[case.id for case in plan.cases if not case.gradable],
            disabled=[case.id for case in plan.cases if not case.enabled],
            left_out=list(plan.left_out),
        )
        for attachment in () if dry_run else (each for case in plan.cases for each in case.attachments):
            if isinstance(attachment, NewAttachment):
                store.keep(self._root, attachment, partial(bytes, attachment.data))
        try:
            if plan.cases and self._sheet:
                self._write_rows(self._sheet, plan, added)
            elif plan.cases and not dry_run:
                json_bank.append_cases(Path(self._location), plan.cases, self.bank, self._backups)
        except Unwritable as error:
            raise CasebookError(f"Nothing was added. {error}") from error
        return added

    def pin_ids(self, *, dry_run: bool = False) -> list[str]:
        """Write in each id that only comes from its question, and return those ids."""
        try:
            if self._sheet is None:
                return json_bank.pin_ids(Path(self._location), self.bank, self._backups, dry_run)
            for table in () if dry_run else self.bank.tables:
                refuse_headerless(table)
                self._pin_ids_of(self._sheet, table)
        except Unwritable as error:
            raise CasebookError(f"The ids cannot be written. {error}") from error
        return [each for table in self.bank.tables for each in table.ids.values() if each in table.derived]

    def _pin_ids_of(self, sheet: Spreadsheet, table: CaseTable) -> None:
        index = column_index(table, "id")
        column = free_column(table) if index is None else index
        cells = {(row, column): case_id for row, case_id in table.ids.items() if case_id in table.derived}
        if cells:
            header = (
                {(table.header_row, column): header_for("id", self.bank.language)} if index is None else {}
            )
            sheet.fill(table.grid, cells | header, table.header_row)

    def _choose_table(self, sheet: Spreadsheet) -> CaseTable:
        tables = self.bank.tables
        if self._tab is not None:
            tables = [table for table in tables if squeezed(table.grid.name) == squeezed(self._tab)]
        if tables:
            asking = (table for table in tables if "user_input" in table.columns)
            return next((table for table in tables if table.grid.name == self._tab), next(asking, tables[0]))
        own = [tab.name for tab in sheet.tabs() if tab.signature is None and not tab.hidden]
        for grid in sheet.read([name for name in own if self._tab in (None, name)]):
            if not grid.faulty and not any("".join(texts).strip() for texts in grid.rows):
                return CaseTable(grid, 0, {}, grid.name)
        if self._tab is None:
            raise CasebookError(*self.bank.errors)
        names = quoted([table.grid.name for table in self.bank.tables])
        raise CasebookError(f'{self.bank.name} has no tab of cases named "{self._tab}". Choose from {names}.')

    def _write_rows(self, sheet: Spreadsheet, plan: RowPlan, added: Added) -> None:
        table = self._table
        if table and table.columns:
            placement = place_rows(table, plan.rows, self.bank.language)
            cells, added.new_columns = placement.cells, placement.new_headers
        else:
            headers = columns_of([_USUAL_COLUMNS, *plan.rows])
            placement = Placement.from_the_top(headers, plan.rows)
            cells = placement.cells | (
                {(0, index): name for index, name in enumerate(headers)} if table else {}
            )
        added.first_row = placement.first_row + 1
        if self._suffix not in DELIMITED_SUFFIXES:
            added.tab = table.grid.name if table else self._tab or _NEW_TAB
        if added.dry_run:
            return
        if table:
            sheet.fill(table.grid, cells, table.header_row)
            return
        path = Path(self._location)
        create_table(path, self._tab or _NEW_TAB, headers)
        try:
            sheet.fill(sheet.read([sheet.tabs()[0].name])[0], cells, 0)
        except BaseException:
            path.unlink()
            raise
