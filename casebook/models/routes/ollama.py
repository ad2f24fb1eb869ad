"""Ollama's chat protocol. Left alone, Ollama cuts a long prompt and drops a picture without a word."""

import re
from typing import Any

import msgspec

from casebook.models.failures import Failure, Kind
from casebook.models.http import HttpClient
from casebook.models.model import ModelSpec
from casebook.models.prices import estimate_prompt_tokens
from casebook.models.replies import Completion
from casebook.models.routes.chat_format import function_tools
from casebook.models.routes.direct import DirectRoute
from casebook.models.routes.streams import read_reply
from casebook.models.routes.wire import (
    PDF,
    Json,
    arguments_of,
    as_list,
    base64_of,
    effort_of,
    encode_json,
    failure_inside,
    optional_text,
    original_of,
    token_count,
    tool_call_of,
)
from casebook.prompts import Message, Original, Prompt, Sampling

_PROTOCOL = "ollama"
_BESIDE_THE_OPTIONS = ("format", "keep_alive", "think")
_TOO_LONG = re.compile(r"exceeds? the (available )?context|longer than the context", re.I)
_ROOM_FOR_A_REPLY = 4096  # tokens. A reply that has filled as much is cut off, as at any token limit
_LARGEST_CONTEXT = 32_768  # that casebook asks for by itself, since a context takes memory
_CONTEXT_STEP = 256  # contexts are multiples of this
_MORE_CONTEXT = (
    "Give the model a larger context in casebook.toml, as in parameters = {num_ctx = 65536}, "
    "or use a model that has one."
)


class _FullContext(Failure):
    def __init__(self, prompt_tokens: int, context: int) -> None:
        what = f"its context was full at {context:,} tokens, before the reply ended"
        super().__init__(Kind.REQUEST, what, fix=_MORE_CONTEXT)
        self.prompt_tokens = prompt_tokens


class OllamaRoute(DirectRoute):
    def __init__(self, spec: ModelSpec, key: str | None, http: HttpClient) -> None:
        super().__init__(spec, key, http)
        self._endpoint = self._address("/api/chat", "/api")
        self._context: int | None = None  # it only grows, as Ollama loads the model again for each size
        self._sees: bool | None = None

    async def send(self, prompt: Prompt, sampling: Sampling) -> Completion:
        attached = [media for message in prompt.messages for media in message.media]
        if any(media.media_type == PDF for media in attached):
            raise Failure(Kind.REQUEST, "Ollama takes no PDF")
        if attached and not await self._has_vision():
            raise Failure(Kind.REQUEST, "the model cannot see pictures")
        return await super().send(prompt, sampling)

    async def _has_vision(self) -> bool:
        """True too where the server does not say."""
        if self._sees is None:
            url, body = self._address("/api/show", "/api/chat", "/api"), encode_json({"model": self._model})
            async with self._http.stream("POST", url, self._headers, body) as response:
                if response.status in (400, 404, 405, 501):
                    return True
                shown, _ = await read_reply(response, None)
            self._sees = "vision" in (shown.get("capabilities") or ["vision"])
        return self._sees

    def _url(self, streamed: bool) -> str:
        return self._endpoint

    def _request(self, prompt: Prompt, sampling: Sampling, streamed: bool) -> Json:
        options, limit = self._settings(sampling)
        request: Json = {"model": self._model, "stream": streamed, "truncate": False, "shift": False}
        if (effort := effort_of(options.pop("reasoning_effort", None))) is not None:
            request["think"] = effort if "gpt-oss" in self._model else effort not in ("none", "minimal")
        if (shape := options.pop("response_format", None)) and shape.get("type") != "text":
            request["format"] = shape.get("json_schema", {}).get("schema") or "json"
        request |= {name: options.pop(name) for name in _BESIDE_THE_OPTIONS if name in options}
        options = options.pop("options", {}) | options
        if "frequency_penalty" in options:
            options.setdefault("repeat_penalty", options.pop("frequency_penalty"))
        if "stop" in options:
            options["stop"] = as_list(options["stop"])
        if limit is not None:
            options["num_predict"] = limit
        if self._context:
            options.setdefault("num_ctx", self._context)
        request |= {"options": options, "messages": _messages(prompt)}
        return request | {"tools": function_tools(prompt)} if prompt.tools else request

    def _adapt(self, failure: Failure, prompt: Prompt, request: Json) -> bool:
        if isinstance(failure, _FullContext):
            given = failure.prompt_tokens
        elif _TOO_LONG.search(failure.detail):
            failure.kind, failure.fix = Kind.REQUEST, _MORE_CONTEXT
            given = max(2 * estimate_prompt_tokens(prompt), request["options"].get("num_ctx") or 0)
        else:
            return False
        wanted = min(_LARGEST_CONTEXT, 1 << (given + _ROOM_FOR_A_REPLY - 1).bit_length())
        self._context = max(self._context or 0, wanted)
        return True

    def _assembler(self) -> "_LineAssembler":
        return _LineAssembler()

    def _completion(self, reply: Json, request: Json) -> Completion:
        if reply.get("error") or "message" not in reply:
            raise failure_inside(reply.get("error"))
        if reply.get("done") is False:
            raise Failure(Kind.BROKEN, "a reply that the server did not finish")
        message, ending = reply["message"], optional_text(reply.get("done_reason") or None)
        given, written = token_count(reply, "prompt_eval_count") or None, token_count(reply, "eval_count")
        if ending == "length" and given and written and _filled_context(given, written, request["options"]):
            raise _FullContext(given, given + written)
        calls = tuple(
            tool_call_of(number, call.get("id"), call["function"]["name"], call["function"].get("arguments"))
            for number, call in enumerate(message.get("tool_calls") or (), 1)
        )
        own = {name: message[name] for name in ("thinking", "tool_calls") if message.get(name)}
        return Completion(
            msgspec.convert(message.get("content") or "", str),
            msgspec.convert(message.get("thinking") or "", str),
            "tool_calls" if calls and ending == "stop" else ending,
            calls,
            optional_text(reply.get("model")),
            given,
            given and written,
            original=Original(_PROTOCOL, own) if own else None,
        )


def _filled_context(given: int, written: int, options: Json) -> bool:
    """Ollama says `length` both at the limit that was asked for and when the prompt left too little room."""
    if written >= min(token_count(options, "num_predict") or _ROOM_FOR_A_REPLY, _ROOM_FOR_A_REPLY):
        return False
    total = given + written
    ends = (round(total / _CONTEXT_STEP) * _CONTEXT_STEP, token_count(options, "num_ctx"))
    return any(end and abs(total - end) <= 2 for end in ends)


def _messages(prompt: Prompt) -> list[Json]:
    names: dict[str | None, str] = {}
    sent = []
    for message in prompt.messages:
        names |= {call.id: call.name for call in message.tool_calls}
        result = {"tool_name": names.get(message.tool_call_id), "tool_call_id": message.tool_call_id}
        sent.append(_message(message) | (result if message.role == "tool" else {}))
    return sent


def _message(message: Message) -> Json:
    sent: Json = {"role": message.role, "content": message.content}
    if message.media:
        sent["images"] = list(map(base64_of, message.media))
    if message.tool_calls:
        sent["tool_calls"] = [
            {"function": {"name": call.name, "arguments": arguments_of(call)}} for call in message.tool_calls
        ]
    return sent | (original_of(message, _PROTOCOL) or {})


class _LineAssembler:
    def __init__(self) -> None:
        self._last: Json = {}
        self._content: list[str] = []
        self._thinking: list[str] = []
        self._calls: list[Any] = []

    def add(self, piece: Json) -> bool:
        self._last, message = piece, piece.get("message") or {}
        self._content.append(content := message.get("content") or "")
        self._thinking.append(thinking := message.get("thinking") or "")
        self._calls += (calls := message.get("tool_calls") or ())
        return bool(content or thinking or calls)

    def whole(self) -> Json | None:
        message = {"content": "".join(self._content), "thinking": "".join(self._thinking)}
        return (
            self._last | {"message": message | {"tool_calls": self._calls}}
            if self._last.get("done")
            else None
        )
