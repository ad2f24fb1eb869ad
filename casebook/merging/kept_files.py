"""The other copy's version of a file, kept beside ours because only a person can choose between them."""

import shutil
from pathlib import Path

from casebook.files import replacing
from casebook.text import digest


def place_beside(ours: Path, theirs: Path) -> Path:
    """Named for its content, so that merging again keeps no second one and replaces no earlier one."""
    return ours.with_name(f"{ours.stem}.theirs-{digest(theirs.read_bytes())[:6]}{theirs.suffix}")


def keep(source: Path, target: Path) -> bool:
    """False if it was there already."""
    if target.exists():
        return False
    with replacing(target) as stream, source.open("rb") as original:
        shutil.copyfileobj(original, stream)
    return True
