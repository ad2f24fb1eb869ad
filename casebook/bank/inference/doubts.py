"""Which of the unused columns may have been meant for the model or for grading."""

from math import inf

from casebook.bank import cell_shapes as shapes
from casebook.bank import headers
from casebook.bank.header_hints import hints_at_key, is_about_retrieval
from casebook.bank.headers import KEY_COLUMNS, REPEATABLE_COLUMNS, VARIABLE
from casebook.bank.inference.open_columns import SAMPLE, OpenColumns
from casebook.bank.option_cells import option_mark

Doubted = tuple[str, ...] | None  # the reason, then the choices


def doubt_the_rest(columns: OpenColumns) -> None:
    if len(wrong := columns.hinted("wrong answers")) > 1:
        columns.doubt(wrong, "looks like wrong answers", "must_not_include")
    if later := [at for at in columns.hinted("later turn") if not shapes.are_flags(columns.cells(at))]:
        columns.doubt(later, "may hold further questions, to be asked after the first", "next_turns")
    incomplete = _lack_something(columns)
    for index in columns.left():
        if doubt := _doubt_about(columns, index, incomplete):
            columns.doubt([index], *doubt)


def _lack_something(columns: OpenColumns) -> bool:
    """Questions that point to a text, or the same few down a column, are about something else in the row."""
    if columns.has("passage", "attachments", "options", VARIABLE):
        return False
    questions = [
        cell for index in columns.table.columns.get("user_input", ()) for cell in columns.cells(index)
    ]
    return shapes.point_elsewhere(questions) or 2 * len(set(questions)) <= len(questions) > 3


def _doubt_about(columns: OpenColumns, index: int, incomplete: bool) -> Doubted:
    header, hint, cells = columns.header(index), columns.hints.get(index), columns.cells(index)
    if hint == "screenshot":
        return "may be a part of the question, or a picture of a bad answer", "attachments"
    if headers.column_of(header) or (not cells and option_mark(header)):
        return None
    close = headers.closest_column(header) if hint in (None, "expectation", "about a question") else None
    if close and (not columns.has(close) or close in REPEATABLE_COLUMNS):
        return f'is not one that casebook knows. Did you mean "{close}"? It has no use yet', close
    if not cells or hint in ("note", "output", "id", "verdict"):
        return ("looks like rules", "rules") if hint == "note" and shapes.are_rules(cells) else None
    if hint in ("file", "picture") and shapes.are_files(cells):
        return "may name files for the model, or only where the key came from", "attachments"
    if hint in ("answer", "expected") or (hint == "reply" and not columns.has("expected")):
        return "may hold right answers, or a model's answers for --answers-column", *_as_answers(columns)
    if shapes.are_flags(cells) or (hint != "context" and shapes.are_sources(cells)):
        return None
    return (
        _for_the_model(columns, index, incomplete)
        or _for_grading(columns, index)
        or _long_text(columns, index, incomplete)
    )


def _as_answers(columns: OpenColumns) -> tuple[str, ...]:
    """A second column of answers must not take the first one's place, unless that one may be their source."""
    if not columns.has("expected"):
        return ("expected",)
    first = columns.only("expected")
    quoting = first is not None and (
        headers.squeezed(columns.header(first)) in ("reference", "references")
        or shapes.are_lists(columns.cells(first))
    )
    return ("background", "expected") if quoting else ("background",)


def _for_the_model(columns: OpenColumns, index: int, incomplete: bool) -> Doubted:
    hint, cells = columns.hints.get(index), columns.cells(index)
    if hint == "context" and is_about_retrieval(columns.header(index)) and shapes.are_names(cells):
        return None  # only the name of what a search should find
    if hint == "context" and shapes.are_turns(cells) and not columns.has("conversation"):
        return "may hold earlier turns, or evidence for the key", "conversation", "background"
    if hint == "context" or (hint == "text" and (incomplete or shapes.size(cells) > 40)):
        return "may be text that the question is about, or evidence for the key", "passage", "background"
    if hint in ("question", "message") and columns.has("user_input") and shapes.size(cells) > 20:
        return "may be a part of what the model is asked", "passage", "system_prompt", "user_input"
    if hint == "domain" and not shapes.are_names(cells) and not shapes.are_test_titles(cells):
        return "may set the scene for the question", "passage", "system_prompt"
    return None


def _for_grading(columns: OpenColumns, index: int) -> Doubted:
    header, hint, cells = columns.header(index), columns.hints.get(index), columns.cells(index)
    second = _as_answers(columns)[0]
    if hint == "wrong answers":
        return "looks like wrong answers", "must_not_include", "bad_answer"
    if hint == "pitfalls":  # a word or two only names the kind of case
        return ("looks like rules", "must_not_include") if shapes.are_sentences(cells) else None
    if shapes.are_test_titles(cells) and hint != "expectation":
        return None
    # Beside a key, a few short names that repeat are one more way to group the cases.
    grouping = columns.has(*KEY_COLUMNS) and shapes.are_groupings(cells)
    if shapes.are_rules(cells) or (hint is None and headers.looks_like_rules(header) and not grouping):
        return "looks like rules", headers.guess_key_column(header).replace("expected", second)
    labels = shapes.are_names(cells) or not any(" " in cell or not cell.isascii() for cell in cells)
    labels = labels or (
        is_about_retrieval(header) and (shapes.are_lists(cells) or not shapes.are_sentences(cells))
    )
    if hint == "expectation" and not (columns.has(*KEY_COLUMNS) and labels):
        return "may be a part of the key", second, "must_include"
    return None


def _long_text(columns: OpenColumns, index: int, incomplete: bool) -> Doubted:
    cells = columns.cells(index)
    shortest = 40 if incomplete else 300 if shapes.are_lists(cells) else inf
    unknown = columns.hints.get(index) in (None, "about a question")
    if unknown and (shapes.size(cells) > shortest or _holds_the_keys(columns, index)):
        return "may be the text that the questions are about", "passage", "background"
    return None


def _holds_the_keys(columns: OpenColumns, index: int) -> bool:
    """A text that comes before the key, and has it inside. A model's answers and reasons come after it."""
    table, key = columns.table, columns.table.columns.get("expected", [0])[0]
    if key < index or shapes.size(columns.cells(index)) < 60 or hints_at_key(columns.header(index)):
        return False
    rows = range(table.header_row + 1, len(table.grid.rows))[:SAMPLE]
    pairs = [(table.text(row, key).strip().lower(), table.text(row, index).lower()) for row in rows]
    held = [answer in text for answer, text in pairs if len(answer) > 2 and text]
    return 2 * sum(held) > len(held)
