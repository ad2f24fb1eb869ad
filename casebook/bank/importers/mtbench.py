"""MT-Bench questions. The first turn is the case, since the second depends on each model's own answer."""

from typing import Any

from msgspec.structs import replace

from casebook.bank.importers.datasets import Lose, case_from_prompt, read_dataset
from casebook.bank.importers.fields import as_list, decoded, described, text_of
from casebook.bank.importers.source import Imported, ImportRequest, Preview
from casebook.cases.case import Case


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
    if len(turns) > 1:
        lose(
            "the second turn depends on a model's own first answer, so it is not asked. "
            "It is kept in the column follow_up."
        )
    later = {"follow_up": "\n\n".join(turns[1:]), "follow_up_note": "\n\n".join(references[1:])}
    return described(replace(case, expected="".join(references[:1])), fields | later)
