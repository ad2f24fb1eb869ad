"""OpenAI's chat protocol, which most providers and local servers speak."""

import os
from urllib.parse import quote, urlencode

from casebook.models.failures import Failure, Kind
from casebook.models.http import HttpClient
from casebook.models.listings import listing_of
from casebook.models.model import ModelSpec
from casebook.models.providers import PROVIDERS
from casebook.models.replies import Completion
from casebook.models.routes import chat_format
from casebook.models.routes.direct import DirectRoute
from casebook.models.routes.wire import Json, effort_of
from casebook.prompts import Prompt, Sampling

_PATH = "/chat/completions"
_AZURE_VERSION = "2025-02-01-preview"
_AZURE_UNDATED = ("v1", "preview", "latest")


class OpenAIChatRoute(DirectRoute):
    def __init__(self, spec: ModelSpec, key: str | None, http: HttpClient) -> None:
        super().__init__(spec, key, http)
        self._endpoint = self._azure_address() if self._provider == "azure" else self._address(_PATH)
        if self._provider == "mistral":
            self._endpoint = self._address("/v1" + _PATH, _PATH, "/v1")
        for theirs, own in self._row.renames:
            if theirs in self._parameters:
                self._parameters[own] = self._parameters.pop(theirs)
        self._translate_parameters()
        # OpenAI's reasoning models refuse the old name, and many other servers ignore the new one.
        is_openai = self._base.hostname == PROVIDERS["openai"].host
        self._wants_new_limit_name = is_openai or "max_completion_tokens" in self._parameters
        self._refuses_old_limit_name = False
        self._takes_stream_options = True

    def _own_headers(self, key: str | None) -> dict[str, str]:
        return {"api-key": key} if key and self._provider == "azure" else super()._own_headers(key)

    def _azure_address(self) -> str:
        self._model = self._model.removeprefix("o_series/").removeprefix("gpt5_series/")
        version = self._parameters.pop("api_version", None) or os.environ.get("AZURE_API_VERSION")
        query = (
            ""
            if "api-version=" in self._base.query
            else urlencode({"api-version": version or _AZURE_VERSION})
        )
        if "/openai/deployments/" in self._base.path:
            return self._address(_PATH, query=query)
        if version in _AZURE_UNDATED or "/openai/v1" in self._base.path:
            return self._address("/openai/v1" + _PATH, "/v1", "/openai")
        return self._address(f"/openai/deployments/{quote(self._model)}{_PATH}", "/openai", query=query)

    def _translate_parameters(self) -> None:
        """The providers whose switch for reasoning is not OpenAI's."""
        parameters, effort = self._parameters, effort_of(self._parameters.get("reasoning_effort"))
        if effort is None:
            return
        listing = listing_of(self._spec.model)
        if self._provider in ("deepseek", "zai", "zai_cn") and effort == "none":
            del parameters["reasoning_effort"]
            parameters.setdefault("thinking", {"type": "disabled"})
        elif self._provider == "deepseek":
            parameters.setdefault("thinking", {"type": "enabled"})
        elif self._provider == "openrouter" and effort == "max":
            parameters["reasoning_effort"] = "xhigh"
        elif self._provider == "mistral":
            levels = [level for level in listing.reasoning_effort_levels or () if level != "none"]
            if levels and effort not in (*levels, "none"):
                parameters["reasoning_effort"] = levels[0 if effort in ("minimal", "low") else -1]

    def _url(self, streamed: bool) -> str:
        return self._endpoint

    def _request(self, prompt: Prompt, sampling: Sampling, streamed: bool) -> Json:
        request, limit = self._settings(sampling)
        if limit is not None:
            as_written = sampling.max_tokens is None and "max_completion_tokens" not in self._parameters
            is_new = self._refuses_old_limit_name or (self._wants_new_limit_name and not as_written)
            request["max_completion_tokens" if is_new else "max_tokens"] = limit
        if streamed:
            request["stream"] = True
            if self._takes_stream_options:
                request.setdefault("stream_options", {"include_usage": True})
        return {"model": self._model, **request, **chat_format.conversation_of(prompt, self._provider)}

    def _adapt(self, failure: Failure, prompt: Prompt, request: Json) -> bool:
        if failure.kind not in (Kind.SETTING, Kind.REQUEST):
            return False
        if "max_completion_tokens" in failure.detail and "max_tokens" in request:
            self._refuses_old_limit_name = True
            return True
        if "stream_options" in failure.detail and "stream_options" in request:
            self._takes_stream_options = False
            return True
        return False

    def _assembler(self) -> chat_format.ChatAssembler:
        return chat_format.ChatAssembler()

    def _completion(self, reply: Json, request: Json) -> Completion:
        return chat_format.completion_of(reply)
