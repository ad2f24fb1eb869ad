"""The rules that code decides. Those about prose are here: `literal:`, `regex:` and the length limits."""

import re
import unicodedata
from collections.abc import Sequence

from casebook.cases.case import Rule
from casebook.errors import Fault
from casebook.prompts import Turn
from casebook.rubrics import app_rules
from casebook.rubrics.judge import RuleOutcome
from casebook.rubrics.reasons import Wording
from casebook.rubrics.transcript import replies_in
from casebook.text import excerpt

REGEX_SECONDS = 2
_QUOTE_LENGTH = 200
# Chinese and Japanese are written without spaces, and word processors count each character as a word.
_UNSPACED = "\u3041-\u30fa\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_WIDE_PUNCTUATION = "—…、。，；：！？（）"
# Compiled on first use, as such wide ranges take milliseconds.
_WORD = rf"[{_UNSPACED}]|[^\W_][^\s{_UNSPACED}{_WIDE_PUNCTUATION}]*"


def decide(rule: Rule, turns: Sequence[Turn], wording: Wording) -> RuleOutcome:
    """A rule that cannot be applied to its `turns` is a `Fault`, since that says nothing of the answer."""
    kind, argument = rule.kind, rule.argument
    if kind in ("json", "json_schema"):
        return app_rules.is_json(rule, turns, wording)
    if not argument:
        raise Fault(f"Rule {rule.id} has nothing after “{kind}:”. Complete it in the bank.")
    if kind == "calls":
        return app_rules.called(rule, turns, wording)
    if kind == "retrieved":
        return app_rules.retrieved(rule, turns, wording)
    if kind == "literal":
        return _literal(rule, argument, replies_in(turns), wording)
    if kind == "regex":
        return _pattern(rule, argument, replies_in(turns), wording)
    count, reason = (count_words, wording.words) if kind == "max_words" else (_length, wording.characters)
    counts = [count(turn.answer) for turn in turns]
    if len(turns) > 1:
        reason = wording.in_turn.format(counts.index(max(counts)) + 1, reason)
    return _limit(rule, argument, max(counts), reason)


def _length(text: str) -> int:
    return len(unicodedata.normalize("NFC", text.strip()))


def count_words(text: str) -> int:
    """Bullets and other bare punctuation are not words."""
    return len(re.findall(_WORD, text))


def _literal(rule: Rule, wanted: str, answer: str, wording: Wording) -> RuleOutcome:
    present = unicodedata.normalize("NFC", wanted) in unicodedata.normalize("NFC", answer)
    reason = (wording.contains if present else wording.lacks).format(excerpt(wanted))
    return RuleOutcome(rule.id, present, reason, wanted if present and wanted in answer else "")


def _pattern(rule: Rule, pattern: str, answer: str, wording: Wording) -> RuleOutcome:
    import regex

    try:
        found = regex.search(pattern, answer, timeout=REGEX_SECONDS)
    except (TimeoutError, MemoryError):
        raise Fault(
            f"The pattern of rule {rule.id}, {excerpt(pattern)}, was too slow on this answer. "
            "Simplify it, above all where one repeat is inside another, then run `casebook regrade`."
        ) from None
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise Fault(
            f"The pattern of rule {rule.id}, {excerpt(pattern)}, is not valid: {error}. Mend it in the bank."
        ) from None
    if found is None:
        return RuleOutcome(rule.id, False, wording.no_match.format(excerpt(pattern)))
    return RuleOutcome(rule.id, True, wording.matches.format(excerpt(pattern)), found[0][:_QUOTE_LENGTH])


def _limit(rule: Rule, argument: str, count: int, reason: str) -> RuleOutcome:
    """A limit is a ban on going over it, so it means the same in either column."""
    try:
        limit = int(argument.replace(",", ""))
    except ValueError:
        raise Fault(
            f"Rule {rule.id} has the limit “{excerpt(argument)}”. Write a whole number, such as 100."
        ) from None
    return RuleOutcome(rule.id, (count > limit) == rule.forbids, reason.format(count, limit))
