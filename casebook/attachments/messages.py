"""Putting a case's attachments into the message that asks its question."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from casebook.attachments.store import load
from casebook.cases.attachment import PDF, TEXT, Attachment, NewAttachment
from casebook.cases.case import Case
from casebook.prompts import Media, Message

# Providers charge from a few hundred to 1,600 tokens for a picture. A document's length is not recorded.
ESTIMATED_TOKENS = 1500

_one_at_a_time = threading.Lock()  # a large picture takes hundreds of megabytes while it is converted


def with_attachments(messages: Sequence[Message], case: Case, files: Path) -> tuple[Message, ...]:
    """This loads the bytes, so call it only for a request that is about to be made."""
    if not case.attachments:
        return tuple(messages)
    asking = [index for index, message in enumerate(messages) if message.role == "user"]
    at = asking[min(sum(turn.role == "user" for turn in case.conversation), len(asking) - 1)]
    texts, media = [], []
    for number, attachment in enumerate(case.attachments, 1):
        name = _name_sent(attachment, number, case.user_input)
        if attachment.media_type == TEXT:
            texts.append(f'<file name="{name}">\n{_bytes(files, attachment).decode().rstrip()}\n</file>')
        else:
            media.append(Media(name, *as_sent(files, attachment), attachment.sha256))
    content = "\n\n".join([*texts, messages[at].content])
    return (*messages[:at], replace(messages[at], content=content, media=tuple(media)), *messages[at + 1 :])


def as_sent(files: Path, attachment: Attachment) -> tuple[str, bytes]:
    """The media type and the bytes that a model gets."""
    if attachment.media_type == PDF or not attachment.changes:
        return attachment.media_type, _bytes(files, attachment)
    with _one_at_a_time:
        return _converted(files, attachment)


@lru_cache(maxsize=8)  # the judge's turn comes soon after the model's
def _converted(files: Path, attachment: Attachment) -> tuple[str, bytes]:
    from casebook.attachments import pictures

    return pictures.as_sent(_bytes(files, attachment), attachment)


def _bytes(files: Path, attachment: Attachment) -> bytes:
    return attachment.data if isinstance(attachment, NewAttachment) else load(files, attachment)


def _name_sent(attachment: Attachment, number: int, question: str) -> str:
    """A name such as `forged-invoice.pdf` gives the answer away, so only a question can send it."""
    if attachment.name and attachment.name in question:
        return attachment.name
    return f"attachment-{number}{Path(attachment.path).suffix}"
