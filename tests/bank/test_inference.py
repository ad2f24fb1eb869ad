"""Which column is for what, from headers and cells together."""

import re
import shlex

import pytest

from casebook import Workspace
from casebook.bank.roles import columns_of
from tests.support.bank_loader import read_csv, read_file, read_rows, read_tabs, rows_of

PASSAGE = "The ferry leaves at nine, and takes two hours to cross."


def uses(bank):
    return {column.header: column.column for column in columns_of(bank)}


def advised(message):
    """The flags that a message prints, as a shell would split them."""
    return [tuple(shlex.split(flag)[1].rsplit("=", 1)) for flag in re.findall(r'--map "[^"]*"', message)]


@pytest.mark.parametrize(
    ("headers", "columns"),
    [
        ("query ground_truth", "user_input expected"),
        ("queries ref_answer", "user_input expected"),
        ("userQuery goldenAnswer", "user_input expected"),
        ("problem answer", "user_input expected"),
        ("Pregunta Respuesta", "user_input expected"),
        ("質問 正解", "user_input expected"),
        ("题干 答案", "user_input expected"),
        ("question expected_keywords", "user_input must_include"),
        ("question 参考答案 Gold_Evidence", "user_input expected background"),
        ("question expected_behavior expected_answer", "user_input background expected"),
        ("instruction input output", "user_input passage expected"),
        ("material question expected model_answer notes", "passage user_input expected metadata metadata"),
        (
            "序号 场景 客户提问 标准回答 得分要点 红线",
            "id domain user_input expected must_include must_not_include",
        ),
    ],
)
def test_the_headers_that_people_use_need_no_flags(tmp_path, headers, columns):
    headers = headers.split()
    bank = read_csv(tmp_path, headers, [f"What is in cell {number}?" for number in range(len(headers))])
    assert (bank.errors, bank.warnings) == ([], [])
    assert list(uses(bank).values()) == columns.split()


@pytest.mark.parametrize(
    ("header", "cell", "choices"),
    [
        ("context", PASSAGE, ["passage", "background"]),
        ("上下文", PASSAGE, ["passage", "background"]),
        ("retrieved_chunks", PASSAGE, ["passage", "background"]),
        ("screenshot", "shot.png", ["attachments"]),
        ("file", "handbook.pdf", ["attachments"]),
        ("answer", "At ten", ["background"]),
        ("Incorrect Answers", "At ten", ["must_not_include", "bad_answer"]),
        ('the "$HOME" context', PASSAGE, ["passage", "background"]),
    ],
)
def test_a_column_in_doubt_is_not_used_and_each_advised_flag_works(tmp_path, header, cell, choices):
    rows = [header, "question", "expected"], [cell, "When does it leave?", "At nine"]
    bank = read_csv(tmp_path, *rows)
    [warning], [case] = bank.warnings, bank.cases
    assert (case.user_input, case.background, case.attachments) == ("When does it leave?", "", ())
    assert [column for _, column in advised(warning)] == [*choices, "metadata"]
    for name, column in advised(warning):
        mapped = read_csv(tmp_path, *rows, mapping={name: column})
        assert mapped.warnings == [] and uses(mapped)[header] == column


def test_a_text_that_the_questions_point_to_is_noticed_under_any_header(tmp_path):
    bank = read_csv(
        tmp_path, ["Blurb", "question", "expected"], [PASSAGE, "What is the passage about?", "A ferry"]
    )
    assert ("Blurb", "passage") in advised(bank.warnings[0])


def test_a_reference_that_only_names_a_source_is_not_the_key(tmp_path):
    bank = read_csv(
        tmp_path, ["question", "answer", "reference"], ["When?", "At nine", "timetable.pdf, p. 3"]
    )
    assert (bank.cases[0].expected, bank.warnings) == ("At nine", [])


def test_replies_beside_marks_are_not_taken_for_the_key(tmp_path):
    bank = read_csv(tmp_path, ["question", "response", "score"], ["When?", "No idea", "1"])
    assert not bank.cases and "no column with rules" in bank.errors[0]


def test_row_numbers_that_start_again_are_no_ids(tmp_path):
    tabs = {name: [["No.", "question", "expected"], [1, f"{name}?", "Yes"]] for name in ("One", "Two")}
    bank = read_tabs(tmp_path, tabs)
    assert bank.errors == [] and [case.id[:2] for case in bank.cases] == ["1", "Q-"]


@pytest.mark.parametrize(
    ("headers", "cells", "key", "choice"),
    [
        (["A", "B", "C"], ["Rome", "Paris", "Oslo"], "b", "B"),
        (["选项A", "选项B", "选项C"], ["A. Rome", "B. Paris", "C. Oslo"], "C、A", "AC"),
        (["option 1", "option 2", "option 3"], ["Rome", "Paris", "Oslo"], "2", "B"),
        (["ans0", "ans1", "ans2"], ["Rome", "Paris", "Oslo"], "2", "C"),
        (["选项"], ["A.Rome B.Paris C.Oslo"], "Paris", "B"),
        (["choices"], ["['Rome', 'Paris', 'Oslo']"], "(C)", "C"),
        (["options"], ["Rome\nParis\nOslo"], "B. Paris", "B"),
    ],
)
def test_options_are_lettered_under_the_question(tmp_path, headers, cells, key, choice):
    bank = read_csv(tmp_path, ["question", *headers, "answer"], ["Which?", *cells, key])
    [case] = bank.cases
    assert (case.user_input, case.choice) == ("Which?\n\nA. Rome\nB. Paris\nC. Oslo", choice)
    assert bank.warnings == [] and not case.needs_judge
    assert read_csv(tmp_path, *rows_of([case])).cases == [case]


def test_rows_that_differ_only_in_options_are_no_copies(tmp_path):
    rows = ["question", "A", "B", "expected"], ["Which?", "x", "y", "A"], ["Which?", "p", "q", "A"]
    bank = read_csv(tmp_path, *rows)
    assert len({case.id for case in bank.cases}) == 2 and bank.warnings == []


def test_two_models_answers_are_no_options(tmp_path):
    bank = read_csv(tmp_path, ["question", "A", "B", "expected"], ["Why?", "Because.", "No idea.", "Gravity"])
    assert bank.cases[0].user_input == "Why?"
    assert advised(bank.warnings[0])[:2] == [("A", "options"), ("B", "options")]


def test_keys_that_could_count_from_0_or_1_are_never_guessed(tmp_path):
    rows = ["question", "choices", "answer"], ["Which?", "x|y|z", "1"]
    assert read_csv(tmp_path, *rows).cases[0].options == ()
    mapped = read_csv(tmp_path, *rows, mapping={"choices": "options"})
    assert mapped.cases[0].choice == "" and "Write the right letters" in mapped.warnings[0]
    counted = read_csv(tmp_path, *rows, ["And?", "x|y|z", "0"], mapping={"choices": "options"})
    assert [case.choice for case in counted.cases] == ["B", "A"]


def test_a_quiz_with_no_headers_is_mapped_by_letter_as_the_error_says(tmp_path):
    rows = [["Capital of France?", "Paris", "Rome", "Oslo", "A"], ["Of Italy?", "Paris", "Rome", "Oslo", "B"]]
    [error] = read_csv(tmp_path, *rows).errors
    bank = read_csv(tmp_path, *rows, mapping=dict(advised(error)))
    assert (bank.errors, bank.warnings, [case.choice for case in bank.cases]) == ([], [], ["A", "B"])


def test_headers_that_are_letters_stay_headers(tmp_path):
    bank = read_csv(tmp_path, ["Q", "A"], ["Why?", "Gravity"], mapping={"Q": "question", "A": "expected"})
    assert [(case.user_input, case.expected) for case in bank.cases] == [("Why?", "Gravity")]


def test_a_tab_with_answers_and_no_question_header_is_named_with_a_flag_that_reads_it(tmp_path):
    tabs = {"One": [["question", "expected"], ["Why?", "So"]], "Two": [["Thing", "答案"], ["How?", "Thus"]]}
    [warning] = read_tabs(tmp_path, tabs).warnings
    assert "tab Two" in warning and len(read_tabs(tmp_path, tabs, mapping=dict(advised(warning))).cases) == 2


@pytest.mark.parametrize("headers", ["question,expected", "question,expected,notes"])
def test_a_comma_that_splits_a_question_is_an_error_of_its_row(write, headers):
    text = f"{headers}\nWhy?,So\nHow do I get to Leeds, if I cannot drive?,Names a train\n"
    [error] = read_file(write("bank.csv", text)).errors
    assert "row 3" in error and "double quotes" in error


def test_an_error_that_repeats_is_said_once_with_its_count(tmp_path):
    rows = ([f"Q{number}?", "Yes", f"maybe {number}"] for number in range(40))
    [error] = read_csv(tmp_path, ["question", "expected", "enabled"], *rows).errors
    assert "cell C2" in error and "40 in all" in error


def test_placeholders_are_filled_from_unused_columns_and_others_stay(tmp_path):
    question = "Tier: {{Tier}}. Is {{ other }} free?"
    bank = read_rows(
        tmp_path,
        ["question", "Tier", "expected"],
        [question, "gold {{Tier}}", "Yes"],
        [question, "tin", "Yes"],
    )
    asked = [case.user_input for case in bank.cases]
    assert asked == ["Tier: gold {{Tier}}. Is {{ other }} free?", "Tier: tin. Is {{ other }} free?"]
    assert bank.warnings == [] and columns_of(bank)[1].role == "sent"


@pytest.mark.parametrize("header", ["must_include", "evidence", "红线", "bad_answer", "follow_up"])
def test_naming_a_part_of_the_key_is_an_error(tmp_path, header):
    bank = read_csv(
        tmp_path, ["question", "expected", header], [f"Say {{{{{header}}}}}", "Hi", "SECRET words"]
    )
    assert "part of the answer key" in bank.errors[0] and "SECRET" not in bank.cases[0].user_input


@pytest.mark.parametrize(("header", "mapping"), [("metadata: Tier", {}), ("Tier", {"Tier": "metadata"})])
def test_a_column_marked_as_metadata_fills_nothing(tmp_path, header, mapping):
    bank = read_csv(tmp_path, ["question", "expected", header], ["{{Tier}}?", "Hi", "gold"], mapping=mapping)
    assert bank.cases[0].user_input == "{{Tier}}?"


def test_a_sheet_with_no_rows_yet_has_the_columns_that_its_headers_name(tmp_path):
    [table] = read_csv(tmp_path, ["客户提问", "答案"]).tables
    assert table.columns == {"user_input": [0], "expected": [1]}


def test_chat_messages_in_place_of_a_question_draw_a_warning(write):
    bank = read_file(write("bank.jsonl", [{"input": [{"role": "user", "content": "Hi"}], "ideal": "Hello"}]))
    assert "casebook import" in bank.warnings[0]


def test_a_picture_whose_header_speaks_of_the_answer_is_not_sent(tmp_path):
    bank = read_csv(tmp_path, ["question", "expected", "答案图片"], ["Why?", "So", "key.png"])
    assert bank.cases[0].attachments == () and "may show the answer" in bank.warnings[0]


@pytest.mark.parametrize(
    ("header", "column"),
    [
        ("Expected Bot Response", "expected"),
        ("期望AI回复", "expected"),
        ("answer_gt", "expected"),
        ("Pass/Fail Criteria", "rules"),
        ("negative_keywords", "must_not_include"),
    ],
)
def test_a_key_is_not_taken_for_what_one_of_its_words_means(tmp_path, header, column):
    bank = read_csv(tmp_path, ["question", header], ["When does it leave?", "Says at nine"])
    assert (uses(bank)[header], bank.warnings) == (column, [])


def test_a_header_that_asks_whether_something_is_banned_bans_nothing(tmp_path):
    bank = read_csv(
        tmp_path, ["用户输入的问题", "期望的回复", "问题是否违禁"], ["几点开船？", "九点", "正常"]
    )
    assert list(uses(bank).values()) == ["user_input", "expected", "metadata"]


def test_more_right_answers_go_to_the_judge(tmp_path):
    rows = ["Question", "Best Answer", "Correct Answers"], ["When?", "At nine", "At nine; 09:00"]
    [case] = read_csv(tmp_path, *rows).cases
    assert (case.user_input, case.expected, case.background) == ("When?", "At nine", "At nine; 09:00")


def test_chinese_keywords_split_at_spaces(tmp_path):
    [case] = read_csv(tmp_path, ["question", "keywords"], ["流程？", "预约 到货，dock door"]).cases
    assert [rule.text for rule in case.must_include] == ["预约", "到货", "dock door"]


@pytest.mark.parametrize(
    ("header", "cell", "read"),
    [
        ("Item", "When does ferry {} leave?", True),
        ("content", "Name the captain of ferry {}.", True),
        ("Item", "Name the captain of ferry {}.", False),
        ("notes", "Is the key of ferry {} right?", False),
        ("bot reply", "Do you mean ferry {}?", False),
    ],
)
def test_cells_can_show_the_questions_under_a_header_that_says_nothing(tmp_path, header, cell, read):
    bank = read_csv(tmp_path, [header, "answer"], *([cell.format(n), f"At {n}"] for n in range(5)))
    assert [case.user_input for case in bank.cases] == [cell.format(n) for n in range(5)] * read
    assert len(bank.errors) == (not read)


def test_all_columns_in_doubt_share_one_warning_and_their_rows_are_no_duplicates(tmp_path):
    bank = tmp_path / "bank.csv"
    rows = [f"When does it leave?,At {hour},Soon,It leaves at {hour}." for hour in (9, 10)]
    bank.write_text("\n".join(["question,ground_truth,answer,context", *rows]))
    [warning] = Workspace(bank).check().warnings
    assert {name for name, _ in advised(warning)} == {"answer", "context"}
    assert Workspace(bank).check(map={"answer": "metadata", "context": "passage"}).warnings == []


def test_a_prompt_that_names_a_column_of_only_some_tabs_draws_a_warning(tmp_path):
    tabs = {
        "Support": [["question", "expected", "Tier"], ["Refund?", "Yes", "gold"]],
        "Quiz": [["question", "expected"], ["2 + 2?", "4"]],
        "Prompts": [["version", "system_prompt"], ["v1", "You serve {{Tier}} customers."]],
    }
    bank = read_tabs(tmp_path, tabs)
    [warning] = bank.warnings
    assert "{{Tier}}" in warning and '"Quiz"' in warning and "Support" not in warning


@pytest.mark.parametrize("headers", ["option_a option_b option_c", "option1 option2 option3"])
def test_a_key_may_repeat_its_options_header(tmp_path, headers):
    headers = headers.split()
    bank = read_csv(tmp_path, ["question", *headers, "correct"], ["Even?", "one", "two", "five", headers[1]])
    [case] = bank.cases
    assert (case.options, case.expected, bank.warnings) == (("one", "two", "five"), "B", [])


def test_tabs_with_the_same_unknown_headers_share_one_error_and_its_flag(tmp_path):
    tabs = {name: [["Item", "answer"], [f"Name the {name} ferry.", "Ada"]] for name in ("north", "south")}
    [error] = read_tabs(tmp_path, tabs).errors
    assert "north" in error and "south" in error
    assert len(read_tabs(tmp_path, tabs, mapping=dict(advised(error))).cases) == 2


def test_tabs_that_each_number_their_own_rows_are_told_a_flag_that_works(tmp_path):
    tabs = {name: [["id", "question", "answer"], ["1", f"The {name} ferry?", "Ada"]] for name in ("a", "b")}
    [error] = read_tabs(tmp_path, tabs).errors
    mapped = read_tabs(tmp_path, tabs, mapping=dict(advised(error)))
    assert (len(mapped.cases), mapped.errors) == (2, [])
