"""A judge that is a chat model."""

from msgspec.structs import replace

from casebook.errors import Fault
from casebook.models.model import Model
from casebook.prompts import Prompt, Reply, Sampling, total_usage
from casebook.rubrics.judge import Opinion, Submission
from casebook.rubrics.request import render
from casebook.rubrics.verdict_parser import Unreadable, read_verdict

ATTEMPTS = 3


class ModelJudge:
    """Asks a model for a verdict, and asks again while the reply cannot be read."""

    def __init__(self, model: Model, instructions: str) -> None:
        self._model = model
        self._instructions = instructions

    @property
    def name(self) -> str:
        return self._model.name

    async def judge(self, submission: Submission) -> Opinion:
        request = prompt = replace(render(self._instructions, submission), shares_system=True)
        shown = [message.content for message in request.messages]
        replies: list[Reply] = []
        while True:
            replies.append(reply := await self._ask(prompt, replies))
            usage = total_usage(each.usage for each in replies)
            try:
                if reply.cut_off:
                    raise Unreadable("it was cut off before its end")
                findings, category = read_verdict(reply.text, submission.rules, shown)
            except Unreadable as problem:
                if len(replies) == ATTEMPTS:
                    raise Fault(
                        f"The judge {self.name} gave no usable verdict in {ATTEMPTS} tries: {problem}. "
                        "Run `casebook resume` to ask again, or `casebook regrade` with a stronger judge.",
                        reply.raw,
                        usage,
                    ) from None
                prompt = _with_reminder(request, problem)
            else:
                return Opinion(self.name, findings, category, usage)

    async def _ask(self, prompt: Prompt, earlier: list[Reply]) -> Reply:
        try:
            return await self._model.complete(prompt, Sampling())
        except Fault as fault:
            if not earlier:
                raise
            # The earlier tries were paid for. A new fault carries them, as one outage may reach many callers.
            paid = [reply.usage for reply in earlier] + ([fault.usage] if fault.usage else [])
            raise type(fault)(str(fault), fault.reply or earlier[-1].raw, total_usage(paid)) from fault


def _with_reminder(request: Prompt, problem: Unreadable) -> Prompt:
    """A judge that does not sample would give the same reply to the same request."""
    *fixed, last = request.messages
    reminder = (
        f"Your last reply could not be used: {problem}. Give your own verdict as valid JSON only, "
        "with short reasons and quotes, and with true or false for every rule."
    )
    return replace(request, messages=(*fixed, replace(last, content=f"{last.content}\n\n{reminder}")))
