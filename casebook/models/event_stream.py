"""Server-sent events, read from chunks of bytes that may be split anywhere."""

from typing import NamedTuple

_BOM = b"\xef\xbb\xbf"


class Event(NamedTuple):
    name: str  # empty if the server gave none
    data: bytes  # several `data:` lines are joined by line feeds


class LineReader:
    """Lines that end in LF, CRLF or CR."""

    def __init__(self) -> None:
        self._unfinished: list[bytes] = []
        self._ended_in_cr = False

    def feed(self, chunk: bytes) -> list[bytes]:
        if not chunk:
            return []
        skip, self._ended_in_cr = self._ended_in_cr and chunk.startswith(b"\n"), chunk.endswith(b"\r")
        lines = (chunk[1:] if skip else chunk).splitlines()
        rest = None if chunk.endswith((b"\n", b"\r")) else lines.pop()
        if lines and self._unfinished:
            lines[0] = b"".join([*self._unfinished, lines[0]])
            self._unfinished.clear()
        if rest:
            self._unfinished.append(rest)
        return lines

    def close(self) -> list[bytes]:
        """The last line, if no line break followed it."""
        return self.feed(b"\n\n")[:1] if self._unfinished else []


class EventReader:
    """Give `feed` each chunk, then call `close`. An event may have a name and no data, as pings do."""

    def __init__(self) -> None:
        self._lines = LineReader()
        self._name = ""
        self._data: list[bytes] = []

    def feed(self, chunk: bytes) -> list[Event]:
        return self._events(self._lines.feed(chunk))

    def close(self) -> list[Event]:
        """The last event, if no blank line followed it. If the stream was cut, its data is cut too."""
        return self._events([*self._lines.close(), b""])

    def _events(self, lines: list[bytes]) -> list[Event]:
        events = []
        for line in lines:
            if line:
                field, _, value = line.partition(b":")
                field = field.removeprefix(_BOM)
                if field == b"data":
                    self._data.append(value.removeprefix(b" "))
                elif field == b"event":
                    self._name = value.strip().decode(errors="replace")
            elif self._data or self._name:
                events.append(Event(self._name, b"\n".join(self._data)))
                self._name = ""
                self._data.clear()
        return events
