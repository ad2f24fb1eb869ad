import json

import pytest

from casebook.problems.problem import OutputComparison
from casebook.programs.output_comparison import line_difference, returned, token_difference, value_difference
from casebook.programs.python_harness.values import encode

TOLERANT = OutputComparison(absolute=1e-6, relative=1e-6)


@pytest.mark.parametrize(
    ("output", "answer", "comparison", "same"),
    [
        (b"1  2\r\n\n", b"1 2", OutputComparison(), True),
        (b"1 2 3", b"1 2", OutputComparison(), False),
        (b"1", b"1 2", OutputComparison(), False),
        (b"\n", b"", OutputComparison(), True),
        (b"yes", b"YES", OutputComparison(), False),
        (b"yes", b"YES", OutputComparison(ignore_case=True), True),
        (b"1  2\n", b"1 2\n", OutputComparison(exact_spaces=True), False),
        (b"1.0", b"1", OutputComparison(), False),
        (b"0.333333", b"0.333333333333", TOLERANT, True),
        (b"0.3333", b"0.333333333333", TOLERANT, False),
        (b"1000000.5", b"1000000.0", TOLERANT, True),
        (b"1000000.5", b"1000000.0", OutputComparison(absolute=1e-6), False),
        (b"2.0000001", b"2", TOLERANT, True),
        (b"nan", b"0.5", TOLERANT, False),
        (b"1e999999999", b"0.5", TOLERANT, False),
        (b"0_5", b"5.0", TOLERANT, False),
        (b"50000000000000001", b"50000000000000000", TOLERANT, False),
        (b"50000000000000001.0", b"50000000000000000", TOLERANT, False),
        (b"2.0e2", b"200", OutputComparison(relative=1e-9, exact_integers=False), True),
    ],
)
def test_tokens(output, answer, comparison, same):
    assert (token_difference(output, answer, comparison) is None) == same


@pytest.mark.parametrize(
    ("output", "answer", "same"),
    [
        (b" 1.50  2 \n\n", b"1.5 2.0", True),
        (b"1\n2", b"1 2", False),
        (b"a  b", b"a b", False),
        (b"0.333333", b"0.3333333", False),
        (b"sNaN", b"1", False),
        (b"1\n2\n3", b"1\n2", False),
    ],
)
def test_livecodebench_lines(output, answer, same):
    assert (line_difference(output, answer) is None) == same


def test_livecodebench_forgives_only_an_outer_tuple():
    assert value_difference(([1], 2), [[1], 2], OutputComparison(), livecodebench=True) is None
    assert value_difference([(1,), 2], [[1], 2], OutputComparison(), livecodebench=True)


def test_returned_values_take_the_tolerance():
    assert value_difference({1: (0.3333333,)}, {"1": [1 / 3]}, TOLERANT, livecodebench=False) is None
    assert value_difference(float("nan"), 0.5, TOLERANT, livecodebench=False)
    assert value_difference(10**5000, 1, TOLERANT, livecodebench=False)


@pytest.mark.parametrize("value", [["file.txt", [1]], ["int", "0x1"], {"a": (None, 2**300)}, [], "\ud800"])
def test_a_returned_value_is_never_taken_for_a_tag(value):
    assert returned(json.dumps([encode(value, None)]).encode()) == [value]


def test_a_difference_deep_in_long_output_is_pointed_at():
    message = token_difference(b"1 " * 500 + b"7", b"1 " * 500 + b"8", OutputComparison())
    assert message.endswith('word 501: "7" instead of "8".')
    assert len(message) < 800
