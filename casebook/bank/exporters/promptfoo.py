"""A promptfoo configuration, or its tests as CSV.

promptfoo runs templates in every text, and loads any text that starts with `file://` or `package:`.
A case's text has to stay text, so both are escaped.
"""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from casebook.bank.exporters.portable import is_exact, messages_of, metadata_of, portable, save
from casebook.bank.exporters.promptfoo_providers import names_in, provider_for, variable_name
from casebook.cases.call_pattern import parse_call
from casebook.cases.case import Case, Rule

AVOIDS = "The answer does not do this: "
_LOADED = ("file://", "package:")
_TEMPLATE = re.compile(r"\{(?=[{%#])|#(?=\})")
_NOT_JAVASCRIPT = re.compile(r"\(\?[a-zA-Z>]|\\[pPXK]|[*+?}]\+|\[\[:")
# promptfoo's own assertions about arguments need a trace. This one reads the calls in the output.
CALL_CHECK = """\
const fits = (given, part) => part && typeof part === 'object'
  ? Boolean(given) && (!Array.isArray(part) || given.length === part.length)
    && Object.keys(part).every((key) => fits(given[key], part[key]))
  : String(given) === String(part);
const parsed = (value) => {
  try { return typeof value === 'string' ? JSON.parse(value) : value; } catch { return {}; }
};
const reply = parsed(output) ?? {};
return [reply.tool_calls ?? reply].flat().map((call) => call?.function ?? call).some((call) =>
  call?.name === wanted.name && fits(parsed(call.arguments ?? call.input ?? {}), wanted.arguments));"""
_HEADING = "# Add a model under `providers` if you need one, then run `promptfoo eval -c` on this file.\n"


def write_promptfoo(
    cases: Iterable[Case], path: Path, apps: Mapping[str, Mapping[str, Any]] = {}
) -> tuple[int, list[str]]:
    """Write YAML, or CSV or JSON if the name ends so. Return how many tests, and what was left out."""
    import yaml

    left_out: list[str] = []
    named = list(dict.fromkeys(name for table in apps.values() for name in names_in(table)))
    tests = [test for case in portable(cases, left_out) if (test := _test(case, named, left_out))]
    providers = [provider_for(name, table, left_out) for name, table in apps.items()]
    config = {"prompts": ["{{prompt}}"], **({"providers": providers} if apps else {}), "tests": tests}
    if path.suffix.lower() == ".csv":
        left_out += (
            f"The app {name}: left out, because CSV holds only tests. Export to .yaml." for name in apps
        )
        save(path, _as_csv(tests, left_out))
    elif path.suffix.lower() == ".json":
        save(path, json.dumps(config, ensure_ascii=False, indent=2) + "\n")
    else:
        save(path, _HEADING + yaml.safe_dump(config, allow_unicode=True, sort_keys=False, width=2**16))
    return len(tests), left_out


def _test(case: Case, named: Sequence[str], left_out: list[str]) -> dict[str, Any] | None:
    assertions = []
    for rule in case.rules:
        if assertion := _assertion(rule):
            weighed = rule.weight not in (None, 1) and not rule.forbids
            assertions.append(assertion | ({"weight": rule.weight} if weighed else {}))
        else:
            lack = "promptfoo sees no sources" if rule.kind == "retrieved" else "JavaScript lacks its pattern"
            left_out.append(f"{case.id}: rule {rule.id} was left out, because {lack}.")
    if not assertions:
        left_out.append(f"{case.id}: left out, because promptfoo passes any test that has no assertion.")
        return None
    if case.expected and any(rule.source is None for rule in case.must_include):
        left_out.append(f"{case.id}: promptfoo's grader sees the rules, and not the expected answer.")
    if case.must_not_include and case.pass_score < 100:
        left_out.append(f"{case.id}: in promptfoo a must-not rule is one more assertion, and never a veto.")
    if case.tools:
        left_out.append(f"{case.id}: its tools' results were left out, so promptfoo stops at the first call.")
    if any(rule.kind in ("json", "json_schema") for rule in case.rules):
        left_out.append(f"{case.id}: promptfoo's is-json fails JSON that is in a code block.")
    variables = _variables(case, named)
    if any('{{ "' in text for text in variables.values()):
        left_out.append(
            f"{case.id}: a variable looks like a template, so an app gets it with promptfoo's escapes."
        )
    metadata = {"id": case.id} | metadata_of(case)
    return {
        "vars": {"prompt": _prompt(case), **variables},
        **({"options": {"tools": _tools(case)}} if case.tools else {}),
        "assert": assertions,
        **({"threshold": case.pass_score / 100} if case.pass_score < 100 else {}),
        "metadata": {
            name: [_inert(item) for item in value] if isinstance(value, list) else _inert(value)
            for name, value in metadata.items()
        },
    }


def _variables(case: Case, named: Sequence[str]) -> dict[str, str]:
    """The case's own, and whatever else an app's table names."""
    own = {"question": case.user_input, "system_prompt": case.system_prompt, "id": case.id}
    values = {name: own[name] for name in named if name in own} | case.variables
    chat = {"messages": _chat(case)} if "messages" in named else {}
    return {variable_name(name): _inert(text) for name, text in values.items()} | chat


def _tools(case: Case) -> list[dict[str, Any]]:
    functions = (
        {"name": t.name, "description": t.description, "parameters": t.parameters} for t in case.tools
    )
    return [{"type": "function", "function": _inert_within(function)} for function in functions]


def _inert_within(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _inert_within(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_inert_within, value))
    return _inert(value) if isinstance(value, str) else value


def _quoted(text: str) -> str:
    """As JSON and JavaScript read it, with nothing that starts a template."""
    return _TEMPLATE.sub(lambda found: rf"\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def _prompt(case: Case) -> str:
    """The bare question where that is safe, else chat messages as JSON."""
    messages, question = messages_of(case), case.user_input
    if (
        len(messages) == 1
        and _inert(question) == question
        and not question.lstrip().startswith(("[", "{", "- role:"))
    ):
        return question
    return _chat(case)


def _chat(case: Case) -> str:
    turns = (
        f'{{"role": "{each["role"]}", "content": {_quoted(each["content"])}}}' for each in messages_of(case)
    )
    return f"[{', '.join(turns)}]"


def _assertion(rule: Rule) -> dict[str, Any] | None:
    if not is_exact(rule):
        return {"type": "llm-rubric", "value": _inert(AVOIDS + rule.body if rule.forbids else rule.body)}
    kind, argument = rule.kind, rule.argument
    negation = "not-" if rule.forbids else ""
    if kind == "retrieved":
        return None
    if kind in ("json", "json_schema"):
        return {"type": f"{negation}is-json"} | ({"value": json.loads(rule.schema)} if rule.schema else {})
    if kind == "calls":
        call = parse_call(argument)
        wanted = _quoted(json.dumps({"name": call.name, "arguments": call.arguments}))
        script = f"// {_quoted(rule.body)}\nconst wanted = JSON.parse({wanted});\n{CALL_CHECK}"
        return {"type": f"{negation}javascript", "value": script}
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
    row = dict(test["vars"])
    if "options" in test:
        left_out.append(f"{test['metadata']['id']}: CSV cannot hold its tools. Export to .yaml.")
    for number, assertion in enumerate(test["assert"], 1):
        if assertion["type"] == "word-count":  # a cell cannot hold a maximum
            assertion = {"type": "not-regex", "value": rf"^\s*(?:\S+\s+){{{assertion['value']['max']}}}\S"}
        value = assertion.get("value")
        text = json.dumps(value) if isinstance(value, dict) else value
        row[f"__expected{number}"] = assertion["type"] + (f": {text}" if text else "")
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
