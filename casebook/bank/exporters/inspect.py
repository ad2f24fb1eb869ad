"""An Inspect AI data set, to be scored by `model_graded_qa`, which reads `target` as its criterion."""

import csv
import io
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from casebook.bank.exporters.portable import is_exact, messages_of, metadata_of, portable, save
from casebook.cases.case import Case, Rule

KEY_FIELD = "casebook"
_UNSEEN = ("calls", "retrieved")


class Key(msgspec.Struct, omit_defaults=True):
    """A case's key as it travels in a sample's metadata, for a custom scorer and for the way back."""

    expected: str = ""
    must_include: tuple[Rule, ...] = ()
    must_not_include: tuple[Rule, ...] = ()
    pass_score: float = 100


def write_inspect(cases: Iterable[Case], path: Path) -> tuple[int, list[str]]:
    """Write JSON Lines, or a JSON list or CSV if the name ends so. Return how many, and what was left out."""
    left_out: list[str] = []
    samples = [sample for case in portable(cases, left_out) if (sample := _sample(case, left_out))]
    if path.suffix.lower() == ".csv":
        save(path, _as_csv(samples, left_out))
    elif path.suffix.lower() == ".json":
        save(path, json.dumps(samples, ensure_ascii=False, indent=2) + "\n")
    else:
        save(path, "".join(json.dumps(sample, ensure_ascii=False) + "\n" for sample in samples))
    return len(samples), left_out


def _sample(case: Case, left_out: list[str]) -> dict[str, Any] | None:
    unseen = [rule for rule in case.rules if rule.kind in _UNSEEN]
    if case.tools or len(unseen) == len(case.rules):
        cause = "a data set cannot hold its tools" if case.tools else "the grader sees no sources or calls"
        left_out.append(f"{case.id}: left out, because {cause}.")
        return None
    left_out += (
        f"{case.id}: rule {rule.id} is only in the metadata, because the grader sees no sources or calls."
        for rule in unseen
    )
    if case.pass_score < 100:
        left_out.append(
            f"{case.id}: its weights and pass_score are only in the metadata. The target asks for every rule."
        )
    if any(is_exact(rule) and rule not in unseen for rule in case.rules):
        left_out.append(f"{case.id}: rules that code decides are described in the target, for the grader.")
    messages = messages_of(case)
    key = Key(case.expected, case.must_include, case.must_not_include, case.pass_score)
    return {
        "id": case.id,
        "input": messages if len(messages) > 1 else case.user_input,
        "target": _target(case),
        "metadata": metadata_of(case) | {KEY_FIELD: msgspec.to_builtins(key)},
    }


def _target(case: Case) -> str:
    if not case.must_include and not case.must_not_include:
        return case.expected
    lines = [f"Reference answer: {case.expected}"] if case.expected else []
    return "\n".join(lines + [_criterion(rule) for rule in case.rules if rule.kind not in _UNSEEN])


def _criterion(rule: Rule) -> str:
    kind, argument = rule.kind, rule.argument
    must = "The answer must not" if rule.forbids else "The answer must"
    if not is_exact(rule):
        return f"{must} do this: {rule.body}"
    if kind in ("json", "json_schema"):
        return f"{must} be valid JSON" + (
            f" that fits this JSON Schema: {rule.schema}" if rule.schema else "."
        )
    if kind in ("literal", "regex"):
        return f"{must} {'contain the exact text' if kind == 'literal' else 'match the pattern'}: {argument}"
    return f"The answer must have at most {argument} {'words' if kind == 'max_words' else 'characters'}."


def _as_csv(samples: list[dict[str, Any]], left_out: list[str]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, ["id", "input", "target", "metadata"])
    writer.writeheader()
    for sample in samples:
        if isinstance(sample["input"], str):
            writer.writerow(sample | {"metadata": json.dumps(sample["metadata"], ensure_ascii=False)})
        else:
            left_out.append(
                f"{sample['id']}: left out, because CSV cannot hold its messages. Export to .jsonl."
            )
    return text.getvalue()
