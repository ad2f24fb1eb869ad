"""Replies as they come back: JSON from a program, or text that was copied out of a chat window."""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from casebook.runner.relay.pasted import Reply, pasted_replies
from casebook.text import excerpt, storable

_LONGEST = 8 * 2**20
_SHAPE = 'Each line should be like {"id": "…", "reply": "…"}.'
_RECORD = re.compile(r"^[ \t\ufeff]*(?:[\[,][ \t]*)?(?=\{)", re.MULTILINE)
_NEXT_RECORD = re.compile(r"[ \t,]*(?=\{)")
# Not strict, since models put real line breaks in their strings.
_DECODER = json.JSONDecoder(strict=False)


class Replies(Struct, frozen=True):
    """`problems` are of what has no id to go by."""

    found: list[Reply]
    problems: list[str] = []
    pasted: bool = False


def read_replies(text: str) -> Replies:
    text = re.sub(r"\r\n?", "\n", storable(text).removeprefix("\ufeff"))
    records = list(_records(text))
    # The lines of a JSON string may look like marks.
    if not any(_has_reply(record) for _, record in records) and (found := pasted_replies(text)):
        return Replies(found, pasted=True)
    replies = Replies([], [])
    for line, record in records:
        if not isinstance(record, dict) or not isinstance(record.get("id"), str):
            replies.problems.append(f'Line {line} is not valid JSON with an "id". {_SHAPE}')
            continue
        reply, name = record.get("reply", record.get("answer")), storable(record["id"]).strip().strip("[]")
        if isinstance(reply, dict):  # a verdict that was not quoted as text
            reply = json.dumps(reply, ensure_ascii=False)
        if isinstance(reply, str) and len(reply) <= _LONGEST:
            replies.found.append(Reply(name, storable(reply)))
        else:
            replies.problems.append(
                f'Line {line}: the "reply" to {excerpt(name, 40)} is missing, too long or not text. {_SHAPE}'
            )
    return replies


def _has_reply(record: Any) -> bool:
    name = record.get("id") if isinstance(record, dict) and record.keys() & {"reply", "answer"} else None
    return isinstance(name, str) and bool(re.fullmatch(r"\W*[QJ]-[0-9a-f]{12}\W*", name))


def _records(text: str) -> Iterator[tuple[int, Any]]:
    """The objects that start a line or follow another, each with its line. A broken one is None."""
    line, counted, found = 1, 0, _RECORD.search(text)
    while found:
        start = found.end()
        line, counted = line + text.count("\n", counted, start), start
        try:
            record, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            yield line, None
            found = _RECORD.search(text, start + 1)
        else:
            yield line, record
            found = _NEXT_RECORD.match(text, end) or _RECORD.search(text, end)
