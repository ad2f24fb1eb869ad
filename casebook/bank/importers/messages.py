"""Chat messages as JSON, in the shapes that providers and chat tools save them."""

from typing import Any

from casebook.prompts import Message, Role

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "bot": "assistant",
    "gpt": "assistant",
    "model": "assistant",
    "tool": "tool",
    "function": "tool",
}
_REASONING = ("thinking", "redacted_thinking", "reasoning", "token_budget")


def is_message(value: object) -> bool:
    return isinstance(value, dict) and _role(value) is not None


def read_messages(values: object) -> tuple[list[Message], list[str]] | None:
    """The spoken turns, and the kinds of thing in them that are not text. None for any other value."""
    if not isinstance(values, list) or not values or not all(map(is_message, values)):
        return None
    messages, dropped = [], []
    for value in values:
        role = _role(value)
        body = next((value[key] for key in ("content", "parts", "text", "value") if value.get(key)), "")
        text, others = spoken(body)
        dropped += others
        if role == "tool" or value.get("tool_calls"):
            dropped.append("tool use")
        if role and role != "tool" and text.strip():
            messages.append(Message(role, text))
    return messages, list(dict.fromkeys(dropped))


def spoken(body: object) -> tuple[str, list[str]]:
    """The text of a message's content, and the kinds of its other parts. Reasoning is neither."""
    texts, others = [], []
    for part in body if isinstance(body, list) else [body]:
        if not isinstance(part, dict):
            texts.append("" if part is None else str(part))
            continue
        kind = str(part.get("type") or part.get("content_type") or "a file")
        if kind in _REASONING or part.get("thought"):
            continue
        if isinstance(part.get("text"), str):
            texts.append(part["text"])
        else:
            others.append("tool use" if "tool" in kind else "a picture" if "image" in kind else "a file")
    return "\n\n".join(filter(None, texts)), others


def _role(value: dict[str, Any]) -> Role | None:
    named = (str(value.get(key)).lower() for key in ("role", "sender", "from", "type"))
    return next((_ROLES[name] for name in named if name in _ROLES), None)
