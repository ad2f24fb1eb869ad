"""What a run tests. Each kind has a `name` to show, the `model` behind it, and that model's `cutoff`."""

from datetime import date
from typing import Any

from msgspec import Struct

from casebook.models.model import ModelSpec


class SuppliedSpec(Struct, frozen=True, omit_defaults=True):
    """Answers that were got elsewhere. Nothing here can be called."""

    name: str
    model: str
    cutoff: date | None = None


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
