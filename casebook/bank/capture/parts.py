"""A document in parts, each of which a model drafts from in one call."""

import re
from collections.abc import Iterator

from msgspec import Struct

from casebook.bank.capture.document import Document
from casebook.text import digest

_BYTES = 4_000  # a Chinese character takes three, and says as much
# Where a part may end if no heading or page does, the best first.
_BREAKS = (r"\n\s*\n", r"(?<=[.!?。！？|])[ \t]*\n", r"\n", r"[.!?]\s|[。！？]", r"\s")


class Part(Struct):
    document: Document
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.document.text[self.start : self.end].strip()

    @property
    def place(self) -> str:
        return self.document.place(self.start, self.start + len(self.text))

    @property
    def fingerprint(self) -> str:
        """Banks store it. It starts with a letter, so that no spreadsheet takes it for a number."""
        return "p" + digest("".join(self.text.split()))[:11]

    @property
    def table_header(self) -> str:
        """The first row of a table that began in an earlier part."""
        header = ""
        if self.text.startswith("|"):
            for line in reversed(self.document.text[: self.start].removesuffix("\n").split("\n")):
                if not line.startswith("|"):
                    break
                header = line
        return header[:1000]


def parts_of(document: Document) -> Iterator[Part]:
    """All of its text, each character once."""
    text, start = document.text, 0
    while start < len(text):
        room = len(text[start : start + _BYTES].encode()[:_BYTES].decode(errors="ignore"))
        # A short rest is not worth a call of its own.
        end = (
            len(text) if len(text) - start <= room * 1.2 else _end(document, start + room // 2, start + room)
        )
        if (part := Part(document, start, end)).text:
            yield part
        start = end


def _end(document: Document, earliest: int, latest: int) -> int:
    if headings := [each for each in document.headings if earliest <= each.start <= latest]:
        return max(headings, key=lambda each: (-each.level, each.start)).start
    for pattern in _BREAKS:
        if ends := [found.end() for found in re.compile(pattern).finditer(document.text, earliest, latest)]:
            return ends[-1]
    return latest
