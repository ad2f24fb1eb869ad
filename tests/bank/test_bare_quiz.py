import pytest

from tests.support.bank_loader import read_csv, read_tabs

QUIZ = [
    [f"What is {number} doubled?", *(str(2 * number + at - number % 3) for at in range(3)), "ABC"[number % 3]]
    for number in range(1, 7)
]


def test_a_quiz_with_no_header_row_is_read_from_its_first_row(tmp_path):
    bank = read_csv(tmp_path, *QUIZ)
    assert (len(bank.cases), bank.errors) == (6, [])
    assert bank.cases[0].user_input == "What is 1 doubled?\n\nA. 1\nB. 2\nC. 3"
    mapping = {"A": "question", "B": "options", "C": "options", "D": "options", "E": "expected"}
    assert bank.cases == read_csv(tmp_path, *QUIZ, mapping=mapping).cases


def test_blank_lines_and_trailing_commas_change_nothing(tmp_path):
    untidy = read_csv(tmp_path, *QUIZ[:2], ["  "], *([*row, ""] for row in QUIZ[2:]))
    assert untidy.cases == read_csv(tmp_path, *QUIZ).cases


def test_a_flag_changes_only_its_own_column(tmp_path):
    bank = read_csv(tmp_path, *QUIZ, mapping={"E": "must_include"})
    assert bank.cases[0].user_input.endswith("C. 3") and not bank.cases[0].expected


def test_each_tab_may_be_a_subject(tmp_path):
    other = [[f"And {question}", *rest] for question, *rest in QUIZ]
    assert len(read_tabs(tmp_path, {"Sums": QUIZ, "More": other}).cases) == 12


@pytest.mark.parametrize(
    "rows",
    [
        [[*row[:-1], "Twice it", row[-1]] for row in QUIZ],
        [[*row[:3], "Because doubling is adding a number to itself", row[-1]] for row in QUIZ],
        [[f"{row[0]} A. 2 B. 4 C. 6", "sums", "easy", "add it", row[-1]] for row in QUIZ],
        [[*row[:3], "AB"[at % 2]] for at, row in enumerate(QUIZ)],
        [[str(at), *row[1:]] for at, row in enumerate(QUIZ)],
        QUIZ[:3],
    ],
    ids=["a column that is never right", "a reason", "options in the question", "two", "numbers", "few"],
)
def test_columns_that_may_be_no_options_are_not_sent(tmp_path, rows):
    bank = read_csv(tmp_path, *rows)
    assert not bank.cases and "--map" in bank.errors[0]
