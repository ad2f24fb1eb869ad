"""A model behind an endpoint: its requests wait their turn, are retried, and are paid for."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Protocol

from casebook.errors import Fault, Outage, Refused
from casebook.models.circuit_breaker import CircuitBreaker
from casebook.models.concurrency import Slots
from casebook.models.cost_cap import CostCap, Forecast
from casebook.models.failures import Failure, Kind
from casebook.models.model import ModelSpec
from casebook.models.prices import is_free
from casebook.models.replies import Completion, reply_of
from casebook.models.retries import LONGEST_RETRY_AFTER, backoff, is_exhausted, is_retryable
from casebook.models.routes import KEY_OPTIONS
from casebook.models.secrets import Secrets
from casebook.prompts import Prompt, Reply, Sampling, Usage
from casebook.text import counted, excerpt, printable


class Route(Protocol):
    async def send(self, prompt: Prompt, sampling: Sampling) -> Completion:
        """Make exactly one request, or raise `Failure`."""
        ...


@dataclass(frozen=True)
class PoolResources:
    """What all the models of a pool share."""

    slots: Slots
    cost_cap: CostCap
    timeout: float
    secrets: Secrets = field(default_factory=Secrets)
    # By endpoint and then by model, since a judge may be down while a model beside it is well.
    breakers: dict[str, dict[tuple[str, str | None], CircuitBreaker]] = field(default_factory=dict)


@dataclass(eq=False)
class _Call:
    prompt: Prompt
    sampling: Sampling
    attempts: int = 0
    failures: list[Kind] = field(default_factory=list)


class HostedModel:
    def __init__(self, spec: ModelSpec, route: Route, resources: PoolResources) -> None:
        self._spec = spec
        self._route = route
        self._resources = resources
        self._endpoint = spec.api_base or spec.model.partition("/")[0]
        self._lane = resources.slots.lane(self._endpoint)
        self._neighbours = resources.breakers.setdefault(self._endpoint, {})
        self._breaker = self._neighbours.setdefault((spec.name, spec.api_key_env), CircuitBreaker())
        self._forecast = Forecast(spec)
        self._is_capped = resources.cost_cap.cap is not None and not (spec.price and is_free(spec.price))

    @property
    def name(self) -> str:
        return self._spec.name

    async def complete(self, prompt: Prompt, sampling: Sampling) -> Reply:
        self._breaker.check()
        call, cost_cap = _Call(prompt, sampling), self._resources.cost_cap
        held = await cost_cap.hold(self._forecast, prompt, sampling) if self._is_capped else None
        try:
            reply = await self._send_with_retries(call)
        except Fault as fault:
            if fault.usage:
                self._pay(prompt, fault.usage, held)
            raise
        else:
            self._pay(prompt, reply.usage, held)
            return reply
        finally:
            if held is not None:
                cost_cap.release(self._forecast, held)

    def _pay(self, prompt: Prompt, usage: Usage, held: float | None) -> None:
        # A server that gives no token counts must not get round the cap.
        self._resources.cost_cap.spent += (held or 0.0) if usage.cost_usd is None else usage.cost_usd
        if held is not None:
            self._forecast.learn(prompt, usage)

    async def _send_with_retries(self, call: _Call) -> Reply:
        while True:
            is_probe = await self._breaker.wait_for_turn()
            try:
                outcome = await self._attempt(call, is_probe)
            finally:
                if is_probe:
                    self._breaker.end_probe()
            if isinstance(outcome, Reply):
                return outcome
            if outcome:
                await self._breaker.pause(backoff(call.attempts - 1, outcome.retry_after))

    async def _attempt(self, call: _Call, is_probe: bool) -> Reply | Failure | None:
        """A reply, a failure that is worth another attempt, or None if no request could be made yet."""
        if is_probe:
            await self._breaker.wait_for_probe()
        self._breaker.check()
        await self._resources.slots.acquire(self._lane)
        narrowings, started = self._lane.narrowings, time.perf_counter()
        try:
            self._breaker.check()
            if self._breaker.is_probing and not is_probe:
                return None
            outcome = await self._send(call)
            if isinstance(outcome, Failure):
                if outcome.kind is Kind.LIMITED:
                    self._lane.narrow(narrowings)
                self._give_up_if_hopeless(outcome, call, is_probe)
                return outcome
            self._lane.widen()
            self._breaker.note_answer()
        finally:
            self._resources.slots.release(self._lane)
        return reply_of(
            self._resources.secrets.clean_completion(outcome), self.name, self._spec.price, started
        )

    async def _send(self, call: _Call) -> Completion | Failure:
        """A failure is returned, so that no `Fault` is chained to text that may hold a key."""
        call.attempts += 1
        try:
            async with asyncio.timeout(self._resources.timeout):
                return await self._route.send(call.prompt, call.sampling)
        except Failure as failure:
            return failure
        except TimeoutError:
            return Failure(Kind.HUNG, f"no reply within {self._resources.timeout:g} s")
        except Exception as error:
            return Failure(Kind.REQUEST, type(error).__name__, str(error))

    def _give_up_if_hopeless(self, failure: Failure, call: _Call, was_probe: bool) -> None:
        if failure.kind is Kind.REQUEST:
            raise Fault(f"{self.name} could not answer this request: {self._cause(failure)}")
        if not is_retryable(failure) or self._breaker.note_failure(failure, call, was_probe, call.attempts):
            self._stop(failure)
        self._breaker.check()
        call.failures.append(failure.kind)
        if is_exhausted(call.failures) or self._breaker.is_out_of_probes:
            advice = " Raise --timeout if it needs longer." if failure.kind is Kind.HUNG else ""
            raise Fault(
                f"{self.name} gave no answer in {counted(call.attempts, 'try', 'tries')}: "
                f"{self._cause(failure)}{advice}"
            )

    def _stop(self, failure: Failure) -> None:
        is_refusal = failure.kind in (Kind.KEY, Kind.MODEL, Kind.SETTING)
        what, fix = self._diagnosis(failure)
        outage = (Refused if is_refusal else Outage)(f"{what}: {self._cause(failure)} {fix}")
        for breaker in self._neighbours.values() if failure.kind is Kind.UNREACHABLE else [self._breaker]:
            breaker.stop(outage)

    def _diagnosis(self, failure: Failure) -> tuple[str, str]:
        name, endpoint, variable = self.name, self._endpoint, self._spec.api_key_env
        match failure.kind:
            case Kind.KEY if variable:
                return f"{name} refused the key", f"Check the key in {variable}."
            case Kind.KEY if self._spec.api_base:
                return f"{name} wants a key", f"Name the variable that holds it with {KEY_OPTIONS}."
            case Kind.KEY:
                return f"{name} refused the credentials", f"Check those that are set for {endpoint}."
            case Kind.MODEL:
                return f"{name} was not found at {endpoint}", "Check the model's name and the endpoint."
            case Kind.SETTING:
                return f"{name} refused a setting", "Leave that option or parameter out."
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
