"""A saved conversation, and the cases in it."""

from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from casebook.bank.importers.fields import case_from_messages
from casebook.cases.case import Case
from casebook.errors import CasebookError
from casebook.prompts import Message
from casebook.text import counted


class Chat(Struct):
    """`wanted` holds each "Wanted:" sentence, by how many messages come before it."""

    place: str
    messages: list[Message]
    title: str = ""
    key: str = ""  # what tells apart two conversations of one title
    exported: bool = False  # it comes from a data export
    wanted: dict[int, str] = {}
    dropped: list[str] = []  # kinds of thing in it that are not text


def cases_in(chat: Chat, wanted: str = "", turn: int | None = None) -> list[Case]:
    """A case for each "Wanted:" line, else one for the last answered question, or for question `turn`.

    `wanted` serves where the conversation has no sentence of its own.
    """
    messages = chat.messages
    ends = [
        position + 1
        for position, message in enumerate(messages)
        if message.role == "user" and (position + 1 == len(messages) or messages[position + 1].role != "user")
    ]
    if not ends:
        return []
    answered = [end for end in ends if end < len(messages)] or ends
    if turn is not None:
        if not 1 <= turn <= len(ends):
            raise CasebookError(
                f"{chat.place} has {counted(len(ends), 'question')}. Give --turn from 1 to {len(ends)}."
            )
        marked = {ends[turn - 1]: next(reversed(chat.wanted.values()), wanted)}
    else:
        marked = {
            max((end for end in answered if end <= position), default=answered[-1]): sentence
            for position, sentence in chat.wanted.items()
        }
    return [_case(messages, end, sentence) for end, sentence in (marked or {answered[-1]: wanted}).items()]


def losses_in(chat: Chat) -> Iterator[str]:
    if chat.dropped:
        kinds = " and ".join(dict.fromkeys(chat.dropped))
        yield f"{chat.place}: it also holds {kinds}. Only its text was kept."
    # An answer under a name that is not known would reach the model as part of the question.
    if all(message.role != "assistant" for message in chat.messages) and any(
        "\n" in message.content for message in chat.messages if message.role == "user"
    ):
        yield (
            f"{chat.place}: no answer was found, so all of it is the question, which a model will see. "
            'If an answer is in there, delete the row, and put "Assistant:" before the answer.'
        )


def _case(messages: list[Message], end: int, wanted: str) -> Case:
    case = case_from_messages(_joined(messages[:end]))
    assert case, "the messages end with a question"
    later = _joined([message for message in messages[end:] if message.role != "system"])
    answer = later.pop(0).content if later and later[0].role == "assistant" else ""
    # What followed often gives the answer away, so it goes where no model sees it.
    follow_up = "\n\n".join(f"{message.role.title()}: {message.content}" for message in later)
    return replace(
        case, expected=wanted.strip(), bad_answer=answer, metadata={"follow_up": follow_up} if later else {}
    )


def _joined(messages: list[Message]) -> list[Message]:
    """Some providers refuse two turns in a row from one speaker."""
    runs = groupby(messages, key=lambda message: message.role)
    return [Message(role, "\n\n".join(message.content for message in run)) for role, run in runs]
