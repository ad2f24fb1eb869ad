"""The loop that every data set of one question a record shares."""

from collections.abc import Callable
from typing import Any

from casebook.bank.importers.fields import Losses, asking, decoded, records_of, text_of
from casebook.bank.importers.messages import read_messages
from casebook.bank.importers.source import Imported, ImportRequest
from casebook.cases.case import Case
from casebook.prompts import Message

Lose = Callable[[str], None]


class Unusable(Exception):
    """A record cannot become a case. The message says why."""


def read_dataset(request: ImportRequest, convert: Callable[[dict[str, Any], Lose], Case]) -> Imported:
    cases: list[Case] = []
    losses = Losses()
    for place, fields in records_of(request.source):
        if request.is_full(cases):
            break
        lost: list[str] = []
        try:
            cases.append(convert(fields, lost.append))
        except Unusable as error:
            lost = [f"left out, because {error}."]
        for cause in lost:
            losses.add(place, cause)
    return Imported(cases, losses.lines())


def case_asking(question: object, case_id: object, lose: Lose) -> Case:
    """The case whose prompt is a text, or a list of messages."""
    found = read_messages(decoded(question))
    if found is None and isinstance(question, list | dict):
        raise Unusable("its question is neither text nor a list of messages")
    messages, dropped = found or ([Message("user", text_of(question))], [])
    for kind in dropped:
        lose(f"the question holds {kind}, and only its text was kept.")
    case = asking(messages, text_of(case_id).strip())
    if case is None:
        raise Unusable("it has no question, or its messages do not end with the user's")
    return case
