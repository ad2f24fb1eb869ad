"""The cases of a spreadsheet: which tabs hold them, and their rows."""

import re
from collections.abc import Mapping, Sequence

from casebook.bank import header_rows, headers, layout, side_tabs, unread_tabs
from casebook.bank.attachment_cells import picture_warnings, struck_warnings
from casebook.bank.bank import CaseTable, RuleSplit, quoted
from casebook.bank.bare_quiz import quiz_columns
from casebook.bank.case_collector import MAX_CASES, CaseCollector, Entry, is_present
from casebook.bank.cell_shapes import are_messages
from casebook.bank.header_hints import hint_of
from casebook.bank.header_map import HeaderMap, map_key
from casebook.bank.headers import KEY_COLUMNS, role_of, squeezed
from casebook.bank.label_cells import with_fallback
from casebook.bank.roles import doubt_warning
from casebook.bank.row_reader import RowReader, suspected_formula_errors
from casebook.bank.row_warnings import broken_by_comma, warn_of_bars, warn_of_choices
from casebook.bank.templates import Templates, unfilled_in_prompts
from casebook.bank.turn_lists import with_turns
from casebook.cases.case import Case, CodeTest
from casebook.errors import CasebookError
from casebook.files import inside
from casebook.prompts import ScriptedTool
from casebook.sheets.protocol import Grid, Spreadsheet, TabInfo
from casebook.text import excerpt

_TIMES_LONGER = 10
_OF_SKIPPED_ROWS = re.compile("nothing to grade it by|so it is skipped")


class SheetReader:
    def __init__(
        self,
        source: Spreadsheet,
        collector: CaseCollector,
        meanings: HeaderMap,
        categories: Mapping[str, str],
    ) -> None:
        self._categories = categories
        self._source = source
        self._collector = collector
        self._bank = collector.bank
        self._meanings = meanings
        self._tests: dict[str, list[CodeTest]] = {}
        self._test_places: dict[str, str] = {}
        self._tools: dict[str, ScriptedTool] = {}
        self._unread_at: dict[tuple[str, ...], int] = {}  # by headers, where a tab's problem is in its list

    def read(self, wanted: Sequence[str]) -> None:
        bank = self._bank
        self._find_tables(self._case_grids(wanted), named=bool(wanted))
        if sum(len(table.grid.rows) - table.header_row - 1 for table in bank.tables) > MAX_CASES:
            raise CasebookError(f"{bank.name} has more than {MAX_CASES:,} rows of cases. Split it.")
        known = [
            t.text(t.header_row, at) for t in bank.tables for indexes in t.columns.values() for at in indexes
        ]
        known = [header for header in known if len(header) > 1 or not header.isascii()]
        bank.language = "zh" if known and 2 * sum(map(headers.is_chinese, known)) >= len(known) else "en"
        for table in bank.tables:
            layout.warn_of_unread_columns(table, bank)
            layout.warn_of_earlier_table(table, self._meanings, bank)
            bank.warnings += suspected_formula_errors(table)
            for index in table.columns.get("user_input", ()):
                if are_messages(table.below(index)[:50]):
                    advice = unread_tabs.chat_advice(table, index, bank.name)
                    bank.warnings.append(f"{table.place}: the questions are sent as JSON text. {advice}")
        self._collector.collect([entry for table in bank.tables for entry in self._entries(table)])
        bank.warnings += unfilled_in_prompts(bank)
        for table in bank.tables:
            bank.warnings += [*picture_warnings(table), *struck_warnings(table)]
        if bank.tables:
            self._check_references(whole=not wanted)
            self._check_for_keys()

    def _place(self, grid: Grid) -> str:
        name = self._bank.name
        if name.lower().endswith((".json", ".jsonl")):
            return name if len(self._source.tabs()) == 1 else f"{name}, {grid.name}"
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
            self._bank.unread_prompts += [self._place(grid)] * (kind == "Prompts")
            side_tabs.report_unreadable(grid, kind, self._place(grid), self._bank)
        elif kind == "Tools":
            self._tools |= side_tabs.read_tools(table, self._bank)
            self._meanings.has_tools_tab = True
        elif kind == "Prompts":
            side_tabs.read_prompts(table, self._bank)
            self._meanings.prompts = list(self._bank.prompts.values())
        else:
            tests, places = side_tabs.read_tests(table, self._bank)
            for case_id, listed in tests.items():
                self._tests.setdefault(case_id, []).extend(listed)
            self._test_places |= places
        return True

    def _find_tables(self, grids: list[Grid], named: bool) -> None:
        bank, meanings = self._bank, self._meanings
        chosen = named or len(grids) == 1
        grids = [grid for grid in grids if any(map(any, grid.rows))]
        grids = [grid for grid in grids if chosen or not header_rows.is_glossary(grid)]
        rows = [header_rows.find_case_headers(grid, meanings) for grid in grids]
        # A letter that names the question is meant for the tabs that have no header for it.
        lettered = bool(meanings.letters_asking()) and None in rows
        spelled = any(
            header_rows.find_header_row(grid, meanings, ("user_input",)) is not None for grid in grids
        )
        if not lettered and all(row is None for row in rows):  # then only cells can show the questions
            grids = [grid for grid in grids if not self._read_as_quiz(grid)]
            rows = [unread_tabs.keyed_header_row(grid, meanings) for grid in grids]
        unread = []
        for grid, row in zip(grids, rows, strict=True):
            table = None
            if row is not None or lettered:
                at = self._row_for_letters(grid) if row is None else row
                table = layout.lay_out(
                    grid, at, self._place(grid), meanings, letters=row is None or not lettered
                )
            if table and self._holds_cases(table, chosen, beside_others=spelled):
                bank.tables.append(table)
            else:
                unread.append(grid)
        # With no case at all, a short tab beside a long one is more likely its notes.
        longest = max((len(grid.rows) for grid in unread), default=0)
        for grid in unread:
            if named or bank.tables or len(grid.rows) > longest // _TIMES_LONGER:
                self._report_unread(grid, needed=named or not bank.tables)

    def _read_as_quiz(self, grid: Grid) -> bool:
        if columns := quiz_columns(grid):
            place = self._place(grid)
            table = layout.lay_out(grid, header_rows.NO_HEADERS, place, self._meanings, assumed=columns)
            self._bank.tables.append(table)
        return bool(columns)

    def _row_for_letters(self, grid: Grid) -> int:
        """`Q` in `--map "Q=question"` may be a header as well as a letter."""
        row = header_rows.likely_header_row(grid) or 0
        cells = [map_key(cell) for cell in grid.rows[row]]
        guess = header_rows.unknown_header_row(grid)
        # A row of a quiz may end in its key, A.
        if any(key in cells and (key > "e" or cells[0] == key) for key in self._meanings.letters_asking()):
            return row
        if guess != header_rows.NO_HEADERS:
            self._bank.warnings.append(
                f"{self._place(grid)}, row {guess + 1} is read as headers: {quoted(grid.rows[guess])}. Map "
                "those in place of letters. If the row is a case, add a header row above it."
            )
        return guess

    def _holds_cases(self, table: CaseTable, chosen: bool, *, beside_others: bool) -> bool:
        """Among several tabs, one headed Message may be anyone's list, unless it has a key too."""
        asked = table.columns.get("user_input")
        if asked is None:
            return "problem" in table.columns and (chosen or self._names_problems(table))
        sure = asked[0] not in table.inferred and headers.column_of(table.headers[asked[0]]) != "problem"
        if chosen or sure or asked[0] in table.mapped:
            return True
        vague = hint_of(table.headers[asked[0]]) == "message"
        passed_over = beside_others and (vague or self._meanings.was_metadata(None))
        return any(column in table.columns for column in KEY_COLUMNS) and not passed_over

    def _report_unread(self, grid: Grid, needed: bool) -> None:
        bank, place = self._bank, self._place(grid)
        keyed = unread_tabs.keyed_header_row(grid, self._meanings)
        if not needed and keyed is None and side_tabs.looks_like_prompts(grid):
            bank.unread_prompts.append(place)
        elif needed or keyed is not None or unread_tabs.holds_questions(grid):
            table = CaseTable(
                grid, header_rows.unknown_header_row(grid) if keyed is None else keyed, {}, place
            )
            bank.unread_tables.append(table)
            problems = bank.errors if needed else bank.warnings
            problem = unread_tabs.no_question(table, bank.name, self._meanings)
            # One flag mends every tab with these headers, or with none and the same columns.
            headed = table.header_row != header_rows.NO_HEADERS
            alike = table.headers if headed else [problem.removeprefix(place)]
            first = self._unread_at.setdefault(tuple(alike), len(problems))
            if first < len(problems):
                problems[first] += f' The same goes for the tab "{grid.name}".'
            else:
                problems.append(problem)

    def _names_problems(self, table: CaseTable) -> bool:
        """Tells a tab of coding problems from someone's own list with a column headed Problem."""
        paths = (
            inside(self._collector.root, text.strip()) for text in table.below(table.columns["problem"][0])
        )
        return any(path is not None and is_present(path) for path in paths)

    def _entries(self, table: CaseTable) -> list[Entry]:
        errors = self._bank.errors
        reader = RowReader(table, self._tests, errors, self._tools, self._categories)
        header_cells = table.headers
        templates = Templates(table, self._bank)
        typed, entries = layout.is_delimited(table), []
        for row in range(table.header_row + 1, len(table.grid.rows)):
            known_problems = len(errors)
            if typed and (broken := broken_by_comma(table, row)):
                errors.append(broken)
            # Headers come again where exports were pasted one under another.
            case = None if table.grid.rows[row] == header_cells else reader.read(row)
            if case is not None:
                case = with_turns(case) if table.lists_turns else case
                case = with_fallback(case, table, row) if table.fallbacks else case
                case = templates.filled(case, row, has_id=reader.filled("id"))
                case = self._collector.complete_coding(case, reader.place)
                case = self._collector.attachments.for_row(case, table, row, reader.filled("id"))
                id_place = reader.place("id") if reader.filled("id") else None
                place = table.row(row)
                if reader.filled("rules"):
                    self._note_split(case, table, row, reader)
                entries.append(Entry(case, place, id_place, table, row, len(errors) > known_problems))
        cases = {entry.row: entry.case for entry in entries}
        warn_of_choices(table, cases, self._bank)
        warn_of_bars(table, cases, self._bank)
        return entries

    def _note_split(self, case: Case, table: CaseTable, row: int, reader: RowReader) -> None:
        clauses = reader.clauses()
        wanted, forbidden = (
            [each.text for _, each in clauses if each.forbids == side] for side in (False, True)
        )
        if clauses:
            self._bank.splits.append(RuleSplit(case.id, reader.place("rules"), wanted, forbidden))
        self._bank.warnings += [
            f'{table.cell(row, index)}: "{excerpt(clause.text)}" {clause.doubt}. If that is not what you '
            'mean, write each rule on a line of its own, starting with "must" or "must not".'
            for index, clause in clauses
            if clause.doubt
        ]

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

    def _advise_on_drafts(self, table: CaseTable) -> None:
        """Where only one of several tabs lacks a key, the warning of its drafts names the likely column."""
        flags = None if table.doubts else unread_tabs.likely_key(table, list(table.others.values()))
        for number, warning in enumerate(self._bank.warnings if flags else ()):
            if warning.startswith(f"{table.place}: skipped"):
                self._bank.warnings[number] += f" If a column already holds the key, add {flags}."

    def _check_for_keys(self) -> None:
        bank = self._bank
        keyless = [table for table in bank.tables if table.columns.keys().isdisjoint(KEY_COLUMNS)]
        if bank.cases or len(keyless) < len(bank.tables):
            for table in keyless:
                self._advise_on_drafts(table)
            return
        bank.warnings[:] = [warning for warning in bank.warnings if not _OF_SKIPPED_ROWS.search(warning)]
        bank.errors += unread_tabs.no_keys(bank.tables)
        for table in bank.tables:
            for doubt in table.doubts:  # until there is a key, one message about it is enough
                if role_of(doubt.choices[0]) != "sent" or "options" in doubt.choices:
                    bank.warnings.remove(doubt_warning(table, doubt))
