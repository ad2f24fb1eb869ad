"""The titles of tabs that are still being written."""

import re
import time

_TITLE = re.compile(r"casebook is writing (\d{10})-\d+")
_ABANDONED_SECONDS = 3600


def draft_title(number: int) -> str:
    return f"casebook is writing {int(time.time())}-{number}"


def is_draft_title(title: str) -> bool:
    return _TITLE.fullmatch(title) is not None


def is_abandoned_title(title: str) -> bool:
    """Left by a command that was killed. A newer draft may belong to one that is still running."""
    found = _TITLE.fullmatch(title)
    return found is not None and time.time() - int(found[1]) > _ABANDONED_SECONDS
