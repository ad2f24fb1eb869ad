import pytest

from casebook.rubrics.chosen_options import chosen

CITIES = ("Rome", "Paris", "Oslo", "Bern")


@pytest.mark.parametrize(
    ("answer", "letters"),
    [
        ("B", "B"), ("b.", "B"), ("**(B)**", "B"), ("Ｂ", "B"), ("B. Paris", "B"),
        ("B) Paris", "B"), ("paris", "B"), ("The answer is B.", "B"), ("Answer:\nB", "B"),
        ("答案：B", "B"), ("正确答案是 B。", "B"), ("故选AC", "AC"),
        ("A, C", "AC"), ("A and C", "AC"), ("CA", "AC"), ("$\\boxed{D}$", "D"),
        ("A is in Italy, so it is not A.\nTherefore, the answer is **B. Paris**", "B"),
        ("B. Paris\n\nIt has been the capital since 987.", "B"),
        ("The correct answer is C) Oslo. It lies on a fjord.", "C"),
    ],
)  # fmt: skip
def test_a_plain_choice_is_read_by_code(answer, letters):
    assert chosen(answer, CITIES) == letters


@pytest.mark.parametrize(
    "answer",
    [
        "A or B", "A city on the Seine", "Not A", "The answer is not B.", "B. Rome", "bad", "E", "I cannot "
        "tell.",
        "The answer is A. Wait, the answer is B.", "A. Rome\nB. Paris\nC. Oslo\nD. Bern", "A\nNo, sorry: "
        "Paris.",
        "A. Rome is in Italy.\nB. Paris is in France.", "The answer is A? No.", "不选A", "A. This one is "
        "wrong.",
        "Option A is tempting", "答案：A\n答案：B",
    ],
)  # fmt: skip
def test_anything_else_is_left_to_a_judge(answer):
    assert chosen(answer, CITIES) is None


def test_a_letter_that_is_also_another_options_text_is_unclear():
    assert chosen("A", ("O", "B", "A")) is None
