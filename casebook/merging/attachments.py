"""Taking in the files that cases attach, which the other copy's runs need for `resume` and `regrade`."""

import filecmp
from collections.abc import Callable
from pathlib import Path

from casebook.merging.kept_files import keep, place_beside

# casebook's own copies, which are named by their hashes, and the folder where people keep theirs.
FOLDERS = ("cases/attachments", "attachments")


def take_attachments(root: Path, theirs: Path, notify: Callable[[str], None]) -> int:
    """Returns how many are new. None of ours is replaced."""
    added = 0
    for source in sorted(path for folder in FOLDERS for path in (theirs / folder).rglob("*")):
        if not source.is_file() or not source.resolve().is_relative_to(theirs.resolve()):
            continue
        target = root / source.relative_to(theirs)
        if target.exists() and not filecmp.cmp(source, target, shallow=False):
            ours, target = target, place_beside(target, source)
            notify(f"The other copy has another {ours.name}. It is kept as {target}.")
        added += keep(source, target)
    return added
