"""Replies as they come back: JSON Lines from a program, or text that was copied out of a chat window."""

import json
import re
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from casebook.text import excerpt, storable

END = "[END]"
_LONGEST = 8 * 2**20
_SHAPE = 'Each line should be like {"id": "…", "reply": "…"}.'

# What chat windows put round a line that should stand alone: emphasis, headings, bullets, brackets, escapes.
_DRESS = r"[ \t\u00a0\u200b\ufeff*_`#>=~\\\[\]()【】［］「」（）\"'“”‘’•·\-–—:：.。、]"
_LABEL = r"(?:\d{1,3}|answer|reply|response|verdict|question|request|id|to|for|回答|答案|回复|问题|请求|判定)"
_MARK = re.compile(
    rf"(?:{_DRESS}|{_LABEL}){{0,40}}?(?P<kind>[QJ])\\?[-‐‑–—_ ]?(?P<hash>[0-9a-f]{{12}})(?![0-9a-z])"
    r"(?:\\?[\]】］」)）\"”]|[*_`]+(?![\w`]))*(?:[ \t]*(?:[:：](?:\*\*(?!\w))?|[=#]+$))?[ \t]*",
    re.IGNORECASE,
)
_END = re.compile(rf"{_DRESS}{{0,20}}?[\[【［] ?(?:/?END|结束) ?\\?[\]】］]{_DRESS}{{0,20}}")
_TRAILING_END = re.compile(r" (?:\*\*)?\\?\[END\\?\](?:\*\*)?\s*$")  # where the window joined the lines
_FENCE = re.compile(r" {0,3}(?:`{3,}|~{3,})[ \t]*(?P<language>[^`\s]*)[ \t]*")
_RULE = re.compile(r"\s*(?:[-*_=]\s*){3,}")
_CURLED = re.compile(r"(?<=[{\[,:])(\s*)[“”„＂]|[“”＂](?=\s*[:,}\]])")
_ESCAPED = re.compile(r"\\(?=[\[\]{}_*])")


class Reply(Struct, frozen=True):
    id: str
    text: str
    cut_off: bool = False


class Replies(Struct, frozen=True):
    """`problems` are of what has no id to go by."""

    found: list[Reply]
    problems: list[str] = []
    pasted: bool = False


def read_replies(text: str) -> Replies:
    text = storable(text).removeprefix("\ufeff").replace("\r\n", "\n")
    if isinstance(whole := _parsed(text), list | dict):
        items = whole if isinstance(whole, list) else [whole]
        return _from_json((f"Item {number}", item) for number, item in enumerate(items, 1))
    if (found := _from_paste(text)) or not re.search(r'(?m)^[ \t]*\{ *"', text):
        return Replies(found, pasted=True)
    lines = enumerate(text.split("\n"), 1)
    return _from_json(
        (f"Line {number}", _parsed(line))
        for number, line in lines
        if line.strip() and not _FENCE.fullmatch(line)
    )


def straightened(text: str) -> str:
    """JSON as it was before a chat window curled its quotes and escaped its brackets."""
    plain = _ESCAPED.sub("", text).replace("\u00a0", " ")
    return _CURLED.sub(lambda found: f'{found[1] or ""}"', plain)


def _from_json(records: Iterable[tuple[str, Any]]) -> Replies:
    replies = Replies([], [])
    for place, record in records:
        if not isinstance(record, dict) or not isinstance(record.get("id"), str):
            replies.problems.append(f'{place} is not valid JSON with an "id". {_SHAPE}')
            continue
        reply, name = record.get("reply", record.get("answer")), storable(record["id"]).strip()
        if isinstance(reply, dict):  # a verdict that was not quoted as text
            reply = json.dumps(reply, ensure_ascii=False)
        if isinstance(reply, str) and len(reply) <= _LONGEST:
            replies.found.append(Reply(name, storable(reply)))
        else:
            replies.problems.append(
                f'{place}: the "reply" to {excerpt(name, 40)} is missing, too long or not text. {_SHAPE}'
            )
    return replies


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


class _Section(Struct):
    id: str
    lines: list[str]
    fenced: bool  # its mark stands in a code block


def _from_paste(text: str) -> list[Reply]:
    """Each reply runs from its id to its end mark, or else to the next id. All else is the chat's chatter."""
    sections: list[_Section] = []
    fenced = False
    for line in text.split("\n"):
        fenced ^= bool(_FENCE.fullmatch(line))
        if mark := _MARK.match(line):
            name, line = f"{mark['kind'].upper()}-{mark['hash'].lower()}", line[mark.end() :]
            sections.append(_Section(name, [], fenced))
        if sections:
            sections[-1].lines.append(line)
    # An id with nothing under it is a heading or a mention, and no empty answer.
    sections = [section for section in sections if "".join(_unended(section)).strip()]
    ended = [_up_to_end(section.lines) for section in sections]
    marks_ends = any(lines is not None for lines in ended)
    return [
        Reply(section.id, _joined(_unended(section)), marks_ends and section is sections[-1])
        if lines is None
        else Reply(section.id, _joined(lines))
        for section, lines in zip(sections, ended, strict=True)
    ]


def _up_to_end(lines: list[str]) -> list[str] | None:
    for number, line in enumerate(lines):
        if _END.fullmatch(line):
            return lines[:number]
    for number, line in reversed(list(enumerate(lines))):
        if end := _TRAILING_END.search(line):
            return [*lines[:number], line[: end.start()]]
    return None


def _unended(section: _Section) -> list[str]:
    lines = section.lines[: _end_of_block(section.lines) if section.fenced else None]
    while lines and (not lines[-1].strip() or _RULE.fullmatch(lines[-1])):
        lines.pop()
    return lines


def _joined(lines: list[str]) -> str:
    return re.sub(r"\A\s*\n", "", "\n".join(lines)).rstrip()


def _end_of_block(lines: list[str]) -> int:
    """Where the code block that the lines begin in is closed."""
    inner = False
    for number, line in enumerate(lines):
        if fence := _FENCE.fullmatch(line):
            if not (inner or fence["language"]):
                return number
            inner = not inner
    return len(lines)
