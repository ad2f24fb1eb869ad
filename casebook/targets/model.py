"""A bare model: a fresh request for each turn, and one more after each round of scripted tool calls."""

from msgspec.structs import replace

from casebook.errors import Fault
from casebook.models.model import Model
from casebook.prompts import Attempt, Message, Prompt, Reply, Sampling, ToolUse
from casebook.targets.conversation import converse
from casebook.targets.protocol import TargetInput
from casebook.targets.trace import Trace

TOOL_ROUNDS = 8  # the most requests in one turn


class ModelTarget:
    def __init__(self, model: Model, sampling: Sampling, *, tool_calling: bool = True) -> None:
        self._model, self._sampling, self._tool_calling = model, sampling, tool_calling

    async def answer(self, asked: TargetInput) -> Attempt:
        if not (asked.next_turns or asked.prompt.tools):
            return attempt_from(await self._model.complete(asked.prompt, self._sampling))
        if asked.prompt.tools and not self._tool_calling:
            raise Fault(
                f"The case has tools, and {self._model.name} is set up without tool calling. "
                "Ask a model that has it, or leave the case out."
            )
        return await converse(asked, _Chat(self._model, self._sampling, asked).ask)


class _Chat:
    """Keeps its own messages, since a provider wants its replies back as it gave them, calls included."""

    def __init__(self, model: Model, sampling: Sampling, asked: TargetInput) -> None:
        self._model, self._sampling = model, sampling
        self._tools, self._results = asked.prompt.tools, asked.tool_results
        self._messages = list(asked.prompt.messages[:-1])

    async def ask(self, messages: tuple[Message, ...]) -> Attempt:
        self._messages.append(messages[-1])
        trace = Trace(Prompt(()))
        calls: list[ToolUse] = []
        said = []
        with trace.charging_faults():
            for _ in range(TOOL_ROUNDS if self._tools else 1):
                reply = await self._model.complete(Prompt(tuple(self._messages), self._tools), self._sampling)
                trace.heard(reply)
                said.append(reply.text)
                self._messages.append(reply.as_message())
                if reply.cut_off or not reply.tool_calls:
                    break
                for call in reply.tool_calls:
                    result = self._results.get(call.name, f"There is no tool named {call.name}.")
                    calls.append(ToolUse(call.name, call.arguments, result))
                    self._messages.append(Message("tool", result, tool_call_id=call.id))
            else:
                reply = replace(reply, finish_reason="step_budget")
        # What is said beside a call is not the answer, unless nothing follows it.
        text = next((text for text in reversed(said) if text.strip()), reply.text)
        steps = tuple(trace.steps[:-1] if reply.raw else trace.steps)
        return replace(
            attempt_from(reply),
            text=text,
            usage=trace.usage,
            tool_calls=tuple(calls),
            calls_seen=bool(self._tools),
            steps=steps,
        )


def attempt_from(reply: Reply) -> Attempt:
    return Attempt(
        text=reply.text,
        raw=None if reply.raw == reply.text else reply.raw,
        reasoning=reply.reasoning,
        finish_reason=reply.finish_reason,
        cut_off=reply.cut_off,
        usage=reply.usage,
        served_model=reply.served_model,
        tool_calls=tuple(ToolUse(call.name, call.arguments) for call in reply.tool_calls),
    )
