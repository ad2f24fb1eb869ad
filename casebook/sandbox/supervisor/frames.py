"""The frames that casebook and a supervisor exchange: a kind, a length and a payload."""

from __future__ import annotations

import os
import select
import struct

# Importing typing would slow every box's start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

HEADER = struct.Struct("!BQ")
# Exit code, CPU ms, wall ms, memory kB, and an index into EXCEEDED.
OUTCOME = struct.Struct("!qqqqB")
EXCEEDED: tuple[Literal["cpu", "wall", "memory", "output"] | None, ...] = (
    None,
    "cpu",
    "wall",
    "memory",
    "output",
)
SECONDS = struct.Struct("!d")

# Requests, whose arguments are marshalled. Replies never are, so casebook decodes nothing complex from a box.
WRITE, READ, RUN, WIPE = range(4)
# One of these ends each request.
DONE, MISSING, FAILED = range(4, 7)
# While a command runs. In a dialogue, casebook passes the first three on to the other box.
OUTPUT, OUTPUT_CLOSED, STALLED, ERRORS, ALIVE = range(7, 12)

CHUNK = 2**20


class FrameStream:
    """The supervisor's end. It goes on reading while it writes, so two relayed boxes cannot deadlock."""

    def __init__(self) -> None:
        self._incoming = bytearray()
        self._outgoing = bytearray()
        os.set_blocking(0, False)
        os.set_blocking(1, False)

    def send(self, kind: int, payload: bytes | bytearray = b"") -> None:
        self._outgoing += HEADER.pack(kind, len(payload))
        self._outgoing += payload

    def wait(self, readers: list[int], writers: list[int], seconds: float | None) -> list[int]:
        """Move frames both ways, and give the readers that are ready. Exit if casebook has gone."""
        self._flush()
        ready = select.select([0, *readers], [1, *writers] if self._outgoing else writers, [], seconds)[0]
        if 0 in ready:
            received = os.read(0, CHUNK)
            if not received:
                raise SystemExit
            self._incoming += received
        return ready

    def take(self) -> tuple[int, bytes] | None:
        """The next frame, if all of it has arrived."""
        if len(self._incoming) < HEADER.size:
            return None
        kind, length = HEADER.unpack_from(self._incoming)
        end = HEADER.size + length
        if len(self._incoming) < end:
            return None
        payload = bytes(self._incoming[HEADER.size : end])
        del self._incoming[:end]
        return kind, payload

    def _flush(self) -> None:
        if self._outgoing:
            try:
                del self._outgoing[: os.write(1, self._outgoing)]
            except BlockingIOError:
                return
