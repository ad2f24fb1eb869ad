"""A conversation: each further question is asked after the target's own reply to the last."""

from collections.abc import Awaitable, Callable, Sequence

from msgspec.structs import replace

from casebook.prompts import Attempt, Message, Turn, total_usage
from casebook.targets.protocol import TargetInput


async def converse(asked: TargetInput, ask: Callable[[tuple[Message, ...]], Awaitable[Attempt]]) -> Attempt:
    """Call `ask` once for each turn, with the messages so far, and join the attempts."""
    messages = asked.prompt.messages
    attempts = [await ask(messages)]
    if not asked.next_turns:
        return attempts[0]
    questions = [messages[-1].content, *asked.next_turns]
    for question in asked.next_turns:
        messages += (Message("assistant", attempts[-1].text), Message("user", question))
        attempts.append(await ask(messages))
    return _joined(questions, attempts)


def _joined(questions: Sequence[str], attempts: Sequence[Attempt]) -> Attempt:
    reported = [each.sources for each in attempts if each.sources is not None]
    return replace(
        attempts[-1],
        cut_off=any(each.cut_off for each in attempts),
        usage=total_usage(each.usage for each in attempts),
        steps=tuple(step for each in attempts for step in each.steps),
        sources=tuple(dict.fromkeys(one for each in reported for one in each)) if reported else None,
        tool_calls=tuple(call for each in attempts for call in each.tool_calls),
        turns=tuple(
            Turn(question, each.text, each.sources, each.tool_calls)
            for question, each in zip(questions, attempts, strict=False)
        ),
    )
