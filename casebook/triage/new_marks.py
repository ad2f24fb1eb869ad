"""Which of the marks just read are new. Reading twice adds nothing, and neither does reading a copy."""

from collections.abc import Iterable, Sequence

from casebook.history.marks import Mark

_Row = tuple[str, str, str, int]
_CONTENT = ("verdict", "category", "note", "reviewer")


def new_marks(read: Iterable[Mark], recorded: Iterable[Mark]) -> list[Mark]:
    """`read` comes from one workbook."""
    known = _by_row(recorded)
    new = []
    for row, marks in _by_row(read).items():
        before = known.setdefault(row, [])
        own = [mark for mark in before if mark.source == marks[0].source]
        # A row that was read from this workbook before counts whenever it changes, even back again.
        # In a copy of the workbook or of the tab, only what has never been seen is news.
        latest = own[-1:] if len(marks) == 1 else []
        for mark in marks:
            if not _said_already(mark, latest or before):
                new.append(mark)
                before.append(mark)
    return new


def _by_row(marks: Iterable[Mark]) -> dict[_Row, list[Mark]]:
    rows: dict[_Row, list[Mark]] = {}
    for mark in marks:
        rows.setdefault((mark.run_id, mark.tab_digest, mark.case, mark.sample), []).append(mark)
    return rows


def _said_already(mark: Mark, earlier: Sequence[Mark]) -> bool:
    """A cell that has been cleared says nothing."""
    said = {field: value for field in _CONTENT if (value := getattr(mark, field))}
    return any(all(getattr(other, field) == value for field, value in said.items()) for other in earlier)
