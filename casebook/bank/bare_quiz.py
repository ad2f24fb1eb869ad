"""A quiz with no header row, as MMLU and its translations are kept: a question, its options and a letter."""

from string import ascii_uppercase as LETTERS

from casebook.bank import cell_shapes as shapes
from casebook.bank.option_cells import has_lettered_options
from casebook.sheets.protocol import Grid, column_name

_FEWEST_ROWS, _FEWEST_OPTIONS = 5, 3  # two columns and a letter may be two models' answers and the winner


def quiz_mapping(grid: Grid) -> dict[str, str] | None:
    """What `--map` would say, if the cells leave no doubt that every column in the middle is an option."""
    rows = [[cell.strip() for cell in row] for row in grid.rows if any(row)]
    width = max(map(len, rows), default=0)
    if len(rows) < _FEWEST_ROWS or width - 2 < _FEWEST_OPTIONS or any(len(row) < width for row in rows):
        return None
    questions, *options, keys = zip(*rows, strict=True)
    # Each is the right one somewhere, so none is a note or the reason for the answer.
    if set(keys) != set(LETTERS[: len(options)]) or len(options) > len(LETTERS):
        return None
    sizes = [shapes.size(cells) for cells in options]
    if max(sizes) > 2 * min(sizes) + 5 or shapes.are_flags(questions):
        return None
    if shapes.mostly(questions, has_lettered_options):
        return None
    columns = ["user_input", *["options"] * len(options), "expected"]
    return {f"column {column_name(index)}": column for index, column in enumerate(columns)}
