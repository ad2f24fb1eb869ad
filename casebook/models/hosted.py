"""A model behind an endpoint: its requests are made through a `Caller`, and are paid for."""

from typing import Protocol

from casebook.errors import Fault
from casebook.models.caller import Caller, PoolResources
from casebook.models.cost_cap import Forecast
from casebook.models.failures import Failure, Kind
from casebook.models.model import ModelSpec
from casebook.models.prices import is_free
from casebook.models.replies import Completion, reply_of
from casebook.models.resolver import KEY_OPTIONS
from casebook.prompts import Prompt, Reply, Sampling, Usage


class Route(Protocol):
    async def send(self, prompt: Prompt, sampling: Sampling) -> Completion:
        """Make exactly one request, or raise `Failure`."""
        ...


class HostedModel:
    def __init__(self, spec: ModelSpec, route: Route, resources: PoolResources) -> None:
        self._spec = spec
        self._route = route
        self._resources = resources
        self._endpoint = spec.api_base or spec.model.partition("/")[0]
        self._caller = Caller(spec.name, self._endpoint, spec.api_key_env, resources, self._diagnosis)
        self._forecast = Forecast(spec)
        self._is_capped = resources.cost_cap.cap is not None and not (spec.price and is_free(spec.price))

    @property
    def name(self) -> str:
        return self._spec.name

    async def complete(self, prompt: Prompt, sampling: Sampling) -> Reply:
        self._caller.check()
        cost_cap = self._resources.cost_cap
        held = await cost_cap.hold(self._forecast, prompt, sampling) if self._is_capped else None
        try:
            completion, started = await self._caller.call(lambda: self._route.send(prompt, sampling))
            completion = self._resources.secrets.clean_completion(completion)
            reply = reply_of(completion, self.name, self._spec.price, started)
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

    def _diagnosis(self, failure: Failure) -> tuple[str, str] | None:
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
        return None
