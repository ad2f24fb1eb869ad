"""What to say of a tab that gave no case, or no key, with flags that would read it."""

import re

from casebook.bank import cell_shapes as shapes
from casebook.bank import headers
from casebook.bank.bank import CaseTable, quoted
from casebook.bank.header_hints import hint_of, hints_at_key, may_be_key
from casebook.bank.header_map import HeaderMap
from casebook.bank.header_rows import (
    NO_HEADERS,
    QUESTION_HINTS,
    find_header_row,
    hinted_header_row,
)
from casebook.bank.layout import lay_out
from casebook.bank.option_cells import key_style, options_of
from casebook.bank.roles import map_flags, map_name
from casebook.sheets.protocol import Grid, column_name
from casebook.text import counted, excerpt

_KEY_HINTS = ("expected", "answer", "behaviour", "points", "keywords", "forbidden", "rules", "reply")
_VAGUE_KEY_HINTS = ("expectation", "refusal", "label", "bare keywords", "wrong answers", "question")
_RULE_HINTS = ("points", "keywords", "bare keywords", "forbidden", "wrong answers", "rules")
_SAMPLE = 200
_MANY_ROWS = 10


def keyed_header_row(grid: Grid, meanings: HeaderMap) -> int | None:
    row = find_header_row(grid, meanings, ("must_include", "must_not_include", "expected", "rules"))
    return hinted_header_row(grid, _KEY_HINTS) if row is None else row


def holds_questions(grid: Grid) -> bool:
    columns = _columns(CaseTable(grid, NO_HEADERS, {}, ""))
    return any(len(cells) >= _MANY_ROWS and shapes.are_questions(cells) for cells in columns.values())


def _columns(table: CaseTable) -> dict[int, list[str]]:
    width = max(map(len, table.grid.rows), default=0)
    filled = {
        index: [cell.strip() for cell in table.below(index)[:_SAMPLE]] for index in range(min(width, 100))
    }
    return {index: cells for index, cells in filled.items() if cells}


def no_question(table: CaseTable, name: str, meanings: HeaderMap) -> str:
    grid, place = table.grid, table.place
    columns = _columns(table)
    start = f"{place} has no question column, so no case was read from it"
    if chats := [index for index, cells in columns.items() if shapes.are_messages(cells)]:
        return f"{start}. {chat_advice(table, chats[0], name)}"
    if table.header_row == NO_HEADERS:
        return (
            f"{start}. It seems to have no header row. Add one, or name its columns by letter, "
            f"as in {_by_letter(table, columns)}."
        )
    cells = table.headers
    close = next((at for at, cell in enumerate(cells) if headers.closest_column(cell) == "user_input"), None)
    hinted = [index for index in columns if hint_of(table.text(table.header_row, index)) in QUESTION_HINTS]
    keys = {
        at
        for at, cell in enumerate(cells)
        if hint_of(cell) in ("reply", "output", "id")
        or may_be_key(cell)
        or meanings.column(cell)
        or _is_note(cell)
    }
    likely = (
        close if close is not None else _asking({at: columns[at] for at in hinted or columns.keys() - keys})
    )
    guess = f'Did you mean "question" for "{excerpt(cells[close], 40)}"? ' if close is not None else ""
    flags = '--map "HEADER=user_input"' if likely is None else map_flags(table, (likely,), "user_input")
    if likely is not None and (key := _missing_key(table, likely)):
        flags += f" {key}"
    return (
        f"{start} ({counted(len(grid.rows) - table.header_row - 1, 'row')}). Its headers, in row "
        f'{table.header_row + 1}, are {quoted(cells)}. {guess}Head the questions "question", or add {flags}.'
    )


def _is_note(header: str) -> bool:
    return re.search("note|comment|remark|explanation|备注|说明|解析", header, re.I) is not None


def _missing_key(table: CaseTable, question: int) -> str | None:
    """The flag that the tab would need next, once it had its questions."""
    meanings = HeaderMap({map_name(table, question): "user_input"})
    read = lay_out(table.grid, table.header_row, table.place, meanings)
    keyed = any(column in read.columns for column in headers.KEY_COLUMNS)
    return None if keyed else likely_key(read, list(read.others.values()))


def chat_advice(table: CaseTable, index: int, name: str) -> str:
    header = table.text(table.header_row, index).strip()
    start = f'"{excerpt(header, 40)}" holds chat messages.'
    if table.of_records and header in ("input", "messages", "prompt"):
        return f"{start} Bring them in with: casebook import {name} --into bank.xlsx"
    return f'{start} Put the last one under "question", and those before it under "conversation".'


def _asking(columns: dict[int, list[str]]) -> int | None:
    """The column that reads most like questions."""
    return max(
        sorted(columns),
        key=lambda at: (shapes.are_questions(columns[at]), shapes.size(columns[at])),
        default=None,
    )


def _by_letter(table: CaseTable, columns: dict[int, list[str]]) -> str:
    question = _asking(columns) or 0
    after = [index for index in columns if index > question]
    found = {question: "user_input"} | dict.fromkeys(after[:1], "expected")
    for key in after[2:26]:
        group = [index for index in after if index < key]
        rows = [
            (table.text(row, key).strip(), options_of([table.text(row, index) for index in group]))
            for row in range(min(len(table.grid.rows), _SAMPLE))
        ]
        if key_style(rows, None):
            found = {question: "user_input", **dict.fromkeys(group, "options"), key: "expected"}
            break
    return " ".join(f'--map "{column_name(index)}={column}"' for index, column in found.items())


def likely_key(table: CaseTable, unused: list[int]) -> str | None:
    """The flag for the column that is likeliest to be the key, by its header and then by its cells."""
    cells = {index: found for index in unused if (found := table.below(index)[:_SAMPLE])}
    names = {index: table.text(table.header_row, index) for index in cells}
    names = {index: name for index, name in names.items() if not _is_code(name, cells[index])}
    hints = {index: hint_of(name) for index, name in names.items()}
    likely = [index for hint in (*_KEY_HINTS, *_VAGUE_KEY_HINTS) for index in hints if hints[index] == hint]
    likely += [index for index, name in names.items() if hints_at_key(name) or headers.looks_like_rules(name)]
    likely += [index for doubt in table.doubts if "rules" in doubt.choices for index in doubt.indexes]
    # Words say more than a yes or a no, and what a model said comes last.
    likely.sort(key=lambda index: (hints[index] == "output", shapes.are_flags(cells[index])))
    if not likely and len(hints) == 1 and not {"id", "domain", "kind", "note"}.intersection(hints.values()):
        likely = list(hints)
    return map_flags(table, (likely[0],), _key_column(names[likely[0]], cells[likely[0]])) if likely else None


def _is_code(header: str, cells: list[str]) -> bool:
    """A `label` of 0 or 1 sorts the questions, and no model would answer with it."""
    return hint_of(header) == "label" and len(cells) >= _MANY_ROWS and set(cells) <= {"0", "1"}


def _key_column(header: str, cells: list[str]) -> str:
    hint = hint_of(header)
    if hint in ("refusal", "answerable") or shapes.are_harm_labels(cells) or shapes.are_compliances(cells):
        return "must_not_include"
    ruled = hint in _RULE_HINTS or shapes.are_rules(cells) or (not hint and headers.looks_like_rules(header))
    return headers.guess_key_column(header) if ruled else "expected"


def no_keys(tables: list[CaseTable]) -> list[str]:
    """One error for all the tabs that the same advice mends."""
    errors: dict[str | None, str] = {}
    for table in tables:
        unused = [index for index in table.others.values() if table.below(index)]
        flags = likely_key(table, unused) or ('--map "HEADER=expected"' if len(unused) > 1 else None)
        if flags in errors:
            errors[flags] += f' The same goes for the tab "{table.grid.name}".'
        else:
            errors[flags] = _no_key(table, flags)
    return list(errors.values())


def _no_key(table: CaseTable, flags: str | None) -> str:
    start = (
        f"{table.place} has no column with rules, an expected answer or tests, so there is nothing to run. "
        f"Its headers are {quoted(table.headers)}."
    )
    if flags is None:
        return f'{start} Add a column "expected" or "must_include".'
    return f'{start} Add a column "expected" or "must_include", or say what a header means: {flags}.'
