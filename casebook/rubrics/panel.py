"""Several judges' findings made into one. Nothing here depends on the order of the judges."""

from collections import Counter
from collections.abc import Sequence

from casebook.cases.case import CATEGORIES, Category, Rule
from casebook.errors import Fault
from casebook.rubrics.judge import Finding, Opinion, RuleOutcome
from casebook.rubrics.quotes import find_quote

Ballots = dict[str, dict[str, Finding]]  # by judge, then by rule


def ballots_of(opinions: Sequence[Opinion], rules: Sequence[Rule]) -> Ballots:
    """One ballot per judge, however many calls it took. Each must cover every rule."""
    ballots: Ballots = {}
    for opinion in sorted(opinions, key=lambda opinion: opinion.judge):
        ballots.setdefault(opinion.judge, {}).update({finding.id: finding for finding in opinion.findings})
    for rule in rules:
        if not ballots or any(rule.id not in ballot for ballot in ballots.values()):
            raise Fault(f"A judge's finding on rule {rule.id} is missing. Run `casebook resume`.")
    return ballots


def majority(rule: Rule, ballots: Ballots, answer: str, context: str = "") -> RuleOutcome:
    """The reason and the quote come from a judge on the winning side, with evidence if any has some.

    A quote of the `context`, which is the sources and the tool calls, is no invention and is not kept.
    """
    findings = [ballot[rule.id] for ballot in ballots.values()]
    ayes = sum(finding.present for finding in findings)
    if ayes * 2 == len(findings):
        views = " | ".join(f"{judge}: {_view(ballot[rule.id])}" for judge, ballot in ballots.items())
        return RuleOutcome(rule.id, None, views, split=True)
    present = ayes * 2 > len(findings)
    winners = [(each, find_quote(each.quote, answer)) for each in findings if each.present == present]
    speaker, quote = max(winners, key=lambda winner: (bool(winner[1]), bool(winner[0].reason)))
    return RuleOutcome(
        rule.id,
        present,
        speaker.reason,
        quote or "",
        unverified_quote=any(
            found is None and find_quote(each.quote, context) is None for each, found in winners
        ),
        unsure=all(finding.unsure for finding, _ in winners),
        split=len(winners) < len(findings),
    )


def agreed_category(
    opinions: Sequence[Opinion], broken: Sequence[Rule], preferred: Category | None
) -> Category | None:
    """Each judge votes with the category that it gave for the gravest of the `broken` rules.

    A judge that saw none of them broken was describing something else, and has no vote.
    """
    votes: dict[str, Category] = {}
    for rule in broken:
        for opinion in opinions:
            if opinion.category and any(
                finding.id == rule.id and finding.present == rule.forbids for finding in opinion.findings
            ):
                votes.setdefault(opinion.judge, opinion.category)
    counts = Counter(votes.values())
    return max(CATEGORIES, key=lambda each: (counts[each], each == preferred)) if counts else None


def _view(finding: Finding) -> str:
    return f"{'✓' if finding.present != finding.id.startswith('N') else '✗'} {finding.reason}".strip()
