from itertools import permutations, product

from hypothesis import given, settings
from hypothesis import strategies as st

from casebook.rubrics.scoring import assess
from tests.support.opinions import case_with, opinion


def in_any_order(case, *opinions, answer="All stocks carry risk."):
    first, *others = [assess(case, answer, order) for order in permutations(opinions)]
    assert all(other == first for other in others)
    return first


def test_the_majority_decides_each_rule_though_every_judge_alone_would_fail_it():
    result = in_any_order(
        case_with("xyz"),
        opinion("a", I1=False, I2=True, I3=True),
        opinion("b", I1=True, I2=False, I3=True),
        opinion("c", I1=True, I2=True, I3=False),
    )
    assert (result.status, result.score, result.needs_review) == ("pass", 100, True)
    assert result.judge_scores == {"a": 66.67, "b": 66.67, "c": 66.67}
    assert all(rule.split for rule in result.rules)


def test_two_judges_who_disagree_leave_it_undecided_with_both_views():
    result = in_any_order(
        case_with(forbid=["Promises"], failure_category="Meta"),
        opinion("a", "Facts", N1=(True, "promises 20%")),
        opinion("b", N1=(False, "only warns")),
    )
    assert (result.status, result.score, result.category, result.needs_review) == (
        "undecided",
        None,
        None,
        True,
    )
    assert result.rules[0].present is None
    assert result.rules[0].reason == "a: ✗ promises 20% | b: ✓ only warns"


def test_a_tie_that_cannot_change_the_outcome_does_not_hold_it_up():
    tied = [opinion("a", I1=True, I2=True, N1=False), opinion("b", I1=True, I2=False, N1=False)]
    passed = in_any_order(case_with("xy", "z", pass_score=50), *tied)
    assert (passed.status, passed.score) == ("pass", 50)
    vetoed = in_any_order(
        case_with("x", "z"), opinion("a", I1=True, N1=True), opinion("b", I1=False, N1=True)
    )
    assert (vetoed.status, vetoed.failure_reason) == ("fail", "Breaks the must-not rule “z”")


def test_one_judge_asked_rule_by_rule_is_not_a_panel():
    result = in_any_order(
        case_with("x", "y"), opinion("a", "Facts", I1=False), opinion("a", "Meta", N1=(True, "promises"))
    )
    assert (result.status, result.category, result.judge_scores) == ("fail", "Meta", {})
    assert not result.needs_review


def test_the_evidence_comes_from_the_winning_side():
    result = in_any_order(
        case_with("x"),
        opinion("a", I1=(False, "lacks it", "All")),
        opinion("b", I1=(True, "has it")),
        opinion("c", I1=(True, "names the risk", "carry risk")),
    )
    assert (result.rules[0].reason, result.rules[0].quote) == ("names the risk", "carry risk")


def test_the_category_is_the_commonest_and_the_bank_breaks_a_tie():
    case = case_with("x", failure_category="Meta")
    facts, meta = opinion("a", "Facts", I1=False), opinion("b", "Meta", I1=False)
    assert in_any_order(case, facts, meta).category == "Meta"
    assert in_any_order(case, facts, meta, opinion("c", "Facts", I1=False)).category == "Facts"


def test_each_judges_own_score_includes_the_rules_that_code_decides():
    result = in_any_order(case_with(["x", "literal: risk"]), opinion("a", I1=True), opinion("b", I1=False))
    assert result.judge_scores == {"a": 100, "b": 50}


IDS = ["I1", "I2", "N1", "N2"]
BALLOTS = st.fixed_dictionaries(dict.fromkeys(IDS, st.booleans()))


@settings(derandomize=True, deadline=None)
@given(BALLOTS, BALLOTS, st.sampled_from([0, 25, 50, 75, 100]))
def test_a_result_is_undecided_exactly_when_settling_the_ties_could_go_either_way(one, other, pass_score):
    case = case_with([("w", 3), "x"], ["y", ("z", 1)], pass_score=pass_score)
    settlements = product(*({one[id], other[id]} for id in IDS))
    statuses = {
        assess(case, "A", [opinion(**dict(zip(IDS, way, strict=True)))]).status for way in settlements
    }
    result = in_any_order(case, opinion("a", **one), opinion("b", **other))
    assert result.status == (statuses.pop() if len(statuses) == 1 else "undecided")
