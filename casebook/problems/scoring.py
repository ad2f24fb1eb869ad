"""How the points of a problem's tests and subtasks add up to a score."""

import math
import statistics
from collections.abc import Callable, Iterator, Mapping
from typing import Literal

from msgspec import Struct

from casebook.errors import CasebookError

Aggregation = Literal["sum", "avg", "min", "max", "pass-fail"]
_AGGREGATIONS: dict[str, Callable[[list[float]], float]] = {
    "sum": math.fsum,
    "avg": statistics.fmean,
    "min": min,
    "max": max,
    "pass-fail": min,
}
_ROUNDING = 1 + 1e-5  # checkers print few digits


class Points(Struct, frozen=True):
    """What a checker gave one test. A `share` is a part of the test's worth, from 0 to 1."""

    value: float
    share: bool = False


Accepted = Mapping[str, Points | None]  # the tests that were not rejected, by name


class Subtask(Struct, frozen=True, omit_defaults=True):
    """Its parts are subtasks, and tests by name. `worth` is what one of its own tests earns."""

    parts: "tuple[Subtask | str, ...]"
    aggregation: Aggregation = "avg"
    worth: float = 1
    maximum: float | None = None
    consolation: float = 0  # for a test that is rejected
    breaks: bool = False  # nothing after a rejected part earns points
    needs: Literal["all", "any", "none"] = "all"  # of its parts, to count as accepted
    requires: tuple[str, ...] = ()  # tests without which it earns nothing

    def walk(self) -> "Iterator[Subtask]":
        yield self
        for part in self.parts:
            if isinstance(part, Subtask):
                yield from part.walk()

    @property
    def tests(self) -> list[str]:
        return [part for part in self.parts if isinstance(part, str)]

    @property
    def full(self) -> float:
        if self.maximum is not None:
            return self.maximum
        fulls = [self.worth if isinstance(part, str) else part.full for part in self.parts]
        return _AGGREGATIONS[self.aggregation](fulls or [0])


class Score(Struct, frozen=True):
    percent: float
    short: tuple[str, ...]  # accepted tests that got less than their worth


class Scoring(Struct, frozen=True, omit_defaults=True):
    """With no `root`, all tests are averaged, and only if a checker gives points."""

    root: Subtask | None = None
    full_marks: float | None = 1  # the points that earn a test's worth. With None, points count as they are
    or_as_they_are: bool = False  # once any test gets more than `full_marks`
    worth: float = 1  # of each test, where there is no root
    unbounded: bool = False  # more than the maximum is full marks, and not the checker's mistake
    pass_fail: bool = False  # points are ignored
    unread: str = ""  # why, in a package that has some

    def score(self, tests: list[str], accepted: Accepted) -> Score | None:
        given = [points for points in accepted.values() if points]
        if self.pass_fail or not (self.root or given):
            return None
        root, scale = self.root or Subtask(tuple(tests), worth=self.worth), self.full_marks
        if self.or_as_they_are and scale and any(one.value > scale * _ROUNDING for one in given):
            scale = None
        earned: dict[str, float] = {}
        short = []
        for subtask in root.walk():
            for name in filter(accepted.__contains__, subtask.tests):
                earned[name] = self._earned(name, accepted[name], subtask, scale)
                short += [name] * (earned[name] * _ROUNDING < subtask.worth)
        total = _total(root, earned, accepted)[1]
        if root.full <= 0:
            return None
        if total > root.full * _ROUNDING and not self.unbounded:
            raise CasebookError(
                f"The problem's tests give {total:g} points, and its maximum is {root.full:g}. Mend either."
            )
        percent = 100.0 if total * _ROUNDING >= root.full else round(max(0, 100 * total / root.full), 4)
        return Score(percent, tuple(short))

    def all_or_nothing(self, test: str) -> Subtask | None:
        """The test's subtask, if that earns no more once one of its tests has failed."""
        subtasks = self.root.walk() if self.root else ()
        own = next((subtask for subtask in subtasks if test in subtask.parts), None)
        return own if own and (own.breaks or own.aggregation in ("min", "pass-fail")) else None

    def _earned(self, test: str, points: Points | None, subtask: Subtask, scale: float | None) -> float:
        if points is None or subtask.aggregation == "pass-fail":
            return subtask.worth
        if not points.share and self.full_marks is None:
            return points.value
        full = 1 if points.share else scale or subtask.worth
        if points.value > full * _ROUNDING and not self.unbounded:
            raise CasebookError(
                f"The problem's checker gave test {test} {points.value:g} points, and full marks are "
                f"{full:g}. Give the true maximum, as docs/code.md shows, then run `casebook regrade`."
            )
        return subtask.worth * min(1, points.value / full) if full else 0


def _total(subtask: Subtask, earned: Mapping[str, float], accepted: Accepted) -> tuple[bool, float]:
    """Whether the subtask is accepted, and its points."""
    if not all(name in accepted for name in subtask.requires):
        return False, 0
    results: list[tuple[bool, float]] = []
    broken = False
    for part in subtask.parts:
        if broken:
            results.append((False, 0))
        elif isinstance(part, str):
            results.append((part in earned, earned.get(part, subtask.consolation)))
        else:
            results.append(_total(part, earned, accepted))
        broken |= subtask.breaks and not results[-1][0]
    verdicts = [verdict for verdict, _ in results]
    passed = {"all": all(verdicts), "any": any(verdicts), "none": True}[subtask.needs]
    if subtask.aggregation == "pass-fail":
        return passed, subtask.full * passed
    return passed, _AGGREGATIONS[subtask.aggregation]([points for _, points in results] or [0])
