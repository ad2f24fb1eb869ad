"""Which columns hold a quiz's options. They are sent only if the keys name them."""

from collections.abc import Sequence
from string import ascii_lowercase

from casebook.bank.headers import squeezed
from casebook.bank.inference.open_columns import SAMPLE, OpenColumns
from casebook.bank.option_cells import KeyStyle, key_style, option_mark, options_of
from casebook.errors import CasebookError

_SEQUENCES = (list(ascii_lowercase), [*map(str, range(26))], [*map(str, range(1, 27))])


def option_groups(columns: OpenColumns) -> list[list[int]]:
    """Columns headed A, B, C or 1, 2, 3, and columns that hold all of a row's options."""
    runs: dict[str, dict[str, int]] = {}
    for index in sorted({*columns.left(), *columns.table.columns.get("options", ())}):
        if found := option_mark(columns.header(index)):
            runs.setdefault(found.stem, {})[found.mark] = index
    groups = [
        [run[mark] for mark in marks[: len(run)]]
        for run in runs.values()
        for marks in _SEQUENCES
        if len(run) > 1 and set(run) == set(marks[: len(run)])
    ]
    wide = [_under_one_header(columns, index) for index in columns.hinted("options")]
    return groups + [group for group in wide if not any(group[0] in other[1:] for other in wide)]


def _under_one_header(columns: OpenColumns, first: int) -> list[int]:
    """One header may stand over several columns: merged, repeated, or followed by blank ones."""
    names = [squeezed(header) for header in columns.table.headers]
    end = next((at for at in range(first, len(names)) if names[at] not in (names[first], "")), None)
    if end is None:  # then a column with no header may be anything, even the reason for the answer
        end = next((at for at in range(first, len(names)) if not names[at]), len(names))
    group = [at for at in range(first, end) if columns.cells(at) and at not in columns.table.mapped]
    listing = [len(options) > 1 for _, options in _rows(columns, [first], first)] if group[1:] else []
    return group if 2 * sum(listing) < len(listing) else [first]


def take_options(columns: OpenColumns) -> None:
    table = columns.table
    if mapped := table.columns.get("options"):
        group = next((each for each in option_groups(columns) if set(mapped) <= set(each)), mapped)
        columns.free[:] = [index for index in columns.free if index not in group]
        table.columns["options"], table.key_style = group, _style(columns, group)
        return
    for group in option_groups(columns):
        style = _style(columns, group)
        named = style in ("letters", "texts", f"from {_first_mark(columns, group)}")
        if named and not columns.has("options"):
            columns.take("options", *group)
            if columns.has("options"):
                table.columns["options"], table.key_style = group, style
        elif any(map(columns.cells, group)):
            columns.doubt(group, "may hold options, but the keys are not their letters or texts", "options")


def names_options(columns: OpenColumns, key: int) -> bool:
    """Whether a column's cells are the letters of the options beside them."""
    groups = [group for group in option_groups(columns) if key not in group]
    return any(key_style(_rows(columns, group, key), None) == "letters" for group in groups)


def _first_mark(columns: OpenColumns, group: list[int]) -> str | None:
    found = option_mark(columns.header(group[0]))
    return found.mark if found else None


def _style(columns: OpenColumns, group: list[int]) -> KeyStyle | None:
    keys = columns.table.columns.get("expected")
    return key_style(_rows(columns, group, keys[0]), _first_mark(columns, group)) if keys else None


def _rows(columns: OpenColumns, group: list[int], key: int) -> list[tuple[str, Sequence[str]]]:
    """A sample of the rows, each as its key and its options."""
    table = columns.table
    rows = range(table.header_row + 1, len(table.grid.rows))
    keyed = []
    for row in rows[:: len(rows) // (10 * SAMPLE) + 1]:
        try:
            options: Sequence[str] = options_of([table.text(row, index) for index in group])
        except CasebookError:
            options = ()
        keyed.append((table.text(row, key).strip(), options))
    return keyed
