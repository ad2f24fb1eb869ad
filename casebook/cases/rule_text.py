"""The text of one rule: its weight, and the prefixes that code decides."""

import re
from collections.abc import Sequence

from casebook.cases.call_pattern import TOOL_NAME, parse_call
from casebook.cases.case import APP_PREFIXES, Rule
from casebook.cases.values import parse_count, parse_decimal, plain
from casebook.errors import CasebookError
from casebook.text import excerpt

MAX_RULES = 200
MAX_WEIGHT = 1_000_000
MAX_PATTERN = 2_000
_MAX_REPEATS = 100_000

_WEIGHT = re.compile(r"[(（]\s*(?:weight|权重)\s*[:=：]?\s*([-+−]?[\d.,．，]{1,24})\s*[)）][.。]?$", re.I)
_COLON = re.compile("[:：]")
_PREFIX = re.compile(r"(literal|regex|max[ _-]?(?:words|chars))")
_TURN = re.compile(r"turn\s*(-?[0-9]{1,6})|第\s*([0-9]{1,6}|[一二三四五六七八九十])\s*轮")
_NAMES_A_TOOL = re.compile(rf"{TOOL_NAME}\s*(?:$|[(（])|[(（]|.*[=＝]|\w+_\w+", re.ASCII)
_WEIGHT_FIX = "Write each weight as a number from 0 to 1000000, such as 3."


def split_weight(line: str) -> tuple[str, float | None]:
    """`Names the fee (weight 3)` as its text and its weight."""
    found = _WEIGHT.search(line) if ")" in line[-2:] or "）" in line[-2:] else None
    if not found:
        return line, None
    return line[: found.start()].rstrip(), parse_weight(found[1])


def parse_weight(text: str) -> float:
    return parse_decimal(text, _WEIGHT_FIX)


def make_rule(rule_id: str, text: str, weight: float | None = None, source: str | None = None) -> Rule:
    """A rule on one line, checked, and in the one spelling that its hash depends on."""
    text = text.strip() if text.isprintable() else " ".join(filter(None, map(str.strip, text.splitlines())))
    if not text:
        raise CasebookError("A rule has no words. Say what the answer must do, or remove the rule.")
    if weight is not None:
        forbids = rule_id.startswith("N")
        weight = abs(weight) if forbids else weight  # HealthBench writes a deduction as negative points
        if not 0 <= weight <= MAX_WEIGHT:
            raise CasebookError(_WEIGHT_FIX)
        if weight == 1 and not forbids:
            weight = None
    if ":" not in text and "：" not in text:
        return Rule(rule_id, text, weight, source)
    turn, body = _split_turn(text)
    about_app = _as_app_rule(body)
    return Rule(rule_id, turn + (about_app or _normalised(body)), weight, source, bool(turn or about_app))


def check_rules(rules: Sequence[Rule]) -> None:
    """Refuse one side's rules if no score could be worked out from them."""
    if len(rules) > MAX_RULES:
        raise CasebookError(f"There are {len(rules)} rules, and the limit is {MAX_RULES}. Split the case.")
    if rules and rules[0].weight == 0 and all(rule.weight == 0 and not rule.forbids for rule in rules):
        raise CasebookError("Every weight is 0, so no answer could score. Give one rule a weight above 0.")


def has_prefix(text: str) -> bool:
    """Whether a rule's start could be read as more than words."""
    name = _split_prefix(text)[0]
    return bool(_PREFIX.fullmatch(name) or _TURN.fullmatch(name)) or _app_prefix(name) in APP_PREFIXES


def _split_prefix(text: str) -> tuple[str, str]:
    colon = _COLON.search(text, 0, 16)
    return (plain(text[: colon.start()]), text[colon.end() :]) if colon else ("", text)


def _split_turn(text: str) -> tuple[str, str]:
    """`Turn 2：Says no` as `turn 2: ` and the rule."""
    name, rest = _split_prefix(text)
    if not (found := _TURN.fullmatch(name)):
        return "", text
    number = "一二三四五六七八九十".find(found[2] or "?") + 1 or int(found[1] or found[2])
    start = f'The rule "{excerpt(text)}"'
    if number < 1:
        raise CasebookError(f"{start} names no turn. Count from turn 1, which answers the question.")
    if not (rule := rest.strip()):
        raise CasebookError(f"{start} has nothing after its colon. Write the rule on the same line.")
    if _TURN.fullmatch(_split_prefix(rule)[0]):
        raise CasebookError(f"{start} names two turns. Write a rule for each.")
    return f"turn {number}: ", rule


def _app_prefix(name: str) -> str:
    return re.sub("^json[ -]?schema$", "json_schema", name) + ":"


def _as_app_rule(text: str) -> str | None:
    """None for a sentence such as `Calls: the customer by name`, which is for a judge."""
    name, rest = _split_prefix(text)
    prefix, value = _app_prefix(name), rest.strip()
    if prefix not in APP_PREFIXES:
        return None
    if prefix == "json:":
        return None if value else prefix
    if not value:
        raise CasebookError(f'The rule "{text}" has nothing after its colon. Finish it, or remove it.')
    if prefix == "calls:":
        if not _NAMES_A_TOOL.match(value) and not (re.match(r"\w+(?:$|[(（])", value)):
            return None
        parse_call(value)
    return f"{prefix} {value}"


def _normalised(text: str) -> str:
    name, argument = _split_prefix(text)
    if not _PREFIX.fullmatch(name):
        return text
    prefix = re.sub("max[ _-]?", "max_", name)
    value = argument.strip()
    if not value:
        raise CasebookError(f'The rule "{text}" has nothing after its colon. Finish it, or remove it.')
    if prefix == "regex":
        _check_pattern(value)
    elif prefix != "literal":
        fix = f'The rule "{excerpt(text)}" needs a whole number, such as "{prefix}: 50".'
        count = parse_count(re.sub(r"(?:words?|char(?:acter)?s?|个?[字词]符?)?[.。]?$", "", value), fix)
        argument = argument.replace(value, str(count))
    return f"{prefix}:{argument}"


def _check_pattern(pattern: str) -> None:
    import regex

    start = f'The rule "regex: {excerpt(pattern)}"'
    if len(pattern) > MAX_PATTERN or _unrolled_size(pattern) > _MAX_REPEATS:
        raise CasebookError(f"{start} is too large to run. Shorten it, or lower the numbers in its braces.")
    try:
        regex.compile(pattern)
    except Exception as error:  # besides regex.error, it lets KeyError, RecursionError and others through
        raise CasebookError(
            f'{start} is not a valid pattern ({error}). Mend it, or use "literal:" to look for exact text.'
        ) from None


def _unrolled_size(pattern: str) -> int:
    """A bound on the copies made in compiling, which has no time-out: `(a{999}){999}` takes a million."""
    sizes, last = [0], 1
    for token in re.finditer(r"\\.|\[(?:\\.|[^\]\\])+\]|\{\s*([0-9]+)[^{}()]*\}|.", pattern):
        if token[1]:
            sizes[-1] += last * int(token[1])
            last *= max(int(token[1]), 1)
        elif token[0] == "(":
            sizes.append(0)
        else:
            last = max(sizes.pop(), 1) if token[0] == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
    return sum(sizes)
