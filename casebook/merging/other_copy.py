"""Another copy of the workspace, laid out as a folder. It is only ever read."""

from pathlib import Path, PureWindowsPath

from msgspec import Struct

from casebook.errors import CasebookError
from casebook.history.hash_chain import Chain
from casebook.history.journal import RESTORE
from casebook.history.marks import MERGED
from casebook.history.store import LEDGER, MARKS, History
from casebook.history.tournaments import LOG, read_tournaments
from casebook.sheets.locations import is_url

CONFIRMATIONS = "confirmations"


class OtherCopy(Struct):
    label: str  # tells its anonymous marks from those of other copies
    history: History
    bank: Path | None = None
    workbooks: dict[str, Path] = {}  # that may hold marks, by their `source` there
    intermixed: bool = False  # its files lay among ours, so runs here may still have its numbers

    def source_of(self, source: str) -> str:
        """Never a source that is read here too, or each reading would undo the other copy's mark."""
        if source.startswith(MERGED):
            return source
        return f"{MERGED}{self.label}, {source}" if source else f"{MERGED}{self.label}"

    def refuse_if_edited(self) -> None:
        """Its lines are sealed anew here, which would hide an edit for good."""
        ledger, marks, royale = Chain(), Chain(), Chain()
        self.history.ledger(ledger)
        read_tournaments(self.history, royale)
        self.history.logged_marks(marks)
        # A ledger that was sorted out of a synced folder comes without its log of marks.
        cut_short = None if self.intermixed else self.history.marks_damage()
        found = ((LEDGER, ledger.damage), (MARKS, marks.damage or cut_short), (LOG, royale.damage))
        if problems := [self.refusal(self.history.folder / name, damage) for name, damage in found if damage]:
            raise CasebookError(*problems)

    def refusal(self, path: Path, damage: str) -> str:
        place = path.relative_to(self.history.root).as_posix()
        return f"{place} in the other copy ({self.label}): {damage}. {RESTORE} Then merge again."


def are_related(first: History, second: History) -> bool:
    return not {header.id for header in first.headers()}.isdisjoint(header.id for header in second.headers())


def is_inside(location: str) -> bool:
    """Whether a stored location stays within its workspace."""
    path = PureWindowsPath(location)
    return not (is_url(location) or path.anchor or ".." in path.parts)


def workbooks_of(history: History, bank: Path | None) -> dict[str, Path]:
    """The bank, and the workbooks in the copy that its ledger names."""
    named = (getattr(entry, "workbook", "") for entry in history.ledger())
    found = {name: history.root / name for name in named if name and is_inside(name)}
    found = {name: path for name, path in found.items() if path != bank} | ({"": bank} if bank else {})
    return {
        name: path
        for name, path in found.items()
        if path.is_file() and path.suffix.lower() in (".xlsx", ".xlsm")
    }
