"""Conversations as a table with a row for each message, as help desks export them."""

import re
from collections.abc import Iterator, Sequence

from casebook.bank.capture.chat import Chat
from casebook.bank.capture.speakers import side_of, sides_of
from casebook.bank.headers import squeezed
from casebook.prompts import Message

# The likeliest first, so that a role beats a person's name.
_HEADERS = {
    "speaker": "role, sender type, author type, sender role, 角色, 发送方, 发送者类型, 身份, "
    "speaker, sender, author, from, direction, sender name, "
    "author name, name, who, user, 发送者, 发送人, 发言人, 说话人, 昵称",
    "text": "content, text, body, message, message text, message body, message content, utterance, msg, "
    "内容, 消息内容, 消息, 聊天内容, 对话内容, 文本",
    "chat": "conversation id, session id, chat id, ticket id, thread id, dialogue id, conversation, session, "
    "ticket, 会话id, 会话编号, 对话id, 会话, 工单号",
    "time": "timestamp, created at, sent at, datetime, time, date, 时间, 发送时间, 消息时间",
    "wanted": "wanted, expected, 期望回答, 期望",
}
_HEADER_ROWS = 10
_SORTABLE_TIME = re.compile(r"\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d.*|\d{10,13}")


def columns_in(row: Sequence[str]) -> dict[str, int] | None:
    """None unless the row heads who spoke and what they said."""
    names = [squeezed(text) for text in row]
    columns = {}
    for column, spellings in _HEADERS.items():
        held = (names.index(name) for name in map(squeezed, spellings.split(", ")) if name in names)
        if (index := next(held, None)) is not None:
            columns[column] = index
    return columns if {"speaker", "text"} <= columns.keys() else None


def read_table(rows: Sequence[Sequence[str]], name: str) -> Iterator[Chat]:
    headed = ((number, columns_in(row)) for number, row in enumerate(rows[:_HEADER_ROWS]))
    start, columns = next(((number, found) for number, found in headed if found), (len(rows), {}))
    by_chat: dict[str, list[dict[str, str]]] = {}
    key = ""
    for row in rows[start + 1 :]:
        cells = {column: row[index].strip() if index < len(row) else "" for column, index in columns.items()}
        if row != rows[start] and (cells["text"] or cells.get("wanted")):
            key = cells.get("chat") or key  # some exports name a conversation only on its first row
            by_chat.setdefault(key, []).append(cells)
    for key, messages in by_chat.items():
        yield _chat(f'{name}, conversation "{key}"' if key else name, key, messages)


def _chat(place: str, key: str, rows: list[dict[str, str]]) -> Chat:
    if all(_SORTABLE_TIME.fullmatch(row.get("time", "")) for row in rows):
        if rows[0]["time"] > rows[-1]["time"]:
            rows.reverse()
        rows.sort(key=lambda row: row["time"])
    chat = Chat(place, [], key, key)
    sides, guess = sides_of([(row["speaker"], row["text"]) for row in rows if row["speaker"] and row["text"]])
    chat.guesses = [guess] if guess else []
    for row in rows:
        if row["text"] and not row["speaker"]:
            chat.dropped.append("a message with no speaker")
        elif row["text"] and chat.messages and side_of(row["speaker"]) == "system":
            chat.dropped.append("the system's notices")
        elif row["text"]:
            chat.messages.append(Message(sides[row["speaker"]], row["text"]))
        if row.get("wanted"):
            chat.wanted[len(chat.messages)] = row["wanted"]
    return chat
