"""Cells that hold rules and their weights."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

import msgspec

from casebook.cases.case import Rule
from casebook.cases.rule_text import check_rules, make_rule, parse_weight, split_weight
from casebook.cases.values import format_number, plain
from casebook.errors import CasebookError
from casebook.text import counted

# A sign or a number that belongs to the rule stays: `-5 is a root`, `3.14 is given`, `1、2、3 are in order`.
_MARKER = re.compile(
    r"""(?: (?:[-*]\s+)?\[[ xX]\]\s | [•●○◦▪■□☐·‣・▶►➤✓✔\uf0b7①-⑳]
          | [-*+–—－](?=\s|$) | [-–—－](?=[A-Z][a-z]|[\u3400-\u9fff])
          | \d{1,2}[.．](?!\d) | (?:\d{1,2}|[一二三四五六七八九十])、(?![\d一二三四五六七八九十]+、)
          | [(（]?(?:\d{1,2}|[a-h])[)）] | [a-h]\.\s
        )\s*""",
    re.VERBOSE,
)
_NO_WORDS = "-–—－*•·/ \u200b\ufeff"


def parse_rules(cell: str, letter: str, first: int = 1) -> tuple[Rule, ...]:
    """A rule for each line, numbered from `I1` or `N1`."""
    return numbered_rules(_lines(cell), letter, first)


def numbered_rules(lines: Iterable[str], letter: str, first: int) -> tuple[Rule, ...]:
    rules = []
    for number, line in enumerate(lines, first):
        text, weight = split_weight(line)
        rules.append(make_rule(f"{letter}{number}", text, weight))
    check_rules(rules)
    return tuple(rules)


def _lines(cell: str) -> list[str]:
    if cell.startswith("["):
        with suppress(msgspec.MsgspecError):
            return [line.strip() for line in msgspec.json.decode(cell, type=list[str])]
    return [unmarked(line) for line in map(str.strip, cell.splitlines()) if line.strip(_NO_WORDS)]


def unmarked(line: str) -> str:
    if line[0] < "\x80" and line[:2].isalpha():  # most lines start with a word
        return line
    if line[:2] == "- " and line[2:3].isalpha():  # and most others with this bullet
        return line[2:]
    marker = _MARKER.match(line)
    return (line[marker.end() :] or line) if marker else line


def format_rules(rules: Iterable[Rule]) -> str:
    """The cell that reads back as these rules."""
    lines = [" ".join(rule.text.splitlines()) + _weight_note(rule) for rule in rules]
    cell = "\n".join(lines)
    return cell if _lines(cell) == lines else msgspec.json.encode(lines).decode()


def _weight_note(rule: Rule) -> str:
    weight = rule.weight
    if weight is None and not rule.forbids and split_weight(rule.text)[1] is not None:
        weight = 1  # else the end of its own text would be taken for its weight
    return "" if weight is None else f" (weight {format_number(weight)})"


@lru_cache(maxsize=1024)
def parse_weights(cell: str, count: int) -> Sequence[float]:
    """A number for each of `count` rules. Their count tells a decimal comma from a separator."""
    text = plain(cell).replace("%", "").strip("[]{}() ")
    named = dict(re.findall(r"\bi([0-9]{1,3})[\"']?\s*[:=]\s*([0-9.]+)", text))
    if named and set(named) <= {str(number) for number in range(1, count + 1)} and "n" not in text:
        return [parse_weight(named.get(str(number), "1")) for number in range(1, count + 1)]
    readings = [
        list(filter(None, re.split(separators, text)))
        for separators in (r"[\s,;:/|、]+", r"[\s;:/|、]+|,(?![0-9])")
    ]
    for parts in readings:
        weights = [parse_weight(part) for part in parts] if len(parts) == count else None
        # `0,5` against two rules is more likely one half than a rule that counts for nothing.
        if weights is not None and not re.fullmatch("0,[0-9]+", text if count == 2 else ""):
            return weights
    given = [parse_weight(part) for part in readings[1 if re.fullmatch("0,[0-9]+", text) else 0]]
    raise CasebookError(
        f"That is {counted(len(given), 'weight')} for {counted(count, 'must-include rule')}. "
        "Write one number for each rule, such as 3, 1, 1, and put each rule on a line of its own."
    )


def with_weights(rules: Sequence[Rule], cell: str) -> tuple[Rule, ...]:
    """The must-include rules with the weights of a `score_weights` cell."""
    weighted = []
    for rule, weight in zip(rules, parse_weights(cell, len(rules)), strict=True):
        if rule.weight not in (None, weight):
            raise CasebookError(
                f"Rule {rule.id} ends with (weight {format_number(rule.weight or 0)}), which differs. "
                "Give its weight in one place."
            )
        weighted.append(rule if weight == 1 else make_rule(rule.id, rule.text, weight))
    check_rules(weighted)
    return tuple(weighted)
