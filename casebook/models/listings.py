"""What litellm's data files say of providers and models, read without its slow import."""

import functools
import json
from datetime import date
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec import Struct

from casebook.models.model import Price
from casebook.models.providers import PROVIDERS, provider_row

_PRICE_TABLE = "model_prices_and_context_window_backup.json"
_LONGEST_ENTRY = 2**16  # bytes
# litellm serves these too, though its list leaves them out.
_UNLISTED = ("cohere", "github", "hosted_vllm", "huggingface", "litellm_proxy", "llamafile", "lm_studio")


class Listing(Struct, frozen=True):
    """One model's entry in the price table. None means that the table does not say."""

    litellm_provider: str = ""
    mode: str | None = None
    input_cost_per_token: float | None = None
    output_cost_per_token: float | None = None
    cache_read_input_token_cost: float | None = None
    cache_creation_input_token_cost: float | None = None
    max_output_tokens: float | None = None
    prompt_cache_min_tokens: float | None = None
    deprecation_date: str | None = None
    successor_model: str | None = None
    reasoning_effort_levels: list[str] | None = None
    thinking_always_on: bool | None = None
    thinking_on_by_default: bool | None = None
    supports_adaptive_thinking: bool | None = None
    supports_between_tools_thinking: bool | None = None
    supports_legacy_thinking: bool | None = None
    supports_minimal_reasoning_effort: bool | None = None
    supports_xhigh_reasoning_effort: bool | None = None
    supports_vision: bool | None = None

    @property
    def price(self) -> Price | None:
        # The table holds 0 for some hosted models whose price it does not know.
        if not self.input_cost_per_token or self.output_cost_per_token is None:
            return None
        cached, written = self.cache_read_input_token_cost, self.cache_creation_input_token_cost
        return Price(
            input=_per_million(self.input_cost_per_token),
            output=_per_million(self.output_cost_per_token),
            cached_input=_per_million(cached) if cached else None,
            cache_write=_per_million(written) if written else None,
        )

    @property
    def retires(self) -> date | None:
        try:
            return date.fromisoformat(self.deprecation_date or "")
        except ValueError:
            return None


@functools.cache
def listing_of(model: str) -> Listing:
    """The entry for `PROVIDER/NAME`, which is empty if there is none."""
    provider, _, name = model.partition("/")
    provider, name = provider_row(model).listed_as or provider, name.removeprefix("responses/")
    if listing := _listing(f"{provider}/{name}"):
        return listing
    listing = _listing(name)
    return listing if listing and listing.litellm_provider.startswith(provider) else Listing()


def retirement_notice(model: str, ahead: bool = False) -> str | None:
    """That a model's retirement date has come, or with `ahead` that it has one."""
    listing = listing_of(model)
    if listing.retires is None or (listing.retires > date.today() and not ahead):
        return None
    successor = f" Its successor is {listing.successor_model}." if listing.successor_model else ""
    if listing.retires > date.today():
        return f"{model} is to be retired on {listing.retires}.{successor}"
    return f"{model} was to be retired on {listing.retires}, so its provider may refuse it.{successor}"


@functools.cache
def provider_names() -> frozenset[str]:
    """Every prefix under which casebook or litellm offers chat models."""
    try:
        providers = msgspec.json.decode(_data_file("provider_endpoints_support_backup.json"))["providers"]
    except (msgspec.DecodeError, KeyError):
        providers = {}
    chatting = (
        name for name, about in providers.items() if about.get("endpoints", {}).get("chat_completions")
    )
    return frozenset([*PROVIDERS, *_UNLISTED, *chatting])


def is_provider(name: str) -> bool:
    return name in PROVIDERS or name in provider_names()


def provider_of(bare_name: str) -> str | None:
    """Who serves a model that is named with no prefix."""
    if _listing(f"gemini/{bare_name}"):
        return "gemini"
    listing = _listing(bare_name)
    return listing.litellm_provider if listing and is_provider(listing.litellm_provider) else None


def _per_million(per_token: float) -> float:
    return round(per_token * 1e6, 9)


@functools.cache
def _listing(name: str) -> Listing | None:
    """A run needs one or two entries out of thousands, so the table is searched, and never parsed or kept."""
    table, key = _data_file(_PRICE_TABLE), json.dumps(name).encode() + b":"
    if (start := table.rfind(key)) < 0:
        return None
    text = table[start + len(key) : start + _LONGEST_ENTRY].decode(errors="replace").lstrip()
    try:
        return msgspec.convert(json.JSONDecoder().raw_decode(text)[0], Listing)
    except (ValueError, msgspec.ValidationError):
        return None


def _data_file(name: str) -> bytes:
    package = find_spec("litellm")
    try:
        return Path(package.origin).with_name(name).read_bytes() if package and package.origin else b""
    except OSError:
        return b""
