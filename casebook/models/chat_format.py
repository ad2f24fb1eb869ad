"""OpenAI's chat format, which the direct route and litellm both speak."""

import json
from typing import Any

import msgspec
from msgspec import Struct

from casebook.models.failures import Failure, Kind, failure_of
from casebook.models.model import ModelSpec
from casebook.models.replies import Completion
from casebook.prompts import Message, Prompt, Sampling, ToolCall

# The server gave up part of the way through, so the text is not the model's answer.
ABANDONED = ("error", "abort", "insufficient_system_resource", "malformed_function_call")


class _Function(Struct):
    name: str
    arguments: Any = None


class _ToolCall(Struct):
    function: _Function
    id: str | None = None


class _ContentPart(Struct):
    type: str = "text"
    text: str = ""
    refusal: str = ""
    thinking: "str | list[_ContentPart]" = ""


class _Message(Struct):
    content: str | list[_ContentPart] | None = None
    refusal: str | None = None
    reasoning_content: Any = None
    reasoning: Any = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(Struct):
    message: _Message | None = None
    finish_reason: str | None = None


class _Response(Struct):
    choices: list[_Choice] | None = None
    model: str | None = None
    usage: Any = None
    error: Any = None


def request_of(
    spec: ModelSpec, prompt: Prompt, sampling: Sampling, limit_name: str = "max_tokens"
) -> dict[str, Any]:
    """All of a request but the model's name. A run's sampling beats the model's own parameters."""
    request = {**spec.parameters, "messages": [_message(message) for message in prompt.messages]}
    if prompt.tools:
        request["tools"] = [
            {"type": "function", "function": msgspec.to_builtins(tool)} for tool in prompt.tools
        ]
    if sampling.temperature is not None:
        request["temperature"] = sampling.temperature
    if sampling.max_tokens is not None:
        if "max_completion_tokens" in request:
            limit_name = "max_completion_tokens"
        request.pop("max_tokens", None)
        request[limit_name] = sampling.max_tokens
    return request


def _message(message: Message) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.tool_calls:
        sent["content"] = message.content or None
        sent["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.tool_calls
        ]
    if message.tool_call_id is not None:
        sent["tool_call_id"] = message.tool_call_id
    return sent


def parse_json(body: bytes) -> Any:
    try:
        try:
            return msgspec.json.decode(body)
        except (msgspec.DecodeError, UnicodeDecodeError):
            # Unlike msgspec, this takes a lone surrogate or a raw control character inside a string.
            return json.loads(body.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        raise Failure(Kind.BROKEN, "a reply that is not JSON", failure_of(200, {}, body).detail) from None


def completion_of(data: Any) -> Completion:
    try:
        response = msgspec.convert(data, _Response)
    except (msgspec.ValidationError, RecursionError) as error:
        raise Failure(Kind.BROKEN, "a reply that is not a chat completion", str(error)) from None
    if not response.choices:
        raise _failure_inside(response.error)
    choice = response.choices[0]
    message = choice.message or _Message()
    content, thinking = _text_and_thinking(message.content)
    content = content or message.refusal or ""
    said_nothing = not (content or message.tool_calls or choice.finish_reason) and message.content is None
    if choice.finish_reason in ABANDONED or said_nothing:
        raise Failure(Kind.BROKEN, "a reply that the server did not finish")
    reasoning = message.reasoning_content or message.reasoning
    return Completion(
        content,
        reasoning if isinstance(reasoning, str) else thinking,
        choice.finish_reason,
        tuple(_tool_call(call, number) for number, call in enumerate(message.tool_calls or (), 1)),
        response.model,
        *_token_counts(response.usage),
    )


def _failure_inside(error: Any) -> Failure:
    """Some gateways send an error under the status 200."""
    if not error:
        return Failure(Kind.BROKEN, "a reply with no answer in it")
    code = error.get("code") if isinstance(error, dict) else None
    status = code if isinstance(code, int) and 400 <= code < 600 else 502
    return failure_of(status, {}, json.dumps(error).encode())


def _text_and_thinking(content: str | list[_ContentPart] | None) -> tuple[str, str]:
    if not isinstance(content, list):
        return content or "", ""
    text = "".join(
        part.text or part.refusal for part in content if part.type in ("text", "output_text", "refusal")
    )
    return text, "".join(_text_and_thinking(part.thinking)[0] for part in content)


def _tool_call(call: _ToolCall, number: int) -> ToolCall:
    arguments = call.function.arguments
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {}, ensure_ascii=False)
    return ToolCall(call.id or f"call_{number}", call.function.name, text)


def _token_counts(usage: Any) -> tuple[int | None, int | None, int | None, int | None]:
    """Input, output, cached and cache-written tokens. No prompt has 0 tokens, so that means unknown."""
    given, written = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
    if not given:
        return None, None, None, None
    if written is not None:
        # Some servers count reasoning, which is billed as output, only in the total.
        written = max(written, (_count(usage, "total_tokens") or 0) - given)
    cached = _count(usage.get("prompt_tokens_details"), "cached_tokens")
    if cached is None:
        cached = _count(usage, "prompt_cache_hit_tokens")
    return given, written, cached, _count(usage, "cache_creation_input_tokens")


def _count(counts: Any, name: str) -> int | None:
    value = counts.get(name) if isinstance(counts, dict) else None
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**40 else None
