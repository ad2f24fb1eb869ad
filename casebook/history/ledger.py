"""A bank's ledger: how far each log got, and which tabs show it. With it, a log that was cut short shows."""

from msgspec import Struct

# Of a history with placements. A casebook that knows nothing of those would misread it, and so must refuse.
MERGED_FORMAT = 2


class _LedgerEntry(Struct, frozen=True, kw_only=True):
    format: int
    at: str
    head: str  # the digest of the log's last line


class RunClosed(_LedgerEntry, frozen=True, kw_only=True, tag="run closed"):
    run: int
    run_id: str


class TabAdded(_LedgerEntry, frozen=True, kw_only=True, tag="tab added"):
    run: int
    run_id: str
    tab: str
    workbook: str  # a URL, or a path from the workspace
    stand_in: bool = False  # the run's own workbook could not take the tab
    archived: bool = False  # the tab was moved to this workbook, and is not to be brought back


class MarksAdded(_LedgerEntry, frozen=True, kw_only=True, tag="marks added"):
    took_in: tuple[str, ...] = ()  # earlier heads that belong to another copy's log, now merged into this one


LedgerEntry = RunClosed | TabAdded | MarksAdded
