"""The figures of agreement, and the rule that confirms a flip."""

import random

import pytest

from casebook.analysis.agreement import ConfusionMatrix, agreement_of, kappa, macro_f1, table_of
from casebook.audit.confirmation import Samples, verdict_on


def test_the_textbook_table():
    figures = agreement_of(ConfusionMatrix(20, 5, 10, 15))
    assert (figures.agreement, figures.kappa) == (0.7, 0.4)
    assert figures.macro_f1 == pytest.approx((40 / 55 + 30 / 45) / 2, abs=1e-4)
    assert (figures.false_pass_rate, figures.false_fail_rate) == (0.25, 0.3333)
    # The large-sample interval of this kappa is 0.15 to 0.65.
    assert figures.kappa_interval == pytest.approx((0.15, 0.65), abs=0.05)
    assert figures == agreement_of(ConfusionMatrix(20, 5, 10, 15))


def test_kappa_is_agreement_beyond_chance():
    chance = random.Random(1)
    for _ in range(50):
        pairs = [(chance.random() < 0.7, chance.random() < 0.4) for _ in range(40)]
        judge, people = (sum(side) / 40 for side in zip(*pairs, strict=True))
        expected = judge * people + (1 - judge) * (1 - people)
        observed = sum(a == b for a, b in pairs) / 40
        assert kappa(table_of(pairs)) == pytest.approx((observed - expected) / (1 - expected))


def test_a_few_perfect_rows_leave_doubt():
    figures = agreement_of(ConfusionMatrix(5, 0, 0, 5))
    assert figures.kappa == figures.kappa_interval[1] == 1
    assert figures.kappa_interval[0] < 0.6


def test_a_figure_that_has_no_value_is_none():
    assert (kappa(ConfusionMatrix(9, 0, 0, 0)), macro_f1(ConfusionMatrix(9, 0, 0, 0))) == (None, 1)
    assert agreement_of(ConfusionMatrix(9, 0, 0, 0)).false_pass_rate is None
    empty = agreement_of(ConfusionMatrix(0, 0, 0, 0))
    assert (empty.agreement, empty.kappa_interval, empty.macro_f1) == (None, None, None)


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ((1, 1), (0, 1), "confirmed"),
        ((3, 3), (1, 3), "confirmed"),
        ((3, 3), (2, 3), "noise"),
        ((4, 4), (2, 4), "noise"),
        ((0, 3), (0, 3), "noise"),
        ((0, 3), (3, 3), "noise"),
        ((20, 20), (14, 20), "confirmed"),
        ((3, 3), (0, 2, 1), "confirmed"),
        ((3, 3), (2, 2, 1), "noise"),
        ((3, 3), (1, 2, 1), "unsettled"),
        ((3, 3), (0, 0, 3), "unsettled"),
        ((3, 3), (0, 0), "unsettled"),
    ],
)
def test_the_verdict_on_a_flip(before, after, verdict):
    assert verdict_on(Samples(*before), Samples(*after), broke=True, same_request=False) == verdict
    assert verdict_on(Samples(*after), Samples(*before), broke=False, same_request=False) == verdict
