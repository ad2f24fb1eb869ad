"""What the routes that speak a provider's protocol themselves have in common."""

import asyncio
import re
from abc import ABC, abstractmethod
from typing import Any
from urllib.parse import urlsplit

from msgspec import ValidationError
from msgspec.structs import replace

from casebook.models.deadline import is_overdue
from casebook.models.failures import Failure, Kind
from casebook.models.http import HttpClient
from casebook.models.model import ModelSpec
from casebook.models.providers import provider_row
from casebook.models.replies import Completion, require_finished
from casebook.models.resolver import address_of
from casebook.models.routes.streams import Assembler, read_reply
from casebook.models.routes.wire import Json, encode_json, merged
from casebook.prompts import Prompt, Sampling

LIMIT_NAMES = ("max_completion_tokens", "max_tokens")
UNREADABLE = (ValidationError, AttributeError, LookupError, TypeError, RecursionError)
_ALL_LIMIT_NAMES = (*LIMIT_NAMES, "max_output_tokens", "maxOutputTokens", "num_predict")
_WANTS_A_STREAM = re.compile(
    r"non-?stream|only supports? stream|stream(ing)?\W{0,3}(mode |parameter )?(is required|must be)"
    r"|(set|enable|use|requires?) (the )?\W?stream",
    re.I,
)


def wants_a_stream(failure: Failure) -> bool:
    return failure.status in (400, 403, 422) and bool(_WANTS_A_STREAM.search(failure.detail))


class DirectRoute(ABC):
    """A subclass writes one protocol's requests and reads its replies."""

    def __init__(self, spec: ModelSpec, key: str | None, http: HttpClient) -> None:
        self._spec = spec
        self._http = http
        self._provider, _, self._model = spec.model.partition("/")
        self._row = provider_row(spec.model)
        self._base = urlsplit(address_of(spec))
        self._parameters = dict(spec.parameters)
        self._extra_body: Json = self._parameters.pop("extra_body", {})
        extra_headers = self._parameters.pop("headers", {}) | self._parameters.pop("extra_headers", {})
        headers = {"Content-Type": "application/json", **self._own_headers(key), **extra_headers}
        # One of each name, whatever its case. The spelling is kept, as some servers know only one.
        self._headers = dict({name.lower(): (name, str(value)) for name, value in headers.items()}.values())
        self._must_stream = spec.stream
        self._is_slow = False
        self._can_stream = True

    @abstractmethod
    def _url(self, streamed: bool) -> str: ...

    @abstractmethod
    def _request(self, prompt: Prompt, sampling: Sampling, streamed: bool) -> Json: ...

    @abstractmethod
    def _assembler(self) -> Assembler: ...

    @abstractmethod
    def _completion(self, reply: Json, request: Json) -> Completion: ...

    def _own_headers(self, key: str | None) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def _adapt(self, failure: Failure, prompt: Prompt, request: Json) -> bool:
        """Learn from a refusal, and say whether it is worth writing the request afresh."""
        return False

    async def send(self, prompt: Prompt, sampling: Sampling) -> Completion:
        request, streamed = self._next_request(prompt, sampling)
        while True:
            try:
                return await self._exchange(request, streamed)
            except Failure as failure:
                if not (self._adapt(failure, prompt, request) or self._adapt_streaming(failure, streamed)):
                    raise
                refused = request, streamed
                request, streamed = self._next_request(prompt, sampling)
                if (request, streamed) == refused:  # the user asked for what was refused
                    raise
            except asyncio.CancelledError:
                # A stream has as long as it needs, so the next try is not cut off and billed in its turn.
                self._is_slow |= is_overdue()
                raise

    def _next_request(self, prompt: Prompt, sampling: Sampling) -> tuple[Json, bool]:
        streamed = self._must_stream or (self._is_slow and self._can_stream)
        request = self._request(prompt, sampling, streamed)
        if self._extra_body:
            request = merged(request, _without_sampling(self._extra_body, sampling))
        return request, streamed

    async def _exchange(self, request: Json, streamed: bool) -> Completion:
        url, body = self._url(streamed), encode_json(request)
        try:
            async with self._http.stream("POST", url, self._headers, body) as response:
                assembler = self._assembler() if streamed or response.is_event_stream else None
                reply, first_token_at = await read_reply(response, assembler)
            completion = self._completion(reply, request)
        except UNREADABLE as error:
            raise Failure(Kind.BROKEN, "a reply that cannot be read", str(error)) from None
        require_finished(completion)
        return completion if first_token_at is None else replace(completion, first_token_at=first_token_at)

    def _adapt_streaming(self, failure: Failure, streamed: bool) -> bool:
        if not streamed and wants_a_stream(failure):
            self._must_stream = True
            return True
        is_refused = failure.status in (404, 405, 501) or "stream" in failure.detail.lower()
        if streamed and not self._must_stream and is_refused and failure.kind is not Kind.BROKEN:
            self._can_stream = False
            return True
        return False

    def _address(self, path: str, *suffixes: str, query: str = "") -> str:
        """`path` under the endpoint, which may be written with the path or a part of it already."""
        start = self._base.path.rstrip("/")
        for suffix in (path, *suffixes):
            start = start.removesuffix(suffix)
        query = "&".join(filter(None, [self._base.query, query]))
        return self._base._replace(path=start + path, query=query).geturl()

    def _settings(self, sampling: Sampling) -> tuple[Json, Any]:
        """The parameters but for the token limit, and that limit. A run's sampling beats the model's own."""
        settings = dict(self._parameters)
        limits = [settings.pop(name, None) for name in LIMIT_NAMES]
        if sampling.temperature is not None:
            settings["temperature"] = sampling.temperature
        return settings, sampling.max_tokens or limits[0] or limits[1]


def _without_sampling(extra: Json, sampling: Sampling) -> Json:
    beaten = ["temperature"] if sampling.temperature is not None else []
    beaten += _ALL_LIMIT_NAMES if sampling.max_tokens is not None else ()
    return {
        name: _without_sampling(value, sampling) if name in ("generationConfig", "options") else value
        for name, value in extra.items()
        if name not in beaten
    }
