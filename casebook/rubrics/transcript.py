"""An attempt as rules see it: its turns, each with a reply, its sources and its tool calls."""

from collections.abc import Sequence
from itertools import pairwise

from casebook.cases.case import Rule
from casebook.prompts import Attempt, ToolUse, Turn
from casebook.text import excerpt


def turns_of(attempt: Attempt) -> tuple[Turn, ...]:
    """A lone answer is one turn, whose question is left blank."""
    return attempt.turns or (Turn("", attempt.text, attempt.sources, calls_of(attempt)),)


def calls_of(attempt: Attempt) -> tuple[ToolUse, ...]:
    """An agent's calls are among its steps, each followed by what it got."""
    if attempt.tool_calls or not attempt.steps:
        return attempt.tool_calls
    return tuple(
        ToolUse(got.tool, called.text, got.text)
        for called, got in pairwise(attempt.steps)
        if (called.kind, got.kind) == ("called", "got") and got.tool
    )


def turns_for(rule: Rule, turns: Sequence[Turn]) -> Sequence[Turn]:
    """Those that a rule is about."""
    return turns if rule.turn is None else turns[rule.turn - 1 : rule.turn]


def replies_in(turns: Sequence[Turn]) -> str:
    return "\n\n".join(turn.answer for turn in turns)


def spelled(call: ToolUse, length: int = 120) -> str:
    """A call on one line, for a person."""
    return f"{excerpt(call.name)}({excerpt(call.arguments, length) if call.arguments != '{}' else ''})"


def context_in(turns: Sequence[Turn]) -> str:
    """All that the turns hold besides their questions and replies."""
    calls = (f"{c.name} {c.arguments} {c.result or ''}" for turn in turns for c in turn.tool_calls)
    return "\n".join([*calls, *(source for turn in turns for source in turn.sources or ())])
