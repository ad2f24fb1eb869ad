"""Providers, their keys and their prices, read from litellm's data files without its slow import."""

import functools
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from casebook.models.model import Price

OPENAI_ENDPOINT = "https://api.openai.com/v1"


class Provider(Struct, frozen=True):
    keys: tuple[str, ...] = ()  # the variables that may hold its key, the usual one first
    endpoints: tuple[str, ...] = ()  # the variables that may move it to another address
    host: str | None = None  # its own, at which its listed prices hold


# The providers whose keys are checked before a run. litellm finds the credentials of the others itself.
PROVIDERS = {
    "openai": Provider(("OPENAI_API_KEY",), ("OPENAI_BASE_URL", "OPENAI_API_BASE"), "api.openai.com"),
    "anthropic": Provider(
        ("ANTHROPIC_API_KEY",), ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"), "api.anthropic.com"
    ),
    "gemini": Provider(
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"), ("GEMINI_API_BASE",), "generativelanguage.googleapis.com"
    ),
    "ollama": Provider((), ("OLLAMA_API_BASE",)),
    "ollama_chat": Provider((), ("OLLAMA_API_BASE",)),
    "deepseek": Provider(("DEEPSEEK_API_KEY",), ("DEEPSEEK_API_BASE",), "api.deepseek.com"),
    "dashscope": Provider(("DASHSCOPE_API_KEY",), ("DASHSCOPE_API_BASE",)),
    "moonshot": Provider(("MOONSHOT_API_KEY",), ("MOONSHOT_API_BASE",), "api.moonshot.ai"),
    "mistral": Provider(("MISTRAL_API_KEY",), ("MISTRAL_API_BASE",), "api.mistral.ai"),
    "groq": Provider(("GROQ_API_KEY",), ("GROQ_API_BASE",), "api.groq.com"),
    "xai": Provider(("XAI_API_KEY",), ("XAI_API_BASE",), "api.x.ai"),
    "openrouter": Provider(("OPENROUTER_API_KEY",), ("OPENROUTER_API_BASE",), "openrouter.ai"),
}
# litellm serves these too, though its list leaves them out.
_UNLISTED = ("cohere", "github", "hosted_vllm", "huggingface", "litellm_proxy", "llamafile", "lm_studio")


class _Listing(Struct):
    litellm_provider: str = ""
    input_cost_per_token: float | None = None
    output_cost_per_token: float | None = None
    cache_read_input_token_cost: float | None = None
    cache_creation_input_token_cost: float | None = None


@functools.cache
def provider_names() -> frozenset[str]:
    """Every prefix under which litellm offers chat models."""
    listed = _data_file("provider_endpoints_support_backup.json").get("providers", b"{}")
    providers = msgspec.json.decode(listed, type=dict[str, dict[str, Any]])
    chatting = (
        name for name, about in providers.items() if about.get("endpoints", {}).get("chat_completions")
    )
    return frozenset([*PROVIDERS, *_UNLISTED, *chatting])


def is_provider(name: str) -> bool:
    return name in PROVIDERS or name in provider_names()


def provider_of(bare_name: str) -> str | None:
    """Who serves a model that is named with no prefix, such as `gpt-4o-mini`."""
    if _listing(f"gemini/{bare_name}"):
        return "gemini"
    listing = _listing(bare_name)
    return listing.litellm_provider if listing and is_provider(listing.litellm_provider) else None


def listed_price(provider: str, name: str) -> Price | None:
    listing = _listing(f"{provider}/{name}")
    if listing is None:
        listing = _listing(name)
        if listing is None or not listing.litellm_provider.startswith(provider):
            return None
    # The table holds 0 for some hosted models whose price it does not know.
    if not listing.input_cost_per_token or listing.output_cost_per_token is None:
        return None
    cached, written = listing.cache_read_input_token_cost, listing.cache_creation_input_token_cost
    return Price(
        input=_per_million(listing.input_cost_per_token),
        output=_per_million(listing.output_cost_per_token),
        cached_input=_per_million(cached) if cached else None,
        cache_write=_per_million(written) if written else None,
    )


def _per_million(per_token: float) -> float:
    return round(per_token * 1e6, 9)


def _listing(name: str) -> _Listing | None:
    entry = _data_file("model_prices_and_context_window_backup.json").get(name)
    try:
        return None if entry is None else msgspec.json.decode(entry, type=_Listing)
    except msgspec.ValidationError:
        return None


@functools.cache
def _data_file(name: str) -> dict[str, msgspec.Raw]:
    """Entries are left unparsed, since a run needs one or two out of thousands."""
    package = find_spec("litellm")
    if package is None or package.origin is None:
        return {}
    try:
        return msgspec.json.decode(
            Path(package.origin).with_name(name).read_bytes(), type=dict[str, msgspec.Raw]
        )
    except (OSError, msgspec.DecodeError):
        return {}
