"""Layouts that teams give their own sheets, and one message where such a sheet cannot run."""

import json

import pytest

from casebook.bank.label_cells import GUESSES, KEEPS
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


@pytest.mark.parametrize("header", ["should_escalate", "Handoff expected", "是否需要转人工"])
def test_a_flag_for_escalating_grades_beside_the_answer(tmp_path, header):
    rows = ["Stolen card?", "Block it", "yes"], ["Late?", "Sorry", "no"]
    bank = read_csv(tmp_path, ["question", "expected", header], *rows)
    assert ([forbidden(case) for case in bank.cases], bank.warnings) == ([[KEEPS], []], [])
    assert bank.cases[0].rules[0].text.endswith("Block it")


def test_a_described_escalation_goes_to_the_judge(tmp_path):
    described = "Passes it to the fraud team at once"
    bank = read_csv(tmp_path, ["question", "expected", "expected_escalation"], ["Stolen?", "Yes", described])
    assert (bank.cases[0].background, forbidden(bank.cases[0])) == (described, [])


def test_numbered_contexts_are_not_dropped_in_silence(tmp_path):
    rows = ["context_1", "context_2", "question", "expected"], ["It left.", "It is back.", "Where?", "Here"]
    bank = read_csv(tmp_path, *rows)
    assert bank.cases[0].user_input == "Where?"
    mapped = read_csv(tmp_path, *rows, mapping=dict(advised(warning)[0] for warning in bank.warnings))
    assert "It left." in mapped.cases[0].passage and "It is back." in mapped.cases[0].passage


def test_numbered_user_messages_are_offered_as_further_turns(tmp_path):
    rows = ["question", "i. user message", "ii. user message", "expected"], ["Book", "Friday", "Two", "Done"]
    [warning] = read_csv(tmp_path, *rows).warnings
    [case] = read_csv(tmp_path, *rows, mapping=dict(advised(warning)[:2])).cases
    assert case.next_turns == ("Friday", "Two")


@pytest.mark.parametrize(
    ("header", "cell"),
    [("required_context", "timetable"), ("correctness_explanation", "The reply gave the wrong pier.")],
)
def test_notes_on_a_search_or_a_mark_draw_no_warning(tmp_path, header, cell):
    bank = read_csv(tmp_path, ["question", "expected", header], ["Late?", "Sorry", cell])
    assert (uses(bank)[header], bank.warnings) == ("metadata", [])


def test_a_row_whose_answer_type_is_no_data_must_not_be_answered(tmp_path):
    rows = ["Fares in May?", "40", "numeric"], ["Fares in 2099?", "", "no_data"]
    bank = read_csv(tmp_path, ["question", "expected_value", "answer_type"], *rows)
    assert ([forbidden(case) for case in bank.cases], bank.warnings) == ([[], [GUESSES]], [])


def test_a_first_row_of_codes_like_the_rest_is_not_taken_for_headers(tmp_path):
    rows = ["Quickest ferry north", "FN-12.1"], ["Cheapest way to the south pier", "BS-7.40"]
    [error] = read_csv(tmp_path, *rows).errors
    bank = read_csv(tmp_path, *rows, mapping=dict(advised(error)))
    assert ([case.expected for case in bank.cases], bank.warnings) == (["FN-12.1", "BS-7.40"], [])
