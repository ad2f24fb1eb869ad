"""Repair mode: the model sees how it failed the visible tests, and tries again."""

from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from casebook.models.model import Model
from casebook.prompts import Attempt, Message, Prompt, Sampling, Step
from casebook.targets.model import attempt_from
from casebook.targets.trace import Trace, shortened

_FEEDBACK_CHARACTERS = 8000
_CUT_OFF = "Your reply was cut off before its end. Keep it shorter."
_AGAIN = "Correct your answer, and give all of it again in the same form. It replaces your earlier answer."


async def repair(
    prompt: Prompt,
    model: Model,
    sampling: Sampling,
    *,
    attempts: int,
    try_visible: Callable[[str], Awaitable[str | None]],
) -> Attempt:
    """The last of up to `attempts` replies. `try_visible` gives feedback on one, or None if it passes."""
    trace = Trace(prompt)
    with trace.charging_faults():
        while True:
            reply = await model.complete(prompt, sampling)
            trace.heard(reply)
            if len(trace.replies) >= attempts:
                break
            feedback = _CUT_OFF if reply.cut_off else await try_visible(reply.text)
            if feedback is None:
                break
            request = f"{shortened(feedback, _FEEDBACK_CHARACTERS)}\n\n{_AGAIN}"
            trace.steps.append(Step("saw", request))
            # Some providers refuse an empty turn.
            turns = Message("assistant", reply.text or "(no answer)"), Message("user", request)
            prompt = Prompt((*prompt.messages, *turns))
    return trace.completed(replace(attempt_from(reply), attempts=len(trace.replies)))
