"""A saved conversation, and the cases in it."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from casebook.bank.importers.fields import case_from_messages
from casebook.cases.case import Case
from casebook.errors import CasebookError
from casebook.prompts import Message
from casebook.text import counted, excerpt

# What chat programs write in place of something that their export does not hold.
_STAND_IN = re.compile(
    r"[\[【<](?:图片|圖片|照片|截图|文件|附件|语音|视频|image|picture|photo|screenshot|file|attachment|media"
    r"|voice|audio|video)(?:消息| ?\d+| (?:omitted|attached|message)|[:：][^\]】>\n]{1,80})?[\]】>]"
    r"|!\[[^\]\n]*\]\((?!data:)[^)\n]+\)",
    re.IGNORECASE,
)


class Chat(Struct):
    """`wanted` holds each "Wanted:" sentence, by how many messages come before it."""

    place: str
    messages: list[Message]
    title: str = ""
    key: str = ""  # what tells apart two conversations of one title
    exported: bool = False  # it comes from a data export
    wanted: dict[int, str] = {}
    dropped: list[str] = []  # kinds of thing in it that are not text
    guesses: list[str] = []  # what the user should check
    # How surely a text is a saved conversation. An FAQ is `labelled`, and notes with `Owner:` are `doubtful`.
    likeness: Literal["plain", "labelled", "doubtful"] = "plain"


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


def losses_in(chat: Chat, cases: Sequence[Case]) -> Iterator[str]:
    """Of a chat and the cases that were made of it."""
    attached = sum(len(message.media) for message in chat.messages)
    later = ["a picture or file after the question"] * all(len(c.attachments) < attached for c in cases)
    if kinds := " and ".join(dict.fromkeys(chat.dropped + later)):
        yield f"{chat.place}: it also holds {kinds}, which the row does not."
    asked = (text for case in cases for text in (case.user_input, *(t.content for t in case.conversation)))
    if stand_ins := dict.fromkeys(excerpt(each, 40) for text in asked for each in _STAND_IN.findall(text)):
        yield (
            f"{chat.place}: {', '.join(stand_ins)} stands for a picture or file that was not saved with the "
            "chat, so a model will see only those words. Put it in the row, under attachments."
        )
    elif stand_in := next(filter(None, (_STAND_IN.search(each.content) for each in chat.messages)), None):
        yield f"{chat.place}: {excerpt(stand_in[0], 40)}, after the question, was not saved with the chat."
    yield from (f"{chat.place}: {guess}" for guess in chat.guesses)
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
    runs = [list(run) for _, run in groupby(messages, key=lambda message: message.role)]
    return [
        Message(
            run[0].role,
            "\n\n".join(message.content for message in run if message.content),
            media=tuple(each for message in run for each in message.media),
        )
        for run in runs
    ]
