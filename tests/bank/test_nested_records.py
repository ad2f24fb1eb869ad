"""JSON files as people keep them: wrapped, grouped, nested, and with a list of turns for a question."""

import json

import pytest

from casebook import Workspace
from casebook.bank.loader import read_bank
from casebook.sheets.locations import open_spreadsheet
from tests.bank.test_inference import PASSAGE, advised
from tests.bank.test_inferred_keys import rules
from tests.support.bank_loader import read_csv

WHEN = {"question": "When?", "answer": "At nine"}
WHERE = {"question": "Where?", "answer": "Pier 2"}


@pytest.fixture
def read(tmp_path):
    def read(data, **options):
        (tmp_path / "bank.json").write_text(json.dumps(data), encoding="utf-8")
        return read_bank(open_spreadsheet(str(tmp_path / "bank.json")), root=tmp_path, **options)

    return read


@pytest.mark.parametrize(
    "data",
    [
        {"version": 2, "description": "Ferries", "golden": [WHEN, WHERE]},
        {"easy": [WHEN], "tests": [WHERE], "documents": [{"id": 1, "body": PASSAGE}]},
        [{"id": 1, "topic": "Ferries", "sections": [{"questions": [WHEN]}, {"questions": [WHERE]}]}],
        [{"inputs": {"question": r["question"]}, "outputs": {"answer": r["answer"]}} for r in (WHEN, WHERE)],
        [{"input": {"query": r["question"]}, "expected": r["answer"]} for r in (WHEN, WHERE)],
    ],
)
def test_records_are_found_however_they_are_wrapped(tmp_path, data):
    (tmp_path / "bank.json").write_text(json.dumps(data), encoding="utf-8")
    checked = Workspace(tmp_path / "bank.json").check()
    assert (checked.errors, checked.warnings) == ([], [])
    assert [(c.role, c.column) for c in checked.columns if c.role in ("sent", "key")][:2] == [
        ("sent", "user_input"),
        ("key", "expected"),
    ]
    assert checked.cases == 2


def test_a_problem_in_one_of_several_lists_names_the_list(read):
    [error] = read({"easy": [WHEN], "hard": [WHERE, {"answer": "Nobody"}]}).errors
    assert error.startswith('bank.json, list hard, record 2, "question"')


def test_what_a_wrapper_or_a_group_says_reaches_each_record(read):
    bank = read({"system_prompt": "Be brief.", "data": [{"context": PASSAGE, "qas": [WHEN, WHERE]}]})
    assert ("context", "passage") in advised(bank.warnings[0])
    assert [(case.system_prompt, case.user_input) for case in bank.cases] == [
        ("Be brief.", "When?"),
        ("Be brief.", "Where?"),
    ]


def test_an_expected_object_is_opened_only_if_it_holds_rules(read):
    key = {"must_include": ["Nine", "North pier"], "must_not_include": ["Ten"], "should_refuse": False}
    assert rules(read([{"question": "When?", "expected": key}]).cases[0]) == ["Nine", "North pier", "Ten"]
    [case] = read([{"question": "Extract the trip", "expected": {"port": "Oslo"}}]).cases
    assert case.expected == '{"port": "Oslo"}'


@pytest.mark.parametrize("header", ["turns", "questions"])
def test_a_list_of_turns_is_asked_one_by_one(read, header):
    bank = read(
        [
            {header: ["When?", "And where?"], "reference": [None, "Pier 2"]},
            {header: ["Who?"], "reference": ["Ann"]},
        ]
    )
    assert [(case.user_input, case.next_turns, rules(case)) for case in bank.cases] == [
        ("When?", ("And where?",), ["turn 2: Agrees with the expected answer: Pier 2"]),
        ("Who?", (), ["Agrees with the expected answer: Ann"]),
    ]


def test_a_list_stays_one_question_under_input_or_beside_released_runs(tmp_path):
    row = ['["b", "a"]', '["a", "b"]']
    assert read_csv(tmp_path, ["input", "expected"], row).cases[0].user_input == row[0]
    released = read_csv(tmp_path, ["questions", "expected"], row, was_metadata=lambda name: name is None)
    assert released.cases[0].user_input == row[0]
