"""One prompt, one fresh request, one answer."""

from casebook.models.model import Model
from casebook.prompts import Attempt, Prompt, Reply, Sampling


async def answer(prompt: Prompt, model: Model, sampling: Sampling) -> Attempt:
    return attempt_from(await model.complete(prompt, sampling))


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
