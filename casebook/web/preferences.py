"""What the web app remembers of its user between launches. It is kept outside every workspace."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

from platformdirs import user_config_path
from pydantic import BaseModel

_MOST_RECENT = 6


class Preferences(BaseModel):
    language: Literal["en", "zh"] | None = None
    reviewer: str = ""
    recent: list[str] = []

    @classmethod
    def load(cls) -> Self:
        try:
            return cls.model_validate_json(_path().read_bytes())
        except (OSError, ValueError):
            return cls()

    def save(self) -> None:
        """They are a convenience, so a disk that refuses them stops nothing."""
        with suppress(OSError, ValueError):
            _path().parent.mkdir(parents=True, exist_ok=True)
            _path().write_text(self.model_dump_json(indent=2), encoding="utf-8")

    def note_opened(self, location: str) -> None:
        self.recent = list(dict.fromkeys([location, *self.recent]))[:_MOST_RECENT]
        self.save()


def _path() -> Path:
    return user_config_path("casebook", appauthor=False, roaming=True) / "web-app.json"
