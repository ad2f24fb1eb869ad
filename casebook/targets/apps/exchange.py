"""One question to an app, and what came back."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from casebook.models.routes.chat_format import conversation_of
from casebook.prompts import Message, Prompt, ToolUse, Usage


class Query(Struct, frozen=True):
    """One turn. The last message is the question."""

    messages: tuple[Message, ...]
    sample_id: str  # new for each sample, since apps remember their users
    session: str = ""
    case_id: str = ""
    variables: Mapping[str, str] = {}

    @property
    def question(self) -> str:
        return self.messages[-1].content

    @property
    def listed(self) -> list[dict[str, Any]]:
        """As OpenAI's chat messages, where one with a picture or a PDF has a list of parts."""
        listed: list[dict[str, Any]] = conversation_of(Prompt(self.messages), "")["messages"]
        return listed

    @property
    def is_lone_text(self) -> bool:
        return len(self.messages) == 1 and not self.messages[0].media


class StreamEvent(NamedTuple):
    name: str
    text: str
    value: Any  # None if the text is not JSON


class Received(Struct, frozen=True):
    """A whole reply, before any path is read. It has either `text` or `events`."""

    text: str = ""
    is_json: bool = False  # by the app's own word
    events: list[StreamEvent] | None = None


class AppReply(Struct, frozen=True):
    text: str
    sources: tuple[str, ...] | None = None
    tool_calls: tuple[ToolUse, ...] = ()
    session: str | None = None
    usage: Usage = Usage()


class Connector(Protocol):
    """One way of reaching an app. Both methods raise `Failure`."""

    async def fetch(self, query: Query) -> Received:
        """Ask exactly once."""
        ...

    def read(self, received: Received) -> AppReply: ...


def parsed(text: str) -> Any:
    """The value of a JSON text, or else None."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
