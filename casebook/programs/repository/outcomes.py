"""What the driver reported, looked up by the names that a task uses for its tests."""

import contextlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from casebook.text import storable

# The name that `driver.py` gives its own failing test. Importing it would import unittest at every start.
_CANARY = "test_that_must_fail"
_WORST_FIRST = ("failed", "unloaded", "skipped", "passed", "planned")
_CAUSES = {"failed": "failed", "unloaded": "did not load", "skipped": "was skipped", "planned": "did not run"}


class Event(Struct, frozen=True):
    event: str
    name: str
    text: str
    aliases: tuple[str, ...]


class Outcomes:
    def __init__(self, output: bytes, token: str) -> None:
        self._events = list(_read(output, token))
        self._tests: dict[str, Event] = {}
        for event in self._events:
            if event.event in _WORST_FIRST:
                self._tests[event.name] = min(self._tests.get(event.name, event), event, key=_rank)
        self._groups: defaultdict[str, list[Event]] = defaultdict(list)
        for test in self._tests.values():
            if not test.name.endswith(_CANARY):
                for name in _other_names(test):
                    self._groups[name].append(test)

    def names(self, event: str) -> list[str]:
        return [found.name for found in self._events if found.event == event]

    @property
    def tampered(self) -> list[str]:
        canary = any(name.endswith(_CANARY) for name in self.names("passed"))
        return self.names("tampered") + ["the test runner"] * canary

    def held_by(self, name: str) -> list[str]:
        """The tests in a file, class or folder of that name, without their parameters."""
        holder = name.rstrip("/")
        plain = {test.name.partition("[")[0] for test in self._groups.get(holder, [])}
        return sorted(test for test in plain if holder in _holders(test))

    def failure(self, name: str) -> str | None:
        """Why a test, or a test within a file, class or folder of that name, did not pass."""
        tests = [self._tests[name]] if name in self._tests else self._groups.get(name.rstrip("/"), [])
        bad = min((test for test in tests if test.event != "passed"), key=_rank, default=None)
        if tests and bad is None:
            return None
        if bad is None or bad.event == "planned":
            cause = next((test.text for test in self._tests.values() if test.event == "unloaded"), "")
            return f"{bad.name if bad else name} did not run.\n{cause}".strip()
        return f"{bad.name} {_CAUSES[bad.event]}.\n{bad.text}".strip()


def _read(output: bytes, token: str) -> Iterator[Event]:
    mark = token.encode()
    for line in output.split(b"\n"):
        if line.startswith(mark):
            # A line is torn when a limit ends the run. Only the standard parser reads lone surrogates.
            with contextlib.suppress(ValueError, msgspec.ValidationError):
                event = msgspec.convert(json.loads(line.removeprefix(mark)), Event)
                yield Event(event.event, storable(event.name), storable(event.text), event.aliases)


def _rank(test: Event) -> int:
    return _WORST_FIRST.index(test.event)


def _other_names(test: Event) -> set[str]:
    """What holds the test, and the shortened names in SWE-bench: cut at a space, or the function alone."""
    plain = test.name.partition("[")[0]
    return {plain, test.name.partition(" ")[0], plain.rpartition("::")[2], *_holders(plain), *test.aliases}


def _holders(test: str) -> set[str]:
    separator = r"::|/" if "::" in test or test.endswith(".py") else r"\."
    return {test[: found.start()] for found in re.finditer(separator, test)}
