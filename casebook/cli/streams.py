"""Output that cannot stop a command. A closed pipe or a full disk says nothing of a run that is recorded."""

import codecs
import errno
import io
import sys
from typing import Any

_READABLY = "casebook.readably"
# casebook's own signs, for an encoding that lacks them. Other characters are escaped, so that none is lost.
_PLAIN = {
    "→": "->",
    "←": "<-",
    "↑": "^",
    "↓": "v",
    "…": "...",
    "·": "-",
    "•": "*",
    "–": "-",
    "—": "-",
    "−": "-",
    "×": "x",
    "±": "+/-",
    "≥": ">=",
    "≤": "<=",
    "≈": "~",
    "†": "*",
    "‡": "**",
    "κ": "kappa",
    "✓": "ok",
    "✗": "x",
    "─": "-",
    "━": "-",
    "│": "|",
    "█": "#",
    "“": '"',
    "”": '"',
    "‘": "'",
    "’": "'",
    "\N{NO-BREAK SPACE}": " ",
}


def _readably(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    lacking = error.object[error.start : error.end]
    plain = (_PLAIN.get(each) or each.encode("ascii", "backslashreplace").decode() for each in lacking)
    return "".join(plain), error.end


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
    codecs.register_error(_READABLY, _readably)
    for name, stream in (("stdout", sys.stdout), ("stderr", sys.stderr)):
        if not isinstance(stream, io.TextIOWrapper):
            continue
        if stream in (sys.__stdout__, sys.__stderr__) and not stream.isatty():
            buffer = io.BufferedWriter(_Redirect(stream.fileno(), "w", closefd=False))
            stream = io.TextIOWrapper(buffer, stream.encoding, line_buffering=True)
            setattr(sys, name, stream)
        stream.reconfigure(errors=_READABLY)


def lost_output() -> OSError | None:
    """Why stdout could not be written, unless its reader had only seen enough."""
    if not isinstance(sys.stdout, io.TextIOWrapper) or not isinstance(sys.stdout.buffer, io.BufferedWriter):
        return None
    sys.stdout.flush()
    raw = sys.stdout.buffer.raw
    error = raw.error if isinstance(raw, _Redirect) else None
    # Windows reports a closed pipe as an invalid argument.
    is_closed = isinstance(error, BrokenPipeError) or (
        sys.platform == "win32" and error is not None and error.errno == errno.EINVAL
    )
    return None if is_closed else error
