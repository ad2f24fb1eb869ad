"""Answers that were got elsewhere, such as in a chat window."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from casebook.errors import CasebookError, Fault
from casebook.files import read_text
from casebook.models.replies import split_reasoning
from casebook.prompts import Attempt
from casebook.targets.protocol import TargetInput
from casebook.text import excerpt, storable, suggestion

_SHAPE = 'Each line should be like {"id": "CASE-001", "answer": "…"}.'
_LONGEST_ANSWER = 8 * 2**20
_PROBLEMS_LISTED = 50


class SuppliedAnswers:
    """Each case's samples, by its id."""

    def __init__(self, samples: Mapping[str, Sequence[Attempt]]) -> None:
        self.samples = samples

    async def answer(self, asked: TargetInput) -> Attempt:
        samples = self.samples.get(asked.case_id, ())
        if asked.sample > len(samples):
            raise Fault(
                "No answer was supplied for this, and no model can be asked for one. Start a new run."
            )
        return samples[asked.sample - 1]


def supplied_attempt(text: str) -> Attempt:
    """Pasted reasoning is set aside, as that of a model which casebook asks."""
    raw = storable(text)
    visible, reasoning, unclosed = split_reasoning(raw)
    return Attempt(visible, None if visible == raw else raw, reasoning, cut_off=unclosed)


def read_answers(path: Path, ids: Collection[str]) -> dict[str, list[Attempt]]:
    """Each case's samples, in the file's order. `ids` is every id of the bank."""
    answers: dict[str, list[Attempt]] = {}
    problems = []
    for place, record in json_records(path):
        if problem := _problem_with(record, ids):
            problems.append(f"{path}, {place}: {problem}")
            if len(problems) == _PROBLEMS_LISTED:
                raise CasebookError(*problems, "Later lines were not read.")
        else:
            answers.setdefault(_id_of(record), []).append(supplied_attempt(record["answer"]))
    if problems:
        raise CasebookError(*problems)
    if not answers:
        raise CasebookError(f"{path} holds no answers. {_SHAPE}")
    return answers


def json_records(path: Path) -> Iterator[tuple[str, Any]]:
    """JSON Lines, or one JSON list. What cannot be parsed is given as its error."""
    text = read_text(path)
    if text.lstrip().startswith("[") and isinstance(whole := _parsed(text), list):
        yield from ((f"item {number}", record) for number, record in enumerate(whole, 1))
        return
    # Not splitlines, which also splits on U+2028 within an answer.
    for number, line in enumerate(re.finditer(r"(?m)^.*", text), 1):
        if line[0].strip():
            yield f"line {number}", _parsed(line[0])


def _parsed(text: str) -> Any:
    try:
        # Numbers stay as they are written, so that the id 5.10 and the answer 1e5 survive.
        return json.loads(text, parse_int=str, parse_float=str, strict=False)
    except json.JSONDecodeError as error:
        return ValueError(f"{error.msg.removesuffix(' at')} at character {error.colno}")
    except RecursionError:
        return ValueError("nested too deeply")


def _id_of(record: dict[str, Any]) -> str:
    return storable(record["id"]).strip()


def _problem_with(record: Any, ids: Collection[str]) -> str | None:
    if isinstance(record, ValueError):
        return f"this is not valid JSON ({record}). {_SHAPE}"
    if not isinstance(record, dict) or not isinstance(record.get("id"), str):
        return f'there is no "id". {_SHAPE}'
    case_id = _id_of(record)
    if not isinstance(record.get("answer"), str):
        return f'"answer" is missing, or is not text. Remove the line if {excerpt(case_id)} got no answer.'
    if len(record["answer"]) > _LONGEST_ANSWER:
        return f"the answer is over the limit of {_LONGEST_ANSWER:,} characters. Shorten it."
    if case_id not in ids:
        hint = suggestion(case_id, ids) if len(ids) < 5000 and len(case_id) < 200 else ""
        return f'the bank has no case "{excerpt(case_id)}".{hint} Mend the id, or remove the line.'
    return None
