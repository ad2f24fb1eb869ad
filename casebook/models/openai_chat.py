"""OpenAI and compatible endpoints, without the seconds that litellm takes to import."""

from urllib.parse import urlsplit

import msgspec

from casebook.models import chat_format
from casebook.models.failures import failure_of
from casebook.models.http import HttpClient
from casebook.models.model import ModelSpec
from casebook.models.providers import OPENAI_ENDPOINT, PROVIDERS
from casebook.models.replies import Completion
from casebook.prompts import Prompt, Sampling

_PATH = "/chat/completions"


class OpenAIChatRoute:
    def __init__(self, spec: ModelSpec, key: str | None, http: HttpClient) -> None:
        self._spec = spec
        self._http = http
        self._model = spec.model.removeprefix("openai/")
        base = urlsplit(spec.api_base or OPENAI_ENDPOINT)
        self._url = base._replace(path=base.path.rstrip("/").removesuffix(_PATH) + _PATH).geturl()
        self._headers = {"Content-Type": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"
        # OpenAI's reasoning models refuse the old name, and many other servers ignore the new one.
        self._limit_name = (
            "max_completion_tokens" if base.hostname == PROVIDERS["openai"].host else "max_tokens"
        )

    async def send(self, prompt: Prompt, sampling: Sampling) -> Completion:
        request = {
            "model": self._model,
            **chat_format.request_of(self._spec, prompt, sampling, self._limit_name),
        }
        response = await self._http.send("POST", self._url, self._headers, msgspec.json.encode(request))
        if response.status >= 300:
            raise failure_of(response.status, response.headers, response.body)
        return chat_format.completion_of(chat_format.parse_json(response.body))
