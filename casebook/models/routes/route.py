"""What a route is, and which one a model takes."""

from typing import TYPE_CHECKING, Protocol

from casebook.models.model import ModelSpec
from casebook.models.providers import provider_row
from casebook.models.replies import Completion
from casebook.prompts import Prompt, Sampling

if TYPE_CHECKING:
    from casebook.models.http import HttpClient

# Instructions to litellm, which mean nothing to a provider.
_LITELLM_OPTIONS = (
    *("allowed_openai_params", "base_model", "cache_control_injection_points", "client_id", "deployment_id"),
    *("organization", "tenant_id"),
)


class Route(Protocol):
    async def send(self, prompt: Prompt, sampling: Sampling) -> Completion:
        """Get one reply, or raise `Failure`. Only a request that was refused for its form is made again."""
        ...


def protocol_of(spec: ModelSpec) -> str:
    """The protocol of a prepared model, or `litellm`."""
    provider, row = spec.model.partition("/")[0], provider_row(spec.model)
    if provider == "openai" or row.is_regional or row.protocol == "ollama":
        return row.protocol
    signs_in = provider == "azure" and not (spec.api_key_env or spec.api_base)  # with Microsoft Entra
    if signs_in or any(name in spec.parameters for name in (*row.litellm_parameters, *_LITELLM_OPTIONS)):
        return "litellm"
    return row.protocol


def open_route(spec: ModelSpec, key: str | None, http: "HttpClient") -> Route:
    match protocol_of(spec):
        case "openai":
            from casebook.models.routes.openai import OpenAIRoute

            return OpenAIRoute(spec, key, http)
        case "anthropic":
            from casebook.models.routes.anthropic import AnthropicRoute

            return AnthropicRoute(spec, key, http)
        case "gemini":
            from casebook.models.routes.gemini import GeminiRoute

            return GeminiRoute(spec, key, http)
        case "ollama":
            from casebook.models.routes.ollama import OllamaRoute

            return OllamaRoute(spec, key, http)
    from casebook.models.routes.litellm import LiteLLMRoute

    return LiteLLMRoute(spec, key, http)
