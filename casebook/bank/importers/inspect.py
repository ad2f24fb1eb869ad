"""Inspect AI data sets: `input`, `target`, `choices`, `id` and `metadata`, as JSON, JSON Lines or CSV."""

from string import ascii_uppercase
from typing import Any

import msgspec
from msgspec.structs import replace

from casebook.bank.exporters.inspect import KEY_FIELD, Key
from casebook.bank.importers.datasets import Lose, Unusable, case_from_prompt, read_dataset
from casebook.bank.importers.fields import as_list, decoded, described, is_filled, text_of
from casebook.bank.importers.source import Imported, ImportRequest, Preview
from casebook.cases.case import Case

# Inspect's own names come first. A task may map any others, and these are the usual ones.
QUESTION_FIELDS = ("input", "question", "prompt")
_TARGET_FIELDS = ("target", "expected", "ideal", "answer", "reference", "ground_truth")
_ENVIRONMENT = ("sandbox", "files", "setup")


def recognises(preview: Preview) -> bool:
    return "input" in preview.keys and not preview.keys.isdisjoint({"target", "choices"})


def read(request: ImportRequest) -> Imported:
    return read_dataset(request, _case)


def _case(fields: dict[str, Any], lose: Lose) -> Case:
    case = case_from_prompt(_popped(fields, QUESTION_FIELDS), fields.pop("id", None), lose)
    targets = [text_of(target) for target in as_list(_popped(fields, _TARGET_FIELDS))]
    if choices := _choices(decoded(fields.pop("choices", None))):
        case = replace(case, user_input="\n".join([case.user_input, "", *choices.values()]))
        targets = [choices.get(target.strip().upper(), target) for target in targets]
        if any(target.isdigit() and f") {target}\n" not in f"{case.user_input}\n" for target in targets):
            lose("its target is a number, which may count choices from 0 or 1. Write the choice in expected.")
            fields["choice_number"], targets = ", ".join(targets), []
    joint = "All of these: " if choices else "Any one of these: "
    case = replace(case, expected=joint + "; ".join(targets) if len(targets) > 1 else "".join(targets))
    for name in _ENVIRONMENT:
        if is_filled(fields.pop(name, None)):
            lose(f"`{name}` sets up a sandbox, so it was neither run nor kept.")
    metadata = decoded(fields.pop("metadata", None))
    fields |= metadata if isinstance(metadata, dict) else {"metadata": metadata}
    if isinstance(fields.get(KEY_FIELD), dict):
        try:
            case = replace(case, **msgspec.structs.asdict(msgspec.convert(fields.pop(KEY_FIELD), Key)))
        except msgspec.ValidationError as error:
            raise Unusable(f"the rules in its metadata cannot be read ({error})") from error
    return described(case, fields)


def _popped(fields: dict[str, Any], names: tuple[str, ...]) -> Any:
    return next((fields.pop(name) for name in names if name in fields), None)


def _choices(value: object) -> dict[str, str]:
    """Lettered lines, by their letter. As in Inspect, text is split at commas, or else at spaces."""
    if isinstance(value, str):
        value = value.split("," if "," in value else None)
    choices = [text_of(choice).strip() for choice in as_list(value)]
    if len(choices) > len(ascii_uppercase):
        raise Unusable("it has more choices than there are letters")
    return {
        letter: f"{letter}) {choice}"
        for letter, choice in zip(ascii_uppercase, choices, strict=False)
        if choice
    }
