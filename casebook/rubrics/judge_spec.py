"""Who judges a run. Each kind has a `name` to show, and the `model` behind it."""

from typing import Any

from msgspec import Struct

from casebook.models.model import ModelSpec

LOCAL = "local"


class LocalJudgeSpec(Struct, frozen=True):
    name: str = LOCAL
    model: str = LOCAL


class CommandJudgeSpec(Struct, frozen=True):
    """A command of `[apps.NAME]`. `model` is its name again, and `app` its table."""

    name: str
    model: str
    app: dict[str, Any]


JudgeSpec = ModelSpec | CommandJudgeSpec | LocalJudgeSpec
