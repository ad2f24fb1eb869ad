"""What a run tests. Each kind has a `name` to show, the `model` behind it, and that model's `cutoff`."""

from datetime import date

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


TargetSpec = ModelSpec | SuppliedSpec | ExternalAgentSpec
