"""DeepEval goldens, as JSON, JSON Lines or CSV."""

import re
from typing import Any

from msgspec.structs import replace

from casebook.bank.importers.datasets import Lose, Unusable, case_from_prompt, read_dataset
from casebook.bank.importers.fields import decoded, described, is_filled, text_of
from casebook.bank.importers.source import Imported, ImportRequest, Preview
from casebook.cases.case import Case

_NOT_SENT = ("context", "retrieval_context")
_TOOLS = ("tools_called", "expected_tools")


def recognises(preview: Preview) -> bool:
    keys = set(map(_snake_case, preview.keys))
    single = "input" in keys and not keys.isdisjoint(
        {"expected_output", "actual_output", "retrieval_context"}
    )
    return single or {"scenario", "expected_outcome"} <= keys


def read(request: ImportRequest) -> Imported:
    return read_dataset(request, _case)


def _case(record: dict[str, Any], lose: Lose) -> Case:
    fields = {_snake_case(key): value for key, value in record.items() if is_filled(value)}
    if "scenario" in fields:
        question = _up_to_last_question(decoded(fields.pop("turns", None)))
    else:
        question = fields.pop("input", None)
    case = case_from_prompt(question, fields.pop("id", None), lose)
    expected = fields.pop("expected_output", fields.pop("expected_outcome", None))
    for name in _NOT_SENT:
        if name in fields:
            lose(f"`{name}` is kept in a column that no model sees. If one needs it, add it to the question.")
    for name in _TOOLS:
        if fields.pop(name, None):
            lose(f"`{name}` was left out, since casebook grades the answer and not the tool calls.")
    if "expectations" in fields:
        lose("`expectations` is kept in a column, and is not graded. Write it as rules.")
    for name in ("additional_metadata", "custom_column_key_values"):
        if isinstance(nested := decoded(fields.get(name)), dict):
            del fields[name]
            fields |= nested
    return described(replace(case, expected=text_of(expected)), fields)


def _up_to_last_question(turns: object) -> list[Any]:
    asked = list(turns) if isinstance(turns, list) else []
    while asked and not (isinstance(asked[-1], dict) and asked[-1].get("role") == "user"):
        asked.pop()
    if not asked:
        raise Unusable("it is a scenario for a simulated user, with no turns to ask")
    return asked


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower() if name.isalpha() else name
