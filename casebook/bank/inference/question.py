"""Which column holds the questions, where no header has one of casebook's own words for them."""

from casebook.bank import cell_shapes as shapes
from casebook.bank.header_hints import hints_at_key, words_of
from casebook.bank.header_rows import QUESTION_HINTS
from casebook.bank.headers import closest_column, squeezed
from casebook.bank.inference.open_columns import OpenColumns
from casebook.bank.inference.options import option_groups

_FEWEST_ROWS = 5  # fewer cells show too little to go by
_PLAIN_TEXT = ("content", "text", "内容", "文本")
_TURNS = ("turns", "questions", "queries", "prompts", "messages")


def find_question(columns: OpenColumns) -> None:
    _prefer_instruction(columns)
    if not columns.has("user_input"):
        _take_question(columns)
    listed = any(_lists_turns(columns, index) for index in columns.table.columns.get("user_input", ()))
    # Release 0.1.0 sent such a list as it stood, and its runs stay comparable.
    columns.table.lists_turns = listed and not columns.has_released_runs


def _lists_turns(columns: OpenColumns, index: int) -> bool:
    """Under `input`, a list is more likely something to sort."""
    plural = words_of(columns.header(index)).endswith(_TURNS)
    return plural and any(shapes.are_lists([cell]) for cell in columns.cells(index))


def _take_question(columns: OpenColumns) -> None:
    problem = columns.only("problem")
    if problem is not None and shapes.are_prose(columns.cells(problem)):
        columns.table.columns["user_input"] = columns.table.columns.pop("problem")
    if columns.has("user_input", "problem"):
        return
    found = _by_header(columns) or [at for at in columns.hinted("history") if _lists_turns(columns, at)]
    found = found or _by_cells(columns)
    if len(found) == 1 and not shapes.are_messages(columns.cells(found[0])):
        columns.take("user_input", *found)


def _prefer_instruction(columns: OpenColumns) -> None:
    """Under an instruction, the input is what to carry it out on."""
    asked, table = columns.only("user_input"), columns.table
    if asked is None or squeezed(columns.header(asked)) != "input":
        return
    for index in columns.hinted("message"):
        if squeezed(columns.header(index)) == "instruction" and not columns.was_metadata(index):
            table.columns["passage"] = [*table.columns.get("passage", []), *table.columns.pop("user_input")]
            columns.take("user_input", index)
            return


def _by_header(columns: OpenColumns) -> list[int]:
    """Those with the plainest hint that any column has."""
    for hint in QUESTION_HINTS:
        found = [index for index in columns.hinted(hint) if not shapes.are_flags(columns.cells(index))]
        found = [index for index in found if not _names_people(columns, index)]
        asking = [index for index in found if shapes.are_questions(columns.cells(index))]
        if hint == "about a question":
            found = [index for index in asking if not hints_at_key(columns.header(index))]
        if found:
            return found if len(found) == 1 else asking or found
    return []


def _names_people(columns: OpenColumns, index: int) -> bool:
    """`user` may be who asked, and not what."""
    cells = columns.cells(index)
    if words_of(columns.header(index)) != "user" or len(cells) < _FEWEST_ROWS:
        return False
    handles = shapes.mostly(cells, lambda cell: cell.isascii() and " " not in cell, 0.8)
    return handles or (shapes.are_names(cells) and 2 * len(set(cells)) <= len(cells))


def _by_cells(columns: OpenColumns) -> list[int]:
    """Beside a key, under a header that says nothing: questions, a quiz's stems, or the tab's only prose."""
    if not columns.has("expected", "must_include") and not columns.hinted("expected", "answer", "behaviour"):
        return []
    groups = option_groups(columns)
    vague = [
        index
        for index in columns.left()
        if len(columns.cells(index)) >= _FEWEST_ROWS
        and _says_nothing(columns, index)
        and not any(index in group for group in groups)
    ]
    asking = [index for index in vague if shapes.are_questions(columns.cells(index), share=0.8)]
    prose = [index for index in vague if shapes.size(columns.cells(index)) > 20]
    if asking or len(prose) != 1:
        return asking
    before_options = any(len(group) > 2 and group[0] == prose[0] + 1 for group in groups)
    return prose if before_options or squeezed(columns.header(prose[0])) in _PLAIN_TEXT else []


def _says_nothing(columns: OpenColumns, index: int) -> bool:
    header = columns.header(index)
    if columns.spelled.get(index) or closest_column(header) or hints_at_key(header):
        return False
    return columns.hints.get(index) is None or squeezed(header) in _PLAIN_TEXT
