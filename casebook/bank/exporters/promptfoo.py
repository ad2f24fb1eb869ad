"""A promptfoo configuration, or its tests as CSV.

promptfoo runs templates in every text, and loads any text that starts with `file://` or `package:`.
A case's text has to stay text, so both are escaped.
"""

import csv
import io
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from casebook.bank.exporters.portable import messages_of, metadata_of, portable, save
from casebook.cases.case import Case, Rule

AVOIDS = "The answer does not do this: "
_LOADED = ("file://", "package:")
_TEMPLATE = re.compile(r"\{(?=[{%#])|#(?=\})")
_NOT_JAVASCRIPT = re.compile(r"\(\?[a-zA-Z>]|\\[pPXK]|[*+?}]\+|\[\[:")
_HEADING = "# Add `providers`, then run `promptfoo eval -c` on this file.\n"


def write_promptfoo(cases: Iterable[Case], path: Path) -> list[str]:
    """Write YAML, or CSV or JSON if the name ends so. Return what could not be carried over."""
    import yaml

    left_out: list[str] = []
    tests = [test for case in portable(cases, left_out) if (test := _test(case, left_out))]
    config = {"prompts": ["{{prompt}}"], "tests": tests}
    if path.suffix.lower() == ".csv":
        save(path, _as_csv(tests, left_out))
    elif path.suffix.lower() == ".json":
        save(path, json.dumps(config, ensure_ascii=False, indent=2) + "\n")
    else:
        save(path, _HEADING + yaml.safe_dump(config, allow_unicode=True, sort_keys=False, width=2**16))
    return left_out


def _test(case: Case, left_out: list[str]) -> dict[str, Any] | None:
    assertions = []
    for rule in case.rules:
        if assertion := _assertion(rule):
            weighed = rule.weight not in (None, 1) and not rule.forbids
            assertions.append(assertion | ({"weight": rule.weight} if weighed else {}))
        else:
            left_out.append(f"{case.id}: rule {rule.id} was left out, because JavaScript lacks its pattern.")
    if not assertions:
        left_out.append(f"{case.id}: left out, because promptfoo passes any test that has no assertion.")
        return None
    if case.expected and any(rule.source is None for rule in case.must_include):
        left_out.append(f"{case.id}: promptfoo's grader sees the rules, and not the expected answer.")
    if case.must_not_include and case.pass_score < 100:
        left_out.append(f"{case.id}: in promptfoo a must-not rule is one more assertion, and never a veto.")
    metadata = {"id": case.id} | metadata_of(case)
    return {
        "vars": {"prompt": _prompt(case)},
        "assert": assertions,
        **({"threshold": case.pass_score / 100} if case.pass_score < 100 else {}),
        "metadata": {
            name: [_inert(item) for item in value] if isinstance(value, list) else _inert(value)
            for name, value in metadata.items()
        },
    }


def _prompt(case: Case) -> str:
    """The bare question where that is safe, else chat messages as JSON."""
    messages, question = messages_of(case), case.user_input
    if (
        len(messages) == 1
        and _inert(question) == question
        and not question.lstrip().startswith(("[", "{", "- role:"))
    ):
        return question
    contents = (json.dumps(message["content"], ensure_ascii=False) for message in messages)
    escaped = (_TEMPLATE.sub(lambda found: rf"\u{ord(found[0]):04x}", content) for content in contents)
    turns = (
        f'{{"role": "{message["role"]}", "content": {content}}}'
        for message, content in zip(messages, escaped, strict=True)
    )
    return f"[{', '.join(turns)}]"


def _assertion(rule: Rule) -> dict[str, Any] | None:
    if not rule.mechanical:
        return {"type": "llm-rubric", "value": _inert(AVOIDS + rule.text if rule.forbids else rule.text)}
    kind, _, argument = (part.strip() for part in rule.text.partition(":"))
    negation = "not-" if rule.forbids else ""
    if kind == "literal":
        return {"type": f"{negation}contains", "value": _inert(argument)}
    if kind == "max_words":
        return {"type": "word-count", "value": {"max": int(argument.replace(",", ""))}}
    if kind == "max_chars":
        return {"type": "regex", "value": rf"^\s*[\s\S]{{0,{argument.replace(',', '')}}}\s*$"}
    if plain := re.fullmatch(r"\(\?i\)((?:[^.^$*+?{}\[\]\\|()]|\\\W)+)", argument):
        return {"type": f"{negation}icontains", "value": _inert(re.sub(r"\\(.)", r"\1", plain[1]))}
    if _NOT_JAVASCRIPT.search(re.sub(r"\\\W", "_", argument)):
        return None
    anchored = re.sub(r"\\.", lambda found: {r"\A": "^", r"\Z": "$"}.get(found[0], found[0]), argument)
    return {"type": f"{negation}regex", "value": _inert(anchored)}


def _inert(text: str) -> str:
    escaped = _TEMPLATE.sub(r'{{ "\g<0>" }}', text)
    return '{{ "" }}' + escaped if text.startswith(_LOADED) else escaped


def _as_csv(tests: list[dict[str, Any]], left_out: list[str]) -> str:
    rows = [_row(test, left_out) for test in tests]
    text = io.StringIO()
    headers = sorted({header for row in rows for header in row} - {"prompt"})
    writer = csv.DictWriter(text, ["prompt", *headers])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _row(test: dict[str, Any], left_out: list[str]) -> dict[str, Any]:
    row = {"prompt": test["vars"]["prompt"]}
    for number, assertion in enumerate(test["assert"], 1):
        if assertion["type"] == "word-count":  # a cell cannot hold a maximum
            assertion = {"type": "not-regex", "value": rf"^\s*(?:\S+\s+){{{assertion['value']['max']}}}\S"}
        row[f"__expected{number}"] = f"{assertion['type']}: {assertion['value']}"
    if "threshold" in test:
        row["__threshold"] = test["threshold"]
        if any("weight" in assertion for assertion in test["assert"]):
            left_out.append(f"{test['metadata']['id']}: CSV cannot hold its weights. Export to .yaml.")
    for name, value in test["metadata"].items():
        if isinstance(value, list):
            row[f"__metadata:{name}[]"] = ",".join(item.replace(",", "\\,") for item in value)
        else:
            row[f"__metadata:{name}"] = value
    return row
