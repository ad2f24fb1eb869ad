"""Which results deserve a person's look, in what order, and what a second look has found."""

import heapq
import math
from collections import Counter

from casebook.history.records import SampleKey
from casebook.i18n import translatable
from casebook.reports.results import CaseResult, Comparison, RunReport
from casebook.reports.sentences import Sentences
from casebook.text import digest

_MOST_SPOT_CHECKS = 5
_ORDER = {"fail": 1, "undecided": 2, "ungraded": 3, "pass": 6, "excluded": 7}
_FINDINGS = {
    "confirmed": translatable("{n:,} confirmed"),
    "noise": translatable("{n:,} noise"),
    "unsettled": translatable("{n:,} unsettled"),
}


def spot_checks(run: RunReport) -> set[SampleKey]:
    """A few judged passes, since failures alone cannot reveal a lenient judge. Each run draws others."""
    passes = [
        (result.id, result.sample)
        for result in run.results
        if result.status == "pass" and result.judge_usage and not result.reviews and not result.needs_review
    ]
    count = min(_MOST_SPOT_CHECKS, math.ceil(len(passes) / 10))
    return set(heapq.nsmallest(count, passes, key=lambda key: digest(run.id, key)))


def reasons_to_look(result: CaseResult, spot_check: bool, say: Sentences) -> list[str]:
    reasons = []
    if result.change == "broke":
        reasons.append(say("Regression"))
    if result.status == "undecided":
        reasons.append(say("Tied: you decide"))
    elif result.needs_review:
        if any(rule.split for rule in result.rules):
            reasons.append(say("Judges split"))
        if any(rule.unverified_quote for rule in result.rules):
            reasons.append(say("Quote not in the answer"))
        if any(rule.unsure for rule in result.rules):
            reasons.append(say("Judge unsure"))
    if result.reviews_conflict:
        reasons.append(say("Marks conflict"))
    if spot_check:
        reasons.append(say("Spot check: is this pass right?"))
    return reasons


def urgency(result: CaseResult, spot_check: bool) -> int:
    """Regressions sort first, and plain passes near the end."""
    if result.change == "broke":
        return 0
    if result.status == "pass" and (result.change or result.needs_review or spot_check):
        return 4 if result.change else 5
    return _ORDER[result.status]


def certainty(comparison: Comparison, say: Sentences) -> str:
    """Whether the flips are noise. Once all have been asked again, that says more than the p-value."""
    found = Counter(flip.confirmation.verdict for flip in comparison.flips if flip.confirmation)
    if not found:
        return say.noise(comparison)
    totals = say.listed([say(_FINDINGS[verdict], n=count) for verdict, count in sorted(found.items())])
    asked = say("Asked again: {totals}.", totals=totals)
    settled = found["confirmed"] + found["noise"] == len(comparison.flips)
    return asked if settled else say.sentences(say.noise(comparison), asked)
