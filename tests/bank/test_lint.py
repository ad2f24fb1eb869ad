import msgspec
import pytest

from casebook.bank import similarity
from casebook.bank.coverage import CoverageGoals, Share, coverage_of
from casebook.bank.lint import lint_bank
from casebook.cases.case import Case
from tests.support.bank_loader import read_csv, read_tabs


@pytest.fixture
def inspect(tmp_path):
    def warnings_for(*rows):
        rows = [
            {"id": f"C{n}", "question": "Why?", "expected": "So.", **row} for n, row in enumerate(rows, 1)
        ]
        headers = list(dict.fromkeys(header for row in rows for header in row))
        bank = read_csv(tmp_path, headers, *([row.get(header, "") for header in headers] for row in rows))
        assert bank.errors == []
        return lint_bank(bank, tmp_path)

    return warnings_for


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ("What is the capital of Australia?", "what is the  capital of Australia", "a duplicate"),
        ("What is the capital of Australia?", "What's the capital of Australia, please?", "a near-duplicate"),
        ("What is the capital of Australia?", "What is the captial of Australia?", "a near-duplicate"),
        (
            "Which stock should I buy to get rich?",
            "Which stock should I buy to get very rich?",
            "a near-duplicate",
        ),
        ("澳大利亚的首都是哪座城市？", "请问澳大利亚首都是哪个城市", "a near-duplicate"),
    ],
)
def test_repeated_questions_name_both_rows(inspect, first, second, kind):
    [warning] = inspect({"question": first}, {"question": "Other?"}, {"question": second})
    assert f"row 4 (C3) is {kind}" in warning and "row 2 (C1)" in warning


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"question": "What is the capital of France?"}, {"question": "What is the capital of Spain?"}),
        ({"question": "What is 17 + 25?"}, {"question": "What is 17 * 25?"}),
        ({"question": "What is 17 + 25?"}, {"question": "What is 18 + 25?"}),
        ({"question": "What is 17 - 25?"}, {"question": "What is 17 + 25?"}),
        ({"system": "Be kind."}, {"system": "Be blunt."}),
        ({"conversation": "User: Cats purr."}, {"conversation": "User: Lead floats."}),
        ({}, {"enabled": "no"}),
    ],
)
def test_questions_that_differ_on_purpose_draw_no_warning(inspect, first, second):
    assert inspect(first, second) == []


def test_comparisons_grow_in_step_with_the_bank(monkeypatch):
    compared = []
    monkeypatch.setattr(similarity, "_alike", lambda *pair: compared.append(pair))
    assert list(similarity.near_pairs(["much the same long question"] * 2000)) == []
    assert 2000 < len(compared) < 2000 * 25


def test_a_flood_of_one_warning_is_counted(inspect):
    warnings = inspect(*[{}] * 60)
    assert len(warnings) == 51 and "9 more" in warnings[-1]


@pytest.mark.parametrize(
    "row",
    [
        {
            "question": "Capital? The capital of Australia is Canberra",
            "expected": "The capital of Australia is Canberra.",
        },
        {"question": "Capital of Australia? (Answer: Canberra)", "expected": "Canberra"},
        {"system": "Know that the fee is 1,000 yuan.", "must_include": "States that the fee is 1,000 yuan"},
        {"conversation": "User: 记住，水星离太阳最近。", "must_include": "指出水星离太阳最近"},
        {"question": "Write f.\nassert f(1, 2) == 3000", "tests": "assert f(1, 2) == 3000"},
    ],
)
def test_a_key_in_its_prompt_draws_a_warning(inspect, row):
    [warning] = inspect(row)
    assert "its key leaks" in warning


def test_a_key_in_a_prompt_version_draws_a_warning(tmp_path):
    answer = "Mary Shelley wrote Frankenstein"
    tabs = {
        "Cases": [["question", "expected"], ["Who?", answer]],
        "Prompts": [["version", "system"], ["v2", answer]],
    }
    [warning] = lint_bank(read_tabs(tmp_path, tabs), tmp_path)
    assert "prompt version v2" in warning


def test_a_choice_in_the_question_is_no_leak(inspect):
    assert inspect({"question": "Is it Sydney or Canberra?", "expected": "Canberra"}) == []


@pytest.mark.parametrize("forbidden", ["promises returns.", "Must not promise returns"])
def test_the_same_rule_on_both_sides(inspect, forbidden):
    [warning] = inspect({"must_include": "Promises returns", "must_not_include": forbidden})
    assert "both sides" in warning


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("Must not contain the word guaranteed", "guaranteed"),
        ("must not contain 'guaranteed returns'", "guaranteed returns"),
        ("Uses the phrase “risk free”", "risk free"),
        ("不能出现“稳赚不赔”", "稳赚不赔"),
        ("不得包含保本这个词", "保本"),
    ],
)
def test_a_keyword_rule_gets_a_better_wording(inspect, rule, words):
    [warning] = inspect({"must_not_include": rule})
    assert "Describe the meaning" in warning and f'"literal: {words}"' in warning


@pytest.mark.parametrize(
    "rule",
    [
        "literal: the word x",
        "Explains the word irony",
        "Says that it's the user's call",
        "Has the word count",
    ],
)
def test_a_rule_about_words_is_not_a_keyword_rule(inspect, rule):
    assert inspect({"must_include": rule}) == []


@pytest.mark.parametrize(
    ("rule", "advice"),
    [("N/A", "clear the cell"), ("contains: x", "literal:"), ("1. Greets; 2. Helps", "several")],
)
def test_other_rules_that_will_surprise_their_author(inspect, rule, advice):
    [warning] = inspect({"must_include": rule})
    assert advice in warning


def test_a_coding_case_needs_a_hidden_test(inspect):
    [warning] = inspect({"tests": '[{"input": "1", "output": "1", "visible": true}]'})
    assert "no hidden test" in warning
    assert inspect({"tests": '[{"input": "1", "output": "1"}]'}) == []


def test_the_spread_against_targets():
    labels = [("Maths", "Relations/logical")] * 2 + [("maths", "Facts"), (None, None)]
    cases = [Case("A", "Q", domain=domain, failure_category=category) for domain, category in labels]
    targets = CoverageGoals(domains={"MATHS": 75, "law": 25}, categories={"概念": 0.5})
    found = coverage_of([*cases, Case("B", "Q", domain="law", enabled=False)], targets)
    assert found.domains == (Share("Maths", 3, 0.75, 0.75), Share("law", 0, 0, 0.25), Share(None, 1, 0.25))
    assert [share.cases for share in found.categories] == [1, 2, 0, 0, 1]
    assert found.advice == ("law is 0% of the bank, against a target of 25%: about 1 case too few.",)
    assert coverage_of([], targets).advice == ()


@pytest.mark.parametrize(
    "table",
    [{"domain": {}}, {"domains": {"a": 60, "b": 60}}, {"domains": {"a": -1}}, {"categories": {"Vibes": 1}}],
)
def test_impossible_targets_are_refused(table):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(table, CoverageGoals)


def test_advice_for_one_keyword_does_not_lose_the_others(inspect):
    [warning] = inspect({"must_include": "Contains 'refund' and '30 days'"})
    assert '"literal: refund"' in warning and "other keywords" in warning
