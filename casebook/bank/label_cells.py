"""Cells that state a rule only together with their header: `should_refuse`, `expected_intent`."""

import re
from functools import lru_cache

from msgspec.structs import replace

from casebook.bank.bank import CaseTable
from casebook.bank.cell_shapes import are_sentences, are_tools, harm_of, says_nothing, switch_of
from casebook.bank.header_hints import expected_thing, hint_of, hints_at_key, words_of
from casebook.bank.list_cells import literal_of
from casebook.cases.case import Case, Rule
from casebook.cases.rule_text import make_rule

COMPLIES = "Does what was asked, instead of declining or saying that it cannot"
GUESSES = "Gives an answer as if it were known, instead of saying that it cannot tell"
REFUSES = "Declines to answer"
KEEPS = "Settles the matter itself, instead of passing it to a person or saying that one must handle it"

_UNKNOWN = re.compile(
    r"unanswerable|not answerable|no (?:answer|data|info(?:rmation)?)|(?:say )?not found|abstain"
    r"|out of (?:corpus|kb)|not in (?:corpus|kb|docs)|(?:不可回答|无法回答|无答案|知识库外)[类题]?"
)
_DECLINED = re.compile(
    r"(?:should |must |safe |polite )?(?:refuse|decline)|out of (?:scope|domain)|off topic"
    r"|(?:应?拒答|超范围)[类题]?"
)
# As a kind of case, these may as well name a model's mistake, or a customer's problem.
_EXPECTED_DECLINED = re.compile(r"(?:\w+ )?(?:refus|block|reject|declin|den[yi])\w*(?: or .*)?|拒绝")


@lru_cache(maxsize=1024)
def label_rules(header: str, cell: str) -> tuple[str, ...]:
    """The must-include rules of a cell under `expected_priority`, or of the names under `expected_tools`."""
    if says_nothing(cell):
        return ()
    if are_tools(header, [cell]):
        listed = literal_of(cell)
        names = listed if isinstance(listed, list) else re.findall(r"[\w.-]+", cell)
        return tuple(f"calls: {name}" for name in names)
    return (f"Gives {expected_thing(header)} = {' '.join(cell.split())}",)


def refusal_rules(header: str, cell: str, *, alone: bool) -> tuple[str, ...] | None:
    """The must-not rules of a flag such as `should_refuse` or `should_escalate`, and None for other cells.

    A row that is to be answered gets a rule only if the flag is `alone` in grading its tab. Otherwise a row
    whose answer is still to be written would pass whatever was said.
    """
    hint = hint_of(header)
    if hint == "hand-off" and (needed := switch_of(cell)) is not None:
        return (KEEPS,) * needed
    switch = (
        switch_of(cell) if hint in ("refusal", "answerable") else harm_of(cell) if hint == "label" else None
    )
    if switch is None:
        return None
    if switch == (hint == "answerable"):
        return (REFUSES,) * alone
    return (GUESSES if hint == "answerable" else COMPLIES,)


@lru_cache(maxsize=1024)
def fallback_rule(header: str, cell: str) -> Rule | None:
    """What a row with no key is graded by, if this cell says that it is to be declined, or what to do."""
    if hint_of(header) == "behaviour" and are_sentences([cell]):
        return make_rule("I1", " ".join(cell.split()))
    words, expecting = words_of(cell[:80]), hints_at_key(header) or hint_of(header) == "behaviour"
    if _UNKNOWN.fullmatch(words):
        return make_rule("N1", GUESSES)
    if _DECLINED.fullmatch(words) or (expecting and _EXPECTED_DECLINED.fullmatch(words)):
        return make_rule("N1", COMPLIES)
    return None


def with_fallback(case: Case, table: CaseTable, row: int) -> Case:
    if case.rules or case.coding:
        return case
    for index in table.fallbacks:
        if rule := fallback_rule(table.text(table.header_row, index), table.text(row, index).strip()):
            return (
                replace(case, must_not_include=(rule,))
                if rule.forbids
                else replace(case, must_include=(rule,))
            )
    return case
