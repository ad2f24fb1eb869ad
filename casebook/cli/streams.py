"""Output that cannot stop a command. A closed pipe or a full disk says nothing of a run that is recorded."""

import io
import sys
from typing import Any


class _Redirect(io.FileIO):
    error: OSError | None = None

    def write(self, data: Any, /) -> int:
        if self.error is None:
            try:
                return super().write(data)
            except OSError as error:
                self.error = error
        return len(data)


def guard_streams() -> None:
    for name, stream in (("stdout", sys.stdout), ("stderr", sys.stderr)):
        if not isinstance(stream, io.TextIOWrapper):
            continue
        if stream in (sys.__stdout__, sys.__stderr__) and not stream.isatty():
            buffer = io.BufferedWriter(_Redirect(stream.fileno(), "w", closefd=False))
            stream = io.TextIOWrapper(buffer, stream.encoding, line_buffering=True)
            setattr(sys, name, stream)
        stream.reconfigure(errors="backslashreplace")


def lost_output() -> OSError | None:
    """Why stdout could not be written, unless its reader had only seen enough."""
    if not isinstance(sys.stdout, io.TextIOWrapper) or not isinstance(sys.stdout.buffer, io.BufferedWriter):
        return None
    sys.stdout.flush()
    raw = sys.stdout.buffer.raw
    return raw.error if isinstance(raw, _Redirect) and not isinstance(raw.error, BrokenPipeError) else None
