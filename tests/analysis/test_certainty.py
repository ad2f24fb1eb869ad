"""What the figures promise of themselves, checked by simulation."""

import random

import pytest

from casebook.analysis.agreement import ConfusionMatrix, agreement_of
from casebook.analysis.judge_advice import advice_on
from casebook.analysis.statistics import detectable_change, difference_interval, mcnemar


@pytest.mark.parametrize(("cases", "noise"), [(24, 0), (24, 0.2), (100, 0.05), (300, 0), (300, 0.2)])
def test_the_smallest_change_is_found_four_times_in_five_and_the_interval_covers_it(cases, noise):
    chance, change = random.Random(1), detectable_change(cases, noise)
    draws = [
        chance.choices("fbs", (noise / 2, noise / 2 + change, 1 - noise - change), k=cases)
        for _ in range(500)
    ]
    flips = [(each.count("f"), each.count("b")) for each in draws]
    assert 0.76 <= sum(mcnemar(*each) < 0.05 for each in flips) / 500 <= 0.94
    intervals = [difference_interval(*each, cases) for each in flips]
    assert sum(low <= -change <= high for low, high in intervals) / 500 >= 0.92


def test_five_cases_can_detect_nothing():
    assert detectable_change(5, 0) is None and difference_interval(0, 5, 5)[1] == 0


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ((16, 0, 0, 16), "You can trust"),
        ((16, 0, 0, 6), "about 10 more answers (10 that should fail)"),
        ((20, 12, 0, 8), "Do not trust j on these cases: it passed 12 of the 20"),
        ((40, 8, 0, 32), "too near the line"),
        ((0, 9, 9, 0), "one-sided"),
    ],
)
def test_the_advice_on_a_judge(table, said):
    assert said in advice_on(
        "j", agreement_of(ConfusionMatrix(*table)), from_marks=True, screening_only=False
    )
