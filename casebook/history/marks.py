"""Colleagues' marks. They have a log of their own, so that a finished journal never changes."""

from typing import Literal

from msgspec import Struct

from casebook.cases.case import Category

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
    note: str = ""
    reviewer: str = ""
    source: str = ""  # the workbook that it was read from, unless that was the bank
    tab_digest: str = ""  # which of the run's tabs it was on, whatever that tab is called
    at: str
