"""The retry rule: which failures are tried again, how many times, and after how long a wait."""

import os
import random
from collections.abc import Iterable

from casebook.models.failures import Failure, Kind

# A call is given up when its failures' weights add up to this. A hang is dear; a rate limit is not its fault.
_MOST_WEIGHT = 30
_WEIGHTS = {Kind.BROKEN: 3, Kind.UNREACHABLE: 3, Kind.HUNG: 6, Kind.LIMITED: 1}
LONGEST_RETRY_AFTER = 120  # seconds
_FIRST_WAIT = 0.5
_GROWTH = 1.7
_LONGEST = 32  # times the first wait
_LONGEST_WHEN_TOLD = 4


def is_retryable(failure: Failure) -> bool:
    return failure.kind in _WEIGHTS and (failure.retry_after or 0) <= LONGEST_RETRY_AFTER


def is_exhausted(failures: Iterable[Kind]) -> bool:
    """Whether one call has had all its tries."""
    return sum(_WEIGHTS[kind] for kind in failures) >= _MOST_WEIGHT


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
