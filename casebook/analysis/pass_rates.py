"""Counts and pass rates. The unit of a rate is the case, however often it was asked."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from casebook.analysis.statistics import wilson
from casebook.cases.case import CATEGORIES
from casebook.history.summary import Outcome

CaseState = Literal["pass", "fail", "flaky", "ungraded", "undecided", "excluded"]


class Tally(Struct, frozen=True):
    """The counts are of samples. `cases` counts those behind the rate."""

    passed: int
    failed: int
    ungraded: int
    undecided: int
    excluded: int
    cases: int
    pass_rate: float | None
    interval: tuple[float, float] | None
    categories: dict[str, int]


def tally(outcomes: Sequence[Outcome]) -> Tally:
    statuses = Counter([outcome.status for outcome in outcomes])
    graded = Counter([outcome.id for outcome in outcomes if outcome.status in ("pass", "fail")])
    passes = sum([1 / graded[outcome.id] for outcome in outcomes if outcome.status == "pass"])
    failures = Counter([outcome.category for outcome in outcomes if outcome.status == "fail"])
    # Rounding removes the error of the sum, which would otherwise decide a gate such as 0.7.
    rate = round(passes / len(graded), 10) if graded else None
    low, high = wilson(rate, len(graded)) if rate is not None else (0, 0)
    return Tally(
        passed=statuses["pass"],
        failed=statuses["fail"],
        ungraded=statuses["ungraded"],
        undecided=statuses["undecided"],
        excluded=statuses["excluded"],
        cases=len(graded),
        pass_rate=rate,
        interval=(round(low, 4), round(high, 4)) if graded else None,
        categories={category: failures[category] for category in CATEGORIES},
    )


def headline(outcomes: Sequence[Outcome]) -> Sequence[Outcome]:
    """What a run's own figures cover. Synthetic cases are reported apart, unless there are no others."""
    return [outcome for outcome in outcomes if not outcome.synthetic] or outcomes


def case_state(samples: Iterable[Outcome]) -> CaseState:
    """A case passes or fails only if every sample does: a missing one could have disagreed."""
    statuses = {sample.status for sample in samples}
    if len(statuses) == 1:
        return statuses.pop()
    if statuses >= {"pass", "fail"}:
        return "flaky"
    return "ungraded" if "ungraded" in statuses else "undecided"
