"""Requests to one model or app: they wait their turn, are retried, and stop at an outage."""

import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field

from casebook.errors import Fault, Outage, Refused
from casebook.models.circuit_breaker import CircuitBreaker
from casebook.models.concurrency import Slots
from casebook.models.cost_cap import CostCap
from casebook.models.deadline import Sent, before_deadline
from casebook.models.failures import Failure, Kind
from casebook.models.retries import LONGEST_RETRY_AFTER, backoff, is_exhausted, is_retryable
from casebook.models.secrets import Secrets
from casebook.text import counted, excerpt, printable

Gate = Callable[[], AbstractAsyncContextManager[object]]


@dataclass(frozen=True)
class PoolResources:
    """What all the models of a pool share."""

    slots: Slots
    cost_cap: CostCap
    timeout: float
    retries: bool = True
    secrets: Secrets = field(default_factory=Secrets)
    # By endpoint and then by model, since a judge may be down while a model beside it is well.
    breakers: dict[str, dict[tuple[str, str | None], CircuitBreaker]] = field(default_factory=dict)


@dataclass(eq=False)
class _Call:
    gate: Gate
    kin: str | None
    attempts: int = 0
    failures: list[Kind] = field(default_factory=list)


class Caller:
    """`advise` gives what went wrong and its fix, for the failures that come from the caller's own set-up."""

    def __init__(
        self,
        name: str,
        endpoint: str,
        key_variable: str | None,
        resources: PoolResources,
        advise: Callable[[Failure], tuple[str, str] | None],
    ) -> None:
        self.name = name
        self._endpoint = endpoint
        self._resources = resources
        self._advise = advise
        self._lane = resources.slots.lane(endpoint)
        self._neighbours = resources.breakers.setdefault(endpoint, {})
        self._breaker = self._neighbours.setdefault((name, key_variable), CircuitBreaker())

    def check(self) -> None:
        """Raise the outage, if there is one."""
        self._breaker.check()

    async def pause(self, seconds: float) -> None:
        """Wait, unless an outage begins, which is raised."""
        await self._breaker.pause(seconds)
        self._breaker.check()

    async def call(
        self, send: Callable[[], Awaitable[Sent]], gate: Gate = nullcontext, kin: str | None = None
    ) -> tuple[Sent, float]:
        """What `send` gave, and when that request left, by `time.perf_counter`. Or else a `Fault`.

        `send` makes exactly one request, or raises `Failure`. Each try is inside `gate` while it waits for
        a slot. Calls of one `kin` may fail for a cause of their own, so they count as one towards an outage.
        """
        call = _Call(gate, kin)
        while True:
            is_probe = await self._breaker.wait_for_turn()
            try:
                outcome = await self._attempt(send, call, is_probe)
            finally:
                if is_probe:
                    self._breaker.end_probe()
            if isinstance(outcome, tuple):
                return outcome
            if outcome:
                await self._breaker.pause(backoff(call.attempts - 1, outcome.retry_after))

    async def _attempt(
        self, send: Callable[[], Awaitable[Sent]], call: _Call, is_probe: bool
    ) -> tuple[Sent, float] | Failure | None:
        """A reply, a failure that is worth another attempt, or None if no request could be made yet."""
        if is_probe:
            await self._breaker.wait_for_probe()
        self._breaker.check()
        async with call.gate():
            await self._resources.slots.acquire(self._lane)
        narrowings, started = self._lane.narrowings, time.perf_counter()
        try:
            self._breaker.check()
            if self._breaker.is_probing and not is_probe:
                return None
            outcome = await self._send(send, call)
            if isinstance(outcome, Failure):
                if outcome.kind is Kind.LIMITED:
                    self._lane.narrow(narrowings)
                self._give_up_if_hopeless(outcome, call, is_probe)
                return outcome
            self._lane.widen()
            self._breaker.note_answer()
        finally:
            self._resources.slots.release(self._lane)
        return outcome, started

    async def _send(self, send: Callable[[], Awaitable[Sent]], call: _Call) -> Sent | Failure:
        """A failure is returned, so that no `Fault` is chained to text that may hold a key."""
        call.attempts += 1
        try:
            return await before_deadline(self._resources.timeout, send)
        except Failure as failure:
            return failure
        except TimeoutError:
            return Failure(Kind.HUNG, f"no reply within {self._resources.timeout:g} s")
        except Exception as error:
            return Failure(Kind.REQUEST, type(error).__name__, str(error))

    def _give_up_if_hopeless(self, failure: Failure, call: _Call, was_probe: bool) -> None:
        if failure.kind is Kind.REQUEST:
            fix = f" {failure.fix}" if failure.fix else ""
            raise Fault(f"{self.name} could not answer this request: {self._cause(failure)}{fix}")
        if not self._resources.retries:
            self._stop(failure)
        if not is_retryable(failure) or self._breaker.note_failure(
            failure, call.kin or call, was_probe, call.attempts
        ):
            self._stop(failure)
        self._breaker.check()
        call.failures.append(failure.kind)
        if is_exhausted(call.failures) or self._breaker.is_out_of_probes:
            advice = " Raise --timeout if it needs longer." if failure.kind is Kind.HUNG else ""
            advice = f" {failure.fix}" if failure.fix else advice
            raise Fault(
                f"{self.name} gave no answer in {counted(call.attempts, 'try', 'tries')}: "
                f"{self._cause(failure)}{advice}"
            )

    def _stop(self, failure: Failure) -> None:
        is_refusal = failure.kind in (Kind.KEY, Kind.MODEL, Kind.SETTING)
        what, fix = self._advise(failure) or self._diagnosis(failure)
        outage = (Refused if is_refusal else Outage)(f"{what}: {self._cause(failure)} {failure.fix or fix}")
        for breaker in self._neighbours.values() if failure.kind is Kind.UNREACHABLE else [self._breaker]:
            breaker.stop(outage)

    def _diagnosis(self, failure: Failure) -> tuple[str, str]:
        name, endpoint = self.name, self._endpoint
        match failure.kind:
            case Kind.QUOTA:
                return f"The quota for {name} is used up", "Add credit, or wait until it is renewed."
            case Kind.UNREACHABLE:
                return f"{endpoint} cannot be reached", "Check the address, and that the server is running."
            case Kind.HUNG:
                return f"{name} is not answering", "Raise --timeout, or try again later."
        wait = failure.retry_after or 0
        later = (
            f"Try again in {counted(round(wait / 60), 'minute')}."
            if wait > LONGEST_RETRY_AFTER
            else "Try again later."
        )
        if failure.kind is Kind.LIMITED:
            return f"The rate limit on {name} is not clearing", later
        return f"{name} keeps failing", later

    def _cause(self, failure: Failure) -> str:
        detail = printable(excerpt(self._resources.secrets.clean(failure.detail), 300))
        return f"{failure.what} ({detail.rstrip('.')})." if detail else f"{failure.what}."
