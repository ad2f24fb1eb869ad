"""The cases of a spreadsheet: which tabs hold them, and their rows."""

from collections.abc import Mapping, Sequence

from casebook.bank import headers, layout, side_tabs
from casebook.bank.attachment_cells import picture_warnings, struck_warnings
from casebook.bank.bank import CaseTable, quoted
from casebook.bank.case_collector import MAX_CASES, CaseCollector, Entry, is_present
from casebook.bank.headers import KEY_COLUMNS, squeezed
from casebook.bank.row_reader import RowReader, suspected_formula_errors
from casebook.cases.case import CodeTest
from casebook.errors import CasebookError
from casebook.files import inside
from casebook.prompts import ScriptedTool
from casebook.sheets.protocol import Grid, Spreadsheet, TabInfo
from casebook.text import excerpt


class SheetReader:
    def __init__(self, source: Spreadsheet, collector: CaseCollector, mapping: Mapping[str, str]) -> None:
        self._source = source
        self._collector = collector
        self._bank = collector.bank
        self._meanings = layout.HeaderMap(mapping)
        self._tests: dict[str, list[CodeTest]] = {}
        self._test_places: dict[str, str] = {}
        self._tools: dict[str, ScriptedTool] = {}

    def read(self, wanted: Sequence[str]) -> None:
        bank = self._bank
        self._find_tables(self._case_grids(wanted), named=bool(wanted))
        if sum(len(table.grid.rows) - table.header_row - 1 for table in bank.tables) > MAX_CASES:
            raise CasebookError(f"{bank.name} has more than {MAX_CASES:,} rows of cases. Split it.")
        known = [t.headers[at] for t in bank.tables for indexes in t.columns.values() for at in indexes]
        bank.language = "zh" if known and 2 * sum(map(headers.is_chinese, known)) >= len(known) else "en"
        for table in bank.tables:
            layout.warn_of_unread_columns(table, self._meanings, bank)
            layout.warn_of_earlier_table(table, self._meanings, bank)
            bank.warnings += suspected_formula_errors(table)
        self._collector.collect([entry for table in bank.tables for entry in self._entries(table)])
        for table in bank.tables:
            bank.warnings += [*picture_warnings(table), *struck_warnings(table)]
        if bank.tables:
            self._check_references(whole=not wanted)
            self._check_for_keys()

    def _place(self, grid: Grid) -> str:
        name = self._bank.name
        return name if name.lower().endswith((".csv", ".tsv")) else f"{name}, tab {grid.name}"

    def _case_grids(self, wanted: Sequence[str]) -> list[Grid]:
        """The tabs that may hold cases. The side tabs are read on the way, hidden or not."""
        tabs = self._source.tabs()
        own = [tab for tab in tabs if tab.signature is None]
        chosen = [self._tab_named(name, tabs) for name in wanted]
        # A lone tab holds the cases whatever its name, as in prompts.csv.
        kinds = {t.name: side_tabs.kind_of(t.name) for t in own if len(own) > 1 and t.name not in chosen}
        candidates = set(chosen or (tab.name for tab in own if not tab.hidden))
        names = [tab.name for tab in own if tab.name in candidates or kinds.get(tab.name)]
        grids = self._source.read(names) if names else []
        others = [grid for grid in grids if not self._read_side_tab(grid, kinds.get(grid.name))]
        return [grid for grid in others if grid.name in candidates]

    def _tab_named(self, name: str, tabs: list[TabInfo]) -> str:
        alike = [tab for tab in tabs if squeezed(name) and squeezed(tab.name) == squeezed(name)]
        tab = next(iter([tab for tab in tabs if tab.name == name] or alike), None)
        if tab is None or tab.signature is not None:
            cause = "has no tab" if tab is None else "keeps results, not cases, in the tab"
            names = quoted([tab.name for tab in tabs if tab.signature is None])
            raise CasebookError(f'{self._bank.name} {cause} "{excerpt(name)}". Choose from {names}.')
        return tab.name

    def _read_side_tab(self, grid: Grid, kind: side_tabs.Kind | None) -> bool:
        if kind is None:
            return False
        table = side_tabs.find_side_table(grid, kind, self._place(grid))
        if table is None:
            # Only Tests and Prompts are reserved, in English: a tab named Tools may well hold cases.
            if squeezed(grid.name) not in ("tests", "prompts"):
                return False
            side_tabs.report_unreadable(grid, kind, self._place(grid), self._bank)
        elif kind == "Tools":
            self._tools |= side_tabs.read_tools(table, self._bank)
            self._meanings.has_tools_tab = True
        elif kind == "Prompts":
            side_tabs.read_prompts(table, self._bank)
        else:
            tests, places = side_tabs.read_tests(table, self._bank)
            for case_id, listed in tests.items():
                self._tests.setdefault(case_id, []).extend(listed)
            self._test_places |= places
        return True

    def _find_tables(self, grids: list[Grid], named: bool) -> None:
        bank = self._bank
        unread = []
        for grid in grids:
            if len(grids) > 1 and not named and layout.is_glossary(grid):
                continue
            row = layout.find_header_row(grid, self._meanings, ("user_input", "problem"))
            table = None if row is None else layout.lay_out(grid, row, self._place(grid), self._meanings)
            if table and ("user_input" in table.columns or len(grids) == 1 or self._names_problems(table)):
                bank.tables.append(table)
            else:
                unread.append(grid)
        for grid in unread:
            keyed = layout.find_header_row(
                grid, self._meanings, ("must_include", "must_not_include", "expected")
            )
            row = layout.likely_header_row(grid) if keyed is None else keyed
            if row is not None and (named or not bank.tables):
                bank.errors.append(self._no_question(grid, row))
            elif keyed is not None:
                bank.warnings.append(self._no_question(grid, keyed))

    def _names_problems(self, table: CaseTable) -> bool:
        """Tells a tab of coding problems from someone's own list with a column headed Problem."""
        paths = (
            inside(self._collector.root, text.strip()) for text in table.below(table.columns["problem"][0])
        )
        return any(path is not None and is_present(path) for path in paths)

    def _no_question(self, grid: Grid, row: int) -> str:
        cells = grid.rows[row]
        close = next((cell for cell in cells if headers.closest_column(cell) == "user_input"), None)
        guess = f'Did you mean "question" for "{excerpt(close, 40)}"? ' if close else ""
        return (
            f"{self._place(grid)} has no question column, so no case was read from it. Its headers, in row "
            f'{row + 1}, are {quoted(cells)}. {guess}Head the questions "question", '
            f'or add --map "{excerpt(close or "HEADER", 40)}=user_input".'
        )

    def _entries(self, table: CaseTable) -> list[Entry]:
        errors = self._bank.errors
        reader = RowReader(table, self._tests, errors, self._tools)
        header_cells = table.headers
        entries = []
        for row in range(table.header_row + 1, len(table.grid.rows)):
            known_problems = len(errors)
            # Headers come again where exports were pasted one under another.
            case = None if table.grid.rows[row] == header_cells else reader.read(row)
            if case is not None:
                case = self._collector.complete_coding(case, reader.place)
                case = self._collector.attachments.for_row(case, table, row, reader.filled("id"))
                id_place = reader.place("id") if reader.filled("id") else None
                place = f"{table.place}, row {row + 1}"
                entries.append(Entry(case, place, id_place, table, row, len(errors) > known_problems))
        return entries

    def _check_references(self, whole: bool) -> None:
        bank = self._bank
        for header in self._meanings.unused.values():
            listed = quoted(list(dict.fromkeys(cell for table in bank.tables for cell in table.headers)))
            bank.errors.append(f'--map: {bank.name} has no header "{excerpt(header)}". Choose from {listed}.')
        for case_id, place in self._test_places.items():
            if whole and case_id not in bank.places:
                bank.errors.append(
                    f'{place}: no case has the id "{excerpt(case_id)}". Copy it from the case\'s row.'
                )

    def _check_for_keys(self) -> None:
        bank = self._bank
        if bank.cases or any(column in table.columns for table in bank.tables for column in KEY_COLUMNS):
            return
        bank.warnings[:] = [warning for warning in bank.warnings if "nothing to grade it by" not in warning]
        for table in bank.tables:
            likely = next((name for name in table.others if headers.looks_like_rules(name)), "HEADER")
            bank.errors.append(
                f"{table.place} has no column with rules, an expected answer or tests, so there is "
                f'nothing to run. Its headers are {quoted(table.headers)}. Add a column "expected" or '
                '"must_include", or say what a header means: '
                f'--map "{excerpt(likely, 40)}={layout.guess_key_column(likely)}".'
            )
