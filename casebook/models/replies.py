"""From what a provider sent to a `Reply`: reasoning set apart, and blocks told from answers."""

import re
import time

from msgspec import Struct

from casebook.errors import Fault
from casebook.models.model import Price
from casebook.models.prices import cost_of
from casebook.prompts import Reply, ToolCall, Usage

_OPENING = re.compile(r"\s*<(think|thinking|reasoning)>", re.I)
# Some chat templates end the prompt with the opening tag, so the reply holds only the closing one.
_LONE_CLOSING = re.compile(r"^</think>|</think>[ \t]*\r?$", re.M)
CUT_OFF = {"length", "max_tokens", "model_length", "model_context_window_exceeded"}


class Completion(Struct, frozen=True):
    """What a route hands back. `input_tokens` includes those read from and written to a cache."""

    content: str
    reasoning: str = ""
    finish_reason: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    served_model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


def split_reasoning(raw: str) -> tuple[str, str, bool]:
    """The visible text, the reasoning, and whether the reasoning was never closed.

    Only tags that lead the reply count, so an answer that merely mentions `<think>` is left whole.
    """
    thoughts: list[str] = []
    position = 0
    while opening := _OPENING.match(raw, position):
        closing = re.compile(f"</{opening[1]}>", re.I).search(raw, opening.end())
        if not closing:
            return "", "\n\n".join([*thoughts, raw[opening.end() :].strip()]), True
        thoughts.append(raw[opening.end() : closing.start()].strip())
        position = closing.end()
    if thoughts:
        return raw[position:].strip(), "\n\n".join(filter(None, thoughts)), False
    if "</think>" in raw and "<think>" not in raw and (closing := _LONE_CLOSING.search(raw)):
        return raw[closing.end() :].strip(), raw[: closing.start()].strip(), False
    return raw, "", False


def reply_of(completion: Completion, name: str, price: Price | None, started: float) -> Reply:
    """`started` is when the request was made, by `time.perf_counter`."""
    latency_ms = round((time.perf_counter() - started) * 1000)
    tokens = completion.input_tokens, completion.output_tokens, completion.cached_tokens
    usage = Usage(*tokens, cost_of(price, *tokens, completion.cache_write_tokens), latency_ms)
    text, reasoning, unclosed = split_reasoning(completion.content)
    if completion.finish_reason == "content_filter" and not text.strip():
        raise Fault(f"{name}: the provider's content filter blocked the reply.", usage=usage)
    return Reply(
        text=text,
        raw=completion.content,
        reasoning="\n\n".join(filter(None, [completion.reasoning, reasoning])),
        finish_reason=completion.finish_reason,
        cut_off=unclosed or (completion.finish_reason or "").lower() in CUT_OFF,
        usage=usage,
        tool_calls=completion.tool_calls,
        served_model=completion.served_model,
    )
