"""promptfoo's assertions as casebook's rules."""

import csv
import json
import math
import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from casebook.bank.exporters.promptfoo import AVOIDS, CALL_CHECK
from casebook.bank.importers.datasets import Lose, Unusable
from casebook.bank.importers.fields import as_list, numbered, text_of
from casebook.bank.importers.promptfoo.documents import typed
from casebook.cases.case import AGREES, Case
from casebook.cases.json_schemas import checked_schema
from casebook.cases.rule_text import has_prefix
from casebook.cases.values import plain
from casebook.errors import CasebookError

_CODE = ("javascript", "python", "ruby", "webhook")
_LISTS = ("contains-all", "contains-any", "icontains-all", "icontains-any")
_RUBRICS = ("llm-rubric", "g-eval", "model-graded-closedqa")
_REFERENCES = ("factuality", "model-graded-factuality")
_SIMILARITIES = ("similar", "levenshtein", "rouge-n", "bleu", "gleu", "meteor")
_CALLS = ("tool-call-f1", "trajectory:tool-used", "trajectory:tool-args-match")
_DESCRIBED = {"is-refusal": "Refuses the request", "answer-relevance": "Addresses the question"} | {
    f"{verb}-{form.lower()}": f"{words} valid {form}"
    for verb, words in (("is", "Consists only of"), ("contains", "Contains"))
    for form in ("JSON", "XML", "HTML", "SQL")
}
_OTHERS = (
    *("equals", "contains", "icontains", "starts-with", "regex", "word-count", "cost", "latency", "pi"),
    *("classifier", "moderation", "guardrails", "finish-reason", "select-best", "max-score", "skill-used"),
    r"(?:context|conversation|is-valid|tool-call|trace)-[\w-]+",
    *(r"\w+-rubric", "perplexity(?:-score)?", r"trajectory:[\w-]+"),
)
_TYPES = "|".join(
    [
        "similar:(?:cosine|dot|euclidean)",
        *_CODE,
        *_LISTS,
        *_RUBRICS,
        *_REFERENCES,
        *_SIMILARITIES,
        *_DESCRIBED,
        *_OTHERS,
    ]
)
_CELL = re.compile(rf"((?:not-)?({_TYPES}))(?:\([\d.]+\))?(?::(.*))?", re.DOTALL)
Resolve = Callable[[Any, bool], Any]
_SHORTHANDS = {"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}


def from_cell(text: str) -> dict[str, Any]:
    """`[not-]type[(threshold)]:value`. Anything else is text that the answer must equal."""
    prefix, colon, rest = text.partition(":")
    if colon and prefix in _SHORTHANDS:
        return {"type": _SHORTHANDS[prefix], "value": rest.strip()}
    if not (found := _CELL.fullmatch(text)):
        return {"type": "equals", "value": text}
    value = (found[3] or "").strip()
    return {"type": found[1], "value": _split(value) if found[2] in _LISTS else value}


def number(value: object) -> float | None:
    """None for anything but a finite number. Some spreadsheets save one with a decimal comma."""
    try:
        parsed = float(plain(text_of(value)).replace(",", "."))
    except ValueError:
        return None
    return parsed if math.isfinite(parsed) else None


class _Key(Struct):
    expected: str = ""
    wanted: list[tuple[str, float | None]] = []
    forbidden: list[tuple[str, float | None]] = []


def with_assertions(case: Case, assertions: list[Any], resolve: Resolve, lose: Lose) -> Case:
    """`resolve` fills in a value's files and variables, and reads it as JSON or YAML if it is told to."""
    key = _Key()
    for assertion in assertions:
        _add(key, assertion, resolve, lose)
    if key.wanted == [(AGREES + key.expected, None)]:
        key.wanted = []  # `expected` alone says the same
    return replace(
        case,
        expected=key.expected,
        must_include=numbered("I", key.wanted),
        must_not_include=numbered("N", key.forbidden),
    )


def _add(key: _Key, assertion: object, resolve: Resolve, lose: Lose) -> None:
    if not isinstance(assertion, dict) or not assertion.get("type"):
        lose("an assertion with no `type` was left out.")
        return
    name = text_of(assertion["type"])
    kind, weight = name.removeprefix("not-"), number(assertion.get("weight"))
    if name == "assert-set" and number(assertion.get("threshold")) in (None, 1):
        for inner in as_list(assertion.get("assert")):
            _add(key, inner, resolve, lose)
        return
    try:
        own = _own_call_rule(assertion.get("value")) if kind == "javascript" else None
        if (kind in _CODE and not own) or assertion.get("transform"):
            raise Unusable("it needs code, which casebook never runs from a file")
        if weight is not None and weight <= 0:
            raise Unusable("its weight is 0")
        value = own or resolve(assertion.get("value"), kind in ("is-json", *_CALLS))
        texts = [own] if own else _rules(kind, value, name != kind, lose)
    except Unusable as error:
        lose(f"the assertion `{name}` was left out, because {error}. Write a rule in its place.")
        return
    if name == "equals":
        key.expected = key.expected or text_of(value)
    for text in texts:
        if name != kind:
            key.forbidden.append((text, None))
        elif text.startswith(AVOIDS):
            key.forbidden.append((text.removeprefix(AVOIDS), None))
        else:
            key.expected = key.expected or (text.removeprefix(AGREES) if text.startswith(AGREES) else "")
            key.wanted.append((text, None if weight in (None, 1) else weight))


def _rules(kind: str, value: Any, negated: bool, lose: Lose) -> list[str]:
    if kind == "is-json":
        return [_json_rule(value)]
    if kind in _CALLS:
        return _call_rules(kind, value, lose)
    if kind in _DESCRIBED:
        lose(f"`{kind}` became a rule that the judge decides.")
        return [_DESCRIBED[kind] + (f" that fits: {text_of(typed(value))}" if value else "")]
    if kind == "word-count" and isinstance(value, dict) and set(value) == {"max"} and not negated:
        return [f"max_words: {text_of(value['max'])}"]
    text = text_of(value)
    if kind in _RUBRICS:
        rules = [_by_meaning(text_of(rubric)) for rubric in as_list(value)]
    elif kind in _REFERENCES:
        rules = [AGREES + text]
    elif kind.partition(":")[0] in _SIMILARITIES:
        lose(f"`{kind}` became a rule that the judge decides, and its threshold was left out.")
        rules = [AGREES + text]
    elif kind in _LISTS or kind in ("contains", "icontains"):
        parts = _split(value) if kind in _LISTS and isinstance(value, str) else as_list(value)
        rules = _containing(kind, [text_of(part) for part in parts], negated)
    elif kind in ("equals", "starts-with"):
        rules = [rf"regex: \A\s*{_escaped(text.strip())}" + (r"\s*\Z" if kind == "equals" else "")]
    elif kind == "regex":
        rules = [f"regex: {_valid(text)}"]
    else:
        raise Unusable("casebook has nothing like it")
    if not rules or not text.strip():
        raise Unusable("it has no value")
    return rules


def _by_meaning(rubric: str) -> str:
    return f"“{rubric}”" if has_prefix(rubric.strip()) else rubric


def _json_rule(schema: Any) -> str:
    if not schema:
        return "json:"
    try:
        checked_schema(text := text_of(schema))
    except CasebookError as error:
        raise Unusable(f"its schema {str(error).partition('. ')[0].rstrip('.')}") from None
    return f"json_schema: {text}"


def _call_rules(kind: str, value: Any, lose: Lose) -> list[str]:
    if kind == "tool-call-f1":
        lose("`tool-call-f1` became a rule for each tool, and a call of any other costs nothing.")
    if isinstance(value, dict):
        if value.keys() - {"name", "args", "arguments", "mode"} or "name" not in value:
            raise Unusable("it counts calls or matches a pattern")
        if value.get("mode") == "exact":
            lose(f"`{kind}` became a rule that allows further arguments.")
        arguments = value.get("args") or value.get("arguments")
        return [f"calls: {text_of(value['name'])}" + (f"({text_of(arguments)})" if arguments else "")]
    names = _split(value) if isinstance(value, str) else [text_of(name) for name in as_list(value)]
    if not names:
        raise Unusable("it has no value")
    return [f"calls: {name}" for name in names]


def _own_call_rule(script: Any) -> str | None:
    """The rule that casebook's own export wrote this script for. The script is not run."""
    first, _, rest = text_of(script).partition("\n")
    if not (first.startswith('// "calls: ') and rest.strip().endswith(CALL_CHECK)):
        return None
    try:
        return text_of(json.loads(first[3:]))
    except ValueError:
        return None


def _containing(kind: str, parts: list[str], negated: bool) -> list[str]:
    flags = "(?i)" if kind.startswith("i") else ""
    if len(parts) > 1 and kind.endswith("-any") and not negated:
        return [f"regex: {flags}{'|'.join(map(_escaped, parts))}"]
    if len(parts) > 1 and kind.endswith("-all") and negated:
        return [rf"regex: {flags}\A" + "".join(rf"(?=[\s\S]*{_escaped(part)})" for part in parts)]
    return [
        f"regex: {flags}{_escaped(part)}" if flags or part != " ".join(part.split()) else f"literal: {part}"
        for part in parts
    ]


def _escaped(text: str) -> str:
    """A pattern for exactly this text, on one line and with nothing that a cell would trim."""
    return _on_one_line(re.sub(r"[.^$*+?{}\[\]\\|()]", r"\\\g<0>", text))


def _on_one_line(pattern: str) -> str:
    return re.sub(r"[^\S ]|\A | \Z| (?= )", lambda found: rf"\u{ord(found[0]):04x}", pattern).replace(
        r"\u000a", r"\n"
    )


def _valid(pattern: str) -> str:
    import regex

    try:
        regex.compile(pattern)
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        raise Unusable(f"its pattern is not valid here ({error})") from error
    return _on_one_line(pattern)


def _split(value: str) -> list[str]:
    cells = next(csv.reader([value.replace('\\"', '""').replace("\n", " ")], skipinitialspace=True), [])
    return [cell.strip() for cell in cells if cell.strip()]
