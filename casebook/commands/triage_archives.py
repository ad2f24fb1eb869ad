"""Which archives may hold new marks. A year's worth are too many to open before every run."""

import os
from collections.abc import Mapping
from contextlib import suppress

import msgspec

from casebook.context import Context
from casebook.history.ledger import TabAdded


class Archives:
    def __init__(self, context: Context) -> None:
        noted = (entry for entry in context.history.ledger() if isinstance(entry, TabAdded))
        self._locations = set(
            map(context.scores_location, {each.workbook for each in noted if each.archived})
        )
        self._history = context.history
        self._read: dict[str, str] = {}
        with suppress(OSError, msgspec.DecodeError):
            if self._locations:
                data = self._history.scratch("archives.triaged").read_bytes()
                self._read = msgspec.json.decode(data, type=dict[str, str])

    def __contains__(self, location: str) -> bool:
        return location in self._locations

    def stamp(self, location: str) -> str:
        """Changes when the file does."""
        with suppress(OSError):
            status = os.stat(location)
            return f"{status.st_size} {status.st_mtime_ns}"
        return ""

    def is_read(self, location: str) -> bool:
        return location in self and self._read.get(location) == self.stamp(location)

    def unread(self) -> set[str]:
        return {location for location in self._locations if not self.is_read(location)}

    def note_read(self, stamps: Mapping[str, str]) -> None:
        self._read |= stamps
        with suppress(OSError):
            self._history.scratch("archives.triaged").write_bytes(msgspec.json.encode(self._read))
