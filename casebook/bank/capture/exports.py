"""Conversations as JSON: ChatGPT and Claude data exports, Google AI Studio's files, and lists of messages."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from casebook.bank.capture.chat import Chat
from casebook.bank.importers.fields import as_list, text_of
from casebook.bank.importers.messages import is_message, read_messages, said, spoken
from casebook.prompts import Message

_MESSAGE_LISTS = ("messages", "conversation", "conversations", "contents", "history")
# ChatGPT marks citations with private-use characters, which its page draws as links.
_CITATION = re.compile(" ?\ue200(?:file)?cite\ue202[^\ue201]*\ue201")


def read_chats(values: Iterable[tuple[str, Any]], name: str) -> Iterator[Chat]:
    """The conversations among a file's values. Messages that stand loose make one conversation."""
    loose = []
    for place, value in values:
        if is_message(value):
            loose.append(value)
        elif chat := _chat(place, value):
            chat.place = f'{name}, "{chat.title}"' if chat.title else place
            yield chat
        elif isinstance(value, dict):
            inner = (item for item in as_list(value.get("conversations")) if isinstance(item, dict))
            yield from read_chats(((place, item) for item in inner), name)
    if chat := _chat(name, loose):
        yield chat


def _chat(place: str, value: Any) -> Chat | None:
    fields = value if isinstance(value, dict) else {"messages": value}
    chat = Chat(place, [], text_of(fields.get("title") or fields.get("name")).strip())
    chat.key = text_of(fields.get("conversation_id") or fields.get("uuid") or fields.get("id"))
    if isinstance(fields.get("mapping"), dict):
        _add_chatgpt(chat, fields)
    elif isinstance(fields.get("chat_messages"), list):
        _add_claude(chat, fields)
    elif isinstance(chunks := _part(fields, "chunkedPrompt").get("chunks"), list):
        _add_ai_studio(chat, fields, chunks)
    elif found := next(filter(None, (read_messages(fields.get(key)) for key in _MESSAGE_LISTS)), None):
        system = _instructions(fields)
        chat.messages = ([Message("system", system)] if system else []) + found[0]
        chat.dropped = found[1]
    else:
        return None
    chat.exported = "mapping" in fields or "chat_messages" in fields
    if wanted := text_of(fields.get("wanted")).strip():
        chat.wanted[0] = wanted
    return chat


def _add_chatgpt(chat: Chat, fields: dict[str, Any]) -> None:
    nodes = {key: node for key, node in fields["mapping"].items() if isinstance(node, dict)}
    leaf = text_of(fields.get("current_node"))
    if leaf not in nodes:
        parents = {text_of(node.get("parent")) for node in nodes.values()}
        leaf = max(
            reversed([key for key in nodes if key not in parents]),
            key=lambda key: _time(nodes[key]),
            default="",
        )
    linked = any(node.get("parent") for node in nodes.values())
    for node in _branch(nodes, leaf, "parent") if linked else nodes.values():
        message = _part(node, "message")
        role, content = _part(message, "author").get("role"), _part(message, "content")
        if content.get("content_type") == "user_editable_context":  # custom instructions
            _say(chat, "system", [content.get("user_profile"), content.get("user_instructions")])
        elif role == "tool" or message.get("recipient") not in (None, "all"):
            chat.dropped.append("tool use")
        elif not _part(message, "metadata").get("is_visually_hidden_from_conversation"):
            _say(chat, role, content.get("parts"))
            if any(
                "image" not in text_of(file)
                for file in as_list(_part(message, "metadata").get("attachments"))
            ):
                chat.dropped.append("a file")


def _add_claude(chat: Chat, fields: dict[str, Any]) -> None:
    messages = [message for message in fields["chat_messages"] if isinstance(message, dict)]
    nodes = {text_of(message.get("uuid")): message for message in messages}
    if any(text_of(message.get("parent_message_uuid") or "none") in nodes for message in messages):
        leaf = text_of(fields.get("current_leaf_message_uuid"))
        if leaf not in nodes:
            leaf = max(reversed(nodes), key=lambda key: text_of(nodes[key].get("created_at")))
        messages = _branch(nodes, leaf, "parent_message_uuid")
    for message in messages:
        # Long pasted text is stored as an attachment, and the model saw it.
        attached = [
            file.get("extracted_content")
            for file in as_list(message.get("attachments"))
            if isinstance(file, dict)
        ]
        body = as_list(message.get("content") or message.get("text"))
        _say(chat, "user" if message.get("sender") == "human" else "assistant", attached + body)
        if len(as_list(message.get("files"))) > len(attached) or not all(attached):
            chat.dropped.append("a file")


def _add_ai_studio(chat: Chat, fields: dict[str, Any], chunks: list[Any]) -> None:
    _say(chat, "system", _instructions(fields))
    for chunk in chunks:
        if isinstance(chunk, dict) and not chunk.get("isThought"):
            # `parts` is the same text again, in the pieces that it was streamed in.
            pieces = "".join(spoken(part)[0] for part in as_list(chunk.get("parts")))
            files = [{key: value} for key, value in chunk.items() if key.startswith(("inline", "drive"))]
            _say(
                chat,
                "user" if chunk.get("role") == "user" else "assistant",
                [chunk.get("text") or pieces, *files],
            )


def _instructions(fields: dict[str, Any]) -> str:
    gemini = _part(fields, "systemInstruction") or _part(fields, "system_instruction")
    return spoken(fields.get("system") or gemini.get("parts") or gemini.get("text"))[0]


def _branch(nodes: dict[str, dict[str, Any]], leaf: str, parent: str) -> list[dict[str, Any]]:
    """The path that ends at `leaf`. Editing a message or asking again makes a branch beside it."""
    path: dict[str, dict[str, Any]] = {}
    while leaf in nodes and leaf not in path:
        path[leaf] = nodes[leaf]
        leaf = text_of(nodes[leaf].get(parent))
    return list(reversed(path.values()))


def _say(chat: Chat, role: Any, body: object) -> None:
    text, media, others = said(role, body)
    chat.dropped += others
    if role in ("system", "user", "assistant") and (text.strip() or media):
        text = _CITATION.sub("", text) if role == "assistant" else text
        chat.messages.append(Message(role, text, media=media))


def _part(fields: dict[str, Any], name: str) -> dict[str, Any]:
    return part if isinstance(part := fields.get(name), dict) else {}


def _time(node: dict[str, Any]) -> float:
    time = _part(node, "message").get("create_time")
    return time if isinstance(time, int | float) else 0
