"""The rules that code decides. Those about prose are here: `literal:`, `regex:` and the length limits."""

import re
import unicodedata
from collections.abc import Sequence

from casebook.cases.case import Rule
from casebook.errors import Fault
from casebook.i18n import Translator
from casebook.prompts import Turn
from casebook.rubrics import app_rules
from casebook.rubrics.judge import RuleOutcome
from casebook.rubrics.transcript import replies_in
from casebook.text import excerpt

REGEX_SECONDS = 2
_QUOTE_LENGTH = 200
# Chinese and Japanese are written without spaces, and word processors count each character as a word.
_UNSPACED = "\u3041-\u30fa\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_WIDE_PUNCTUATION = "—…、。，；：！？（）"
# Compiled on first use, as such wide ranges take milliseconds.
_WORD = rf"[{_UNSPACED}]|[^\W_][^\s{_UNSPACED}{_WIDE_PUNCTUATION}]*"


def decide(rule: Rule, turns: Sequence[Turn], say: Translator) -> RuleOutcome:
    """A rule that cannot be applied to its `turns` is a `Fault`, since that says nothing of the answer."""
    kind, argument = rule.kind, rule.argument
    if kind in ("json", "json_schema"):
        return app_rules.is_json(rule, turns, say)
    if not argument:
        raise Fault(f"Rule {rule.id} has nothing after “{kind}:”. Complete it in the bank.")
    if kind == "calls":
        return app_rules.called(rule, turns, say)
    if kind == "retrieved":
        return app_rules.retrieved(rule, turns, say)
    if kind == "literal":
        return _literal(rule, argument, replies_in(turns), say)
    if kind == "regex":
        return _pattern(rule, argument, replies_in(turns), say)
    counts = [(count_words if kind == "max_words" else _length)(turn.answer) for turn in turns]
    count, limit = max(counts), _limit(rule, argument)
    if kind == "max_words":
        reason = say("word count is {count:,}, and the limit is {limit:,}", count=count, limit=limit)
    else:
        reason = say("character count is {count:,}, and the limit is {limit:,}", count=count, limit=limit)
    if len(turns) > 1:
        reason = say("in turn {turn:d}, {reason}", turn=counts.index(count) + 1, reason=reason)
    # A limit is a ban on going over it, so it means the same in either column.
    return RuleOutcome(rule.id, (count > limit) == rule.forbids, reason)


def _length(text: str) -> int:
    return len(unicodedata.normalize("NFC", text.strip()))


def count_words(text: str) -> int:
    """Bullets and other bare punctuation are not words."""
    return len(re.findall(_WORD, text))


def _literal(rule: Rule, wanted: str, answer: str, say: Translator) -> RuleOutcome:
    present = unicodedata.normalize("NFC", wanted) in unicodedata.normalize("NFC", answer)
    text = excerpt(wanted)
    reason = say("contains “{text}”", text=text) if present else say("does not contain “{text}”", text=text)
    return RuleOutcome(rule.id, present, reason, wanted if present and wanted in answer else "")


def _pattern(rule: Rule, pattern: str, answer: str, say: Translator) -> RuleOutcome:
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
        return RuleOutcome(
            rule.id, False, say("does not match the pattern {pattern}", pattern=excerpt(pattern))
        )
    return RuleOutcome(
        rule.id,
        True,
        say("matches the pattern {pattern}", pattern=excerpt(pattern)),
        found[0][:_QUOTE_LENGTH],
    )


def _limit(rule: Rule, argument: str) -> int:
    try:
        return int(argument.replace(",", ""))
    except ValueError:
        raise Fault(
            f"Rule {rule.id} has the limit “{excerpt(argument)}”. Write a whole number, such as 100."
        ) from None
