"""What a model may see, and what it returns. Nothing here can hold a case's key."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

from casebook.text import digest

Role = Literal["system", "user", "assistant", "tool"]


class Tool(Struct, frozen=True):
    """A function that a model may call. `parameters` is a JSON Schema."""

    name: str
    description: str
    parameters: dict[str, Any]


class ScriptedTool(Tool, frozen=True):
    """A tool whose every call gets `result`. The model sees that too, so it is a part of the question."""

    result: str = ""


class ToolCall(Struct, frozen=True):
    """A model's request to use a tool. `arguments` is JSON text as it came, valid or not."""

    id: str
    name: str
    arguments: str


class Media(Struct, frozen=True):
    """A picture or a PDF, as it is sent. Only a prompt in flight holds one: history keeps its `digest`."""

    name: str
    media_type: str
    data: bytes
    digest: str


class Original:
    """A reply in its provider's own form, with the reasoning and signatures that later requests must repeat.

    It is no Struct, so that nothing can store or print it: it may echo a key.
    """

    def __init__(self, protocol: str, content: Any) -> None:
        self.protocol = protocol
        self.content = content


class Message(Struct, frozen=True, omit_defaults=True):
    role: Role
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    media: tuple[Media, ...] = ()
    original: Original | None = None


class Prompt(Struct, frozen=True):
    """All that one request shows a model."""

    messages: tuple[Message, ...]
    tools: tuple[Tool, ...] = ()
    shares_system: bool = False  # many requests start with this system message, so it is worth caching

    @property
    def hash(self) -> str:
        return digest(
            [(each.role, each.content, *(one.digest for one in each.media)) for each in self.messages],
            *self.tools,
        )


class Sampling(Struct, frozen=True, omit_defaults=True):
    """None sends nothing, since some models refuse any temperature."""

    temperature: float | None = None
    max_tokens: int | None = None


class Usage(Struct, frozen=True, omit_defaults=True):
    """What calls took. None means unknown, which is never the same as 0."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cost_usd: float | None = None
    latency_ms: int | None = None
    first_token_ms: int | None = None  # known only of a streamed reply


def total_usage(usages: Iterable[Usage]) -> Usage:
    """Add up calls. A sum with an unknown part is unknown. The first token is the first call's."""
    parts = list(usages)

    def add(field: str) -> Any:
        values = [getattr(part, field) for part in parts]
        if field == "first_token_ms":
            return next(iter(values), None)
        return None if not values or None in values else sum(values)

    return Usage(*map(add, Usage.__struct_fields__))


class Reply(Struct, frozen=True):
    """One reply of a model. `text` is the visible part of `raw`, without the reasoning."""

    text: str
    raw: str
    reasoning: str = ""
    finish_reason: str | None = None
    cut_off: bool = False
    usage: Usage = Usage()
    tool_calls: tuple[ToolCall, ...] = ()
    served_model: str | None = None
    original: Original | None = None

    def as_message(self) -> Message:
        """The reply as the next request of the same conversation must show it."""
        return Message("assistant", self.text, self.tool_calls, original=self.original)


class ToolUse(Struct, frozen=True, omit_defaults=True):
    """A call that a target made on its way to an answer. `arguments` is JSON text, valid or not."""

    name: str
    arguments: str = "{}"
    result: str | None = None


class Turn(Struct, frozen=True, omit_defaults=True):
    """One question of a conversation, and its reply."""

    question: str
    answer: str
    sources: tuple[str, ...] | None = None
    tool_calls: tuple[ToolUse, ...] = ()


class Step(Struct, frozen=True, omit_defaults=True):
    """One event in the trace of a repair loop or an agent."""

    kind: Literal["saw", "said", "called", "got", "changed"]
    text: str
    tool: str | None = None


class Attempt(Struct, frozen=True, omit_defaults=True):
    """A model's final answer to one prompt, and how it got there. Only `text` is graded."""

    text: str
    raw: str | None = None  # None when it is the same as `text`
    reasoning: str = ""
    finish_reason: str | None = None
    cut_off: bool = False
    usage: Usage = Usage()
    served_model: str | None = None
    attempts: int = 1
    steps: tuple[Step, ...] = ()
    sources: tuple[str, ...] | None = None  # of all turns. None if the target reports none, found or not
    tool_calls: tuple[ToolUse, ...] = ()  # of all turns
    calls_seen: bool = False  # any call would be among `tool_calls`, so their absence says something
    turns: tuple[Turn, ...] = ()  # only where there were several. `text` is the last one's answer
