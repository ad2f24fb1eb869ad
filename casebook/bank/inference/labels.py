"""Which columns name and group the cases."""

from casebook.bank import cell_shapes as shapes
from casebook.bank.header_hints import words_of
from casebook.bank.inference.open_columns import OpenColumns


def take_id(columns: OpenColumns, taken: set[str]) -> None:
    """`taken` holds the ids of the tabs so far, and gains this one's."""
    table = columns.table
    first = [0] if 0 in columns.left() and words_of(columns.header(0)).endswith(" id") else []
    for index in [] if columns.has("id") else columns.hinted("id") + first:
        ids = [cell.strip() for cell in table.below(index)]
        if ids and len(set(ids)) == len(ids) and taken.isdisjoint(ids) and shapes.are_names(ids):
            columns.take("id", index)
            break
    taken.update(cell.strip() for index in table.columns.get("id", ()) for cell in table.below(index))


def take_groupings(columns: OpenColumns) -> None:
    for index in columns.hinted("domain"):
        if any(shapes.are_lists([cell]) for cell in columns.cells(index)):
            columns.take("tags", index)
    found = {"domain": columns.hinted("domain", "kind"), "difficulty": columns.hinted("difficulty")}
    for column, indexes in found.items():
        named = [index for index in indexes if shapes.are_names(columns.cells(index))]
        if named and not columns.has(column):
            columns.take(column, named[0])
