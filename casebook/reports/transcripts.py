"""An answer's turns, sources and tool calls: as parts of a result, and as text for people."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from casebook.prompts import Attempt, ToolUse, Turn
from casebook.rubrics.transcript import spelled, turns_of
from casebook.text import excerpt

Labelled = Callable[[int, str], str]  # a turn's text with its number

_LONGEST_SOURCE, _LONGEST_CALL = 600, 300


class CallResult(Struct, gc=False):
    """`arguments` is the text as it came where that is no JSON object."""

    name: str
    arguments: dict[str, Any] | str
    result: str | None


class TurnResult(Struct, gc=False):
    question: str
    answer: str
    sources: list[str] | None
    tool_calls: list[CallResult]


class RetrievalFailures(Struct):
    """Failures of the cases that have `retrieved:` rules, by what is to be mended."""

    search_missed: int
    model_misread: int


def call_results(calls: Iterable[ToolUse]) -> list[CallResult]:
    return [CallResult(call.name, _parsed(call.arguments), call.result) for call in calls]


def turn_results(turns: Iterable[Turn]) -> list[TurnResult]:
    return [TurnResult(t.question, t.answer, listed(t.sources), call_results(t.tool_calls)) for t in turns]


def listed(sources: Sequence[str] | None) -> list[str] | None:
    return None if sources is None else list(sources)


def _parsed(arguments: str) -> dict[str, Any] | str:
    # Very deep nesting could be read here, and then not be written out as JSON.
    if arguments.count("{") + arguments.count("[") > 200:
        return arguments
    try:
        return msgspec.json.decode(arguments, type=dict[str, Any])
    except msgspec.MsgspecError:
        return arguments


def numbered_turns(texts: Sequence[str], label: Labelled) -> str:
    """A lone text gets no number, and blank ones are left out."""
    if len(texts) == 1:
        return texts[0]
    return "\n".join(label(number, text) for number, text in enumerate(texts, 1) if text)


def answer_text(attempt: Attempt, label: Labelled) -> str:
    """A reply that is only a call shows as that call."""
    turns = attempt.turns or [Turn("", attempt.text, tool_calls=attempt.tool_calls)]
    texts = [turn.answer or "\n".join(f"→ {spelled(call)}" for call in turn.tool_calls) for turn in turns]
    return numbered_turns(texts, label)


def sources_text(attempt: Attempt, label: Labelled, none_found: str) -> str:
    def of(sources: Sequence[str] | None) -> str:
        lines = (f"[{n}] {excerpt(source, _LONGEST_SOURCE)}" for n, source in enumerate(sources or (), 1))
        return "" if sources is None else "\n".join(lines) or none_found

    return numbered_turns([of(turn.sources) for turn in attempt.turns] or [of(attempt.sources)], label)


def calls_text(attempt: Attempt, label: Labelled) -> str:
    def of(call: ToolUse) -> str:
        result = f" → {excerpt(call.result, _LONGEST_CALL)}" if call.result else ""
        return spelled(call, _LONGEST_CALL) + result

    return numbered_turns(["\n".join(map(of, turn.tool_calls)) for turn in turns_of(attempt)], label)
