"""Chat messages as JSON, in the shapes that providers and chat tools save them."""

from typing import Any

from casebook.attachments.contents import from_base64
from casebook.prompts import Media, Message, Role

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
# Where OpenAI, Anthropic, Gemini, AI Studio, Inspect and ChatGPT's export keep a picture or a file.
_HOLDERS = (
    *("image_url", "file", "source", "inlineData", "inline_data", "inlineImage", "inlineFile"),
    *("image", "document", "file_data", "asset_pointer"),
)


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
        beside = (
            [{"image": image} for image in images] if isinstance(images := value.get("images"), list) else []
        )
        text, media, others = said(role, [*(body if isinstance(body, list) else [body]), *beside])
        dropped += others
        if role == "tool" or value.get("tool_calls"):
            dropped.append("tool use")
        if role and role != "tool" and (text.strip() or media):
            messages.append(Message(role, text, media=media))
    return messages, list(dict.fromkeys(dropped))


def said(role: object, body: object) -> tuple[str, tuple[Media, ...], list[str]]:
    """Like `spoken`, with what a user attached. A file that is only named has no bytes yet."""
    parts = [
        (part, _media(part) if role == "user" else None)
        for part in (body if isinstance(body, list) else [body])
    ]
    text, others = spoken([part for part, media in parts if not media])
    return text, tuple(media for _, media in parts if media), others


def _media(part: object) -> Media | None:
    if not isinstance(part, dict) or "tool" in str(part.get("type")):
        return None
    held = next((part[key] for key in _HOLDERS if part.get(key)), None)
    name = part.get("filename") or ""
    if isinstance(held, dict):
        if held.get("type") == "text" and isinstance(held.get("data"), str):
            return Media(str(name), "", held["data"].encode(), "")
        name = held.get("filename") or name
        held = held.get("data") or held.get("file_data") or held.get("url")
    if not isinstance(held, str):
        return None
    data = from_base64(held)
    return Media(str(name) if data else held, "", data or b"", "")


def spoken(body: object) -> tuple[str, list[str]]:
    """The text of a message's content, and the kinds of its other parts. Reasoning is neither."""
    texts, others = [], []
    for part in body if isinstance(body, list) else [body]:
        if not isinstance(part, dict):
            texts.append("" if part is None else str(part))
            continue
        kind = str(part.get("type") or part.get("content_type") or " ".join(part)).lower()
        if kind in _REASONING or part.get("thought"):
            continue
        if isinstance(part.get("text"), str):
            texts.append(part["text"])
        else:
            others.append(
                "tool use"
                if "tool" in kind or "function" in kind
                else "a picture"
                if "image" in kind
                else "a file"
            )
    return "\n\n".join(filter(None, texts)), others


def _role(value: dict[str, Any]) -> Role | None:
    named = (str(value.get(key)).lower() for key in ("role", "sender", "from", "type"))
    return next((_ROLES[name] for name in named if name in _ROLES), None)
