"""MT-Bench questions. Each is a conversation, whose second turn is asked after the model's own reply."""

from typing import Any

from msgspec.structs import replace

from casebook.bank.importers.datasets import Lose, case_from_prompt, read_dataset
from casebook.bank.importers.fields import as_list, decoded, described, numbered, text_of
from casebook.bank.importers.source import Imported, ImportRequest, Preview
from casebook.cases.case import AGREES, Case


def recognises(preview: Preview) -> bool:
    return {"question_id", "turns"} <= preview.keys


def read(request: ImportRequest) -> Imported:
    return read_dataset(request, _case)


def _case(fields: dict[str, Any], lose: Lose) -> Case:
    turns = [
        text_of(turn.get("content") if isinstance(turn, dict) else turn)
        for turn in as_list(decoded(fields.pop("turns", None)))
    ]
    references = [text_of(text) for text in as_list(decoded(fields.pop("reference", None)))]
    case = case_from_prompt("".join(turns[:1]), fields.pop("question_id", None), lose)
    later = tuple(turn for turn in turns[1:] if turn.strip())
    if len(later) < len(turns) - 1 or any(map(str.strip, references[len(turns) :])):
        lose("a blank turn, or a reference with no turn, was left out.")
    paired = zip(turns, references + [""] * len(turns), strict=False)
    *earlier, last = [reference.strip() for turn, reference in paired if turn.strip()]
    # `expected` is about the last reply, and is a rule by itself only where there is no other.
    keyed = enumerate([*earlier, last] if any(earlier) else [], 1)
    rules = numbered("I", ((f"turn {number}: {AGREES}{text}", None) for number, text in keyed if text))
    return described(replace(case, next_turns=later, expected=last, must_include=rules), fields)
