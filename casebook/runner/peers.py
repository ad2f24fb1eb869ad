"""Peer judging: every model judges each answer unnamed, and the author's own opinion decides nothing."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from statistics import median

from msgspec.structs import replace

from casebook.cases.case import Case, Rule
from casebook.cases.rule_text import check_rules, make_rule, split_weight
from casebook.errors import CasebookError
from casebook.files import read_text
from casebook.history.records import GradingConfig
from casebook.package_data import editable
from casebook.prompts import Attempt
from casebook.rubrics.judge import Assessment, Opinion
from casebook.rubrics.scoring import assess
from casebook.runner.anonymity import MASK

# A run keeps its quality rules at the end of its instructions, so that an edit changes no recorded run.
_HEADING = "\n\n# Quality rules for code\n"
_MARKER = r"(?:[-*+•–—]|\d+[.)])[^\S\n]"
# An item of a list, with the indented lines that it runs on to.
_BULLET = re.compile(rf"^[^\S\n]*+{_MARKER}++(\S.*(?:\n[^\S\n]++(?!{_MARKER})\S.*)*)", re.MULTILINE)
_SOURCE = "peers"


def with_quality_rules(instructions: str, root: Path, cases: Sequence[Case]) -> str:
    """A peer-judged run's instructions as they are stored."""
    if not any(map(lacks_rules, cases)):
        return instructions + _HEADING
    path = editable(root, "rubrics/peers.md")
    items = _BULLET.findall(read_text(path, 2**20).replace("\r", "\n"))
    listed = "\n".join(f"- {' '.join(item.split())}" for item in items)
    try:
        if not listed or "\0" in listed:
            raise CasebookError(
                'It lists no rule. Start each with a dash and a space, as in "- Is easy to follow", '
                "or delete the file to use the standard rules."
            )
        check_rules(rules := _parsed(listed))
        if all(rule.mechanical for rule in rules):
            raise CasebookError("Code would decide every rule. Add one in words, for the peers to judge.")
    except CasebookError as error:
        raise CasebookError(f"{path}: {error}") from None
    return instructions + _HEADING + listed


def judge_instructions(grading: GradingConfig) -> str:
    """What judges are sent."""
    return grading.instructions.rsplit(_HEADING, 1)[0] if grading.peers else grading.instructions


def lacks_rules(case: Case) -> bool:
    """Whether it is code with nothing of its own for a judge to decide."""
    return bool(case.coding) and not case.needs_judge


def as_judged(case: Case, grading: GradingConfig) -> Case:
    """The case with the rules that its judges get. Quality rules are numbered after its own."""
    if not (grading.peers and lacks_rules(case)):
        return case
    rules = _parsed(grading.instructions.rpartition(_HEADING)[2])
    first = len(case.must_include) + 1
    numbered = tuple(replace(rule, id=f"I{number}") for number, rule in enumerate(rules, first))
    # With no reference solution in sight, code earns nothing by resembling it.
    return replace(case, expected="", must_include=numbered, must_not_include=())


def rules_by_id(case: Case, grading: GradingConfig) -> dict[str, Rule]:
    """Every rule that an assessment of the case can speak of."""
    quality = as_judged(case, grading).rules if grading.peers else ()
    return {rule.id: rule for rule in (*case.rules, *quality)}


def by_peers(case: Case, answer: Attempt | str, opinions: Sequence[Opinion], author: str) -> Assessment:
    """The others' majority gives the status and their median the score. The author's score is only kept."""
    opinions = [_without_masks(opinion) for opinion in opinions]
    scores = assess(case, answer, opinions).judge_scores
    verdict = assess(case, answer, [opinion for opinion in opinions if opinion.judge != author])
    headline = median(score for judge, score in scores.items() if judge != author)
    return replace(verdict, score=round(headline, 2), judge_scores=scores)


@lru_cache(maxsize=8)
def _parsed(listed: str) -> tuple[Rule, ...]:
    return tuple(make_rule("I", *split_weight(line), source=_SOURCE) for line in _BULLET.findall(listed))


def _without_masks(opinion: Opinion) -> Opinion:
    """Quotes are looked for in the unmasked answer, so one that spans a mask keeps its longer side."""
    findings = (
        replace(each, quote=max(each.quote.split(MASK), key=len).strip()) for each in opinion.findings
    )
    return replace(opinion, findings=tuple(findings))
