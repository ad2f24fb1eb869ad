"""Who judges a run. Each kind has a `name` to show, and the `model` behind it."""

from msgspec import Struct

from casebook.models.model import ModelSpec

LOCAL = "local"


class LocalJudgeSpec(Struct, frozen=True):
    name: str = LOCAL
    model: str = LOCAL


JudgeSpec = ModelSpec | LocalJudgeSpec
