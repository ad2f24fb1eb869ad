"""A problem's YAML files, read with messages that name the key."""

import math
import re
from datetime import date
from typing import Any

from casebook.errors import CasebookError
from casebook.files import parse_yaml
from casebook.problems.problem_files import Contents
from casebook.text import excerpt, storable

_MILLISECONDS = {"ms": 1, "s": 1000}
_MEGABYTES = {"b": 2**-20, "k": 2**-10, "m": 1, "g": 2**10}


class ProblemConfig:
    """One YAML mapping. Every value arrives as text, so that `007` and `no` stay as they were typed."""

    def __init__(self, values: object, place: str) -> None:
        if values and not isinstance(values, dict):
            raise CasebookError(f"{place} must be lines of `key: value`. Mend it.")
        self.values: dict[str, Any] = values if isinstance(values, dict) else {}
        self.place = place

    def __contains__(self, key: str) -> bool:
        return self.values.get(key, "") not in ("", "null", "~")

    def wrong(self, key: str, fix: str) -> CasebookError:
        value = self.values.get(key)
        shown = f'"{excerpt(storable(value))}"' if isinstance(value, str) else "not in the right form"
        return CasebookError(f"{self.place}: {key} is {shown if key in self else 'missing'}. {fix}")

    def section(self, key: str) -> "ProblemConfig":
        return ProblemConfig(self.values[key] if key in self else None, f"{self.place}, {key}")

    def sections(self, key: str) -> list["ProblemConfig"]:
        if not isinstance(self.values.get(key), list):
            raise self.wrong(key, "Write a list.")
        return [ProblemConfig(one, f"{self.place}, {key} {n}") for n, one in enumerate(self.values[key], 1)]

    def text(self, key: str) -> str | None:
        if key not in self:
            return None
        if not isinstance(self.values[key], str):
            raise self.wrong(key, "Write plain text.")
        return storable(self.values[key]).strip()

    def words(self, key: str, separator: str = r"\s+") -> tuple[str, ...]:
        """A list, or text to split."""
        value = self.values[key] if key in self else []
        items = re.split(separator, value) if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise self.wrong(key, "Write a list of words.")
        return tuple(storable(item).strip() for item in items if item.strip())

    def choice(self, key: str, *choices: str) -> str:
        """One of `choices`, the first by default."""
        value = (self.text(key) or choices[0]).lower()
        if value not in choices:
            raise self.wrong(key, f"Write one of: {', '.join(choices)}.")
        return value

    def flag(self, key: str) -> bool:
        return self.choice(key, "false", "true", "no", "yes") in ("true", "yes")

    def number(self, key: str) -> float | None:
        if (text := self.text(key)) is None:
            return None
        try:
            if 0 <= float(text) < 1e9:
                return float(text)
        except ValueError:
            pass
        raise self.wrong(key, "Write a number, such as 2 or 1e-6.")

    def milliseconds(self, key: str, unit: str) -> int | None:
        return self._measure(key, unit, _MILLISECONDS, 3_600_000, "a time, such as 2s or 500ms")

    def megabytes(self, key: str) -> int | None:
        return self._measure(key, "m", _MEGABYTES, 2**20, "a size, such as 256m")

    def day(self, key: str) -> date | None:
        if (text := self.text(key)) is None:
            return None
        try:
            return date(*map(int, re.split("[-/.T ]", text)[:3]))
        except (ValueError, TypeError, OverflowError) as error:
            raise self.wrong(key, "Write a date, such as 2026-08-17.") from error

    def _measure(self, key: str, unit: str, units: dict[str, Any], most: int, wanted: str) -> int | None:
        if (text := self.text(key)) is None:
            return None
        plain = re.sub(r"(?<=[kmg])i?b$|(?<=s)ec(ond)?s?$|[ _]", "", text.lower())
        if (found := re.fullmatch(r"([0-9]*\.?[0-9]+)([a-z]*)", plain)) and (found[2] or unit) in units:
            amount: float = round(float(found[1]) * units[found[2] or unit], 6)
            if 0 < amount <= most:
                return math.ceil(amount)
        raise self.wrong(key, f"Write {wanted}.")


def read_config(contents: Contents, name: str) -> ProblemConfig:
    import yaml

    place = contents.place(name)
    # The base loader builds only text, lists and mappings.
    return ProblemConfig(parse_yaml(contents.text(name), yaml.BaseLoader, place), place)
