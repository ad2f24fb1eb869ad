"""A document's text, the places in it, and the limits on its size."""

import re
from bisect import bisect
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from casebook.errors import CasebookError
from casebook.i18n import Translator, translatable
from casebook.text import excerpt

MOST_BYTES = 50 * 2**20
MOST_PAGES = 200
MOST_CHARACTERS = 500_000

Unit = Literal["page", "line", "paragraph"]
_UNITS: dict[Unit, tuple[str, str]] = {
    "page": (translatable("page {number:d}"), translatable("pages {first:d}-{last:d}")),
    "line": (translatable("line {number:d}"), translatable("lines {first:d}-{last:d}")),
    "paragraph": (translatable("paragraph {number:d}"), translatable("paragraphs {first:d}-{last:d}")),
}
_HAN = re.compile("[\u3400-\u9fff]")
_KANA_OR_HANGUL = re.compile("[\u3041-\u30fa\uac00-\ud7a3]")
_WORD = re.compile(r"[^\W\d_\u3400-\u9fff]+")


class Heading(Struct, frozen=True):
    start: int
    level: int
    title: str


class Document(Struct):
    """`starts` holds where each page, line or paragraph starts in `text`."""

    name: str
    text: str
    unit: Unit
    starts: list[int]
    headings: list[Heading] = []
    losses: list[str] = []  # a line for each kind of thing in the file that `text` lacks
    body_end: int | None = None  # where its headers and footers start, if they are set apart
    running_lines: list[tuple[int, int]] = []  # headers and footers that stand in the midst of the text

    def headings_over(self, position: int) -> list[str]:
        """From the outermost in."""
        over: list[Heading] = []
        for heading in self.headings:
            if heading.start > position:
                break
            over = [*(outer for outer in over if outer.level < heading.level), heading]
        return [heading.title for heading in over]

    def place(self, start: int, end: int, chinese: bool = False) -> str:
        """`policy.pdf, page 3`, `notes.md, "Refunds", lines 10-12`."""
        first, last = bisect(self.starts, start), bisect(self.starts, max(start, end - 1))
        say, (one, many) = Translator("zh" if chinese else "en"), _UNITS[self.unit]
        counted = say(one, number=first) if first == last else say(many, first=first, last=last)
        titles = [excerpt(title, 60) for title in self.headings_over(start)[-1:]]
        named = [say('"{text}"', text=title) for title in titles]
        # Word shows no paragraph numbers, so they serve only where there is no heading.
        places = named if named and self.unit == "paragraph" else [*named, counted]
        return say.listed([self.name, *places])


def joined(pieces: Iterable[str], gap: str) -> tuple[str, list[int]]:
    """One text, and where each piece starts in it."""
    listed, starts, position = list(pieces), [], 0
    for piece in listed:
        starts.append(position)
        position += len(piece) + len(gap)
    return gap.join(listed), starts


def check_length(name: str, characters: int) -> None:
    if characters > MOST_CHARACTERS:
        raise CasebookError(f"{name} has more than {MOST_CHARACTERS:,} characters of text. Split it.")


def is_mostly_chinese(text: str) -> bool:
    """A Chinese manual may hold many English names, and Japanese holds Chinese characters."""
    han = len(_HAN.findall(text))
    return han > 2 * len(_WORD.findall(text)) and han > 10 * len(_KANA_OR_HANGUL.findall(text))
