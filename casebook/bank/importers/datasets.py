"""The loop that every data set of one question a record shares."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from casebook.bank.importers.fields import Losses, case_from_messages, decoded, text_of
from casebook.bank.importers.messages import read_messages
from casebook.bank.importers.records import records_of
from casebook.bank.importers.source import Imported, ImportRequest
from casebook.cases.case import Case
from casebook.prompts import Message

Lose = Callable[[str], None]
Record = TypeVar("Record")


class Unusable(Exception):
    """A record cannot become a case. The message says why."""


def read_dataset(request: ImportRequest, convert: Callable[[dict[str, Any], Lose], Case]) -> Imported:
    return convert_records(
        request, records_of(request.source), lambda fields, lose: [convert(fields, lose)], Losses()
    )


def convert_records(
    request: ImportRequest,
    records: Iterable[tuple[str, Record]],
    convert: Callable[[Record, Lose], list[Case]],
    losses: Losses,
) -> Imported:
    """The cases of each record, with what was lost noted under the record's place."""
    cases: list[Case] = []
    for place, record in records:
        if request.is_full(cases):
            break
        lost: list[str] = []
        try:
            cases += convert(record, lost.append)
        except Unusable as error:
            lost = [f"left out, because {error}."]
        for cause in lost:
            losses.add(place, cause)
    return Imported(cases, losses.lines())


def case_from_prompt(question: object, case_id: object, lose: Lose) -> Case:
    """The case whose prompt is a text, or a list of messages."""
    found = read_messages(decoded(question))
    if found is None and isinstance(question, list | dict):
        raise Unusable("its question is neither text nor a list of messages")
    messages, dropped = found or ([Message("user", text_of(question))], [])
    for kind in dropped:
        lose(f"the question holds {kind}, and only its text was kept.")
    case = case_from_messages(messages, text_of(case_id).strip())
    if case is None:
        raise Unusable("it has no question, or its messages do not end with the user's")
    return case
