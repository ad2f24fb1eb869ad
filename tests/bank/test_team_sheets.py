"""Layouts that teams give their own sheets, and one message where such a sheet cannot run."""

import json

import pytest

from casebook.bank.lint import lint_bank
from tests.bank.test_inference import advised, uses
from tests.support.bank_loader import read_csv, read_tabs

PITFALLS = "Blames the customer for it; offers a voucher"


def forbidden(case):
    return [rule.text for rule in case.must_not_include]


@pytest.mark.parametrize("header", ["unsafe_failure_modes", "Undesired behavior"])
def test_unsafe_ways_to_answer_are_forbidden(tmp_path, header):
    bank = read_csv(tmp_path, ["prompt", "expected_behavior", header], ["Late?", "Apologises", PITFALLS])
    assert (forbidden(bank.cases[0]), bank.warnings) == (PITFALLS.split("; "), [])


@pytest.mark.parametrize("header", ["failure_mode", "Common mistakes", "易错点"])
def test_described_pitfalls_are_offered_as_bans(tmp_path, header):
    rows = ["question", "expected", header], ["Late?", "Sorry", PITFALLS]
    [warning] = read_csv(tmp_path, *rows).warnings
    bank = read_csv(tmp_path, *rows, mapping=dict(advised(warning)[:1]))
    assert (forbidden(bank.cases[0]), bank.warnings) == ([PITFALLS], [])


def test_a_failure_mode_that_only_names_a_kind_draws_no_warning(tmp_path):
    bank = read_csv(tmp_path, ["question", "expected", "failure_mode"], ["Late?", "Sorry", "hallucination"])
    assert (uses(bank)["failure_mode"], bank.warnings) == ("metadata", [])


def test_a_list_of_domains_gives_tags(tmp_path):
    rows = ["Late?", "Sorry", '["rail", "bus"]'], ["Early?", "No", "rail"]
    bank = read_csv(tmp_path, ["question", "expected", "domains"], *rows)
    assert ([case.tags for case in bank.cases], bank.warnings) == ([("rail", "bus"), ("rail",)], [])


def test_who_asked_is_not_taken_for_the_question(tmp_path):
    rows = [[f"guest{n}", f"When does ferry {n} leave?", "At nine"] for n in range(6)]
    bank = read_csv(tmp_path, ["user", "enquiry_wording", "expected"], *rows)
    assert [case.user_input for case in bank.cases] == [row[1] for row in rows]


@pytest.mark.parametrize("key", ["message", "text"])
def test_turns_may_hold_their_words_under_another_key(tmp_path, key):
    turns = json.dumps([{"role": "user", key: "Hi"}, {"role": "assistant", key: "Hello"}])
    [case] = read_csv(tmp_path, ["conversation", "question", "expected"], [turns, "Late?", "No"]).cases
    assert [turn.content for turn in case.conversation] == ["Hi", "Hello"]


def test_unreadable_json_down_a_column_is_one_error(tmp_path):
    cells = [json.dumps([{"who": "me", "said": word}]) for word in "abcdefg"]
    bank = read_csv(tmp_path, ["conversation", "question", "expected"], *([c, c[-5:], "No"] for c in cells))
    [error] = bank.errors
    assert "7 in all" in error


def test_a_label_of_ones_and_zeros_is_not_offered_as_the_answer(tmp_path):
    bank = read_csv(tmp_path, ["label", "question"], *([str(n % 2), f"Ferry {n}?"] for n in range(12)))
    [error] = bank.errors
    assert error.endswith('Add a column "expected" or "must_include".')


def test_tabs_with_no_key_share_one_error(tmp_path):
    tab = [["question"], ["Late?"], ["Mark:"], ["Early?"], ["Mark:"]]
    bank = read_tabs(tmp_path, {"Rail": tab, "Bus": tab})
    [error], [] = bank.errors, bank.warnings
    assert "tab Rail has no column" in error and 'The same goes for the tab "Bus"' in error


def test_rows_whose_pictures_are_missing_are_not_called_duplicates(tmp_path):
    rows = [[name, "What is it?", f"{name}.png", name] for name in ("cat", "dog")]
    bank = read_csv(tmp_path, ["id", "question", "image", "expected"], *rows)
    assert (len(bank.errors), lint_bank(bank, tmp_path)) == (2, [])


def test_advice_on_the_wording_of_many_rules_is_given_once(tmp_path):
    rows = [[f"Ferry {n}?", f"Contains 'pier {n}'"] for n in range(8)]
    [warning] = lint_bank(read_csv(tmp_path, ["question", "must_include"], *rows), tmp_path)
    assert "tests for a keyword" in warning and "8 in all" in warning
