"""Which history in a workspace is a bank's. Banks are renamed, moved, and given the same name twice."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

from casebook.errors import CasebookError
from casebook.history import frozen
from casebook.history.ledger import TabAdded
from casebook.history.score_tab_format import TabSignature
from casebook.history.store import LEDGER, History
from casebook.sheets.locations import is_url
from casebook.text import excerpt

_IN_FOLDER = "@"


def find_history(
    root: Path,
    stem: str,
    location: str,
    shown_runs: Callable[[], Collection[str]],
    notify: Callable[[str], None],
) -> History:
    """`location` is the bank's, from the workspace. `shown_runs` gives the run ids in its score tabs."""
    # cases/<bank>.json is that bank as JSON, wherever the bank is.
    home = None if location == f"cases/{stem}.json" else _folder_of(location)
    plain = History(root, stem, notify, home)
    apart = History(root, f"{stem}{_IN_FOLDER}{(home or '').replace('/', '+')}", notify, home)
    if home is not None and (apart.numbers() or frozen.version_folders(root, apart.name)):
        return apart
    is_anothers = home is not None and _lives_elsewhere(plain, home)
    if plain.numbers() and not is_anothers:
        return plain
    ledgers = sorted((root / "runs").glob(f"*/{LEDGER}"))
    run_ids = shown_runs() if ledgers else ()
    for ledger in ledgers if run_ids else ():
        other = History(root, ledger.parent.name, notify, home)
        if _made_tabs_of(other, run_ids):
            return other
    return apart if is_anothers else plain


def case_file_name(stem: str, history: History) -> str:
    """A renamed bank's file follows its new name. One of two banks of a name follows its history."""
    return history.name if history.name.startswith(stem + _IN_FOLDER) else stem


def missing_history(history: History, bank: str, tabs: Collection[TabSignature]) -> str | None:
    """A warning, if some of the bank's score tabs show runs that no history in the workspace has."""
    missing = {tab.run_id: tab.number for tab in tabs}
    names = [history.name, *(path.parent.name for path in (history.root / "runs").glob(f"*/{LEDGER}"))]
    for name in dict.fromkeys(names):
        for header in History(history.root, name).headers() if missing else ():
            missing.pop(header.id, None)
    if not missing:
        return None
    numbers = excerpt(", ".join(map(str, sorted(set(missing.values())))), 60)
    return (
        f"{bank} has score tabs whose history is missing from this workspace (run {numbers}). The tabs "
        "and the marks on them stay as they are, but those runs cannot be compared and their marks do not "
        "count yet. Get the folder that the workbook came from, or a zip of it, and run "
        "`casebook merge --from FOLDER`."
    )


def _made_tabs_of(history: History, run_ids: Collection[str]) -> bool:
    """Tabs sent to a workbook by `--scores` do not count."""
    return any(isinstance(entry, TabAdded) and entry.run_id in run_ids for entry in history.ledger()) and any(
        header.id in run_ids and header.controls.scores is None for header in history.headers()
    )


def _lives_elsewhere(history: History, home: str) -> bool:
    elsewhere = False
    for folder in _homes(history):
        if folder == home:
            return False
        elsewhere |= folder is not None
    return elsewhere


def _homes(history: History) -> Iterator[str | None]:
    """The folders of the banks that it was made from. Older runs tell by where their tabs went."""
    older = set()
    for header in history.headers():
        yield header.bank_folder
        if header.bank_folder is None and header.controls.scores is None:
            older.add(header.id)
    for entry in history.ledger() if older else ():
        if isinstance(entry, TabAdded) and entry.run_id in older and _folder_of(entry.workbook) != "cases":
            yield _folder_of(entry.workbook)
    for version in frozen.version_folders(history.root, history.name):
        with suppress(CasebookError):
            yield _folder_of(frozen.read_manifest(version).location)


def _folder_of(location: str) -> str | None:
    """None for a link, or a path outside the workspace, which differs from one machine to the next."""
    if is_url(location) or PureWindowsPath(location).anchor:
        return None
    return "/".join(PurePosixPath(location).parent.parts)
