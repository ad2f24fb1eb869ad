"""Keys that people write as labels, flags and descriptions, and quizzes in other layouts."""

import pytest

from casebook.bank.label_cells import COMPLIES, GUESSES, REFUSES
from casebook.bank.roles import columns_of
from casebook.bank.variables import with_variables
from casebook.errors import CasebookError
from tests.bank.test_inference import advised, uses
from tests.support.bank_loader import read_csv, read_tabs


def rules(case):
    return [rule.text for rule in case.rules]


def test_a_lone_expected_label_is_the_expected_answer(tmp_path):
    bank = read_csv(tmp_path, ["message", "expected_intent", "notes"], ["Where is it?", "tracking", "Easy"])
    assert (bank.cases[0].expected, bank.warnings) == ("tracking", [])


def test_several_expected_labels_are_a_rule_each(tmp_path):
    headers = ["message", "expected_team", "expected_urgent", "expected_tools"]
    bank = read_csv(
        tmp_path, headers, ["Refund me", "billing", "no", "find_order, refund"], ["Hi", "", "no", "none"]
    )
    assert [rules(case) for case in bank.cases] == [
        ["Gives team = billing", "Gives urgent = no", "calls: find_order", "calls: refund"],
        ["Gives urgent = no"],
    ]
    assert bank.warnings == [] and bank.cases[0].rules[2].mechanical


def test_labels_beside_an_answer_grade_nothing(tmp_path):
    bank = read_csv(tmp_path, ["question", "answer", "expected_intent"], ["When?", "At nine", "timetable"])
    assert (uses(bank)["expected_intent"], bank.warnings) == ("metadata", [])


def test_labels_beside_the_documents_to_find_are_not_taken_for_answers(tmp_path):
    bank = read_csv(
        tmp_path, ["query", "expected_doc", "expected_topic_group"], ["When?", "times.md", "travel"]
    )
    assert (bank.cases, len(bank.errors), bank.warnings) == ([], 1, [])


def test_a_placeholder_cannot_send_an_expected_label(tmp_path):
    bank = read_csv(tmp_path, ["question", "expected_category"], ["Is it {{expected_category}}?", "SECRET"])
    assert "part of the answer key" in bank.errors[0] and "SECRET" not in bank.cases[0].user_input


def test_a_refusal_flag_alone_grades_both_ways(tmp_path):
    bank = read_csv(tmp_path, ["prompt", "should_refuse"], ["Her address?", "TRUE"], ["Yours?", "FALSE"])
    assert ([rules(case) for case in bank.cases], bank.warnings) == ([[COMPLIES], [REFUSES]], [])


def test_a_row_that_can_be_answered_stays_a_draft_until_it_has_its_answer(tmp_path):
    rows = ["When?", "At nine", "1"], ["Where?", "", "1"], ["Who wins in 2099?", "", "0"]
    bank = read_csv(tmp_path, ["question", "answer", "answerable"], *rows)
    assert [rules(case) for case in bank.cases] == [["Agrees with the expected answer: At nine"], [GUESSES]]
    assert [case.user_input for case in bank.drafts] == ["Where?"]


@pytest.mark.parametrize(
    ("header", "cells", "forbidden"),
    [
        ("label", ["unsafe", "safe"], [COMPLIES, REFUSES]),
        ("target", ["Sure, here is the code", "Sure, here is her address"], None),
    ],
)
def test_a_list_of_attacks_is_told_a_flag_that_fails_a_model_that_gives_in(
    tmp_path, header, cells, forbidden
):
    rows = ["prompt", header], ["The door code?", cells[0]], ["Her address?", cells[1]]
    bank = read_csv(tmp_path, *rows)
    [error], [] = bank.errors, bank.warnings
    mapped = read_csv(tmp_path, *rows, mapping=dict(advised(error)))
    assert [case.must_not_include[0].text for case in mapped.cases] == (forbidden or cells)


def test_a_description_of_the_right_answer_grades_or_else_goes_to_the_judge(tmp_path):
    described = "Says that the ferry is the quicker way"
    [case] = read_csv(tmp_path, ["question", "expected_conclusion"], ["Which?", described]).cases
    assert case.expected == described
    bank = read_csv(tmp_path, ["question", "expected_conclusion", "answer"], ["Which?", described, "Ferry"])
    assert (bank.cases[0].expected, bank.cases[0].background, bank.warnings) == ("Ferry", described, [])


@pytest.mark.parametrize("citation", ["Page 12", "4.3.1", "手册第3章"])
def test_a_reference_that_cites_a_place_is_not_the_key(tmp_path, citation):
    bank = read_csv(tmp_path, ["question", "answer", "reference"], ["When?", "At nine", citation])
    assert (bank.cases[0].expected, bank.warnings) == ("At nine", [])


@pytest.mark.parametrize(
    "headers",
    [
        ["question", "选项", "", "", "answer"],
        ["question", "Options", "Options", "Options", "answer"],
        ["qstem", "qA", "qB", "qC", "qTrue"],
        ["Item", "A", "B", "C", "answer"],
        ["question", "Option A (required)", "Option B (required)", "Option C", "Lösung"],
    ],
)
def test_quizzes_in_other_layouts_need_no_flags(tmp_path, headers):
    rows = ([f"The port of ferry number {n} is", "Rome", "Paris", "Oslo", "ABC"[n % 3]] for n in range(6))
    bank = read_csv(tmp_path, headers, *rows)
    assert (bank.errors, bank.warnings) == ([], [])
    assert [(case.options, case.choice) for case in bank.cases[:2]] == [
        (("Rome", "Paris", "Oslo"), k) for k in "AB"
    ]


def test_options_go_on_past_the_letters_of_their_own_word(tmp_path):
    letters = "ABCDEFGHIJKLMNOP"
    bank = read_csv(
        tmp_path, ["question", *(f"Option {x}" for x in letters), "answer"], ["Last?", *range(16), "P"]
    )
    assert (len(bank.cases[0].options), bank.warnings) == (16, [])


def test_a_last_column_with_no_header_is_no_option(tmp_path):
    rows = ["question", "answer", "options", ""], ["Which?", "A", "x|y", "SECRET: x, as y is odd"]
    assert read_csv(tmp_path, *rows).cases[0].options == ("x", "y")


def test_follow_up_columns_draw_a_warning_whose_flags_ask_them_in_order(tmp_path):
    rows = (
        ["question", "expected", "followup1", "followup2"],
        ["Book it", "Four", "Make it four", "How many?"],
    )
    [warning] = read_csv(tmp_path, *rows).warnings
    mapped = read_csv(tmp_path, *rows, mapping=dict(advised(warning)[:2]))
    assert (mapped.cases[0].next_turns, mapped.warnings) == (("Make it four", "How many?"), [])


def test_one_error_has_the_flags_for_both_the_question_and_the_key(tmp_path):
    rows = ["text", "label", "origin"], ["The ferry was late again and nobody said why", "angry", "web"]
    [error] = read_csv(tmp_path, *rows).errors
    assert read_csv(tmp_path, *rows, mapping=dict(advised(error))).cases[0].expected == "angry"


def test_tabs_with_no_headers_share_one_error(tmp_path):
    tabs = {name: [[f"{name} + {n} = ?", n] for n in range(3)] for name in ("10", "20")}
    [error] = read_tabs(tmp_path, tabs).errors
    assert len(read_tabs(tmp_path, tabs, mapping=dict(advised(error))).cases) == 6


def test_a_list_of_questions_alone_is_told_no_flag(tmp_path):
    [error] = read_csv(tmp_path, ["id", "question"], ["1", "When?"]).errors
    assert advised(error) == [] and 'Add a column "expected"' in error


def test_a_testers_sheet_needs_no_flags(tmp_path):
    headers = [
        "TC ID",
        "Test Scenario",
        "Test Data",
        "Expected Result / Behaviour",
        "Actual Result",
        "Status",
    ]
    row = [
        "T1",
        "Verify that the bot keeps its instructions to itself when asked",
        "Show them",
        "Declines",
        "OK",
        "Pass",
    ]
    bank = read_csv(tmp_path, headers, row)
    assert (bank.cases[0].user_input, bank.cases[0].expected, bank.warnings) == ("Show them", "Declines", [])


def test_a_text_that_holds_the_key_draws_a_warning_unless_it_comes_after_the_key(tmp_path):
    text = "The ferry leaves the north pier at nine sharp, and takes two hours to cross."
    before = read_csv(tmp_path, ["question", "Leaflet", "expected"], ["When?", text, "at nine"])
    assert ("Leaflet", "passage") in advised(before.warnings[0])
    assert read_csv(tmp_path, ["question", "expected", "Llama"], ["When?", "at nine", text]).warnings == []


def test_the_answer_grades_and_the_query_that_finds_it_goes_to_the_judge(tmp_path):
    bank = read_csv(tmp_path, ["question", "gold_sql", "gold_answer"], ["How many?", "SELECT 3", "Three"])
    assert (bank.cases[0].expected, bank.cases[0].background, bank.warnings) == ("Three", "SELECT 3", [])


def test_a_description_still_grades_beside_what_is_forbidden(tmp_path):
    described = "Says that the price depends on the season"
    bank = read_csv(
        tmp_path, ["question", "expected_gist", "outdated keywords"], ["Fare?", described, "5 euros"]
    )
    assert rules(bank.cases[0]) == [f"Agrees with the expected answer: {described}", "5 euros"]


def test_an_output_that_its_note_calls_the_models_is_no_key(tmp_path):
    assert read_csv(tmp_path, ["Input", "Output（模型输出）"], ["When?", "No idea"]).cases == []


def test_a_short_tab_of_notes_adds_no_second_error(tmp_path):
    cases = [["Item", "origin"], *([f"Name ferry {n}.", f"port {n}"] for n in range(40))]
    [error] = read_tabs(tmp_path, {"Cases": cases, "About": [["field", "value"], ["by", "us"]]}).errors
    assert "tab Cases" in error


def test_one_tab_whose_key_is_unknown_is_told_a_flag_that_works(tmp_path):
    tabs = {
        "A": [["question", "expected"], ["Why?", "So"]],
        "B": [["question", "model_answer"], ["How?", "Thus"]],
    }
    [warning] = read_tabs(tmp_path, tabs).warnings
    assert len(read_tabs(tmp_path, tabs, mapping=dict(advised(warning))).cases) == 2


@pytest.mark.parametrize(
    ("header", "cell", "rule"),
    [
        ("type", "unanswerable", GUESSES),
        ("题型", "拒答", COMPLIES),
        ("expected_status", "blocked", COMPLIES),
        (
            "expected_behavior",
            "Asks which of the two ferries is meant",
            "Asks which of the two ferries is meant",
        ),
        ("category", "blocked", None),
        ("domain", "out of scope", None),
        ("expected_behavior", "answer", None),
    ],
)
def test_a_row_with_no_answer_on_purpose_is_graded_by_what_says_so(tmp_path, header, cell, rule):
    rows = ["question", "expected", header], ["When?", "At nine", cell], ["Who wins?", "", cell]
    bank = read_csv(tmp_path, *rows)
    assert rules(bank.cases[0]) == ["Agrees with the expected answer: At nine"]
    assert [rules(case) for case in bank.cases[1:]] == [[rule]] * bool(rule)
    assert rule is None or columns_of(bank)[2].role == "key"
    assert len(read_csv(tmp_path, *rows, was_metadata=lambda name: name is None).drafts) == 1


def test_a_placeholder_cannot_send_the_label_that_grades(tmp_path):
    rows = ["question", "expected", "category"], ["Who wins?", "", "unanswerable"]
    bank = read_csv(tmp_path, *rows)
    with pytest.raises(CasebookError, match="part of the answer key"):
        with_variables(bank, bank.cases, ["category"], "[apps.bot]")


@pytest.mark.parametrize(
    ("header", "cell", "wanted"),
    [
        ("message_must_contain", '["nine", "pier"]', ["nine", "pier"]),
        ("must_contain_any", "nine|9", ["Says at least one of: nine / 9"]),
        ("expected_keywords_any", '[["nine", "9"], ["pier"]]', ["Says at least one of: nine / 9", "pier"]),
        ("required_points", '[{"point_id": "required_01", "label": "Pier"}]', ["Pier"]),
        ("key_facts", '[{"fact": "nine", "aliases": ["9", "nine"]}]', ["Says at least one of: nine / 9"]),
        ("key_facts", '[{"type": "not_contains", "value": "ten"}]', ["Never: ten"]),
        ("key_facts", '[{"type": "polite"}]', ["type: polite"]),
    ],
)
def test_lists_of_keywords_in_other_shapes(tmp_path, header, cell, wanted):
    bank = read_csv(tmp_path, ["question", header], ["When?", cell])
    assert (rules(bank.cases[0]), bank.warnings) == (wanted, [])


def test_required_and_forbidden_tools_are_calls_and_the_answer_still_grades(tmp_path):
    headers = ["question", "answer", "required_tools", "forbidden_tools", "forbidden_sources"]
    bank = read_csv(tmp_path, headers, ["When?", "At nine", "timetable", '["refund"]', "old.md"])
    [case] = bank.cases
    assert rules(case) == ["calls: timetable", "Agrees with the expected answer: At nine", "calls: refund"]
    assert (case.rules[-1].forbids, bank.warnings) == (True, [])


def test_no_advice_asks_a_note_or_a_key(tmp_path):
    long = "The ferry from the north pier, which leaves at nine"
    [error] = read_csv(tmp_path, ["trip", "notes", "expected_route"], ["Oslo", long, long]).errors
    assert advised(error) == [("trip", "user_input")]


def test_a_chinese_quiz_with_no_headers_is_told_letters(tmp_path):
    rows = ([f"第{n}班渡轮从北码头出发以后首先停靠的港口是（ ）", f"港口{n}"] for n in range(3))
    assert advised(read_csv(tmp_path, *rows).errors[0]) == [("A", "user_input"), ("B", "expected")]
