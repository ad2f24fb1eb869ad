"""What to say of a tab that gave no case, or no key, with flags that would read it."""

from casebook.bank import cell_shapes as shapes
from casebook.bank import headers
from casebook.bank.bank import CaseTable, quoted
from casebook.bank.header_hints import hint_of
from casebook.bank.header_map import HeaderMap
from casebook.bank.header_rows import (
    NO_HEADERS,
    QUESTION_HINTS,
    find_header_row,
    hinted_header_row,
)
from casebook.bank.option_cells import key_style, options_of
from casebook.bank.roles import map_flags
from casebook.sheets.protocol import Grid, column_name
from casebook.text import counted, excerpt

_KEY_HINTS = ("expected", "answer", "behaviour", "points", "keywords", "forbidden", "rules", "reply")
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


def no_question(table: CaseTable, name: str, meanings: HeaderMap, *, keyed: bool) -> str:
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
    keys = {at for at, cell in enumerate(cells) if hint_of(cell) in _KEY_HINTS or meanings.column(cell)}
    likely = (
        close if close is not None else _asking({at: columns[at] for at in hinted or columns.keys() - keys})
    )
    guess = f'Did you mean "question" for "{excerpt(cells[close], 40)}"? ' if close is not None else ""
    flags = '--map "HEADER=user_input"' if likely is None else map_flags(table, (likely,), "user_input")
    if likely is not None and not keyed and len(others := columns.keys() - {likely}) == 1:
        flags += " " + map_flags(table, tuple(others), "expected")
    return (
        f"{start} ({counted(len(grid.rows) - table.header_row - 1, 'row')}). Its headers, in row "
        f'{table.header_row + 1}, are {quoted(cells)}. {guess}Head the questions "question", or add {flags}.'
    )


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


def no_key(table: CaseTable) -> str:
    filled = [index for index in table.others.values() if table.below(index)]
    hints = (*_KEY_HINTS, "expectation", "label", "bare keywords", "wrong answers", "question")
    likely = [index for hint in hints for index in filled if hint_of(table.headers[index]) == hint]
    likely += [index for index in filled if headers.looks_like_rules(table.headers[index])]
    likely += [index for doubt in table.doubts if "rules" in doubt.choices for index in doubt.indexes]
    likely.sort(key=lambda index: shapes.are_flags(table.below(index)[:_SAMPLE]))
    if likely:
        header = table.headers[likely[0]]
        answers = hint_of(header) in (
            "expected",
            "answer",
            "reply",
            "expectation",
            "label",
            "note",
            "question",
        )
        flags = map_flags(table, (likely[0],), "expected" if answers else headers.guess_key_column(header))
    else:
        flags = map_flags(table, tuple(filled), "expected") if len(filled) == 1 else '--map "HEADER=expected"'
    return (
        f"{table.place} has no column with rules, an expected answer or tests, so there is "
        f'nothing to run. Its headers are {quoted(table.headers)}. Add a column "expected" or '
        f'"must_include", or say what a header means: {flags}.'
    )
