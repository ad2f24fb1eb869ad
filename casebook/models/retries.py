"""How long to wait before asking a provider again."""

import os
import random

_FIRST_WAIT = 0.5
_GROWTH = 1.7
_LONGEST = 32  # times the first wait
_LONGEST_WHEN_TOLD = 4


def backoff(failures: int, retry_after: float | None = None) -> float:
    """Seconds, never fewer than the server asked for. `failures` counts from 0."""
    longest = _LONGEST if retry_after is None else _LONGEST_WHEN_TOLD
    # The random part keeps calls that failed together from coming back together.
    seconds = _first_wait() * min(longest, _GROWTH ** min(failures, 20)) * random.uniform(0.75, 1.25)
    return max(seconds, retry_after or 0)


def _first_wait() -> float:
    try:
        seconds = float(os.environ.get("CASEBOOK_RETRY_SECONDS", _FIRST_WAIT))
    except ValueError:
        return _FIRST_WAIT
    return seconds if 0 <= seconds <= 60 else _FIRST_WAIT
