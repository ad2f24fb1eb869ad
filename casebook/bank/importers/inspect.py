"""Inspect AI data sets: `input`, `target`, `choices`, `id` and `metadata`, as JSON, JSON Lines or CSV."""

from string import ascii_uppercase
from typing import Any

import msgspec
from msgspec.structs import replace

from casebook.bank.exporters.inspect import KEY_FIELD, Key
from casebook.bank.importers.datasets import Lose, Unusable, case_asking, read_dataset
from casebook.bank.importers.fields import as_list, decoded, described, is_filled, text_of
from casebook.bank.importers.source import Glimpse, Imported, ImportRequest
from casebook.cases.case import Case

_ENVIRONMENT = ("sandbox", "files", "setup")


def recognises(glimpse: Glimpse) -> bool:
    return "input" in glimpse.keys and not glimpse.keys.isdisjoint({"target", "choices"})


def read(request: ImportRequest) -> Imported:
    return read_dataset(request, _case)


def _case(fields: dict[str, Any], lose: Lose) -> Case:
    case = case_asking(fields.pop("input", None), fields.pop("id", None), lose)
    targets = [text_of(target) for target in as_list(fields.pop("target", None))]
    if choices := _choices(decoded(fields.pop("choices", None))):
        case = replace(case, user_input="\n".join([case.user_input, "", *choices.values()]))
        targets = [choices.get(target.strip().upper(), target) for target in targets]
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
