"""From what a provider sent to a `Reply`: reasoning set apart, and blocks told from answers."""

import re
import time

from msgspec import Struct

from casebook.errors import Fault
from casebook.models.failures import Failure, Kind
from casebook.models.model import Price
from casebook.models.prices import cost_of
from casebook.prompts import Original, Reply, ToolCall, Usage
from casebook.text import excerpt, printable

_OPENING = re.compile(
    r"\s*(?:<(?P<tag>think|thinking|thought|reasoning|seed:think)>|(?P<mark>\[THINK\]|◁think▷|<\|channel>thought))",
    re.I,
)
_CLOSING_MARKS = {"[think]": "[/think]", "◁think▷": "◁/think▷", "<|channel>thought": "<channel|>"}
# Some chat templates end the prompt with the opening tag, so the reply holds only the closing one.
_LONE_CLOSING = re.compile(r"^</think>|</think>[ \t]*\r?$", re.M)
# gpt-oss's channels, as they come from a server that does not parse them.
_CHANNEL = re.compile(r"\s*(?:<\|start\|>)?(?:assistant)?<\|channel\|>(\w+)[^\n]{0,200}?<\|message\|>")
_CHANNEL_END = re.compile(r"<\|(?:end|return|call)\|>|(?=<\|start\|>|<\|channel\|>)|\Z")
_BARE_CHANNELS = re.compile(r"\s*analysis(?=\S)(.*?)assistantfinal(.*)", re.S)  # their markers taken out

# Finish reasons, in lower case. A reply with any other is not graded.
COMPLETE = {
    "stop",
    "tool_calls",
    "function_call",
    "eos",
    "eos_token",
    "end_turn",
    "stop_sequence",
    "tool_use",
}
COMPLETE |= {"complete", "completed", "tool_call"}
CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"}
# The server gave up part of the way through, and may do better next time.
_ABANDONED = {"error", "abort", "network_error", "insufficient_system_resource", "malformed_function_call"}
_FILTERED = {"content_filter", "content_filtered", "sensitive", "refusal", "guardrail_intervened", "safety"}
_FILTERED |= {"recitation", "blocklist", "prohibited_content", "spii", "image_safety", "language", "other"}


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
    original: Original | None = None
    first_token_at: float | None = None  # by `time.perf_counter`


def require_finished(completion: Completion) -> None:
    """Raise the `Failure` of a reply that is worth asking for again."""
    reason = completion.finish_reason
    if reason and reason.lower() in _ABANDONED:
        raise Failure(Kind.BROKEN, "a reply that the server did not finish", f"it gave the reason {reason}")
    if not (reason or completion.content.strip() or completion.tool_calls):
        raise Failure(Kind.BROKEN, "an empty reply with no finish reason")
    if reason == "tool_calls" and not (completion.tool_calls or completion.content.strip()):
        raise Failure(
            Kind.BROKEN, "a reply with no answer in it", "The server left out the model's tool call."
        )


def is_fault(reason: object) -> bool:
    return isinstance(reason, str) and (reason.lower() in _ABANDONED or reason.lower() in _FILTERED)


def split_reasoning(raw: str) -> tuple[str, str, bool]:
    """The visible text, the reasoning, and whether the reasoning was never closed.

    Only tags that lead the reply count, so an answer that merely mentions `<think>` is left whole.
    """
    if _CHANNEL.match(raw):
        return _split_channels(raw)
    if bare := _BARE_CHANNELS.match(raw):
        return bare[2].strip(), bare[1].strip(), False
    thoughts: list[str] = []
    position = 0
    while opening := _OPENING.match(raw, position):
        mark = f"</{opening['tag']}>" if opening["tag"] else _CLOSING_MARKS[opening["mark"].lower()]
        closing = re.compile(re.escape(mark), re.I).search(raw, opening.end())
        if not closing:
            return "", "\n\n".join([*thoughts, raw[opening.end() :].strip()]), True
        thoughts.append(raw[opening.end() : closing.start()].strip())
        position = closing.end()
    if thoughts:
        return raw[position:].strip(), "\n\n".join(filter(None, thoughts)), False
    if "</think>" in raw and "<think>" not in raw and (closing := _LONE_CLOSING.search(raw)):
        return raw[closing.end() :].strip(), raw[: closing.start()].strip(), False
    return raw, "", False


def _split_channels(raw: str) -> tuple[str, str, bool]:
    finals: list[str] = []
    thoughts: list[str] = []
    position = 0
    while (header := _CHANNEL.search(raw, position)) and (end := _CHANNEL_END.search(raw, header.end())):
        (finals if header[1] == "final" else thoughts).append(raw[header.end() : end.start()].strip())
        position = end.end()
    if not finals and (rest := raw[position:].strip()) and not rest.startswith("<|"):
        finals.append(rest)  # some servers take out only the last channel's markers
    return "\n\n".join(finals), "\n\n".join(thoughts), not finals


def reply_of(completion: Completion, name: str, price: Price | None, started: float) -> Reply:
    """`started` is when the request was made, by `time.perf_counter`."""
    latency_ms = round((time.perf_counter() - started) * 1000)
    tokens = completion.input_tokens, completion.output_tokens, completion.cached_tokens
    first = completion.first_token_at
    cost = cost_of(price, *tokens, completion.cache_write_tokens)
    usage = Usage(*tokens, cost, latency_ms, None if first is None else round((first - started) * 1000))
    text, reasoning, unclosed = split_reasoning(completion.content)
    reason = (completion.finish_reason or "stop").lower()
    if reason not in COMPLETE and reason not in CUT_OFF:
        what = "'s content filter blocked the reply" if reason in _FILTERED else " ended the reply early"
        words = printable(excerpt(completion.finish_reason or "", 80))
        raise Fault(
            f'{name}: the provider{what}, with the reason "{words}".', completion.content or None, usage
        )
    return Reply(
        text=text,
        raw=completion.content,
        reasoning="\n\n".join(filter(None, [completion.reasoning, reasoning])),
        finish_reason=completion.finish_reason,
        cut_off=unclosed or reason in CUT_OFF,
        usage=usage,
        tool_calls=completion.tool_calls,
        served_model=completion.served_model,
        original=completion.original,
    )
