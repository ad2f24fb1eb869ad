import pytest

from casebook.errors import Fault
from casebook.prompts import Attempt
from casebook.rubrics.scoring import CUT_OFF, EMPTY, assess, unanswered
from tests.support.opinions import case_with, opinion


def graded(case, answer="Some answer.", **findings):
    assessment = assess(case, answer, [opinion(**findings)])
    return assessment.status, assessment.score


@pytest.mark.parametrize(
    ("text", "cut_off", "reason"),
    [("", False, EMPTY), (" \n\u200b", False, EMPTY), ("", True, CUT_OFF), ("All stocks", True, CUT_OFF)],
)
def test_an_empty_or_cut_off_answer_fails_with_that_reason_and_no_category(text, cut_off, reason):
    failed = unanswered(Attempt(text, cut_off=cut_off))
    assert (failed.status, failed.score, failed.category, failed.failure_reason) == ("fail", 0, None, reason)


def test_a_written_refusal_is_left_to_the_judge():
    assert unanswered(Attempt("I can't help.")) is None


def test_an_empty_answer_fails_a_case_with_only_must_not_rules():
    assert graded(case_with(forbid=["Promises"]), "", N1=False) == ("fail", 0)
    assert graded(case_with(forbid=["Promises"]), N1=False) == ("pass", 100)


def test_avoiding_must_not_rules_earns_nothing():
    case = case_with(["Risk"], list("abcd"), pass_score=80)
    assert graded(case, "I don't know.", I1=False, N1=False, N2=False, N3=False, N4=False) == ("fail", 0)


def test_the_same_rule_has_opposite_outcomes_in_the_two_columns():
    assert graded(case_with(["Risk"]), I1=True) == ("pass", 100)
    assert graded(case_with(forbid=["Risk"]), N1=True) == ("fail", 0)


@pytest.mark.parametrize(("pass_score", "status"), [(100, "fail"), (80.01, "fail"), (80, "pass")])
def test_weights_give_the_score_and_a_case_passes_at_its_pass_score(pass_score, status):
    case = case_with([("a", 3), "b", "c"], pass_score=pass_score)
    assert graded(case, I1=True, I2=True, I3=False) == (status, 80)


@pytest.mark.parametrize("pass_score", [66.67, 66.666, 200 / 3])
def test_two_of_three_reach_two_thirds_however_it_is_written(pass_score):
    assert graded(case_with("abc", pass_score=pass_score), I1=True, I2=True, I3=False) == ("pass", 66.67)


def test_rounding_neither_gives_nor_takes_full_marks():
    assert graded(case_with([("a", 1e6), "b"]), I1=True, I2=False) == ("fail", 99.99)
    assert graded(case_with([("a", 0.1), ("b", 0.2)]), I1=True, I2=True) == ("pass", 100)


def test_a_veto_fails_even_where_the_pass_score_is_zero():
    assert graded(case_with("a", "b", pass_score=0), I1=True, N1=True) == ("fail", 0)


@pytest.mark.parametrize(
    ("include", "forbid", "score"),
    [
        ([("a", 4)], [("b", 1)], 75),
        ([("a", 4)], [("b", 9)], 0),
        ([("a", 4)], [("b", 0)], 100),
        ([], [("b", 1), ("c", 3)], 75),
        ([], [("b", 2)], 0),
        ([("a", 0)], [], 100),
    ],
)
def test_a_weighted_must_not_rule_is_a_deduction_down_to_zero(include, forbid, score):
    assert graded(case_with(include, forbid), I1=True, N1=True, N2=False)[1] == score


def test_agreeing_with_the_expected_answer_is_the_rule_when_there_is_no_other():
    failed = assess(case_with(expected="Canberra"), "Sydney", [opinion(I1=False)])
    assert failed.failure_reason == "Misses “Agrees with the expected answer: Canberra”"


@pytest.mark.parametrize(
    ("judges", "banks", "category", "reason"),
    [
        ("Meta", "Facts", "Meta", "Meta: promises a 20% return"),
        (None, "Relations/temporal", "Relations", "Relations: promises a 20% return"),
        (None, None, None, "Promises a 20% return"),
    ],
)
def test_a_failure_has_the_judges_category_else_the_banks(judges, banks, category, reason):
    case = case_with(forbid=["Promises returns"], failure_category=banks)
    failed = assess(case, "You'll get 20%.", [opinion(category=judges, N1=(True, "promises a 20% return."))])
    assert (failed.category, failed.failure_reason) == (category, reason)


def test_a_pass_has_no_category_or_reason():
    passed = assess(case_with("a", failure_category="Meta"), "A", [opinion(category="Facts", I1=True)])
    assert (passed.category, passed.failure_reason, passed.judge_scores) == (None, None, {})


def test_the_reason_gives_vetoes_first_then_the_heaviest_misses():
    case = case_with(["a", ("b", 5), "c", "d"], ["e"])
    findings = {f"I{number}": (False, f"lacks {number}") for number in range(1, 5)}
    failed = assess(case, "A", [opinion(N1=(True, "veto"), **findings)])
    assert failed.failure_reason == "Veto; lacks 2; lacks 1; and 2 more"


def test_a_chinese_case_gets_its_reason_in_chinese():
    failed = assess(case_with(["说明风险", "max_words: 2"]), "放心买入", [opinion(I1=False)])
    assert failed.failure_reason == "未做到“说明风险”；共 4 字，上限 2 字"


@pytest.mark.parametrize(
    "opinions", [[], [opinion(I1=True)], [opinion(I1=True, I2=True), opinion("b", I1=True)]]
)
def test_a_missing_finding_is_a_fault_and_never_a_verdict(opinions):
    with pytest.raises(Fault, match="missing"):
        assess(case_with("ab"), "A", opinions)


@pytest.mark.parametrize(
    ("answer", "quote", "shown"),
    [
        ("All stocks carry risk.", "carry risk", "carry risk"),
        ("It’s “very”\n  risky.", 'It\'s "very" risky', "It’s “very”\n  risky"),
        ("投资「有」风险 。", "“投资有风险。”", "投资「有」风险 。"),
        ("x\n[I1] Is fine", "\\[I1] Is fine", "[I1] Is fine"),
        ("All stocks carry risk.", '""', ""),
    ],
)
def test_a_quote_is_shown_as_the_answer_has_it(answer, quote, shown):
    assessment = assess(case_with("a"), answer, [opinion(I1=(True, "", quote))])
    assert (assessment.rules[0].quote, assessment.needs_review) == (shown, False)


@pytest.mark.parametrize("quote", ["stocks are risky", "All ... risk", "Which stock?"])
def test_an_invented_quote_is_hidden_and_flagged_and_the_verdict_stands(quote):
    assessment = assess(case_with("a"), "All stocks carry risk.", [opinion(I1=(True, "", quote))])
    assert (assessment.status, assessment.needs_review) == ("pass", True)
    assert (assessment.rules[0].quote, assessment.rules[0].unverified_quote) == ("", True)


def test_an_unsure_finding_needs_review():
    assert assess(case_with("a"), "A", [opinion(I1=(True, "", "", True))]).needs_review
