"""Answers that people have passed or failed: from a file of labels, or from colleagues' marks."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from casebook.analysis.marked_verdicts import standing_verdict
from casebook.cases.case import Case
from casebook.cases.rule_text import make_rule
from casebook.cases.values import parse_switch
from casebook.errors import CasebookError
from casebook.history.run import Run
from casebook.history.summary import Outcome, RunSummary
from casebook.prompts import Attempt
from casebook.targets.supplied import json_records
from casebook.text import excerpt, storable

_SHAPE = (
    'Each line should be like {"id": "1", "prompt": "…", "answer": "…", "rule": "…", '
    '"kind": "must_include", "human_hit": true}.'
)
_TEXTS = ("prompt", "answer", "rule", "kind")
_RULE_IDS = {"mustinclude": "I1", "mustnotinclude": "N1"}
_PROBLEMS_LISTED = 50


class Labelled(Struct, frozen=True):
    """`passed` is people's verdict. `name` tells the row from all others, as a case's id may not."""

    name: str
    case: Case
    answer: str
    passed: bool
    note: str = ""
    run: int | None = None  # where a colleague marked it
    recorded: Attempt | None = None  # the answer with its turns, sources and tool calls

    @property
    def attempt(self) -> Attempt:
        return self.recorded or Attempt(self.answer)


def read_labels(path: Path) -> list[Labelled]:
    """Each line is one rule, and whether people found in the answer the thing that it names."""
    rows: list[Labelled] = []
    problems = []
    for place, record in json_records(path):
        try:
            rows.append(_row(place, record))
        except CasebookError as error:
            problems.append(f"{path}, {place}: {error}")
            if len(problems) == _PROBLEMS_LISTED:
                raise CasebookError(*problems, "Later lines were not read.") from None
    if problems:
        raise CasebookError(*problems)
    if not rows:
        raise CasebookError(f"{path} holds no labels. {_SHAPE}")
    return rows


def marked_rows(summaries: Iterable[RunSummary], load: Callable[[RunSummary], Run]) -> list[Labelled]:
    """Each answer that a colleague passed or failed, once, however many runs gave it."""
    rows = []
    for name, (summary, outcome) in marked_outcomes(summaries).items():
        run = load(summary)
        attempt, program = run.answers[outcome.key].attempt, run.programs.get(outcome.key)
        # Code failed these before any judge could see them.
        if attempt.cut_off or (run.cases[outcome.id].case.coding and not (program and program.accepted)):
            continue
        note = next((mark.note for mark in reversed(outcome.marks) if mark.note), "")
        case = run.cases[outcome.id].case
        passed, number = outcome.status == "pass", outcome.marks[-1].run
        rows.append(Labelled(name, case, attempt.text, passed, note, number, attempt))
    return rows


def marked_outcomes(summaries: Iterable[RunSummary]) -> dict[str, tuple[RunSummary, Outcome]]:
    """By row. Of an answer's verdicts, the one that was marked stands for it, else the latest."""

    def standing(found: tuple[RunSummary, Outcome]) -> tuple[bool, bool]:
        summary, outcome = found
        seen = any(m.run_id == summary.header.id and m.sample == outcome.sample for m in outcome.marks)
        return outcome.graded_status != "ungraded", seen

    return {
        f"{outcome.id} {outcome.question_hash} {outcome.key_hash} {outcome.answer_hash}": (summary, outcome)
        for summary, outcome in sorted(_marked(summaries), key=standing)
    }


def _marked(summaries: Iterable[RunSummary]) -> Iterator[tuple[RunSummary, Outcome]]:
    for summary in summaries:
        for outcome in summary.outcomes:
            if outcome.marks and outcome.answer_hash and standing_verdict(outcome.marks) in ("pass", "fail"):
                yield summary, outcome


def _row(place: str, record: Any) -> Labelled:
    if isinstance(record, ValueError):
        raise CasebookError(f"this is not valid JSON ({record}). {_SHAPE}")
    if not isinstance(record, dict):
        raise CasebookError(f"this is not a JSON object. {_SHAPE}")
    fields = {_letters(key): value for key, value in record.items()}
    if missing := [f'"{key}"' for key in _TEXTS if not isinstance(fields.get(key), str)]:
        raise CasebookError(f"there is no text for {' or '.join(missing)}. {_SHAPE}")
    prompt, answer, text, kind = (storable(fields[key]) for key in _TEXTS)
    if _letters(kind) not in _RULE_IDS:
        raise CasebookError(f'"kind" is "{excerpt(kind)}". Write must_include or must_not_include.')
    rule = make_rule(_RULE_IDS[_letters(kind)], text)
    label = fields.get("id")
    case = Case(
        id=storable(label).strip() or place if isinstance(label, str) else place,
        user_input=prompt,
        must_include=() if rule.forbids else (rule,),
        must_not_include=(rule,) if rule.forbids else (),
    )
    return Labelled(place, case, answer, _hit(fields.get("humanhit")) != rule.forbids)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _hit(value: object) -> bool:
    if isinstance(value, bool):
        return value
    problem = CasebookError(
        '"human_hit" should be true if people found the thing in the answer, and false if they did not.'
    )
    if not isinstance(value, str) or not value.strip():
        raise problem
    try:
        return parse_switch(value)
    except CasebookError:
        raise problem from None
