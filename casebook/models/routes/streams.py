"""Putting a streamed reply together, into the form that the same reply has when it comes whole."""

import time
from typing import Any, Protocol

from casebook.models.deadline import renew_deadline
from casebook.models.event_stream import EventReader, LineReader
from casebook.models.failures import Failure, Kind, failure_of
from casebook.models.http import LARGEST_REPLY, HttpStream
from casebook.models.routes.wire import Json, encode_json, failure_inside, parse_json

_PINGS = ("ping", "keepalive")


class Assembler(Protocol):
    def add(self, piece: Json) -> bool:
        """Take the next piece, and say whether it held any of the model's output."""
        ...

    def whole(self) -> Json | None:
        """The reply, or None if the provider has not said that it ended."""
        ...


async def read_reply(response: HttpStream, assembler: Assembler | None) -> tuple[Any, float | None]:
    """A reply's JSON, and for a stream when its first token came, by `time.perf_counter`."""
    if response.status >= 300:
        raise failure_of(response.status, response.headers, await response.read())
    if assembler is None:
        return parse_json(await response.read()), None
    chunk = await response.next_chunk()
    in_lines = "ndjson" in response.headers.get("content-type", "")
    # Some servers answer whole though they were asked for a stream, and some label a stream as JSON.
    if not (in_lines or response.is_event_stream) and chunk.lstrip()[:1] in b"{[<":
        return parse_json(chunk + await response.read()), None
    reader = LineReader() if in_lines else EventReader()
    first_token_at, size = None, 0
    while True:
        is_alive = False
        for item in reader.feed(chunk) if chunk else reader.close():
            data = item if isinstance(item, bytes) else item.data
            if not data or data.startswith(b"[DONE]"):
                continue
            piece = parse_json(data)
            if piece.get("error"):
                raise failure_inside(piece["error"])
            if piece.get("type") not in _PINGS:
                is_alive, size = True, size + len(data)
                if assembler.add(piece) and first_token_at is None:
                    first_token_at = time.perf_counter()
        if not chunk:
            return _finished(assembler, size), first_token_at
        if is_alive:
            renew_deadline()
        chunk = await response.next_chunk()


def _finished(assembler: Assembler, streamed_bytes: int) -> Json:
    whole = assembler.whole()
    if whole is None:
        raise Failure(Kind.BROKEN, "a stream that ended before the reply did")
    if streamed_bytes > LARGEST_REPLY and len(encode_json(whole)) > LARGEST_REPLY:
        raise Failure(Kind.REQUEST, f"a reply over the limit of {LARGEST_REPLY // 2**20} MiB")
    return whole
