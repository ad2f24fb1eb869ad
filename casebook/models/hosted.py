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
from casebook.models.retries import backoff
from casebook.models.routes import KEY_OPTIONS
from casebook.models.secrets import Secrets
from casebook.prompts import Prompt, Reply, Sampling, Usage
from casebook.text import counted, excerpt, printable

# A call is given up when its failures add up to this. A hang is dear, and a rate limit is not its fault.
_PATIENCE = 30
_STRAIN = {Kind.BROKEN: 3, Kind.UNREACHABLE: 3, Kind.HUNG: 6, Kind.LIMITED: 1}
_LONGEST_RETRY_AFTER = 120


class Route(Protocol):
    async def send(self, prompt: Prompt, sampling: Sampling) -> Completion:
        """Make exactly one request, or raise `Failure`."""
        ...


@dataclass(frozen=True)
class PoolResources:
    """What all the models of a pool share."""

    slots: Slots
    budget: CostCap
    timeout: float
    secrets: Secrets = field(default_factory=Secrets)
    # By endpoint and then by model, since a judge may be down while a model beside it is well.
    health: dict[str, dict[tuple[str, str | None], CircuitBreaker]] = field(default_factory=dict)


@dataclass(eq=False)
class _Request:
    prompt: Prompt
    sampling: Sampling
    attempts: int = 0
    strain: int = 0


class HostedModel:
    def __init__(self, spec: ModelSpec, route: Route, commons: PoolResources) -> None:
        self._spec = spec
        self._route = route
        self._commons = commons
        self._endpoint = spec.api_base or spec.model.partition("/")[0]
        self._lane = commons.slots.lane(self._endpoint)
        self._neighbours = commons.health.setdefault(self._endpoint, {})
        self._health = self._neighbours.setdefault((spec.name, spec.api_key_env), CircuitBreaker())
        self._forecast = Forecast(spec)
        self._is_capped = commons.budget.cap is not None and not (spec.price and is_free(spec.price))

    @property
    def name(self) -> str:
        return self._spec.name

    async def complete(self, prompt: Prompt, sampling: Sampling) -> Reply:
        self._health.check()
        call, budget = _Request(prompt, sampling), self._commons.budget
        held = await budget.hold(self._forecast, prompt, sampling) if self._is_capped else None
        try:
            reply = await self._persist(call)
        except Fault as fault:
            if fault.usage:
                self._pay(prompt, fault.usage, held)
            raise
        else:
            self._pay(prompt, reply.usage, held)
            return reply
        finally:
            if held is not None:
                budget.release(self._forecast, held)

    def _pay(self, prompt: Prompt, usage: Usage, held: float | None) -> None:
        # A server that gives no token counts must not get round the cap.
        self._commons.budget.spent += (held or 0.0) if usage.cost_usd is None else usage.cost_usd
        if held is not None:
            self._forecast.learn(prompt, usage)

    async def _persist(self, call: _Request) -> Reply:
        while True:
            is_trial = await self._health.wait_for_turn()
            try:
                outcome = await self._attempt(call, is_trial)
            finally:
                if is_trial:
                    self._health.end_trial()
            if isinstance(outcome, Reply):
                return outcome
            if outcome:
                await self._health.pause(backoff(call.attempts - 1, outcome.retry_after))

    async def _attempt(self, call: _Request, is_trial: bool) -> Reply | Failure | None:
        """A reply, a failure that is worth another attempt, or None if no request could be made yet."""
        if is_trial:
            await self._health.wait_for_trial()
        self._health.check()
        await self._commons.slots.acquire(self._lane)
        narrowings, started = self._lane.narrowings, time.perf_counter()
        try:
            self._health.check()
            if self._health.is_doubtful and not is_trial:
                return None
            outcome = await self._send(call)
            if isinstance(outcome, Failure):
                if outcome.kind is Kind.LIMITED:
                    self._lane.narrow(narrowings)
                self._give_up_if_hopeless(outcome, call, is_trial)
                return outcome
            self._lane.widen()
            self._health.note_answer()
        finally:
            self._commons.slots.release(self._lane)
        return reply_of(self._commons.secrets.clean_completion(outcome), self.name, self._spec.price, started)

    async def _send(self, call: _Request) -> Completion | Failure:
        """A failure is returned, so that no `Fault` is chained to text that may hold a key."""
        call.attempts += 1
        try:
            async with asyncio.timeout(self._commons.timeout):
                return await self._route.send(call.prompt, call.sampling)
        except Failure as failure:
            return failure
        except TimeoutError:
            return Failure(Kind.HUNG, f"no reply within {self._commons.timeout:g} s")
        except Exception as error:
            return Failure(Kind.REQUEST, type(error).__name__, str(error))

    def _give_up_if_hopeless(self, failure: Failure, call: _Request, was_trial: bool) -> None:
        if failure.kind is Kind.REQUEST:
            raise Fault(f"{self.name} could not answer this request: {self._cause(failure)}")
        will_last = failure.kind not in _STRAIN or (failure.retry_after or 0) > _LONGEST_RETRY_AFTER
        if will_last or self._health.note_failure(failure, call, was_trial, call.attempts):
            self._stop(failure)
        self._health.check()
        call.strain += _STRAIN[failure.kind]
        if call.strain >= _PATIENCE or self._health.is_out_of_trials:
            advice = " Raise --timeout if it needs longer." if failure.kind is Kind.HUNG else ""
            raise Fault(
                f"{self.name} gave no answer in {counted(call.attempts, 'try', 'tries')}: "
                f"{self._cause(failure)}{advice}"
            )

    def _stop(self, failure: Failure) -> None:
        is_refusal = failure.kind in (Kind.KEY, Kind.MODEL, Kind.SETTING)
        what, fix = self._diagnosis(failure)
        outage = (Refused if is_refusal else Outage)(f"{what}: {self._cause(failure)} {fix}")
        for health in self._neighbours.values() if failure.kind is Kind.UNREACHABLE else [self._health]:
            health.stop(outage)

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
            if wait > _LONGEST_RETRY_AFTER
            else "Try again later."
        )
        if failure.kind is Kind.LIMITED:
            return f"The rate limit on {name} is not clearing", later
        return f"{name} keeps failing", later

    def _cause(self, failure: Failure) -> str:
        detail = printable(excerpt(self._commons.secrets.clean(failure.detail), 300))
        return f"{failure.what} ({detail.rstrip('.')})." if detail else f"{failure.what}."
