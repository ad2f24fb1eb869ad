"""The second copies of history's files that sync services leave when two people change one file.

Each service has its own names: `ledger (Ann's conflicted copy 2026-03-01).jsonl`, `ledger-LAPTOP.jsonl`,
`ledger.sync-conflict-20260301-101500-ABCDEFG.jsonl`, `ledger (1).jsonl`, `ledger 2.jsonl`. Only casebook
writes in history's folder, so there any such name is one.
"""

import re
from pathlib import Path

from casebook.history.journal import FILE_NAME

LOGS = ("ledger.jsonl", "marks.jsonl", "royale.jsonl")


def copies_of(path: Path) -> list[Path]:
    """Files beside it with more between its stem and its suffix."""
    found = sorted(path.parent.iterdir()) if path.parent.is_dir() else []
    return [
        each
        for each in found
        if each.name != path.name and each.name.startswith(path.stem) and each.suffix == path.suffix
    ]


def stray_journals(folder: Path) -> list[Path]:
    """Those with another name, and those in a folder such as `2 (1)`."""
    return [
        path
        for path in sorted(folder.glob("[0-9]*/journal*.jsonl"))
        if path.name != FILE_NAME or not re.fullmatch(r"[0-9]+", path.parent.name)
    ]


def stray_copies(folder: Path) -> list[Path]:
    """Of one history's journals and logs."""
    return stray_journals(folder) + [copy for name in LOGS for copy in copies_of(folder / name)]
