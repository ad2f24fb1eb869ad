"""A quiz with no header row, as MMLU and its translations are kept: a question, its options and a letter."""

from string import ascii_uppercase as LETTERS

from casebook.bank import cell_shapes as shapes
from casebook.bank.option_cells import has_lettered_options
from casebook.sheets.protocol import Grid

_FEWEST_ROWS, _FEWEST_OPTIONS = 5, 3  # two columns and a letter may be two models' answers and the winner


def quiz_columns(grid: Grid) -> dict[int, str] | None:
    """What each column holds, if the cells leave no doubt that every column in the middle is an option."""
    rows = [row for row in map(_filled_part, grid.rows) if row]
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
    return dict(enumerate(["user_input", *["options"] * len(options), "expected"]))


def _filled_part(row: list[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells
