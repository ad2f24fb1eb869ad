"""Colleagues' marks. They have a log of their own, so that a finished journal never changes."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from casebook.cases.case import Category

MERGED = "merged from "  # how the `source` of a mark from another copy's history starts
MarkVerdict = Literal["pass", "fail", "bad case"]


class Mark(Struct, frozen=True, kw_only=True, tag="mark"):
    """What someone wrote in one row of a score tab. It belongs to a case, its key and an answer."""

    format: int
    case: str
    question_hash: str
    key_hash: str
    answer_hash: str | None
    run: int
    run_id: str
    sample: int
    verdict: MarkVerdict | None = None
    category: Category | None = None
    own_category: str = ""  # the team's name for the cause, under `category`
    note: str = ""
    reviewer: str = ""
    source: str = ""  # the workbook that it was read from, unless that was the bank
    tab_digest: str = ""  # which of the run's tabs it was on, whatever that tab is called
    at: str


def in_order(marks: Sequence[Mark]) -> list[Mark]:
    """A log that has taken in other copies' marks, oldest first.

    A cell that was filled before the copies parted is read once by each. Only the first reading counts, or
    a late one would undo what was decided in between.
    """
    kept: dict[tuple[str, str, str, int], list[Mark]] = {}
    read_by: set[tuple[object, ...]] = set()
    ordered = []
    for mark in sorted(marks, key=lambda mark: mark.at):
        row = (mark.run_id, mark.tab_digest, mark.case, mark.sample)
        earlier = kept.setdefault(row, [])
        is_first_reading = mark.tab_digest and (row, mark.source) not in read_by
        read_by.add((row, mark.source))
        if not (is_first_reading and any(_words(each) == _words(mark) for each in earlier)):
            earlier.append(mark)
            ordered.append(mark)
    return ordered


def _words(mark: Mark) -> Mark:
    return replace(mark, at="", source="", run=0)
