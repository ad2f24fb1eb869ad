"""A bare model: one prompt, one fresh request, one answer."""

from casebook.models.model import Model
from casebook.prompts import Attempt, Reply, Sampling
from casebook.targets.protocol import TargetInput


class ModelTarget:
    def __init__(self, model: Model, sampling: Sampling) -> None:
        self._model, self._sampling = model, sampling

    async def answer(self, asked: TargetInput) -> Attempt:
        return attempt_from(await self._model.complete(asked.prompt, self._sampling))


def attempt_from(reply: Reply) -> Attempt:
    return Attempt(
        text=reply.text,
        raw=None if reply.raw == reply.text else reply.raw,
        reasoning=reply.reasoning,
        finish_reason=reply.finish_reason,
        cut_off=reply.cut_off,
        usage=reply.usage,
        served_model=reply.served_model,
    )
