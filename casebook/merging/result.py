"""What `merge` did. The fields are the keys of its `--json`."""

from typing import Literal

from msgspec import Struct, field

from casebook.exit_codes import DONE, INCOMPLETE, CommandResult


class MergedRun(Struct):
    run: int
    was: int  # its number in the other copy
    id: str
    model: str
    change: Literal["added", "finished"]  # finished: the other copy had got further with it


class DifferingRow(Struct):
    """Rows count as people count them. A side that lacks the row has None, and so does a JSON bank."""

    tab: str | None
    id: str | None
    row: int | None
    their_row: int | None
    difference: str


class KeptWorkbook(Struct):
    """The other copy's workbook, which lies beside ours for a person to choose from."""

    path: str
    rows: list[DifferingRow]


class MergeResult(CommandResult):
    sources: list[str] = field(default_factory=list)
    runs: list[MergedRun] = field(default_factory=list)
    marks: int = 0
    confirmations: int = 0
    tournaments: list[int] = field(default_factory=list)
    frozen: list[str] = field(default_factory=list)
    attachments: int = 0
    tabs: list[str] = field(default_factory=list)  # those that were restored
    kept: list[KeptWorkbook] = field(default_factory=list)
    git: bool = False  # a stopped merge was settled, as far as this bank goes
    unmerged: list[str] = field(default_factory=list)  # the other files that git still has in conflict
    complete: bool = True  # False while the workbook cannot take its tabs

    @property
    def exit_code(self) -> int:
        return DONE if self.complete else INCOMPLETE
