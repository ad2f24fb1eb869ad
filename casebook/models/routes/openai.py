"""OpenAI has two protocols. Most calls take chat, and those that chat would refuse take Responses."""

import re
from functools import cached_property
from urllib.parse import urlsplit

from casebook.models.failures import Failure, Kind
from casebook.models.http import HttpClient
from casebook.models.listings import listing_of
from casebook.models.model import ModelSpec
from casebook.models.providers import PROVIDERS
from casebook.models.replies import Completion
from casebook.models.routes.openai_chat import OpenAIChatRoute
from casebook.models.routes.openai_responses import OpenAIResponsesRoute
from casebook.prompts import Prompt, Sampling

_RESPONSES_ONLY = re.compile(r"(gpt-|o\d).*-(pro|codex|deep-research)\b|codex-")
_VERSION = re.compile(r"gpt-(\d+)(?:\.(\d+))?")
_FIRST_WITHOUT_CHAT_TOOLS = (5, 4)
_POINTS_TO_RESPONSES = re.compile(r"v1/responses|responses api", re.I)


class OpenAIRoute:
    """Away from OpenAI's own host, chat is tried first: many gateways offer every model on it."""

    def __init__(self, spec: ModelSpec, key: str | None, http: HttpClient) -> None:
        self._spec, self._key, self._http = spec, key, http
        self._chat = OpenAIChatRoute(spec, key, http)
        provider, _, self._name = spec.model.partition("/")
        self._has_responses = provider in ("openai", "azure", "xai")
        is_home = provider == "openai" and urlsplit(spec.api_base or "").hostname == PROVIDERS["openai"].host
        is_asked_for = self._has_responses and self._name.startswith("responses/")
        self._always = is_asked_for or ((is_home or provider != "openai") and self._lacks_chat)
        version = _VERSION.match(self._name)
        is_newest = version and (int(version[1]), int(version[2] or 0)) >= _FIRST_WITHOUT_CHAT_TOOLS
        self._for_tools = bool(is_home and is_newest)

    @cached_property
    def _lacks_chat(self) -> bool:
        return self._has_responses and (
            bool(_RESPONSES_ONLY.match(self._name)) or listing_of(self._spec.model).mode == "responses"
        )

    @cached_property
    def _responses(self) -> OpenAIResponsesRoute:
        return OpenAIResponsesRoute(self._spec, self._key, self._http)

    async def send(self, prompt: Prompt, sampling: Sampling) -> Completion:
        if not (self._always or (prompt.tools and self._for_tools)):
            try:
                return await self._chat.send(prompt, sampling)
            except Failure as failure:
                if not self._is_for_responses(failure):
                    raise
            self._for_tools = True
            self._always |= not prompt.tools
        return await self._responses.send(prompt, sampling)

    def _is_for_responses(self, failure: Failure) -> bool:
        if not self._has_responses or failure.kind not in (Kind.MODEL, Kind.SETTING, Kind.REQUEST):
            return False
        return bool(_POINTS_TO_RESPONSES.search(failure.detail)) or (
            failure.status == 404 and self._lacks_chat
        )
