"""Who judges a run. Each kind has a `name` to show, and the `model` behind it."""

from typing import Any

from msgspec import Struct

from casebook.models.model import ModelSpec

LOCAL = "local"
EXTERNAL = "external"


class LocalJudgeSpec(Struct, frozen=True):
    name: str = LOCAL
    model: str = LOCAL


class CommandJudgeSpec(Struct, frozen=True):
    """A command of `[apps.NAME]`. `model` is its name again, and `app` its table."""

    name: str
    model: str
    app: dict[str, Any]


class ExternalJudgeSpec(Struct, frozen=True):
    """Whoever the requests are carried to. `stated` are the names that came back with its verdicts."""

    name: str = EXTERNAL
    model: str = EXTERNAL
    stated: tuple[str, ...] = ()

    def also(self, name: str) -> "ExternalJudgeSpec":
        stated = (*(each for each in self.stated if each != name), name)
        names = " + ".join(sorted(stated))
        return ExternalJudgeSpec(f"{names} ({EXTERNAL})", f"{EXTERNAL}:{names}", stated)


JudgeSpec = ModelSpec | CommandJudgeSpec | LocalJudgeSpec | ExternalJudgeSpec
