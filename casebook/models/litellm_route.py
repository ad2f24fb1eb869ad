"""Anthropic, Gemini, Ollama and the rest. litellm translates, and the requests go by our own HTTP client.

So both routes share one cap on size, one rule on redirects and proxies, and one reading of errors.
"""

import functools
import json
import os
import re
import warnings
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import httpx
from msgspec.structs import replace

from casebook.models import chat_format
from casebook.models.failures import Failure, Kind, failure_of
from casebook.models.http import HttpClient
from casebook.models.model import ModelSpec
from casebook.models.replies import CUT_OFF, Completion
from casebook.prompts import Prompt, Sampling

# Without these, importing litellm fetches files from the web and loads any .env that it finds.
os.environ.update(LITELLM_OFFLINE_MODE="true", LITELLM_LOCAL_MODEL_COST_MAP="true", LITELLM_MODE="PRODUCTION")

import litellm
from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

# litellm sets these off, on first use and on Ctrl-C, and a user can do nothing about them.
warnings.filterwarnings("ignore", ".*TypedDict class .* `ReadOnly` qualifier", UserWarning)
warnings.filterwarnings("ignore", "coroutine '.*[cC]ompletion.*' was never awaited", RuntimeWarning)

# Given no key, litellm would send the provider's real one to whatever endpoint is named.
_NO_KEY = "no-key"
# litellm calls these through its own HTTP handler, and most others through OpenAI's SDK.
_TAKE_A_HANDLER = frozenset(
    {"anthropic", "azure_ai", "bedrock", "cohere", "databricks", "deepseek", "fireworks_ai", "gemini"}
    | {"gradient_ai", "groq", "heroku", "hosted_vllm", "huggingface", "minimax", "mistral", "ollama_chat"}
    | {"opencode_go", "openrouter", "ovhcloud", "snowflake", "together_ai", "vertex_ai", "xai"}
)
_NO_CREDENTIALS = re.compile(r"(missing|locate).{0,40}(api.key|credentials)|api_key.{0,40}must be set", re.I)
_REASON_FIELDS = ("finishReason", "finish_reason", "stop_reason", "stopReason", "done_reason")
_HOP_HEADERS = ("content-length", "content-encoding", "transfer-encoding", "accept-encoding", "connection")
_BLOCKED = ("other", "language", "recitation", "safety", "blocklist", "prohibited_content", "spii", "refusal")


@dataclass
class _Exchange:
    """What was really sent and received, which litellm's own errors and defaults would hide."""

    http: HttpClient
    failure: Failure | None = None
    reply: Any = None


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
        headers = {name: value for name, value in request.headers.items() if name not in _HOP_HEADERS}
        try:
            response = await exchange.http.send(
                request.method, str(request.url), headers, await request.aread()
            )
            if response.status >= 300:
                raise failure_of(response.status, response.headers, response.body)
            exchange.reply = chat_format.parse_json(response.body)
        except Failure as failure:
            exchange.failure = failure
            raise
        content = json.dumps(exchange.reply).encode()
        return httpx.Response(response.status, headers={"content-type": "application/json"}, content=content)


class LiteLLMRoute:
    def __init__(self, spec: ModelSpec, key: str | None, http: HttpClient) -> None:
        litellm.suppress_debug_info = True
        litellm.telemetry = False
        self._spec = spec
        self._http = http
        provider, _, name = spec.model.partition("/")
        # litellm's plain `ollama` flattens a conversation with its own template in place of the model's.
        provider = "ollama_chat" if provider == "ollama" else provider
        self._options: dict[str, Any] = {
            "model": f"{provider}/{name}",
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
        if provider == "ollama_chat":
            # litellm would ask the server about a model that it has no entry for, blocking the event loop.
            entry = {"litellm_provider": provider, "mode": "chat", "supports_function_calling": True}
            litellm.model_cost.setdefault(f"{provider}/{name}", entry)

    async def send(self, prompt: Prompt, sampling: Sampling) -> Completion:
        exchange = _Exchange(self._http)
        token = _exchange.set(exchange)
        try:
            response = await litellm.acompletion(
                **chat_format.request_of(self._spec, prompt, sampling), **self._options
            )
        except Exception as error:
            if _prompt_was_blocked(exchange.reply):
                return Completion("", finish_reason="content_filter")
            raise exchange.failure or _failure_in_litellm(error, exchange) from None
        finally:
            _exchange.reset(token)
        return _as_sent(chat_format.completion_of(response.model_dump(warnings=False)), exchange.reply)


def _failure_in_litellm(error: Exception, exchange: _Exchange) -> Failure:
    if exchange.reply is not None:
        return Failure(Kind.BROKEN, "a reply that cannot be read", str(error))
    if isinstance(error, litellm.UnsupportedParamsError):
        return Failure(Kind.SETTING, "not supported", str(error).partition("To drop these")[0])
    if _NO_CREDENTIALS.search(str(error)):
        return Failure(Kind.KEY, "none were found", str(error))
    status = getattr(error, "status_code", None)
    return failure_of(status if isinstance(status, int) else 400, {}, str(error).encode(errors="replace"))


def _prompt_was_blocked(reply: Any) -> bool:
    return isinstance(reply, dict) and "blockReason" in (reply.get("promptFeedback") or ())


def _as_sent(completion: Completion, reply: Any) -> Completion:
    """litellm reports a finish reason that it does not know as `stop`, which would make a block an answer."""
    if not isinstance(reply, dict):
        return completion
    if "done" in reply and "prompt_eval_count" not in reply:  # litellm guesses the counts that Ollama omits
        completion = replace(completion, input_tokens=None, output_tokens=None)
    first = (reply.get("candidates") or reply.get("choices") or [reply])[0]
    reason = str(next(filter(None, map(first.get, _REASON_FIELDS)), "")).lower()
    if reason in _BLOCKED or _prompt_was_blocked(reply):
        return replace(completion, finish_reason="content_filter")
    if reason in CUT_OFF:
        return replace(completion, finish_reason="length")
    said_nothing = not (completion.content or completion.tool_calls or reason or reply.get("done"))
    if reason in chat_format.ABANDONED or (said_nothing and completion.finish_reason != "content_filter"):
        raise Failure(Kind.BROKEN, "a reply that the server did not finish", reason)
    return completion
