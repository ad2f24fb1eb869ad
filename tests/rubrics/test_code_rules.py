import pytest

from casebook.errors import Fault
from casebook.rubrics import code_rules
from casebook.rubrics.scoring import assess
from tests.support.opinions import case_with, opinion


def status(answer, **rules):
    return assess(case_with(**rules), answer, []).status


@pytest.mark.parametrize(
    ("rule", "found", "not_found"),
    [
        ("literal: 1,000 yuan", "It is 1,000 yuan.", "It is 1000 yuan."),
        ("literal:a.c", "a.c", "abc A.C"),
        ("literal: café", "cafe\u0301", "cafe"),
        (r"regex: \b\d{3}\b", "It is 391.", "It is 3910."),
        (r"regex:(?i)^yes", "YES, it is", "No, yes"),
        (r"regex: \p{Han}{2}", "风险", "risk"),
    ],
)
def test_code_finds_text_and_patterns_with_no_judge(rule, found, not_found):
    assert [status(found, include=[rule]), status(not_found, include=[rule])] == ["pass", "fail"]
    assert [status(found, forbid=[rule]), status(not_found, forbid=[rule])] == ["fail", "pass"]


@pytest.mark.parametrize("column", ["include", "forbid"])
@pytest.mark.parametrize(
    ("rule", "within", "over"),
    [
        ("max_words: 2", "Two words.", "Just three words"),
        ("max_chars: 1,000", "字" * 1000 + "\n", "a" * 1001),
    ],
    ids=["words", "characters"],
)
def test_a_limit_means_the_same_in_either_column(column, rule, within, over):
    assert [status(within, **{column: [rule]}), status(over, **{column: [rule]})] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("- It's well-known: 3.14 — yes!", 4),
        ("投资有风险。", 5),
        ("用Python 3写，OK，go", 6),
        ("안녕 하세요", 2),
    ],
)
def test_words_are_counted_as_a_word_processor_would(text, words):
    assert code_rules.count_words(text) == words


@pytest.mark.parametrize("rule", ["regex: (", "regex:", "literal: ", "max_words: few", "max_chars: 1.5"])
def test_a_broken_rule_is_a_fault_that_names_it(rule):
    with pytest.raises(Fault, match="I1"):
        status("An answer", include=[rule])


def test_a_runaway_pattern_is_a_fault_and_never_a_verdict(monkeypatch):
    monkeypatch.setattr(code_rules, "REGEX_SECONDS", 0.05)
    with pytest.raises(Fault, match="too slow"):
        status("a" * 80 + "!", forbid=["regex: ^(a|aa)+$"])


def test_a_judge_has_no_say_in_a_rule_that_code_decides():
    case = case_with(["Is polite", "literal: Paris"], failure_category="Procedures")
    failed = assess(case, "Lyon", [opinion(category="Meta", I1=True, I2=True)])
    assert failed.failure_reason == "Procedures: does not contain “Paris”"
