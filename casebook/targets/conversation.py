"""A conversation: each further question is asked after the target's own reply to the last."""

from collections.abc import Awaitable, Callable, Sequence

from msgspec.structs import replace

from casebook.errors import Fault, Outage
from casebook.prompts import Attempt, Message, Turn, total_usage
from casebook.targets.protocol import TargetInput
from casebook.targets.trace import charged


async def converse(asked: TargetInput, ask: Callable[[tuple[Message, ...]], Awaitable[Attempt]]) -> Attempt:
    """Call `ask` once for each turn, with the messages so far, and join the attempts.

    An empty or cut-off reply fails its case, so nothing more is asked after one.
    """
    messages = asked.prompt.messages
    attempts = [await ask(messages)]
    if not asked.next_turns:
        return attempts[0]
    questions = [messages[-1].content, *asked.next_turns]
    for question in asked.next_turns:
        last = attempts[-1]
        if last.cut_off or not (last.text.strip() or last.tool_calls):
            break
        messages += (Message("assistant", last.text), Message("user", question))
        try:
            attempts.append(await ask(messages))
        except Fault as fault:
            message = str(fault) if isinstance(fault, Outage) else f"In turn {len(attempts) + 1}: {fault}"
            raise charged(fault, total_usage(each.usage for each in attempts), message) from fault
    return _joined(questions, attempts)


def refuse_turns_and_tools(asked: TargetInput, who: str) -> None:
    """For a target that runs a loop of its own."""
    if asked.next_turns or asked.prompt.tools:
        part = "next_turns" if asked.next_turns else "tools"
        raise Fault(f"{who} cannot be given this case's {part}. Run it in model mode, or clear that cell.")


def _joined(questions: Sequence[str], attempts: Sequence[Attempt]) -> Attempt:
    reported = [each.sources for each in attempts if each.sources is not None]
    return replace(
        attempts[-1],
        reasoning="\n\n".join(each.reasoning for each in attempts if each.reasoning),
        usage=total_usage(each.usage for each in attempts),
        steps=tuple(step for each in attempts for step in each.steps),
        sources=tuple(dict.fromkeys(one for each in reported for one in each)) if reported else None,
        tool_calls=tuple(call for each in attempts for call in each.tool_calls),
        turns=tuple(
            Turn(question, each.text, each.sources, each.tool_calls)
            for question, each in zip(questions, attempts, strict=False)
        ),
    )
