"""How far a judge's verdicts agree with people's."""

import random
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec import Struct

from casebook.analysis.statistics import wilson

_DRAWS = 4000
_SEED = 1

Interval = tuple[float, float]


class ConfusionMatrix(NamedTuple):
    """Verdicts by who passed the answer. A false pass is one that only the judge gave."""

    both_pass: float
    false_pass: float
    false_fail: float
    both_fail: float


class Agreement(Struct, kw_only=True):
    """Intervals are at 95%. A figure is None where the rows cannot give one."""

    compared: int
    people_passed: int
    people_failed: int
    agreement: float | None
    agreement_interval: Interval | None
    kappa: float | None
    kappa_interval: Interval | None
    macro_f1: float | None
    macro_f1_interval: Interval | None
    false_passes: int
    false_pass_rate: float | None  # of those that people failed
    false_pass_interval: Interval | None
    false_fails: int
    false_fail_rate: float | None  # of those that people passed
    false_fail_interval: Interval | None


def table_of(pairs: Iterable[tuple[bool, bool]]) -> ConfusionMatrix:
    """Each pair is whether the judge passed an answer, and whether people did."""
    counts = Counter(pairs)
    return ConfusionMatrix(counts[True, True], counts[True, False], counts[False, True], counts[False, False])


def kappa(table: ConfusionMatrix) -> float | None:
    """Cohen's. It has no value when the judge and people gave one and the same verdict throughout."""
    both_pass, false_pass, false_fail, both_fail = table
    room = (both_pass + false_pass) * (false_pass + both_fail)
    room += (both_pass + false_fail) * (false_fail + both_fail)
    return 2 * (both_pass * both_fail - false_pass * false_fail) / room if room else None


def macro_f1(table: ConfusionMatrix) -> float | None:
    """The mean of the F1 of passes and that of failures, leaving out a verdict that nobody gave."""
    wrong = table.false_pass + table.false_fail
    scores = [
        2 * right / (2 * right + wrong) for right in (table.both_pass, table.both_fail) if right or wrong
    ]
    return sum(scores) / len(scores) if scores else None


def agreement_of(table: ConfusionMatrix) -> Agreement:
    both_pass, false_pass, false_fail, both_fail = map(int, table)
    passed, failed = both_pass + false_fail, both_fail + false_pass
    agreed, false_passes, false_fails = (
        _share(both_pass + both_fail, passed + failed),
        _share(false_pass, failed),
        _share(false_fail, passed),
    )
    likely = _likely_tables(table)
    kappas, scores = _resampled(kappa, table, likely), _resampled(macro_f1, table, likely)
    return Agreement(
        compared=passed + failed,
        people_passed=passed,
        people_failed=failed,
        agreement=agreed[0],
        agreement_interval=agreed[1],
        kappa=kappas[0],
        kappa_interval=kappas[1],
        macro_f1=scores[0],
        macro_f1_interval=scores[1],
        false_passes=false_pass,
        false_pass_rate=false_passes[0],
        false_pass_interval=false_passes[1],
        false_fails=false_fail,
        false_fail_rate=false_fails[0],
        false_fail_interval=false_fails[1],
    )


def _share(part: int, whole: int) -> tuple[float | None, Interval | None]:
    return _rounded(part / whole, *wilson(part / whole, whole)) if whole else (None, None)


def _likely_tables(table: ConfusionMatrix) -> list[ConfusionMatrix]:
    """A Bayesian bootstrap, with half a row added to each cell.

    The plain bootstrap would call a judge that agreed on ten rows of ten perfect, with no doubt at all.
    """
    chance = random.Random(_SEED)
    return [ConfusionMatrix(*(chance.gammavariate(count + 0.5, 1) for count in table)) for _ in range(_DRAWS)]


def _resampled(
    figure: Callable[[ConfusionMatrix], float | None], table: ConfusionMatrix, likely: list[ConfusionMatrix]
) -> tuple[float | None, Interval | None]:
    value = figure(table)
    if value is None:
        return None, None
    values = sorted(each for each in map(figure, likely) if each is not None)
    tail = len(values) // 40
    return _rounded(value, min(value, values[tail]), max(value, values[-tail - 1]))


def _rounded(value: float, low: float, high: float) -> tuple[float, Interval]:
    return round(value, 4), (round(low, 4), round(high, 4))
