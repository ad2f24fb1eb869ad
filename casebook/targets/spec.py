"""What a run tests. Each kind has a `name` to show, the `model` behind it, and that model's `cutoff`."""

from datetime import date
from typing import Any, Literal

from msgspec import Struct

from casebook.models.model import ModelSpec

# Who carries a run's questions: a person to a chat window, or an assistant to sessions of its own.
Relay = Literal["chat", "assistant"]


class SuppliedSpec(Struct, frozen=True, omit_defaults=True):
    """Answers that were got elsewhere. Nothing here can be called."""

    name: str
    model: str
    cutoff: date | None = None
    relay: Relay | None = None  # the run hands out its questions, and the answers come afterwards
    batch: int | None = None  # how many it hands out at once
    key_seen: bool = False  # an assistant had been shown some of the key shortly before


class ExternalAgentSpec(Struct, frozen=True, omit_defaults=True):
    """An agent that makes its own calls. `model` only fills in its command."""

    name: str
    model: str
    cutoff: date | None = None


class AppSpec(Struct, frozen=True, omit_defaults=True):
    """The user's own app. `model` is its name again, since what stands behind it is unknown."""

    name: str
    model: str
    app: dict[str, Any]  # its table, with the placeholders unfilled, so it holds no secret
    cutoff: date | None = None


TargetSpec = ModelSpec | SuppliedSpec | ExternalAgentSpec | AppSpec
