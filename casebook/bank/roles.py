"""Each column's role as the user is shown it, and the words for a column in doubt."""

import re

from casebook.bank.bank import Bank, CaseTable, Column, Doubt
from casebook.bank.headers import METADATA, VARIABLE, role_of, squeezed
from casebook.bank.repeats import REMEMBER
from casebook.sheets.protocol import column_name
from casebook.text import excerpt

PURPOSES = {
    "user_input": "ask it as the question",
    "passage": "send it before the question",
    "options": "send the options under the question",
    "system_prompt": "send it as the system prompt",
    "conversation": "send it as earlier turns",
    "next_turns": "ask it after the question",
    "attachments": "send it with the question",
    VARIABLE: "send it where {{…}} names it",
    "expected": "grade by it as the expected answer",
    "rules": "grade by it",
    "must_include": "require what it says",
    "must_not_include": "forbid what it says",
    "background": "show it to the judge only",
    "bad_answer": "keep it as a known bad answer",
    METADATA: "keep it as a note",
}
_CODING_SETTINGS = ("language", "time_limit_ms", "memory_limit_mb", "tolerance")


def purpose_of(column: str) -> str:
    return PURPOSES.get(column, f"read it as {column}")


def map_name(table: CaseTable, index: int) -> str:
    """What `--map` calls a column: its header, or its letter where a shell or a namesake would spoil that."""
    header = table.text(table.header_row, index).strip()
    namesakes = sum(squeezed(each) == squeezed(header) for each in table.headers)
    typable = squeezed(header) and len(header) <= 60 and not re.search(r'["$`\\!=%\x00-\x1f]|^-|  ', header)
    return header if typable and namesakes == 1 else f"column {column_name(index)}"


def map_flags(table: CaseTable, indexes: tuple[int, ...], column: str) -> str:
    return " ".join(f'--map "{map_name(table, index)}={column}"' for index in indexes)


def doubt_text(table: CaseTable, doubt: Doubt) -> str:
    """The doubt without its choices."""
    names = [f'"{excerpt(table.headers[index], 40)}"' for index in doubt.indexes]
    subject = (
        f"the column {names[0]}" if len(names) == 1 else f"the group of columns {names[0]} to {names[-1]}"
    )
    place = table.cell(table.header_row, doubt.indexes[0])
    return f"{place}: {subject} {doubt.reason}, so it is not sent and nothing is graded by it."


def doubt_warning(table: CaseTable, doubt: Doubt) -> str:
    choices = [
        f"To {purpose_of(column)}, add {map_flags(table, doubt.indexes, column)}."
        for column in (*doubt.choices, METADATA)
    ]
    return " ".join([doubt_text(table, doubt), *choices, REMEMBER])


def columns_of(bank: Bank) -> list[Column]:
    return [column for table in bank.tables for column in columns_by_index(bank, table).values()]


def columns_by_index(bank: Bank, table: CaseTable) -> dict[int, Column]:
    """Every filled column, from left to right."""
    rows = table.grid.rows[table.header_row + 1 :]
    coding = any(case.coding for case in bank.cases)
    doubted = {index for doubt in table.doubts for index in doubt.indexes}
    found = {}
    for index in range(max([len(table.headers), *map(len, rows)])):
        column = table.column_at(index) or METADATA
        pictured = column == "attachments" or index in doubted  # a picture is no text
        if not pictured and not any(index < len(row) and row[index].strip() for row in rows):
            continue
        if column in _CODING_SETTINGS and not coding:
            column = METADATA
        if index in table.fallbacks and column == METADATA:
            column = "must_not_include"
        role = "sent" if index in table.named else "key" if index in table.fallbacks else role_of(column)
        header = table.text(table.header_row, index).strip() or f"column {column_name(index)}"
        found[index] = Column(table.grid.name, header, METADATA if column == VARIABLE else column, role)
    return found
