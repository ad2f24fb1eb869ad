"""Tab names that both Excel and Google Sheets accept."""

import re
from collections.abc import Iterable
from itertools import count

from casebook.sheets.cells import head

LONGEST = 31
_FORBIDDEN = re.compile("[][:*?/\\\\\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# Excel keeps this name for its list of tracked changes.
_RESERVED = "history"


def unique_name(wanted: str, taken: Iterable[str]) -> str:
    """A valid name as near to `wanted` as can be, which differs from those taken by more than case."""
    used = {name.casefold() for name in taken} | {_RESERVED}
    base = _FORBIDDEN.sub("-", wanted).strip("' ") or "Sheet"
    endings = ("" if number == 1 else f" ({number})" for number in count(1))
    names = (head(base, LONGEST - len(ending)).rstrip("' ") + ending for ending in endings)
    return next(name for name in names if name.casefold() not in used)
