"""Repair mode: the model sees how it failed the visible tests, and tries again."""

from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from casebook.models.model import Model
from casebook.prompts import Attempt, Message, Prompt, Sampling, Step
from casebook.targets.conversation import refuse_turns_and_tools
from casebook.targets.model import ModelTarget, attempt_from
from casebook.targets.protocol import TargetInput
from casebook.targets.trace import Trace, shortened

_FEEDBACK_CHARACTERS = 8000
_CUT_OFF = "Your reply was cut off before its end. Keep it shorter."
_AGAIN = "Correct your answer, and give all of it again in the same form. It replaces your earlier answer."


class RepairTarget(ModelTarget):
    """A case with no tests gets one reply."""

    def __init__(self, model: Model, sampling: Sampling, attempts: int, *, tool_calling: bool = True) -> None:
        super().__init__(model, sampling, tool_calling=tool_calling)
        self._attempts = attempts

    async def answer(self, asked: TargetInput) -> Attempt:
        if not asked.workbench.coding:
            return await super().answer(asked)
        refuse_turns_and_tools(asked, "Repair mode")
        try_visible = asked.workbench.try_visible
        await try_visible("")  # a missing sandbox or a changed problem shows before a call is paid for
        return await repair(
            asked.prompt, self._model, self._sampling, attempts=self._attempts, try_visible=try_visible
        )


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
