"""OpenAI's Responses protocol. The provider stores nothing, so each request carries all that it needs."""

from typing import Any

import msgspec

from casebook.models.failures import Failure
from casebook.models.http import HttpClient
from casebook.models.model import ModelSpec
from casebook.models.replies import Completion
from casebook.models.routes.direct import DirectRoute
from casebook.models.routes.wire import (
    PDF,
    Json,
    data_url,
    failure_inside,
    merged,
    optional_text,
    original_of,
    token_count,
    tool_call_of,
)
from casebook.prompts import Media, Message, Original, Prompt, Sampling

_PROTOCOL = "responses"
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")


class OpenAIResponsesRoute(DirectRoute):
    def __init__(self, spec: ModelSpec, key: str | None, http: HttpClient) -> None:
        super().__init__(spec, key, http)
        self._model = self._model.removeprefix("responses/")
        self._endpoint = self._address("/responses", "/chat/completions")
        if self._provider == "azure":
            self._parameters.pop("api_version", None)
            path = self._base.path.partition("/openai")[0].rstrip("/") + "/openai/v1/responses"
            self._endpoint = self._base._replace(path=path, query="").geturl()
        self._reasons = True

    def _own_headers(self, key: str | None) -> dict[str, str]:
        return {"api-key": key} if key and self._provider == "azure" else super()._own_headers(key)

    def _url(self, streamed: bool) -> str:
        return self._endpoint

    def _request(self, prompt: Prompt, sampling: Sampling, streamed: bool) -> Json:
        settings, limit = self._settings(sampling)
        request: Json = {"model": self._model, "store": False}
        if self._reasons:
            request["include"] = ["reasoning.encrypted_content"]
        request |= _translated(settings)
        request["input"] = [item for message in prompt.messages for item in _items(message)]
        if prompt.tools:
            request["tools"] = [
                {"type": "function", **msgspec.to_builtins(tool), "strict": False} for tool in prompt.tools
            ]
        if limit is not None:
            request["max_output_tokens"] = limit
        return request | {"stream": True} if streamed else request

    def _adapt(self, failure: Failure, prompt: Prompt, request: Json) -> bool:
        if failure.status == 400 and "encrypted content is not supported" in failure.detail.lower():
            self._reasons = False
            return True
        return False

    def _assembler(self) -> "_ResponseAssembler":
        return _ResponseAssembler()

    def _completion(self, reply: Json, request: Json) -> Completion:
        if reply.get("error") or "output" not in reply:
            raise failure_inside(reply.get("error"))
        output = reply["output"]
        messages = [item for item in output if item["type"] == "message"]
        # What the model says on its way to a final answer is no part of that answer.
        final = [item for item in messages if item.get("phase") != "commentary"] or messages
        thoughts = [item for item in output if item["type"] == "reasoning"]
        calls = tuple(
            tool_call_of(number, item.get("call_id"), item["name"], item.get("arguments"))
            for number, item in enumerate((item for item in output if item["type"] == "function_call"), 1)
        )
        ending: Any = (reply.get("incomplete_details") or {}).get("reason") or reply.get("status")
        ending = {"completed": "tool_calls" if calls else "stop", "max_output_tokens": "length"}.get(
            ending, ending
        )
        usage = reply.get("usage") or {}
        given, details = token_count(usage, "input_tokens") or None, usage.get("input_tokens_details")
        return Completion(
            "\n\n".join(filter(None, ("".join(_texts(item)) for item in final))),
            "\n\n".join(text for item in thoughts + messages if item not in final for text in _texts(item)),
            optional_text(ending),
            calls,
            optional_text(reply.get("model")),
            given,
            given and token_count(usage, "output_tokens"),
            token_count(details, "cached_tokens"),
            token_count(details, "cache_write_tokens"),
            original=Original(_PROTOCOL, _replayable(output)),
        )


def _translated(settings: Json) -> Json:
    """Chat's names for settings mean the same here."""
    moved: Json = {}
    if (effort := settings.pop("reasoning_effort", None)) is not None:
        moved["reasoning"] = effort if isinstance(effort, dict) else {"effort": effort}
    if "verbosity" in settings:
        moved["text"] = {"verbosity": settings.pop("verbosity")}
    if shape := settings.pop("response_format", None):
        moved.setdefault("text", {})["format"] = {"type": shape.get("type"), **shape.get("json_schema", {})}
    return merged(moved, settings)


def _items(message: Message) -> list[Json]:
    if own := original_of(message, _PROTOCOL):
        return list(own)
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.tool_call_id, "output": message.content}]
    said: Json = {"role": message.role, "content": message.content}
    if message.role == "assistant":  # llama.cpp takes an earlier reply only in this longer form
        said |= {"type": "message", "content": [{"type": "output_text", "text": message.content}]}
    elif message.media:
        said["content"] = [*map(_attachment, message.media), {"type": "input_text", "text": message.content}]
    calls = [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in message.tool_calls
    ]
    return [said, *calls] if message.content or not calls else calls


def _attachment(media: Media) -> Json:
    if media.media_type == PDF:
        return {"type": "input_file", "filename": media.name, "file_data": data_url(media)}
    return {"type": "input_image", "image_url": data_url(media), "detail": "auto"}


def _texts(item: Json) -> list[str]:
    parts = item.get("content") or item.get("summary") or ()
    return [text for part in parts if (text := part.get("text") or part.get("refusal"))]


def _replayable(output: list[Json]) -> list[Json]:
    """Reasoning that is only an id cannot be sent back, and then nor can the ids of what followed it."""
    kept = [
        item
        for item in output
        if item["type"] != "reasoning" or item.get("encrypted_content") or item.get("content")
    ]
    unwanted = () if len(kept) == len(output) else ("id",)
    return [
        {name: value for name, value in item.items() if value is not None and name not in unwanted}
        for item in kept
    ]


class _ResponseAssembler:
    """The last event repeats the whole reply, so the pieces before it only show that it is coming."""

    def __init__(self) -> None:
        self._reply: Json | None = None
        self._items: list[Json] = []

    def add(self, piece: Json) -> bool:
        kind = piece.get("type", "")
        if kind.endswith(".delta"):
            return True
        if kind == "response.output_item.done":
            self._items.append(piece["item"])
        elif kind in _ENDINGS:
            self._reply = {"status": kind.removeprefix("response.")} | piece["response"]
        elif kind == "error":
            raise failure_inside(piece)
        return False

    def whole(self) -> Json | None:
        return self._reply and self._reply | {"output": self._reply.get("output") or self._items}
