"""Cells that hold the earlier turns of a conversation."""

import re
from collections.abc import Sequence
from contextlib import suppress

import msgspec
from msgspec import Struct

from casebook.errors import CasebookError
from casebook.prompts import Message, Role

_SPEAKERS: dict[Role, str] = {
    "user": "user human 用户",
    "assistant": "assistant ai 助手 助理",
    "system": "system 系统",
}
_ROLE = {speaker: role for role, speakers in _SPEAKERS.items() for speaker in speakers.split()}
_LABEL = re.compile(
    rf"^[ \t]*(\*\*)?({'|'.join(_ROLE)})(?:\*\*)?[ \t]*[:：](?(1)(?:\*\*)?)", re.I | re.M | re.A
)
_FIX = 'Start each turn on a new line with "User:" or "Assistant:".'
_JSON_FIX = 'As JSON, write [{"role": "user", "content": "…"}, {"role": "assistant", "content": "…"}].'


class _Part(Struct):
    text: str


class _CellTurn(Struct):
    role: str
    content: str | list[_Part] | None = None
    message: str | None = None
    text: str | None = None

    @property
    def said(self) -> str:
        found = next((each for each in (self.content, self.message, self.text) if each is not None), None)
        if found is None:
            raise KeyError("content")
        return found if isinstance(found, str) else "\n".join(part.text for part in found)


def parse_turns(cell: str) -> tuple[Message, ...]:
    if cell.startswith(("[", "{")):
        return _from_json(cell)
    labels = list(_LABEL.finditer(cell))
    if not labels or cell[: labels[0].start()].strip():
        raise CasebookError(_FIX)
    ends = [label.start() for label in labels[1:]] + [len(cell)]
    turns = tuple(
        Message(_ROLE[label[2].lower()], cell[label.end() : end].strip())
        for label, end in zip(labels, ends, strict=True)
    )
    if not all(turn.content for turn in turns):
        raise CasebookError("One of its turns is empty. Write what was said, or remove that line.")
    return turns


def _from_json(cell: str) -> tuple[Message, ...]:
    try:
        found = msgspec.json.decode(cell, type=list[_CellTurn] | dict[str, list[_CellTurn]])
        return tuple(
            Message(_ROLE[turn.role.lower()], turn.said)
            for turn in (found["messages"] if isinstance(found, dict) else found)
        )
    except (msgspec.MsgspecError, KeyError, RecursionError):
        raise CasebookError(f"{_FIX} {_JSON_FIX}") from None


def format_turns(turns: Sequence[Message]) -> str:
    """Labelled lines, or JSON where those would not read back word for word."""
    if not turns:
        return ""
    lines = "\n".join(f"{turn.role.capitalize()}: {turn.content}" for turn in turns)
    with suppress(CasebookError):
        if "\r" not in lines and parse_turns(lines) == tuple(turns):
            return lines
    return msgspec.json.encode([{"role": turn.role, "content": turn.content} for turn in turns]).decode()


def parse_next_turns(cell: str) -> tuple[str, ...]:
    """One a line, or a JSON list where a message has several lines."""
    if cell.startswith("["):
        with suppress(msgspec.MsgspecError):
            turns = msgspec.json.decode(cell, type=tuple[str, ...])
            if not all(turn.strip() for turn in turns):
                raise CasebookError("One of its messages is empty. Write it, or remove it.")
            return turns
    return tuple(filter(None, map(str.strip, cell.split("\n"))))


def format_next_turns(turns: Sequence[str]) -> str:
    lines = "\n".join(turns)
    with suppress(CasebookError):
        if "\r" not in lines and parse_next_turns(lines) == tuple(turns):
            return lines
    return msgspec.json.encode(turns).decode()
