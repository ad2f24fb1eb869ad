"""The cost cap. Each call sets aside the most that it is likely to cost, until its true cost is known."""

import asyncio

from casebook.errors import CostCapReached
from casebook.models.model import ModelSpec
from casebook.models.prices import cost_of, estimate_prompt_tokens
from casebook.prompts import Prompt, Sampling, Usage

_FIRST_REPLY_TOKENS = 256
_MARGIN = 1.5


class Forecast:
    """The most that a model's next call is likely to cost, going by its calls so far."""

    def __init__(self, spec: ModelSpec) -> None:
        self.is_informed = False
        self._price = spec.price
        limit = spec.parameters.get("max_completion_tokens", spec.parameters.get("max_tokens"))
        self._limit = limit if isinstance(limit, int) else None
        self._longest_reply = 0
        self._unforeseen_input = 0

    def ceiling(self, prompt: Prompt, sampling: Sampling) -> float:
        given = round(estimate_prompt_tokens(prompt) * _MARGIN) + self._unforeseen_input
        likely = round(self._longest_reply * _MARGIN) or _FIRST_REPLY_TOKENS
        written = max(sampling.max_tokens or self._limit or likely, self._longest_reply)
        return cost_of(self._price, given, written) or 0.0

    def learn(self, prompt: Prompt, usage: Usage) -> None:
        self.is_informed = True
        self._longest_reply = max(self._longest_reply, usage.output_tokens or 0)
        unforeseen = (usage.input_tokens or 0) - round(estimate_prompt_tokens(prompt) * _MARGIN)
        self._unforeseen_input = max(self._unforeseen_input, unforeseen)


class CostCap:
    def __init__(self, cap: float | None) -> None:
        self.cap = cap
        self.spent = 0.0
        self._held: list[tuple[Forecast, float]] = []
        self._queue = asyncio.Lock()
        self._released = asyncio.Event()

    async def hold(self, forecast: Forecast, prompt: Prompt, sampling: Sampling) -> float:
        """Set money aside for a call. Calls in flight may cost less than they hold, so it waits for them."""
        assert self.cap is not None
        async with self._queue:
            while True:
                amount = forecast.ceiling(prompt, sampling)
                fits = self.spent + sum(held for _, held in self._held) + amount <= self.cap
                # A model's first call goes alone, since nothing is known yet about its replies.
                if fits and (forecast.is_informed or all(other is not forecast for other, _ in self._held)):
                    self._held.append((forecast, amount))
                    return amount
                if not self._held:
                    raise CostCapReached(
                        f"${self.spent:.4f} is spent, and the next call could pass the cap of ${self.cap:g}. "
                        "Go on with: casebook resume --max-cost and a higher figure."
                    )
                self._released.clear()
                await self._released.wait()

    def release(self, forecast: Forecast, amount: float) -> None:
        self._held.remove((forecast, amount))
        self._released.set()
