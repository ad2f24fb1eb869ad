"""What every exported case has, and which cases can be exported."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from casebook.cases.case import CHOOSES, Case, Rule
from casebook.cases.placeholders import filled
from casebook.errors import CasebookError
from casebook.files import replacing
from casebook.text import counted

_NOT_CARRIED = ("bad_answer", "background", "private", "published_at", "parent")
_IDS_SHOWN = 20


def portable(cases: Iterable[Case], left_out: list[str]) -> Iterator[Case]:
    """The cases that another tool could run. The others are named in `left_out`."""
    dropped: dict[str, list[str]] = {}
    for case in cases:
        if case.next_turns:
            left_out.append(f"{case.id}: left out, because its next_turns wait for the model's own replies.")
        elif case.attachments:
            left_out.append(f"{case.id}: left out, because its attachments cannot go with it.")
        elif case.coding:
            left_out.append(f"{case.id}: left out, because its tests need casebook's sandbox.")
        elif not case.enabled:
            left_out.append(f"{case.id}: left out, because it is disabled.")
        elif not case.gradable:
            left_out.append(f"{case.id}: left out, because it has nothing to grade by.")
        else:
            for column in (name for name in _NOT_CARRIED if getattr(case, name)):
                dropped.setdefault(column, []).append(case.id)
            yield case
    for column, ids in dropped.items():
        more = f" and {counted(len(ids) - _IDS_SHOWN, 'other')}" if len(ids) > _IDS_SHOWN else ""
        left_out.append(
            f"{', '.join(ids[:_IDS_SHOWN])}{more}: {column} was left out, as nothing there reads it."
        )


def unasked_parts(cases: Iterable[Case]) -> Iterator[str]:
    """What is lost where a case goes out as one prompt, for one answer."""
    for case in cases:
        if case.next_turns:
            yield f"{case.id}: its next_turns were left out, so an answer to this prompt will be ungraded."
        if case.tools:
            yield f"{case.id}: its tools were left out, since only a run can answer their calls."


def is_exact(rule: Rule) -> bool:
    """Whether code could decide it elsewhere too. Telling which option was chosen takes a grader there."""
    return rule.mechanical and not rule.text.startswith(CHOOSES)


def messages_of(case: Case) -> list[dict[str, str]]:
    turns = [("system", filled(case.system_prompt, case.variables))] if case.system_prompt else []
    turns += [(turn.role, turn.content) for turn in case.conversation]
    return [{"role": role, "content": content} for role, content in [*turns, ("user", case.user_input)]]


def metadata_of(case: Case) -> dict[str, Any]:
    own = {
        "domain": case.domain,
        "tags": list(case.tags),
        "difficulty": case.difficulty,
        "failure_category": case.failure_category,
    }
    return {name: value for name, value in (case.metadata | own).items() if value}


def save(path: Path, text: str) -> None:
    try:
        with replacing(path) as stream:
            stream.write(text.encode())
    except OSError as error:
        raise CasebookError(f"{path} cannot be written: {error.strerror}. Choose another --out.") from error
