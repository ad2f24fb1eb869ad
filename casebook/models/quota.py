"""An alias's `rpm` and `tpm`: requests wait here, so that the provider need not refuse them."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

WINDOW_SECONDS = 61.0  # a minute, and a second for the requests' uneven journeys
_FIRST_REPLY_TOKENS = 256
_RECHECK_SECONDS = 0.05


@dataclass
class Charge:
    """One request's tokens: a guess, until its reply tells."""

    sent: float
    estimate: int
    tokens: int
    is_settled: bool = False


class Quota:
    """Requests are evenly spaced, as many providers also count by the second. Tokens count for a minute."""

    def __init__(self, rpm: int | None, tpm: int | None) -> None:
        self.queue = asyncio.Lock()  # held from `wait` to `charge`
        self._gap = WINDOW_SECONDS / rpm if rpm else 0.0
        self._tpm = tpm
        self._next = 0.0
        self._charges: deque[Charge] = deque()
        self._beyond_estimate: int | None = (
            None  # the most that a call has taken beyond its prompt's estimate
        )

    async def wait(self, estimate: int, pause: Callable[[float], Awaitable[None]]) -> None:
        while (seconds := max(self._next - time.monotonic(), self._wait_for_tokens(estimate))) > 0:
            await pause(seconds)

    def charge(self, estimate: int) -> Charge:
        charge = Charge(time.monotonic(), estimate, self._expected(estimate))
        self._next = charge.sent + self._gap
        if self._tpm:
            self._charges.append(charge)
        return charge

    def settle(self, charge: Charge, tokens: int | None) -> None:
        charge.is_settled = True
        if tokens is not None:
            charge.tokens = tokens
            self._beyond_estimate = max(self._beyond_estimate or 0, tokens - charge.estimate)

    def _expected(self, estimate: int) -> int:
        return estimate + (_FIRST_REPLY_TOKENS if self._beyond_estimate is None else self._beyond_estimate)

    def _wait_for_tokens(self, estimate: int) -> float:
        """A request that is larger than the whole quota goes alone, and the provider decides."""
        now, charges = time.monotonic(), self._charges
        while charges and charges[0].sent + WINDOW_SECONDS <= now:
            charges.popleft()
        if not (charges and self._tpm):
            return 0
        is_first_out = len(charges) == 1 and self._beyond_estimate is None and not charges[0].is_settled
        if not is_first_out and sum(each.tokens for each in charges) + self._expected(estimate) <= self._tpm:
            return 0
        if all(each.is_settled for each in charges):
            return charges[0].sent + WINDOW_SECONDS - now
        return _RECHECK_SECONDS
