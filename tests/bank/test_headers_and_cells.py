from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casebook.bank.coding_cells import parse_tests
from casebook.bank.conversation_cells import format_turns, parse_turns
from casebook.bank.headers import COLUMNS, closest_column, column_of, header_for
from casebook.bank.rule_cells import format_rules, parse_rules, parse_weights
from casebook.cases import values
from casebook.cases.case import Rule
from casebook.errors import CasebookError
from casebook.prompts import Message

PIECES = [
    *"()（）[]{}\"'\\:：,，.、;-•*%/ \n\r\t\u2028\u200b\x00年月²٣İſ",
    *("weight", "权重", "(weight 2)", "regex:", "literal:", "max_words:", "Max chars", "User:", "助手："),
    *("0", "1", "12", "2024", "999999999999", "1e9", "mar", "question", "问题", "must not", "I1", "(?", "a"),
]
NOISE = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map("".join)
FUZZ = settings(derandomize=True, max_examples=400, deadline=None, database=None)


@pytest.mark.parametrize(
    ("header", "column"),
    [
        (" User  Input ", "user_input"),
        ("ＱＵＥＳＴＩＯＮ", "user_input"),
        ("question(问题)", "user_input"),
        ("问题（question）", "user_input"),
        ("问题\nQuestion", "user_input"),
        ("\ufeffQuestion *", "user_input"),
        ("mustNotInclude", "must_not_include"),
        ("Must include (one a line)", "must_include"),
        ("must_include 2", "must_include"),
        ("Best Answer", "expected"),
        ("category(失败类别)", "failure_category"),
        ("Time limit (ms)", "time_limit_ms"),
        ("问题ID", "id"),
        ("prompt版本", None),
        ("Prompt version", None),
        ("Expected (must not)", None),
        ("question 2", None),
        ("Answer", None),
        ("__expected", None),
        ("metadata: prompt", None),
        ("", None),
    ],
)
def test_what_a_header_means(header, column):
    assert column_of(header) == column


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_header_that_is_written_reads_back(language):
    assert [column_of(header_for(column, language)) for column in COLUMNS] == list(COLUMNS)


@pytest.mark.parametrize(
    "marker",
    ["- ", "* ", "• ", "-", "1. ", "1.", "12) ", "(1) ", "（１）", "1、", "一、", "①", "a) ", "- [ ] "],
)
def test_bullets_and_numbering_are_dropped(marker):
    assert parse_rules(f"{marker}Names the fee\n\n", "I") == (Rule("I1", "Names the fee"),)


@pytest.mark.parametrize(
    "text",
    [
        "States the fee is 1,000 yuan",
        "-5 is a root",
        "3.14 is given",
        "1、2、3按顺序",
        "42.",
        "A. Lincoln",
        "None",
    ],
)
def test_a_rule_keeps_its_own_commas_signs_and_numbers(text):
    assert parse_rules(text, "I") == (Rule("I1", text),)


def test_a_rule_may_end_with_its_weight():
    rules = parse_rules("Rambles (weight 1)\n啰嗦（权重：２）\nLies (Weight -0,5).\nSwears", "N")
    assert [rule.weight for rule in rules] == [1, 2, 0.5, None]
    assert [rule.text for rule in rules] == ["Rambles", "啰嗦", "Lies", "Swears"]


def test_prefixes_are_normalised_and_their_text_is_not():
    rules = parse_rules("LITERAL：Ａ b\nMax words: 1,000 words\nｒｅｇｅｘ:\\p{Han}+", "I")
    assert [rule.text for rule in rules] == ["literal:Ａ b", "max_words: 1000", "regex:\\p{Han}+"]
    assert all(rule.mechanical for rule in rules)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("regex: (", "not a valid pattern"),
        ("regex: ((a{999}){999}){999}", "too large"),
        ("max_words: few", "whole number"),
        ("literal:", "nothing after"),
        ("(weight 3)", "no words"),
        ("Greets (weight 0)", "Every weight is 0"),
        ("Greets\n" * 201, "the limit is 200"),
    ],
)
def test_a_rule_that_cannot_be_graded_is_refused(cell, cause):
    with pytest.raises(CasebookError, match=cause):
        parse_rules(cell, "I")


@pytest.mark.parametrize(
    "cell",
    ["3, 1.5", "3,1.5", "3；1，5", "3\n1,5", "3, 1,5", "[3, 1.5]", '{"I1": 3, "I2": 1.5}', "3% / 1.5%"],
)
def test_weights_in_any_spelling(cell):
    assert parse_weights(cell, 2) == [3, 1.5]


@pytest.mark.parametrize("cell", ["3", "3, 1, 1", "0,5"])
def test_weights_must_match_the_rules_in_number(cell):
    with pytest.raises(CasebookError, match="for 2 must-include rules"):
        parse_weights(cell, 2)


@pytest.mark.parametrize(
    "cell",
    [
        "User: Hi\nthere\nAssistant: Yes?",
        "用户：Hi\nthere\n\n助手：Yes?",
        "**User:** Hi\nthere\n**Assistant**: Yes?",
        '[{"role": "user", "content": "Hi\\nthere"}, {"role": "assistant", "content": [{"text": "Yes?"}]}]',
    ],
)
def test_earlier_turns_in_any_spelling(cell):
    assert parse_turns(cell) == (Message("user", "Hi\nthere"), Message("assistant", "Yes?"))


@FUZZ
@given(NOISE)
def test_no_header_breaks_the_matching(header):
    assert {column_of(header), closest_column(header)} <= {None, *COLUMNS}


@FUZZ
@given(NOISE, st.sampled_from("IN"))
def test_any_rule_cell_is_refused_or_survives_being_written_back(cell, letter):
    try:
        rules = parse_rules(cell, letter)
    except CasebookError:
        return
    assert parse_rules(format_rules(rules), letter) == rules


@FUZZ
@given(NOISE)
def test_any_text_survives_as_a_turn_and_breaks_no_other_parser(text):
    turns = (Message("user", text), Message("assistant", "Yes"))
    assert parse_turns(format_turns(turns)) == turns
    parsers = [parse_turns, parse_tests, lambda cell: parse_weights(cell, 2), values.parse_tags]
    parsers += [values.parse_date, values.parse_pass_score, values.parse_time_limit, values.parse_tolerance]
    for parse in parsers:
        with suppress(CasebookError):
            parse(text)
