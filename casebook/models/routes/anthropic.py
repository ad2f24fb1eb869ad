"""Anthropic's Messages protocol."""

import re
from typing import Any

from casebook.models.failures import Failure
from casebook.models.http import HttpClient
from casebook.models.listings import Listing, listing_of
from casebook.models.model import ModelSpec
from casebook.models.prices import estimate_tokens
from casebook.models.replies import Completion
from casebook.models.routes.direct import DirectRoute
from casebook.models.routes.wire import (
    NO_ANSWER,
    PDF,
    Json,
    arguments_of,
    as_list,
    base64_of,
    effort_of,
    failure_inside,
    merged,
    optional_text,
    original_of,
    parse_json,
    token_count,
    tool_call_of,
    unsupported,
)
from casebook.prompts import Message, Original, Prompt, Sampling

_PROTOCOL = "anthropic"
_BUDGETS = {"minimal": 1024, "low": 1024, "medium": 2048, "high": 4096, "xhigh": 8192, "max": 16384}
_LACKS = ("frequency_penalty", "logit_bias", "logprobs", "presence_penalty", "seed", "top_logprobs")
_ENDINGS = {"end_turn": "stop", "stop_sequence": "stop", "tool_use": "tool_calls", "max_tokens": "length"}
_LARGEST_IF_UNLISTED = 64_000  # Anthropic's refusal names the true one
_ROOM_FOR_OTHERS = 4096  # for other makers' models on this protocol, beyond any thinking budget
_TOO_MANY = re.compile(r"max_tokens: \d+ > (\d+)")
_SHORTEST_CACHED = 1024
_TOKENS_BEYOND_ESTIMATE = 1.3  # Anthropic's tokens are short, and to mark too short a text costs nothing


class AnthropicRoute(DirectRoute):
    def __init__(self, spec: ModelSpec, key: str | None, http: HttpClient) -> None:
        super().__init__(spec, key, http)
        self._endpoint = self._address("/v1/messages", "/v1")
        self._listing = listing_of(spec.model)
        unlisted = _LARGEST_IF_UNLISTED if self._model.startswith("claude") else 0
        self._largest = int(self._listing.max_output_tokens or unlisted)

    def _own_headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def _url(self, streamed: bool) -> str:
        return self._endpoint

    def _request(self, prompt: Prompt, sampling: Sampling, streamed: bool) -> Json:
        settings, limit = self._settings(sampling)
        request = {"model": self._model, **_translated(settings, self._listing)}
        budget = token_count(request.get("thinking"), "budget_tokens") or 0
        request["max_tokens"] = limit or self._largest or budget + _ROOM_FOR_OTHERS
        if system := self._system(prompt):
            request["system"] = system
        request["messages"] = _turns(prompt)
        if prompt.tools:
            request["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in prompt.tools
            ]
        return request | {"stream": True} if streamed else request

    def _system(self, prompt: Prompt) -> list[Json]:
        texts = [each.content for each in prompt.messages if each.role == "system" and each.content.strip()]
        blocks: list[Json] = [{"type": "text", "text": text} for text in texts]
        shortest = self._listing.prompt_cache_min_tokens or _SHORTEST_CACHED
        if prompt.shares_system and sum(map(estimate_tokens, texts)) * _TOKENS_BEYOND_ESTIMATE >= shortest:
            blocks[-1]["cache_control"] = {"type": "ephemeral"}
        return blocks

    def _adapt(self, failure: Failure, prompt: Prompt, request: Json) -> bool:
        found = _TOO_MANY.search(failure.detail)
        if found:
            self._largest = int(found[1])
        return bool(found)

    def _assembler(self) -> "_MessageAssembler":
        return _MessageAssembler()

    def _completion(self, reply: Json, request: Json) -> Completion:
        if reply.get("error") or "content" not in reply:
            raise failure_inside(reply.get("error"))
        blocks = [block for block in reply["content"] or () if block["type"] != "text" or block["text"]]
        uses = [block for block in blocks if block["type"] == "tool_use"]
        usage = reply.get("usage")
        # Anthropic counts the tokens of its cache apart from the other input.
        fresh, read, written = (
            token_count(usage, f"{kind}input_tokens") for kind in ("", "cache_read_", "cache_creation_")
        )
        given = (fresh or 0) + (read or 0) + (written or 0) or None
        ending = optional_text(reply.get("stop_reason") or None)
        is_plain = all(block["type"] == "text" for block in blocks)
        return Completion(
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            "\n\n".join(block["thinking"] for block in blocks if block.get("thinking")),
            _ENDINGS.get(ending or "", ending),
            tuple(
                tool_call_of(n, use.get("id"), use["name"], use.get("input")) for n, use in enumerate(uses, 1)
            ),
            optional_text(reply.get("model")),
            given,
            given and token_count(usage, "output_tokens"),
            read,
            written,
            original=None if is_plain else Original(_PROTOCOL, blocks),
        )


def _translated(settings: Json, listing: Listing) -> Json:
    """OpenAI's names for settings mean the same here. Anthropic's own are sent as they are."""
    if lacking := next((name for name in _LACKS if name in settings), None):
        raise unsupported(lacking)
    if "stop" in settings:
        settings["stop_sequences"] = as_list(settings.pop("stop"))
    if "user" in settings:
        settings["metadata"] = {"user_id": settings.pop("user")}
    if isinstance(thinking := settings.get("thinking"), dict):
        settings = merged(_in_its_own_form(settings.pop("thinking"), listing), settings)
    if (effort := effort_of(settings.pop("reasoning_effort", None))) is not None and not thinking:
        settings = merged(_thinking_for(effort, listing), settings)
    elif effort is not None and listing.supports_adaptive_thinking:
        settings = merged(_thinking_for(effort, listing) | {"thinking": {}}, settings)
    return settings


def _thinking_for(effort: Any, listing: Listing) -> Json:
    if effort == "none":
        if listing.supports_between_tools_thinking:
            return {"thinking": {"type": "between_tools"}}
        if listing.thinking_always_on:
            raise unsupported("reasoning_effort", effort)
        return {"thinking": {"type": "disabled"}} if listing.thinking_on_by_default else {}
    if str(effort) not in _BUDGETS:
        raise unsupported("reasoning_effort", effort)
    if not listing.supports_adaptive_thinking:
        return {"thinking": {"type": "enabled", "budget_tokens": _BUDGETS[effort]}}
    return {
        "thinking": {"type": "adaptive", "display": "summarized"},
        "output_config": {"effort": "low" if effort == "minimal" else effort},
    }


def _in_its_own_form(thinking: Json, listing: Listing) -> Json:
    """Older models take a budget, and newer ones an effort. Either serves for both."""
    kind, is_adaptive = thinking.get("type"), listing.supports_adaptive_thinking
    if kind == "disabled" and listing.supports_between_tools_thinking:
        return _thinking_for("none", listing)
    if kind == "adaptive" and listing.litellm_provider and not is_adaptive:
        return _thinking_for("medium", listing)
    if kind == "enabled" and is_adaptive and not listing.supports_legacy_thinking:
        budget = token_count(thinking, "budget_tokens") or 0
        levels = ["xhigh"] * bool(listing.supports_xhigh_reasoning_effort) + ["high", "medium"]
        effort = next((level for level in levels if budget >= _BUDGETS[level]), "low")
        return {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort}}
    return {"thinking": thinking}


def _turns(prompt: Prompt) -> list[Json]:
    """The results of one reply's calls must share a turn."""
    turns: list[Json] = []
    for message in prompt.messages:
        if message.role != "system":
            role = "assistant" if message.role == "assistant" else "user"
            if not turns or turns[-1]["role"] != role:
                turns.append({"role": role, "content": []})
            turns[-1]["content"] += original_of(message, _PROTOCOL) or _blocks(message)
    return turns


def _blocks(message: Message) -> list[Json]:
    if message.role == "tool":
        return [{"type": "tool_result", "tool_use_id": message.tool_call_id, "content": message.content}]
    blocks: list[Json] = [
        {
            "type": "document" if media.media_type == PDF else "image",
            "source": {"type": "base64", "media_type": media.media_type, "data": base64_of(media)},
        }
        for media in message.media
    ]
    blocks += [{"type": "text", "text": message.content}] if message.content.strip() else []
    blocks += [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_of(call)}
        for call in message.tool_calls
    ]
    return blocks or [{"type": "text", "text": NO_ANSWER}]


class _MessageAssembler:
    def __init__(self) -> None:
        self._reply: Json = {"usage": {}}
        self._blocks: dict[int, Json] = {}
        self._pieces: dict[tuple[int, str], list[str]] = {}

    def add(self, piece: Json) -> bool:
        match piece.get("type"):
            case "content_block_delta":
                for name, value in piece["delta"].items():
                    if name != "type" and isinstance(value, str):
                        self._pieces.setdefault((piece["index"], name), []).append(value)
                return True
            case "content_block_start":
                self._blocks[piece["index"]] = piece["content_block"]
            case "message_start":
                self._reply = piece["message"] | {"usage": piece["message"].get("usage") or {}}
            case "message_delta":
                self._reply |= {name: value for name, value in piece["delta"].items() if value is not None}
                self._reply["usage"] |= {
                    name: count for name, count in (piece.get("usage") or {}).items() if count
                }
        return False

    def whole(self) -> Json | None:
        if not self._reply.get("stop_reason"):
            return None
        for (index, name), pieces in self._pieces.items():
            block, text = self._blocks[index], "".join(pieces)
            if name != "partial_json":
                block[name] = (block.get(name) or "") + text
            elif text and self._reply["stop_reason"] == "tool_use":  # at any other ending it may be cut
                block["input"] = parse_json(text.encode(errors="replace"))
        return self._reply | {"content": list(self._blocks.values())}
