"""Telling a bad moment from an outage, at the cost of few requests."""

import asyncio
import contextlib
import time
from collections import deque

from casebook.errors import Outage
from casebook.models.failures import Failure, Kind
from casebook.models.retries import backoff

_FAILURES_BEFORE_PROBING = 4
_PROBES = 10  # over about a minute, which is how long most rate limits last
_PROBES_IF_NEVER_ANSWERED = 5
_PROBES_PER_HANG = 3
_CONNECTIONS_IF_NEVER_ANSWERED = 3
# One or two prompts that crash a server say nothing about the others.
_CALLS_THAT_SHOW_AN_OUTAGE = 3


class CircuitBreaker:
    """One model's recent record.

    After a few failures in a row, calls take turns to make one probe at a time, ever more slowly.
    An answer lets them all go again. Too many failed probes are an outage.
    """

    def __init__(self) -> None:
        self.outage: Outage | None = None
        self._answered = False
        self._failures = 0
        self._failed_calls: set[object] = set()
        self._probes = 0
        self._next_probe = 0.0
        self._probe_is_out = False
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._stopped = asyncio.Event()

    @property
    def is_probing(self) -> bool:
        return self._failures >= _FAILURES_BEFORE_PROBING

    @property
    def is_out_of_probes(self) -> bool:
        return self._probes >= (_PROBES if self._answered else _PROBES_IF_NEVER_ANSWERED)

    def check(self) -> None:
        if self.outage:
            raise type(self.outage)(str(self.outage))

    async def pause(self, seconds: float) -> None:
        """Wait, but not past the start of an outage."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._stopped.wait()

    async def wait_for_turn(self) -> bool:
        """Return when a request may go. True makes it the probe, and `end_probe` must follow."""
        while self.is_probing and not self.outage:
            if not self._probe_is_out:
                self._probe_is_out = True
                return True
            turn = asyncio.get_running_loop().create_future()
            self._waiting.append(turn)
            try:
                await turn
            except asyncio.CancelledError:
                self._wake_one()
                raise
        return False

    async def wait_for_probe(self) -> None:
        await self.pause(self._next_probe - time.monotonic())

    def end_probe(self) -> None:
        self._probe_is_out = False
        self._wake_one()

    def note_answer(self) -> None:
        self._answered = True
        if self._failures:
            self._failures = self._probes = 0
            self._failed_calls.clear()
            self._wake_all()

    def note_failure(self, failure: Failure, call: object, was_probe: bool, attempts: int) -> bool:
        """Record a failure that may pass, and say whether it now amounts to an outage."""
        self._failures += 1
        self._failed_calls.add(call)
        if was_probe and self.is_probing:
            self._probes += _PROBES_PER_HANG if failure.kind is Kind.HUNG else 1
        self._next_probe = time.monotonic() + backoff(self._probes, failure.retry_after)
        if failure.kind is Kind.UNREACHABLE and not self._answered:
            return max(attempts, self._probes + 1) >= _CONNECTIONS_IF_NEVER_ANSWERED
        is_general = failure.kind in (Kind.LIMITED, Kind.UNREACHABLE)
        return self.is_out_of_probes and (is_general or len(self._failed_calls) >= _CALLS_THAT_SHOW_AN_OUTAGE)

    def stop(self, outage: Outage) -> None:
        self.outage = self.outage or outage
        self._stopped.set()
        self._wake_all()

    def _wake_one(self) -> None:
        while self._waiting:
            if not (turn := self._waiting.popleft()).done():
                turn.set_result(None)
                return

    def _wake_all(self) -> None:
        while self._waiting:
            self._wake_one()
