"""HealthBench: a conversation, and criteria worth points. Negative points are deductions."""

import math
from typing import Any

from msgspec.structs import replace

from casebook.bank.importers.datasets import Lose, Unusable, case_from_prompt, read_dataset
from casebook.bank.importers.fields import as_list, decoded, numbered, text_of
from casebook.bank.importers.source import Imported, ImportRequest, Preview
from casebook.cases.case import Case


def recognises(preview: Preview) -> bool:
    return {"prompt", "rubrics"} <= preview.keys


def read(request: ImportRequest) -> Imported:
    imported = read_dataset(request, _case)
    if imported.cases:
        imported.left_out.append(
            f"{request.source.name}: HealthBench has scores and no pass mark, so a case passes only at 100. "
            "Compare scores, or fill in pass_score."
        )
    return imported


def _case(fields: dict[str, Any], lose: Lose) -> Case:
    case = case_from_prompt(fields.get("prompt"), fields.get("prompt_id"), lose)
    rubrics = as_list(decoded(fields.get("rubrics")))
    criteria = [_criterion(rubric) for rubric in rubrics]
    if any(points == 0 for _, points in criteria):
        lose("a criterion worth 0 points was left out.")
    if any(rubric.get("tags") for rubric in rubrics):
        lose("the tags of single criteria were left out.")
    ideal = fields.get("ideal_completions_data")
    return replace(
        case,
        expected=text_of(ideal.get("ideal_completion")) if isinstance(ideal, dict) else "",
        must_include=numbered("I", [(text, points) for text, points in criteria if points > 0]),
        must_not_include=numbered("N", [(text, -points) for text, points in criteria if points < 0]),
        domain="health",
        tags=tuple(map(text_of, as_list(decoded(fields.get("example_tags"))))),
        # The authors ask that this string stay with the data, so that it can be kept out of training.
        metadata={"canary": text_of(fields["canary"])} if fields.get("canary") else {},
    )


def _criterion(rubric: Any) -> tuple[str, float]:
    try:
        text, points = text_of(rubric["criterion"]), float(rubric["points"])
    except (KeyError, TypeError, ValueError, OverflowError):
        text, points = "", 0
    if not text.strip() or not math.isfinite(points):
        raise Unusable("one of its rubrics lacks a `criterion` or a number of `points`")
    return text, points
