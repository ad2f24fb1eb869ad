"""Gemini's generateContent protocol."""

import re
from typing import Any
from urllib.parse import quote

from casebook.models.http import HttpClient
from casebook.models.listings import listing_of
from casebook.models.model import ModelSpec
from casebook.models.replies import Completion
from casebook.models.routes.direct import DirectRoute
from casebook.models.routes.wire import (
    NO_ANSWER,
    Json,
    arguments_of,
    as_list,
    base64_of,
    effort_of,
    failure_inside,
    optional_text,
    original_of,
    token_count,
    tool_call_of,
    unsupported,
)
from casebook.prompts import Message, Original, Prompt, Sampling

_PROTOCOL = "gemini"
_RENAMED = {"stop": "stopSequences", "logprobs": "responseLogprobs", "top_logprobs": "logprobs"}
_BESIDE_THE_CONFIG = ("safetySettings", "cachedContent", "toolConfig", "labels")
_BUDGETS = {"none": 0, "disable": 0, "minimal": 128, "low": 1024, "medium": 2048, "high": 4096}
_SMALLEST_BUDGETS = {"gemini-2.5-flash-lite": 512, "gemini-2.5-flash": 1}
_TAKES_A_LEVEL = re.compile(r"gemini-([3-9]|\d\d|(flash|flash-lite|pro)-latest)")


class GeminiRoute(DirectRoute):
    def __init__(self, spec: ModelSpec, key: str | None, http: HttpClient) -> None:
        super().__init__(spec, key, http)
        if self._base.hostname == self._row.host and not self._base.path.strip("/"):
            self._base = self._base._replace(path="/v1beta")
        path = f"/models/{quote(self._model.removeprefix('models/'))}"
        self._whole = self._address(f"{path}:generateContent", "/models")
        self._streamed = self._address(f"{path}:streamGenerateContent", "/models", query="alt=sse")

    def _own_headers(self, key: str | None) -> dict[str, str]:
        return {"x-goog-api-key": key} if key else {}

    def _url(self, streamed: bool) -> str:
        return self._streamed if streamed else self._whole

    def _request(self, prompt: Prompt, sampling: Sampling, streamed: bool) -> Json:
        settings, limit = self._settings(sampling)
        config = self._config(settings) | ({"maxOutputTokens": limit} if limit else {})
        request = {name: config.pop(name) for name in _BESIDE_THE_CONFIG if name in config}
        if system := [
            {"text": each.content} for each in prompt.messages if each.role == "system" and each.content
        ]:
            request["systemInstruction"] = {"parts": system}
        request["contents"] = _contents(prompt)
        if prompt.tools:
            declarations = [
                {"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters}
                for tool in prompt.tools
            ]
            request["tools"] = [{"functionDeclarations": declarations}]
        return request | {"generationConfig": config} if config else request

    def _config(self, settings: Json) -> Json:
        """OpenAI's names for settings mean the same here. Gemini's own may be in either of its spellings."""
        config: Json = {}
        for name, value in settings.items():
            if name == "reasoning_effort":
                config["thinkingConfig"] = self._thinking_for(effort_of(value))
            elif name == "thinking":
                config["thinkingConfig"] = _thinking_within(value)
            elif name == "response_format":
                config |= _format(value)
            elif name != "user":  # who is asking has no bearing on the reply, and no place here
                own = _RENAMED.get(name) or re.sub(r"_(.)", lambda letter: letter[1].upper(), name)
                config[own] = as_list(value) if name == "stop" else value
        return config

    def _thinking_for(self, effort: Any) -> Json:
        if str(effort) not in _BUDGETS:
            raise unsupported("reasoning_effort", effort)
        shown = {"includeThoughts": _BUDGETS[effort] > 0}
        if not _TAKES_A_LEVEL.match(self._model):
            smallest = (tokens for name, tokens in _SMALLEST_BUDGETS.items() if name in self._model)
            budget = next(smallest, _BUDGETS[effort]) if effort == "minimal" else _BUDGETS[effort]
            return {"thinkingBudget": budget} | shown
        has_minimal = listing_of(self._spec.model).supports_minimal_reasoning_effort
        lowest = "minimal" if has_minimal or (has_minimal is None and "flash" in self._model) else "low"
        return {"thinkingLevel": effort if effort in ("low", "medium", "high") else lowest} | shown

    def _assembler(self) -> "_ContentAssembler":
        return _ContentAssembler()

    def _completion(self, reply: Json, request: Json) -> Completion:
        blocked = (reply.get("promptFeedback") or {}).get("blockReason")
        if reply.get("error") or not (reply.get("candidates") or blocked):
            raise failure_inside(reply.get("error"))
        candidate = (reply.get("candidates") or [{}])[0]
        parts = (candidate.get("content") or {}).get("parts") or []
        calls = [part["functionCall"] for part in parts if part.get("functionCall")]
        ending = optional_text(blocked or candidate.get("finishReason") or None)
        usage = reply.get("usageMetadata")
        given = token_count(usage, "promptTokenCount") or None
        written = sum(token_count(usage, f"{kind}TokenCount") or 0 for kind in ("candidates", "thoughts"))
        is_plain = all(part.keys() <= {"text", "thought"} for part in parts)
        return Completion(
            "".join(part.get("text") or "" for part in parts if not part.get("thought")),
            "".join(part.get("text") or "" for part in parts if part.get("thought")),
            {"STOP": "tool_calls" if calls else "stop", "MAX_TOKENS": "length"}.get(ending or "", ending),
            tuple(
                tool_call_of(n, call.get("id"), call["name"], call.get("args"))
                for n, call in enumerate(calls, 1)
            ),
            optional_text(reply.get("modelVersion")),
            given,
            given and written,
            token_count(usage, "cachedContentTokenCount"),
            original=None if is_plain else Original(_PROTOCOL, parts),
        )


def _thinking_within(thinking: Json) -> Json:
    """Anthropic's way to ask for thinking."""
    budget = token_count(thinking, "budget_tokens")
    shown = {"includeThoughts": thinking.get("type") == "enabled" and budget != 0}
    return shown if budget is None else shown | {"thinkingBudget": budget}


def _format(shape: Json) -> Json:
    if shape.get("type") == "text":
        return {}
    schema = shape.get("response_schema") or shape.get("json_schema", {}).get("schema")
    return {"responseMimeType": "application/json"} | ({"responseJsonSchema": schema} if schema else {})


def _contents(prompt: Prompt) -> list[Json]:
    """A result names its function, and repeats an id only if Gemini gave one."""
    contents: list[Json] = []
    called: dict[str | None, Json] = {}
    for message in prompt.messages:
        if message.role == "system":
            continue
        if message.role == "tool":
            parts = [
                {"functionResponse": called[message.tool_call_id] | {"response": {"output": message.content}}}
            ]
        else:
            parts = original_of(message, _PROTOCOL) or _parts(message)
            ids = {part["functionCall"].get("id") for part in parts if part.get("functionCall")}
            for call in message.tool_calls:
                called[call.id] = {"name": call.name} | ({"id": call.id} if call.id in ids else {})
        role = "model" if message.role == "assistant" else "user"
        if not contents or contents[-1]["role"] != role:
            contents.append({"role": role, "parts": []})
        contents[-1]["parts"] += parts
    return contents


def _parts(message: Message) -> list[Json]:
    parts: list[Json] = [
        {"inlineData": {"mimeType": media.media_type, "data": base64_of(media)}} for media in message.media
    ]
    parts += [{"text": message.content}] if message.content else []
    parts += [
        {"functionCall": {"name": call.name, "args": arguments_of(call)}} for call in message.tool_calls
    ]
    return parts or [{"text": NO_ANSWER}]


class _ContentAssembler:
    def __init__(self) -> None:
        self._reply: Json = {}
        self._parts: list[Json] = []
        self._finish_reason: Any = None

    def add(self, piece: Json) -> bool:
        self._reply |= piece
        candidate = (piece.get("candidates") or [{}])[0]
        self._finish_reason = candidate.get("finishReason") or self._finish_reason
        parts = (candidate.get("content") or {}).get("parts") or ()
        for part in parts:
            last = self._parts[-1] if self._parts else {}
            # A part that has a signature must go back as it came.
            is_more_text = "text" in part and part.keys() == last.keys() and "thoughtSignature" not in part
            if is_more_text and part.get("thought") == last.get("thought"):
                last["text"] += part["text"]
            elif part != {"text": ""}:
                self._parts.append(part)
        return bool(parts)

    def whole(self) -> Json | None:
        if not (self._finish_reason or (self._reply.get("promptFeedback") or {}).get("blockReason")):
            return None
        candidate = {"content": {"role": "model", "parts": self._parts}, "finishReason": self._finish_reason}
        return self._reply | {"candidates": [candidate]}
