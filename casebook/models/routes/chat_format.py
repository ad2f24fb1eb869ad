"""OpenAI's chat format, which the direct route and litellm both speak."""

from typing import Any

import msgspec
from msgspec import Struct

from casebook.models.replies import Completion, is_fault
from casebook.models.routes.wire import (
    PDF,
    Json,
    data_url,
    failure_inside,
    optional_text,
    original_of,
    token_count,
    tool_call_of,
)
from casebook.prompts import Media, Message, Original, Prompt, ToolCall

_PROTOCOL = "chat"
# Where providers keep the reasoning and signatures that they want back: on a message, and on a call.
_REPLAYED = (
    *("reasoning_content", "reasoning", "reasoning_details", "encrypted_content", "extra_content"),
    *("thinking_blocks", "reasoning_items"),
)
_REPLAYED_OF_A_CALL = ("extra_content", "provider_specific_fields")
_JOINED = ("content", "refusal", "reasoning_content", "reasoning", "encrypted_content")


class _ContentPart(Struct):
    type: str = "text"
    text: str = ""
    refusal: str = ""
    thinking: "str | list[_ContentPart]" = ""


class _Said(Struct):
    content: str | list[_ContentPart] | None = None
    refusal: str | None = None


def conversation_of(prompt: Prompt, provider: str) -> Json:
    """A request's messages and tools."""
    request: Json = {"messages": [chat_message(message, provider) for message in prompt.messages]}
    if prompt.tools:
        request["tools"] = function_tools(prompt)
    return request


def function_tools(prompt: Prompt) -> list[Json]:
    return [{"type": "function", "function": msgspec.to_builtins(tool)} for tool in prompt.tools]


def chat_message(message: Message, provider: str) -> Json:
    sent: Json = {"role": message.role, "content": message.content}
    if message.media:
        text = [{"type": "text", "text": message.content}] if message.content else []
        sent["content"] = [*(_attachment(media, provider) for media in message.media), *text]
    if message.tool_calls:
        sent["content"] = message.content or None
        sent["tool_calls"] = list(map(_call, message.tool_calls))
    if message.tool_call_id is not None:
        sent["tool_call_id"] = message.tool_call_id
    return sent | (original_of(message, _PROTOCOL) or {})


def _attachment(media: Media, provider: str) -> Json:
    if media.media_type != PDF:
        return {"type": "image_url", "image_url": {"url": data_url(media)}}
    if provider == "mistral":
        return {"type": "document_url", "document_url": data_url(media)}
    return {"type": "file", "file": {"filename": media.name, "file_data": data_url(media)}}


def _call(call: ToolCall) -> Json:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}


def completion_of(reply: Json) -> Completion:
    if not reply.get("choices"):
        raise failure_inside(reply.get("error") or (reply.get("message") and reply))
    choice = reply["choices"][0]
    if error := choice.get("error") or reply.get("error"):
        raise failure_inside(error)
    message, ending = choice.get("message") or {}, _ending(choice)
    if not message and ending == "stop":
        raise failure_inside(None)
    said = msgspec.convert(message, _Said)
    content, thinking = _text_and_thinking(said.content)
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    calls = tuple(
        tool_call_of(number, call.get("id"), call["function"]["name"], call["function"].get("arguments"))
        for number, call in enumerate(message.get("tool_calls") or (), 1)
    )
    return Completion(
        content or said.refusal or "",
        reasoning if isinstance(reasoning, str) else thinking,
        ending,
        calls,
        optional_text(reply.get("model")),
        *_token_counts(reply.get("usage") or choice.get("usage")),
        original=_original(message, calls),
    )


def _ending(choice: Json) -> str | None:
    """OpenRouter may say `stop` where the model's own provider gave up."""
    native = choice.get("native_finish_reason")
    return optional_text(native if native and is_fault(native) else choice.get("finish_reason") or None)


def _original(message: Json, calls: tuple[ToolCall, ...]) -> Original | None:
    own = {name: message[name] for name in _REPLAYED if message.get(name) is not None}
    if calls:
        own["content"] = message.get("content") or None  # within a tool loop, <think> is wanted back too
        own["tool_calls"] = [
            _call(call) | {name: sent[name] for name in _REPLAYED_OF_A_CALL if sent.get(name)}
            for call, sent in zip(calls, message["tool_calls"], strict=True)
        ]
    return Original(_PROTOCOL, own) if own else None


def _text_and_thinking(content: str | list[_ContentPart] | None) -> tuple[str, str]:
    if not isinstance(content, list):
        return content or "", ""
    text = "".join(
        part.text or part.refusal for part in content if part.type in ("text", "output_text", "refusal")
    )
    return text, "".join(_text_and_thinking(part.thinking)[0] for part in content)


def _token_counts(usage: Any) -> tuple[int | None, int | None, int | None, int | None]:
    """Input, output, cached and cache-written tokens."""
    given, written = token_count(usage, "prompt_tokens"), token_count(usage, "completion_tokens")
    total = token_count(usage, "total_tokens")
    # No prompt has 0 tokens, and 1 + 1 = 1 is FastGPT's placeholder.
    if not given or given == written == total == 1:
        return None, None, None, None
    if written is not None:
        # Some servers count reasoning, which is billed as output, only in the total.
        written = max(written, (total or 0) - given)
    details = usage.get("prompt_tokens_details")
    return (
        given,
        written,
        _first_count(
            (details, "cached_tokens"), (usage, "prompt_cache_hit_tokens"), (usage, "cached_tokens")
        ),
        _first_count(
            (details, "cache_write_tokens"),
            (details, "cache_creation_input_tokens"),
            (usage, "cache_creation_input_tokens"),
        ),
    )


def _first_count(*places: tuple[Any, str]) -> int | None:
    return next((count for place in places if (count := token_count(*place)) is not None), None)


class ChatAssembler:
    def __init__(self) -> None:
        self._reply: Json = {}
        self._message: Json = {"role": "assistant"}
        self._pieces: dict[str, list[Any]] = {}
        self._calls: list[Json] = []
        self._calls_by_index: dict[Any, Json] = {}
        self._details: list[Json] = []
        self._finish_reason: Any = None

    def add(self, piece: Json) -> bool:
        if not self._reply.get("model"):
            self._reply |= {name: piece[name] for name in ("id", "created", "model") if name in piece}
        if usage := piece.get("usage") or ("x_groq" in piece and piece["x_groq"].get("usage")):
            self._reply["usage"] = usage
        if not piece.get("choices"):
            return False
        choice, has_output = piece["choices"][0], False
        if choice.get("error"):
            raise failure_inside(choice["error"])
        if choice.get("usage"):
            self._reply["usage"] = choice["usage"]
        self._finish_reason = _ending(choice) or self._finish_reason
        for name, value in (choice.get("delta") or {}).items():
            if value is None or name == "role":
                continue
            if name in _JOINED:
                self._pieces.setdefault(name, []).append(value)
            elif name == "tool_calls":
                for call in value:
                    self._add_call(call)
            elif name == "reasoning_details":
                for detail in value:
                    self._add_detail(detail)
            elif name == "thinking_blocks":
                self._message.setdefault(name, []).extend(value)
            else:
                self._message[name] = value
            has_output = has_output or bool(value)
        return has_output

    def _add_call(self, part: Json) -> None:
        call = self._calls_by_index.get(part.get("index"))
        # Some servers give every call the same index, or none, and only a new id tells them apart.
        function = part.get("function") or {}
        is_another = call and part.get("id") and call["id"] not in (None, part["id"]) and function.get("name")
        if call is None or is_another:
            call = {"id": None, "type": "function", "function": {"name": "", "arguments": ""}}
            self._calls_by_index[part.get("index")] = call
            self._calls.append(call)
        call["id"] = call["id"] or part.get("id")
        call |= {name: part[name] for name in _REPLAYED_OF_A_CALL if part.get(name)}
        call["function"]["name"] = function.get("name") or call["function"]["name"]
        if isinstance(arguments := function.get("arguments"), str):
            call["function"]["arguments"] += arguments
        elif arguments:
            call["function"]["arguments"] = arguments

    def _add_detail(self, part: Json) -> None:
        """OpenRouter sends each block of reasoning in parts, and wants it back in one."""
        last = self._details[-1] if self._details else {}
        if "data" in part or not last or any(last.get(name) != part.get(name) for name in ("type", "index")):
            self._details.append(part)
            return
        for name, value in part.items():
            if value:
                last[name] = (last.get(name) or "") + value if name in ("text", "summary") else value

    def whole(self) -> Json | None:
        if not self._finish_reason:
            return None
        message = self._message | {name: _joined(pieces) for name, pieces in self._pieces.items()}
        message |= {"tool_calls": self._calls} if self._calls else {}
        message |= {"reasoning_details": self._details} if self._details else {}
        choice = {"index": 0, "message": message, "finish_reason": self._finish_reason}
        return self._reply | {"object": "chat.completion", "choices": [choice]}


def _joined(pieces: list[Any]) -> Any:
    """Mistral mixes plain text with lists of parts."""
    if all(isinstance(piece, str) for piece in pieces):
        return "".join(pieces)
    lists = (
        [{"type": "text", "text": piece}] if isinstance(piece, str) else piece for piece in pieces if piece
    )
    return [part for parts in lists for part in parts]
