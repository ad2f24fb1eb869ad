"""From findings to a verdict: weights, vetoes, deductions, ties and the reason for a failure."""

import math
import re
from collections.abc import Mapping, Sequence

from casebook.cases.case import CHOOSES, Case, Rule
from casebook.cases.categories import main_category
from casebook.i18n import Translator
from casebook.prompts import Attempt, Turn
from casebook.rubrics.chosen_options import decide_choice
from casebook.rubrics.code_rules import decide
from casebook.rubrics.judge import Assessment, Opinion, Retrieval, RuleOutcome
from casebook.rubrics.panel import Ballots, agreed_category, ballots_of, majority
from casebook.rubrics.reasons import wording_for
from casebook.rubrics.transcript import context_in, replies_in, turns_for, turns_of
from casebook.text import excerpt

CUT_OFF = "The answer was cut off"
EMPTY = "The answer was empty"

_VISIBLE = re.compile("[^\\s\0\u200b-\u200f\u2060\ufeff]")
_REASONS_SHOWN = 3
_REASON_LENGTH = 200


def unanswered(attempt: Attempt) -> Assessment | None:
    """The failure of an empty or cut-off reply, which no judge needs to see. A tool call is a reply."""
    # An agent's answer is the files that it left, so its steps do not make up for an empty one.
    turns = attempt.turns or (Turn("", attempt.text, tool_calls=attempt.tool_calls),)
    if attempt.cut_off or not all(turn.tool_calls or _VISIBLE.search(turn.answer) for turn in turns):
        return Assessment("fail", 0.0, failure_reason=CUT_OFF if attempt.cut_off else EMPTY)
    return None


def assess(case: Case, answer: Attempt | str, opinions: Sequence[Opinion]) -> Assessment:
    """Raises `Fault` when a rule cannot be decided: a finding is missing, or a pattern times out."""
    attempt = Attempt(answer) if isinstance(answer, str) else answer
    if empty := unanswered(attempt):
        return empty
    rules, say, turns = case.rules, wording_for(case), turns_of(attempt)
    ballots = ballots_of(opinions, [rule for rule in rules if not rule.mechanical])
    outcomes = {
        rule.id: decide_choice(rule, case, attempt.text, say)
        if case.options and rule.text.startswith(CHOOSES)
        else _outcome(rule, turns_for(rule, turns), ballots, say)
        for rule in rules
    }
    present = {each.id: each.present for each in outcomes.values() if each.present is not None}
    tied = [rule for rule in rules if rule.id not in present]
    evidence = tuple(outcomes.values())
    review = any(each.unverified_quote or each.unsure or each.split for each in evidence)
    scores = _judge_scores(rules, present, ballots) if len(ballots) > 1 else {}

    score = _score(rules, present)
    if _passes(rules, present | {rule.id: rule.forbids for rule in tied}, case.pass_score):
        return Assessment("pass", score, None, None, review, evidence, scores)
    if tied and _passes(rules, present | {rule.id: not rule.forbids for rule in tied}, case.pass_score):
        reason = _listed(
            [say("the judges are tied on “{text}”", text=excerpt(rule.text)) for rule in tied], say
        )
        return Assessment("undecided", None, None, _capitalised(reason), review, evidence, scores)

    broken = sorted((rule for rule in rules if present.get(rule.id) == rule.forbids), key=_gravity)
    banks = main_category(case.failure_category)
    category = agreed_category(opinions, broken, banks) or banks
    if retrieval := _retrieval(rules, broken):
        broken.sort(key=lambda rule: rule.kind != "retrieved")
    reason = _listed([_complaint(rule, outcomes[rule.id], say) for rule in broken], say)
    if retrieval == "search_missed":
        reason = say("the search missed: {reason}", reason=reason)
    elif retrieval:
        reason = say("the model misread the right sources: {reason}", reason=reason)
    reason = f"{category}: {reason}" if category else _capitalised(reason)
    return Assessment("fail", score, category, reason, review, evidence, scores, retrieval)


def _outcome(rule: Rule, turns: Sequence[Turn], ballots: Ballots, say: Translator) -> RuleOutcome:
    if rule.mechanical:
        return decide(rule, turns, say)
    return majority(rule, ballots, replies_in(turns), context_in(turns))


def _retrieval(rules: Sequence[Rule], broken: Sequence[Rule]) -> Retrieval | None:
    """The model is to blame only where a rule shows that it was given what it needed."""
    if any(rule.kind == "retrieved" for rule in broken):
        return "search_missed"
    return "model_misread" if any(rule.kind == "retrieved" and not rule.forbids for rule in rules) else None


def _vetoed(rules: Sequence[Rule], present: Mapping[str, bool]) -> bool:
    return any(rule.weight is None and rule.forbids and present.get(rule.id) for rule in rules)


def _share(rules: Sequence[Rule], present: Mapping[str, bool]) -> float:
    """The unrounded score, vetoes aside."""
    possible = earned = deductible = deducted = 0.0
    for rule in rules:
        if rule.forbids:
            deductible += rule.weight or 0
            deducted += (rule.weight or 0) if present.get(rule.id) else 0
        else:
            weight = 1 if rule.weight is None else rule.weight
            possible += weight
            earned += weight if present.get(rule.id) else 0
    if not possible:  # nothing to earn: start from full marks, of which each deduction takes its share
        possible = earned = deductible or 1
    return max(0.0, (earned - deducted) / possible * 100)


def _score(rules: Sequence[Rule], present: Mapping[str, bool]) -> float:
    """0 to 100, to two decimals. A rule that `present` leaves out counts as not present."""
    return 0.0 if _vetoed(rules, present) else _rounded(_share(rules, present))


def _rounded(share: float) -> float:
    """Full marks are never reached by rounding."""
    return 100.0 if share >= 100 else min(round(share, 2), 99.99)


def _passes(rules: Sequence[Rule], present: Mapping[str, bool], pass_score: float) -> bool:
    """Two rules of three reach a pass score of 66.67, as shown, and of 66.666 too."""
    share = _share(rules, present)
    reached = max(share, _rounded(share))
    return (reached >= pass_score or math.isclose(reached, pass_score)) and not _vetoed(rules, present)


def _judge_scores(rules: Sequence[Rule], present: dict[str, bool], ballots: Ballots) -> dict[str, float]:
    judged = [rule.id for rule in rules if not rule.mechanical]
    return {
        judge: _score(rules, present | {rule_id: ballot[rule_id].present for rule_id in judged})
        for judge, ballot in ballots.items()
    }


def _gravity(rule: Rule) -> float:
    """Sorts vetoes first, then the heaviest rules."""
    if rule.weight is None:
        return -math.inf if rule.forbids else -1
    return -rule.weight


def _complaint(rule: Rule, outcome: RuleOutcome, say: Translator) -> str:
    reason = excerpt(outcome.reason, _REASON_LENGTH).rstrip(".。;； ")
    if not reason:
        text = excerpt(rule.body)
        reason = (
            say("breaks the must-not rule “{text}”", text=text)
            if rule.forbids
            else say("misses “{text}”", text=text)
        )
    return say("in turn {turn:d}, {reason}", turn=rule.turn, reason=reason) if rule.turn else reason


def _listed(reasons: list[str], say: Translator) -> str:
    distinct = list(dict.fromkeys(reasons))
    shown, rest = distinct[:_REASONS_SHOWN], len(distinct) - _REASONS_SHOWN
    return say.clauses([*shown, say("and {rest:d} more", rest=rest)] if rest > 0 else shown)


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
