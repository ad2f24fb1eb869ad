"""One row of a tab as a case, with every problem in it named by its cell."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

from casebook.bank.bank import CaseTable
from casebook.bank.cell_shapes import are_tools, says_nothing
from casebook.bank.coding_cells import parse_tests
from casebook.bank.conversation_cells import parse_next_turns, parse_turns
from casebook.bank.header_hints import hint_of
from casebook.bank.headers import KEY_COLUMNS, REPEATABLE_COLUMNS
from casebook.bank.label_cells import label_rules, refusal_rules
from casebook.bank.option_cells import options_of, plain_key
from casebook.bank.rule_cells import numbered_rules, parse_rules, parse_weights, with_weights
from casebook.bank.tool_cells import parse_tools
from casebook.cases import values
from casebook.cases.case import AGREES, Case, CodeTest, Coding, Rule, whole_question
from casebook.cases.ids import derived_id, parse_id
from casebook.cases.rule_text import check_rules, make_rule
from casebook.errors import CasebookError
from casebook.prompts import ScriptedTool
from casebook.sheets.protocol import cell_name
from casebook.text import counted, excerpt, storable

if TYPE_CHECKING:
    from casebook.bank.mixed_rules import Clause

T = TypeVar("T")

_CODING_SETTINGS = ("language", "time_limit_ms", "memory_limit_mb", "tolerance")
# A CSV export keeps a formula's error only as its text.
_FORMULA_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!")

# These cells repeat down a column.
_parse_switch = lru_cache(maxsize=256)(values.parse_switch)
_parse_pass_score = lru_cache(maxsize=256)(values.parse_pass_score)
_parse_tags = lru_cache(maxsize=1024)(values.parse_tags)


def cell_text(text: str) -> str:
    """Storable, with plain line feeds. Some exporters leave a carriage return in Excel's code for it."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "_" in text:
        text = text.replace("_x000D_\n", "\n")
    return text if text.isascii() else storable(text)


@lru_cache(maxsize=256)
def _labels(cell: str) -> list[str]:
    """A table that came from Markdown may list several, each in backticks."""
    labels = re.findall("`([^`]+)`", cell) if cell.startswith("`") and cell.endswith("`") else []
    return [values.trimmed(label) for label in labels or [cell]]


def faulty_cell(table: CaseTable, row: int, index: int, fault: str) -> str:
    return (
        f"{table.cell(row, index)} holds {fault}. Type the text itself there, "
        "or mend the formula and save the file from a spreadsheet program."
    )


def suspected_formula_errors(table: CaseTable) -> list[str]:
    """Only warnings, since a question about spreadsheets may well expect `#DIV/0!`."""
    columns = ("system_prompt", "expected", "must_include", "must_not_include")
    warnings = []
    for index in sorted(index for column in columns for index in table.columns.get(column, [])):
        rows = [
            row
            for row, texts in enumerate(table.grid.rows)
            if index < len(texts) and texts[index] in _FORMULA_ERRORS and row > table.header_row
            if (row, index) not in table.grid.faulty
        ]
        if rows:
            warnings.append(
                f"{table.cell(rows[0], index)} holds {table.text(rows[0], index)}, which looks like a "
                f"formula's error but will be used as text ({counted(len(rows), 'such cell')} in that "
                "column). If it is one, mend the formula and export the file again."
            )
    return warnings


class RowReader:
    """Reads the rows of one table, one after another, and adds their problems to `errors`.

    A column is spelled in headers.py, and its reader hooks in as one argument of the `Case` in `read`:
    `_parse(column, parser)` for one cell, or `_repeated(column)` for a column that a tab may have several of.
    """

    def __init__(
        self,
        table: CaseTable,
        tests: dict[str, list[CodeTest]],
        errors: list[str],
        tools: Mapping[str, ScriptedTool] = {},
        categories: Mapping[str, str] = {},
    ) -> None:
        self._table = table
        self._tests = tests
        self._errors = errors
        self._indexes = [(column, index) for column, indexes in table.columns.items() for index in indexes]
        dates = [text for index in table.columns.get("published_at", []) for text in table.below(index)]
        self._parse_date = lru_cache(maxsize=1024)(
            partial(values.parse_date, day_first=values.day_comes_first(set(dates)))
        )
        self._parse_tools = lru_cache(maxsize=256)(partial(parse_tools, known=tools))
        own = {name.casefold(): bloom for name, bloom in categories.items()}
        self._parse_category = lru_cache(maxsize=256)(
            lambda text: values.parse_failure_category(own.get(text.strip().casefold()) or text)
        )
        self._has_one_key = sum(column in KEY_COLUMNS for column, _ in self._indexes) == 1
        wanting = (table.headers[at] for at in table.columns.get("must_include", ()) if at in table.inferred)
        self._names_tools = "calls" in map(hint_of, wanting)
        self._by_line = {  # a lone column under casebook's own header, in a tab with no `rules`
            column: indexes[0]
            for column, indexes in table.columns.items()
            if len(indexes) == 1 and indexes[0] not in table.inferred | table.mapped
            if "rules" not in table.columns
        }
        self._clashes: set[str] = set()
        self._row = 0
        self._cells: dict[str, str] = {}
        self._sources: dict[str, int] = {}

    def read(self, row: int) -> Case | None:
        """None for a row that holds no case. A cell with a problem is read as if it were blank."""
        self._load(row)
        cells = self._cells
        if "user_input" not in cells and "problem" not in cells and not self._asks_by_picture():
            self._check_unasked()
            return None
        question = self._text("user_input")
        conversation = self._parse("conversation", parse_turns) or ()
        passage, options = self._joined("passage"), self._options()
        asked = whole_question(question, passage, options) if passage or options else question
        case_id = self._parse("id", parse_id) or derived_id(asked or self._text("problem"), conversation)
        coding = self._coding(case_id)
        must_not_include = self._rules("must_not_include", "N")
        pass_score = self._parse("pass_score", _parse_pass_score)
        domain, *more_labels = _labels(self._text("domain"))
        return Case(
            id=case_id,
            user_input=asked,
            passage_length=len(passage),
            options=options,
            system_prompt=self._text("system_prompt"),
            conversation=conversation,
            next_turns=self._next_turns(),
            tools=self._parse("tools", self._parse_tools) or (),
            expected=plain_key(self._text("expected"), options, self._table.key_style if options else None),
            background=self._joined("background"),
            must_include=self._must_include(must_not_include),
            must_not_include=must_not_include,
            pass_score=100 if pass_score is None else pass_score,
            coding=coding,
            failure_category=self._parse("failure_category", self._parse_category),
            domain=domain or None,
            tags=self._tags(more_labels),
            difficulty=self._parse("difficulty", values.trimmed),
            enabled=self._parse("enabled", _parse_switch) is not False,
            private=self._parse("private", _parse_switch),
            published_at=self._parse("published_at", self._parse_date),
            bad_answer=self._text("bad_answer"),
            parent=self._parse("parent", values.trimmed),
            metadata=self._metadata(coding),
        )

    def place(self, column: str) -> str:
        """The cell of a column in the row just read, or else the row."""
        index = self._sources.get(column)
        table = self._table
        return table.row(self._row) if index is None else table.cell(self._row, index)

    def filled(self, column: str) -> bool:
        return column in self._cells

    def clauses(self) -> list[tuple[int, "Clause"]]:
        """Those of the row's cells that hold both kinds of rule, each with its column."""
        from casebook.bank.mixed_rules import split_rules  # its patterns are slow to compile

        cells = self._repeated("rules")
        return [(at, clause) for at, text in cells if not says_nothing(text) for clause in split_rules(text)]

    def _load(self, row: int) -> None:
        self._row = row
        cells = self._cells = {}
        sources = self._sources = {}
        texts, faulty = self._table.grid.rows[row], self._table.grid.faulty
        for column, index in self._indexes:
            text = texts[index] if index < len(texts) else ""
            fault = faulty.get((row, index)) if faulty else None
            if fault or (column == "user_input" and text in _FORMULA_ERRORS):
                self._errors.append(faulty_cell(self._table, row, index, fault or text))
                if column == "user_input":
                    cells[column] = text or str(fault)
            elif text and (text[0].isalnum() or values.trimmed(text)):
                if column not in cells:
                    usual = text.isascii() and "\r" not in text and "_" not in text  # spares a call a cell
                    cells[column] = text if usual else cell_text(text)
                    sources[column] = index
                elif column not in REPEATABLE_COLUMNS and cell_text(text).strip() != self._text(column):
                    self._report_clash(column, index)

    def _report_clash(self, column: str, index: int) -> None:
        if column not in self._clashes:
            self._clashes.add(column)
            header = excerpt(self._table.headers[index], 40)
            self._errors.append(
                f"{self.place(column)} and cell {cell_name(self._row, index)} differ, and both headers "
                f'mean {column}. Rename one, or choose with --map "{header}={column}".'
                + (f' To send both, add --map "{header}=passage".' if column == "user_input" else "")
            )

    def _asks_by_picture(self) -> bool:
        table = self._table
        return any((self._row, index) in table.grid.pictures for index in table.columns.get("user_input", ()))

    def _check_unasked(self) -> None:
        """A heading or a row with only an id is no case, but a key with no question was meant to be one."""
        keys = [column for column in (*KEY_COLUMNS, "conversation") if column in self._cells]
        if keys:
            index = (self._table.columns.get("user_input") or self._table.columns["problem"])[0]
            self._errors.append(
                f"{self._table.cell(self._row, index)}: the question is blank, but the row has {keys[0]}. "
                "Write the question, or clear the row. More rules for the case above go in its own row."
            )

    def _text(self, column: str) -> str:
        return self._cells.get(column, "").strip()

    def _parse(self, column: str, parser: Callable[[str], T]) -> T | None:
        if column not in self._cells:
            return None
        try:
            return parser(self._cells[column].strip())
        except CasebookError as error:
            self._errors.append(
                f'{self.place(column)}: {column} is "{excerpt(self._cells[column])}". {error}'
            )
            return None

    def _repeated(self, column: str) -> list[tuple[int, str]]:
        """The filled cells of a column that a tab may have several of."""
        if column not in self._cells:
            return []
        indexes = self._table.columns[column]
        if len(indexes) == 1:
            return [(indexes[0], self._text(column))]
        return [(index, cell_text(self._table.text(self._row, index)).strip()) for index in indexes]

    def _joined(self, column: str) -> str:
        """Several such cells are told apart by their headers."""
        if column not in self._cells:
            return ""
        filled = [(index, text) for index, text in self._repeated(column) if text and not says_nothing(text)]
        if len(filled) == 1:
            return filled[0][1]
        table = self._table
        return "\n\n".join(f"{table.text(table.header_row, at).strip()}: {text}" for at, text in filled)

    def _next_turns(self) -> tuple[str, ...]:
        if "next_turns" not in self._cells:
            return ()
        cells = [text for _, text in self._repeated("next_turns")]
        return self._parse("next_turns", lambda _: tuple(chain(*map(parse_next_turns, cells)))) or ()

    def _options(self) -> tuple[str, ...]:
        if "options" not in self._cells:
            return ()
        cells = [text for _, text in self._repeated("options")]
        if len(cells) == 1 and says_nothing(cells[0]):
            return ()
        return self._parse("options", lambda _: options_of(cells)) or ()

    def _tags(self, more: list[str]) -> tuple[str, ...]:
        tags: list[str] = []
        for _, text in self._repeated("tags"):
            tags += _parse_tags(text)
        tags += more
        return tuple(dict.fromkeys(tags) if len(tags) > 1 else tags)

    def _rules(self, column: str, letter: str) -> tuple[Rule, ...]:
        rules: tuple[Rule, ...] = ()
        if column not in self._cells and "rules" not in self._cells:
            return rules
        index = self._by_line.get(column, 0)
        try:
            if column in self._by_line:
                return parse_rules(self._cells[column].strip(), letter)
            for index, text in self._repeated(column):
                if (listed := self._listed(index, text, letter)) is None:
                    rules += parse_rules(text, letter, len(rules) + 1)
                else:
                    rules += numbered_rules(listed, letter, len(rules) + 1)
            for index, clause in self.clauses() if "rules" in self._cells else ():  # noqa: B007
                if clause.forbids == (letter == "N"):
                    rules += numbered_rules([clause.text], letter, len(rules) + 1)
            check_rules(rules)
        except CasebookError as error:
            self._errors.append(f"{self._table.cell(self._row, index)}: {error}")
        return rules

    def _listed(self, index: int, text: str, letter: str) -> Sequence[str] | None:
        """The rules of a cell under someone's own header. None for one that holds a rule on each line."""
        table = self._table
        if index not in table.inferred and index not in table.mapped:
            return None
        header = table.text(table.header_row, index)
        if index in table.labelling or are_tools(header, [text]):
            return label_rules(header, text) if text else ()
        if letter == "N" and (rules := refusal_rules(header, text, alone=self._has_one_key)) is not None:
            return rules
        hint = hint_of(header) or ""
        if index not in table.inferred and hint != "any keyword":
            return None
        from casebook.bank.mixed_rules import split_choices, split_list

        if says_nothing(text):
            return []
        return split_choices(text) if hint == "any keyword" else split_list(text, keywords="keywords" in hint)

    def _must_include(self, must_not_include: tuple[Rule, ...]) -> tuple[Rule, ...]:
        known_problems = len(self._errors)
        rules = self._rules("must_include", "I")
        if self._names_tools and "expected" in self._cells and {rule.kind for rule in rules} == {"calls"}:
            # Otherwise the tools alone would grade, whatever was answered.
            rules += (make_rule(f"I{len(rules) + 1}", AGREES + self._text("expected")),)
        if "score_weights" not in self._cells or len(self._errors) > known_problems:
            return rules
        if rules or any(rule.weight for rule in must_not_include):
            return self._parse("score_weights", partial(with_weights, rules)) or rules
        # With one rule at most to earn points by, a single weight changes nothing.
        if "expected" in self._cells or must_not_include:
            self._parse("score_weights", partial(parse_weights, count=int("expected" in self._cells)))
        return rules

    def _coding(self, case_id: str) -> Coding | None:
        listed = self._tests.get(case_id, [])
        if not listed and "tests" not in self._cells and "problem" not in self._cells:
            return None
        tests, asserts = self._parse("tests", lambda _: parse_tests(self._cells["tests"])) or ((), "")
        return Coding(
            language=self._text("language"),
            tests=(*tests, *listed),
            asserts=asserts,
            problem=self._text("problem") or None,
            time_limit_ms=self._parse("time_limit_ms", values.parse_time_limit),
            memory_limit_mb=self._parse("memory_limit_mb", values.parse_memory_limit),
            tolerance=self._parse("tolerance", values.parse_tolerance),
        )

    def _metadata(self, coding: Coding | None) -> dict[str, str]:
        texts = self._table.grid.rows[self._row]
        found = {
            name: cell_text(text)
            for name, index in self._table.others.items()
            if index < len(texts) and (text := texts[index].strip())
        }
        # Outside a coding case, `language` may well be French.
        if coding is None and not self._cells.keys().isdisjoint(_CODING_SETTINGS):
            found |= {column: self._text(column) for column in _CODING_SETTINGS if column in self._cells}
        return found
