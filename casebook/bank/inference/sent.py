"""Which columns the model is sent with the question, and never one whose header speaks of the key."""

from collections.abc import Iterable

from casebook.bank import cell_shapes as shapes
from casebook.bank.header_hints import hints_at_key, may_be_key, words_of
from casebook.bank.headers import TEMPLATES, VARIABLE
from casebook.bank.inference.open_columns import OpenColumns
from casebook.bank.tool_cells import defines_tools
from casebook.cases.placeholders import name_key, names_in


def take_spelled(columns: OpenColumns, *, has_tools_tab: bool) -> None:
    """Those with casebook's own headers whose cells bear them out, and pictures under any header for them."""
    for index in columns.left():
        column, cells = columns.spelled.get(index), columns.cells(index)
        if column == "tools" and not (has_tools_tab or any(map(defines_tools, cells))):
            continue
        if column == "attachments" and shapes.are_flags(cells):
            continue
        if column in ("attachments", "background", "next_turns", "tools"):
            columns.take(column, index)
        elif columns.hints.get(index) == "picture" and _holds_pictures(columns, index):
            if hints_at_key(columns.header(index)):
                columns.doubt([index], "may show the answer", "attachments")
            else:
                columns.take("attachments", index)


def _holds_pictures(columns: OpenColumns, index: int) -> bool:
    return shapes.are_files(columns.cells(index)) or any(at == index for _, at in columns.table.grid.pictures)


def take_variables(columns: OpenColumns, prompts: Iterable[str]) -> None:
    table = columns.table
    texts = [text for name in TEMPLATES for at in table.columns.get(name, ()) for text in table.below(at)]
    names = {name_key(name) for text in (*texts, *prompts) for name in names_in(text)}
    if "language" in names and columns.only("language") is not None and not columns.has("tests", "problem"):
        columns.release("language")
    for index in columns.left() if names else ():
        header = columns.header(index)
        if name_key(header) in names - {"follow up"} and not may_be_key(header):
            columns.take(VARIABLE, index)


def take_surroundings(columns: OpenColumns) -> None:
    """A passage, a system prompt and earlier turns."""
    for index in columns.hinted("passage"):
        if shapes.size(columns.cells(index)) < 10 or shapes.are_sources(columns.cells(index)):
            columns.doubt([index], "is too short for a passage, or only names one", "passage")
        else:
            columns.take("passage", index)
    for index in columns.hinted("system"):
        if columns.has("system_prompt"):
            columns.doubt([index], "looks like a second system prompt", "system_prompt")
        else:
            columns.take("system_prompt", index)
    for index in columns.hinted("history"):
        turns = shapes.are_turns(columns.cells(index))
        if turns and not columns.has("conversation") and "history" in words_of(columns.header(index)):
            columns.take("conversation", index)
        elif not shapes.are_flags(columns.cells(index)):
            columns.doubt([index], "may hold earlier turns", "conversation" if turns else "passage")
