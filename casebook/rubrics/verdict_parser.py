"""Reading a judge's verdict out of its reply. Anything doubtful is unreadable, never guessed at."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from casebook.cases.case import Category, Rule
from casebook.cases.categories import main_category
from casebook.rubrics.judge import Finding
from casebook.rubrics.verdict_repair import TRUTH, repaired, with_latex_restored
from casebook.text import storable

_LANDMARK = re.compile(
    r"<(?P<closing>/?)(?P<tag>think|thinking|thought|reasoning)>"
    r"""|\{\s*(?:["']|(?:rules|category)\s*:)|["']rules["']\s*:""",
    re.I,
)
_RULE_LIST = re.compile(r'"rules"\s*:\s*(?=\[)')
_RULES_FIRST = re.compile(r"""\{\s*["']?rules["']?\s*:""")
_NO_QUOTE = frozenset({"n/a", "na", "none", "null", "-", "...", "…", "无"})

Verdict = dict[str, Any]


class Unreadable(Exception):
    """A reply holds no usable verdict. The message says what is wrong, for the judge and for people."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would let the last of two "present" stand. If they differ, neither does."""
    found = dict(pairs)
    if len(found) < len(pairs) and any(name == "present" and value != found[name] for name, value in pairs):
        found["present"] = None
    return found


# Not strict, since judges put real line breaks in their quotes.
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_object)


def read_verdict(
    reply: str, rules: Sequence[Rule], shown: Iterable[str] = ()
) -> tuple[tuple[Finding, ...], Category | None]:
    """The findings and category of the reply's last verdict, passing over copies from the `shown` texts.

    A broken last verdict is not replaced by an earlier one, which the judge was taking back.
    """
    verdicts, were_repaired = _verdicts_outside_reasoning(reply)
    if not verdicts:
        raise Unreadable('it holds no JSON object with a "rules" list')
    planted = [entries for text in shown for entries in _rule_lists(text, were_repaired)]
    own = [verdict for verdict in verdicts if verdict is None or verdict["rules"] not in planted]
    if not own:
        raise Unreadable("it only copies a verdict from the request")
    verdict = own[-1]
    if verdict is None:
        raise Unreadable("its JSON is broken or unfinished")
    category = verdict.get("category")
    return _findings(verdict["rules"], rules), main_category(category) if isinstance(category, str) else None


def _verdicts_outside_reasoning(reply: str) -> tuple[list[Verdict | None], bool]:
    """Verdicts in order, with None for a broken one, and whether any was repaired.

    Tags inside a verdict's strings are just text.
    """
    verdicts: list[Verdict | None] = []
    position, were_repaired = 0, False
    while found := _LANDMARK.search(reply, position):
        position = found.end()
        if found["closing"]:  # some chat templates supply the opening tag themselves
            verdicts.clear()
        elif found["tag"]:
            closing = re.compile(f"</{found['tag']}>", re.I).search(reply, position)
            if not closing:
                return [], False
            position = closing.end()
        elif not found[0].startswith("{"):
            verdicts.append(None)
        elif decoded := _decode(reply, found.start()):
            verdicts.append(decoded[0])
            position = decoded[1]
        elif decoded := repaired(reply, found.start()):
            verdicts.append(decoded[0])
            position, were_repaired = decoded[1], True
        elif _RULES_FIRST.match(reply, found.start()):
            verdicts.append(None)
        else:
            position = found.start() + 1
    return verdicts, were_repaired


def _rule_lists(text: str, repairing: bool) -> Iterator[list[Any]]:
    for found in _LANDMARK.finditer(text) if repairing else ():
        if verdict := repaired(text, found.start()):
            yield verdict[0]["rules"]
    for found in _RULE_LIST.finditer(text):
        with suppress(ValueError, RecursionError):
            yield _DECODER.raw_decode(text, found.end())[0]


def _decode(text: str, start: int) -> tuple[Verdict, int] | None:
    try:
        value, end = _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
    return (value, end) if isinstance(value.get("rules"), list) else None


def _findings(entries: list[Any], rules: Sequence[Rule]) -> tuple[Finding, ...]:
    wanted = {rule.id for rule in rules}
    findings: dict[str, Finding] = {}
    for entry in entries:
        rule_id = _text(entry.get("id")).strip("[] ").upper() if isinstance(entry, dict) else ""
        if rule_id in wanted:
            finding = _finding(rule_id, entry)
            if findings.setdefault(rule_id, finding).present != finding.present:
                raise Unreadable(f"it says both true and false for {rule_id}")
    if missing := [rule.id for rule in rules if rule.id not in findings]:
        raise Unreadable(f"it leaves out {', '.join(missing)}")
    return tuple(findings[rule.id] for rule in rules)


def _finding(rule_id: str, entry: dict[str, Any]) -> Finding:
    present = entry.get("present")
    if isinstance(present, str):
        present = TRUTH.get(present.strip().lower())
    if not isinstance(present, bool):
        raise Unreadable(f'"present" is not true or false for {rule_id}')
    quote = _text(entry.get("quote"))
    if not present and quote.lower() in _NO_QUOTE:
        quote = ""
    return Finding(rule_id, present, _text(entry.get("reason")), quote)


def _text(value: object) -> str:
    return "" if value is None else storable(with_latex_restored(str(value))).strip()
