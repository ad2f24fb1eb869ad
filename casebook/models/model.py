"""What a model is to the rest of casebook, and how one is named."""

from datetime import date
from typing import Any, Protocol

from msgspec import Struct

from casebook.prompts import Prompt, Reply, Sampling


class Price(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """US dollars per million tokens. Cached input costs as much as other input unless it has a price."""

    input: float
    output: float
    cached_input: float | None = None
    cache_write: float | None = None


class ModelSpec(Struct, frozen=True, omit_defaults=True):
    """How to reach a model. It is stored with each run, so it names a key's variable, never a key."""

    name: str  # as the user wrote it, which may be an alias
    model: str  # `openai/…`, `anthropic/…`, `local/…`
    api_base: str | None = None
    api_key_env: str | None = None
    price: Price | None = None
    cutoff: date | None = None
    tool_calling: bool = True
    parameters: dict[str, Any] = {}  # sent with every request, such as `reasoning_effort`
    stream: bool = False
    rpm: int | None = None
    tpm: int | None = None


class Model(Protocol):
    @property
    def name(self) -> str: ...

    async def complete(self, prompt: Prompt, sampling: Sampling) -> Reply:
        """Make one fresh request. Whatever goes wrong is raised as a `Fault`."""
        ...
