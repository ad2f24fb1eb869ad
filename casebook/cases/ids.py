"""The ids of cases, given and derived."""

import unicodedata
from collections.abc import Sequence

from casebook.cases.attachment import Attachment
from casebook.cases.values import trimmed
from casebook.errors import CasebookError
from casebook.prompts import Message
from casebook.text import digest

MAX_ID_LENGTH = 200


def derived_id(user_input: str, conversation: Sequence[Message] = ()) -> str:
    """The id of a case that has none. Stored history depends on it, so it never changes."""
    texts = [*(turn.content for turn in conversation), user_input]
    return "Q-" + digest(*(" ".join(unicodedata.normalize("NFC", text).split()) for text in texts))[:8]


def id_with_attachments(derived: str, attachments: Sequence[Attachment]) -> str:
    """Many rows ask "What is this?", and only their pictures tell them apart."""
    return "Q-" + digest(derived, [each.identity for each in attachments])[:8] if attachments else derived


def parse_id(text: str) -> str:
    if len(text) > MAX_ID_LENGTH or "\n" in text.strip():
        raise CasebookError(f"Write an id on one line, in at most {MAX_ID_LENGTH} characters.")
    return trimmed(text)
