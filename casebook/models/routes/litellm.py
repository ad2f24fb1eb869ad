"""The providers with no direct route. litellm translates, and the requests go by our own HTTP client.

So all routes share one cap on size, one rule on redirects and proxies, and one reading of errors.
"""

import functools
import gc
import os
import re
import uuid
import warnings
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import httpx
from msgspec.structs import replace

from casebook.models.failures import Failure, Kind, failure_of
from casebook.models.http import HttpClient
from casebook.models.listings import listing_of
from casebook.models.model import ModelSpec
from casebook.models.replies import COMPLETE, CUT_OFF, Completion, require_finished
from casebook.models.routes import chat_format
from casebook.models.routes.direct import LIMIT_NAMES, UNREADABLE, wants_a_stream
from casebook.models.routes.streams import read_reply
from casebook.models.routes.wire import Json, base64_of, encode_json, parse_json, unsupported
from casebook.prompts import Prompt, Sampling

# Without these, importing litellm fetches files from the web and loads any .env that it finds.
os.environ.update(LITELLM_OFFLINE_MODE="true", LITELLM_LOCAL_MODEL_COST_MAP="true", LITELLM_MODE="PRODUCTION")

# The import makes a million objects that last, which the garbage collector would go over again and again.
_was_collecting = gc.isenabled()
gc.disable()
try:
    import litellm
    from litellm.litellm_core_utils.litellm_logging import Logging
    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler
finally:
    gc.freeze()
    if _was_collecting:
        gc.enable()

# litellm sets these off, on first use and on Ctrl-C, and a user can do nothing about them.
warnings.filterwarnings("ignore", ".*TypedDict class .* `ReadOnly` qualifier", UserWarning)
warnings.filterwarnings("ignore", "coroutine '.*[cC]ompletion.*' was never awaited", RuntimeWarning)

# Given no key, litellm would send the provider's real one to whatever endpoint is named.
_NO_KEY = "no-key"
# litellm calls these through its own HTTP handler, and most others through OpenAI's SDK.
_TAKE_A_HANDLER = frozenset(
    {"anthropic", "azure_ai", "bedrock", "cohere", "databricks", "deepseek", "fireworks_ai", "gemini"}
    | {"gradient_ai", "groq", "heroku", "hosted_vllm", "huggingface", "minimax", "mistral"}
    | {"opencode_go", "openrouter", "ovhcloud", "snowflake", "together_ai", "vertex_ai", "xai"}
)
_NO_CREDENTIALS = re.compile(r"(missing|locate).{0,40}(api.key|credentials)|api_key.{0,40}must be set", re.I)
_REASON_FIELDS = ("finishReason", "finish_reason", "stop_reason", "stopReason", "done_reason")
_TEMPERATURE = re.compile(rb'"temperature":\s*(\d+(?:\.\d+)?(?:e-?\d+)?)')
_HOP_HEADERS = ("content-length", "content-encoding", "transfer-encoding", "accept-encoding", "connection")


@dataclass
class _Exchange:
    """What was really sent and received, which litellm's own errors and defaults would hide."""

    http: HttpClient
    prompt: Prompt
    temperature: Any
    streamed: bool
    failure: Failure | None = None
    reply: Any = None
    first_token_at: float | None = None

    async def make(self, request: httpx.Request) -> httpx.Response:
        url, body, assembler = str(request.url), await request.aread(), None
        headers = {name: value for name, value in request.headers.items() if name not in _HOP_HEADERS}
        if self.reply is None and body.startswith(b"{"):
            self._require_whole(body)
        if self.streamed:
            # litellm is given the reply whole, which is also far less work for it.
            if not request.url.path.endswith("/chat/completions") or "x-amz-date" in headers:
                raise Failure(Kind.SETTING, "casebook cannot stream this provider's protocol through litellm")
            body = encode_json(parse_json(body) | {"stream": True, "stream_options": {"include_usage": True}})
            assembler = chat_format.ChatAssembler()
        try:
            async with self.http.stream(request.method, url, headers, body) as response:
                self.reply, self.first_token_at = await read_reply(response, assembler)
        except UNREADABLE as error:
            raise Failure(Kind.BROKEN, "a reply that cannot be read", str(error)) from None
        content = encode_json(self.reply)
        return httpx.Response(response.status, headers={"content-type": "application/json"}, content=content)

    def _require_whole(self, body: bytes) -> None:
        """litellm leaves out, unasked, what it thinks that a model would refuse."""
        if self.temperature is not None and not any(
            float(sent) == self.temperature for sent in _TEMPERATURE.findall(body)
        ):
            raise unsupported("temperature", self.temperature)
        for message in self.prompt.messages:
            if any(base64_of(media)[:200].encode() not in body for media in message.media):
                raise Failure(Kind.REQUEST, "litellm cannot pass the attachment to this provider")


_exchange: ContextVar[_Exchange] = ContextVar("exchange")


class _Transport(httpx.AsyncBaseTransport):
    @functools.cached_property
    def _ordinary(self) -> httpx.AsyncHTTPTransport:
        return httpx.AsyncHTTPTransport()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        exchange = _exchange.get(None)
        if exchange is None:  # the program that embeds casebook uses litellm too
            return await self._ordinary.handle_async_request(request)
        if exchange.failure:  # litellm tries some requests again with settings taken out
            raise exchange.failure
        try:
            return await exchange.make(request)
        except Failure as failure:
            exchange.failure = failure
            raise


class _NoLog(Logging):  # type: ignore[misc]
    """litellm prices and logs each call, which is most of its work. casebook keeps its own accounts."""

    def _nothing(self, *arguments: Any, **options: Any) -> None:
        return None

    async def async_success_handler(self, *arguments: Any, **options: Any) -> None:
        return None

    response_cost_calculator = success_handler = pre_call = post_call = _nothing


class LiteLLMRoute:
    def __init__(self, spec: ModelSpec, key: str | None, http: HttpClient) -> None:
        litellm.suppress_debug_info = True
        litellm.telemetry = False
        self._spec = spec
        self._http = http
        self._streams = spec.stream
        self._provider = provider = spec.model.partition("/")[0]
        self._options: dict[str, Any] = {
            "model": spec.model,
            "api_base": spec.api_base,
            "api_key": key or (_NO_KEY if spec.api_base else None),
            "num_retries": 0,
            "drop_params": False,
        }
        if provider in _TAKE_A_HANDLER:
            self._options["client"] = AsyncHTTPHandler(transport=_Transport(), follow_redirects=False)
        else:
            self._options["max_retries"] = 0
            litellm.aclient_session = litellm.aclient_session or httpx.AsyncClient(transport=_Transport())

    async def send(self, prompt: Prompt, sampling: Sampling) -> Completion:
        streamed = self._streams
        try:
            return await self._send(prompt, sampling, streamed)
        except Failure as failure:
            if streamed or not wants_a_stream(failure):
                raise
        self._streams = True
        return await self._send(prompt, sampling, True)

    async def _send(self, prompt: Prompt, sampling: Sampling, streamed: bool) -> Completion:
        request = self._request(prompt, sampling)
        exchange = _Exchange(self._http, prompt, request.get("temperature"), streamed)
        token = _exchange.set(exchange)
        log = _NoLog(self._spec.model, [], False, "acompletion", datetime.now(), str(uuid.uuid4()), "")
        try:
            response = await litellm.acompletion(**request, **self._options, litellm_logging_obj=log)
        except Exception as error:
            if blocked := _block_reason(exchange.reply):
                return Completion("", finish_reason=blocked)
            raise exchange.failure or _failure_in_litellm(error, exchange) from None
        finally:
            _exchange.reset(token)
        try:
            completion = _as_sent(
                chat_format.completion_of(response.model_dump(warnings=False)), exchange.reply
            )
        except UNREADABLE as error:
            raise Failure(Kind.BROKEN, "a reply that cannot be read", str(error)) from None
        require_finished(completion)
        return replace(completion, first_token_at=exchange.first_token_at)

    def _request(self, prompt: Prompt, sampling: Sampling) -> Json:
        """A run's sampling beats the model's own parameters."""
        request = self._spec.parameters | chat_format.conversation_of(prompt, "litellm")
        if sampling.temperature is not None:
            request["temperature"] = sampling.temperature
        limit_name = next((name for name in LIMIT_NAMES if name in request), None)
        if sampling.max_tokens is not None:
            request.pop("max_tokens", None)
            request[limit_name or "max_tokens"] = sampling.max_tokens
        elif self._provider == "anthropic" and not limit_name:  # or a thinking budget would lower the limit
            largest = listing_of(self._spec.model).max_output_tokens
            request |= {"max_tokens": int(largest)} if largest else {}
        return request


def _failure_in_litellm(error: Exception, exchange: _Exchange) -> Failure:
    if exchange.reply is not None:
        return Failure(Kind.BROKEN, "a reply that cannot be read", str(error))
    if isinstance(error, litellm.UnsupportedParamsError):
        return Failure(Kind.SETTING, "not supported", str(error).partition("To drop these")[0])
    if _NO_CREDENTIALS.search(str(error)):
        return Failure(Kind.KEY, "none were found", str(error))
    status = getattr(error, "status_code", None)
    return failure_of(status if isinstance(status, int) else 400, {}, str(error).encode(errors="replace"))


def _block_reason(reply: Any) -> str | None:
    feedback = reply.get("promptFeedback") if isinstance(reply, dict) else None
    return str(feedback["blockReason"]) if isinstance(feedback, dict) and "blockReason" in feedback else None


def _as_sent(completion: Completion, reply: Any) -> Completion:
    """litellm reports a finish reason that it does not know, or a missing one, as `stop`."""
    if not isinstance(reply, dict):
        return completion
    first = (reply.get("candidates") or reply.get("choices") or reply.get("results") or [reply])[0]
    reason = _block_reason(reply) or next(filter(None, map(first.get, _REASON_FIELDS)), None)
    if reason is None:
        return replace(completion, finish_reason=None) if completion.finish_reason == "stop" else completion
    if str(reason).lower() in COMPLETE:
        return completion
    return replace(completion, finish_reason="length" if str(reason).lower() in CUT_OFF else str(reason))
