"""Finding a quoted passage in a document, whatever the layout did to its spaces, hyphens and ligatures."""

import re
import unicodedata
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import product

Span = tuple[int, int]
GAP = "\n…\n"  # between the excerpts of one passage

_ELLIPSIS = re.compile(r"\.{3,}|…+")
_SHORTEST = 10  # in bytes: fewer would be found by chance
_OPENING, _CLOSING = "\"'“‘「『（(《【*_`", "\"'”’」』）)》】*_`.。!！?？;；"
# Some PDF writers put a radical for the character that looks the same, and Unicode does not fold these.
_RADICALS = dict(
    zip(
        "⺠⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻨⻩⻬⻮⻰⻳",
        "民西见角贝车长门青韦页风飞食马骨鬼鱼鸟麦黄齐齿龙龟",
        strict=True,
    )
)


class Passages:
    """Letters, digits and signs must agree, in order. Case, spaces and punctuation need not."""

    def __init__(self, text: str, running_lines: Sequence[Span] = ()) -> None:
        """A sentence may run over a page's footer, which a quotation of it leaves out."""
        self._text, self._running_lines = text, running_lines

    @cached_property
    def _readings(self) -> list[tuple[str, Sequence[int]]]:
        body = list(self._text)
        for start, end in self._running_lines:
            body[start:end] = " " * (end - start)
        return [_plain(self._text), *([_plain("".join(body))] if self._running_lines else [])]

    def find(self, excerpts: Sequence[str], near: int = 0) -> list[Span] | None:
        """Where the excerpts are, from `near` on if they are there. None unless every one is found."""
        spans: list[Span] = []
        for excerpt in excerpts:
            pieces = [excerpt] if self._span(excerpt, near) else _ELLIPSIS.split(excerpt)
            for piece in (piece for piece in pieces if _plain(piece)[0]):
                if not (span := self._span(piece, near)):
                    return None
                spans.append(span)
        merged: list[Span] = []
        for start, end in sorted(spans):
            if merged and not self._text[merged[-1][1] : start].strip():
                start, end = merged[-1][0], max(end, merged.pop()[1])
            merged.append((start, end))
        return merged if len(_plain(self.text_of(merged))[0].encode()) >= _SHORTEST else None

    def text_of(self, spans: Sequence[Span]) -> str:
        return GAP.join(self._text[start:end] for start, end in spans)

    def _span(self, excerpt: str, near: int) -> Span | None:
        wanted = _plain(excerpt)[0]
        for origin, (plain, positions) in product((near, 0), self._readings) if wanted else ():
            at = plain.find(wanted, bisect_left(positions, origin))
            while at >= 0:
                start, end = positions[at], positions[at + len(wanted) - 1] + 1
                if not self._splits_number(start) and not self._splits_number(end):
                    return self._with_punctuation(start, end)
                at = plain.find(wanted, at + 1)
        return None

    def _splits_number(self, position: int) -> bool:
        """`30 days` is not in `130 days`, nor `5%` in `2.5%`."""
        before, after = self._text[max(position - 2, 0) : position], self._text[position : position + 2]
        return bool(re.search(r"\d(?:[.,]?\0|\0[.,])\d", f"{before}\0{after}"))

    def _with_punctuation(self, start: int, end: int) -> Span:
        text = self._text
        if re.fullmatch(r"\W?[-−>~.]\d", text[max(start - 2, 0) : start + 1]):  # a sign is part of its number
            start -= 1
        while start and text[start - 1] in _OPENING:
            start -= 1
        while end < len(text) and (text[end] in _CLOSING or unicodedata.combining(text[end])):
            end += 1
        start -= 2 * text.endswith("| ", 0, start)
        return start, end + 2 * text.startswith(" |", end)


def _plain(text: str) -> tuple[str, Sequence[int]]:
    """What counts of a text, and where in it each character of that came from."""
    kept, positions = [], array("I")
    for position, character in enumerate(text):
        folded = _folded(character)
        if character == "." and text[position - 1 : position].isdigit():
            folded = "." * text[position + 1 : position + 2].isdigit()
        kept.append(folded)
        positions.extend([position] * len(folded))
    return "".join(kept), positions


@cache
def _folded(character: str) -> str:
    parts = unicodedata.normalize("NFKD", _RADICALS.get(character, character)).casefold()
    return "".join(
        part
        for part in parts
        if part in "%‰"
        or (unicodedata.category(part).startswith(("L", "N", "M", "Sc", "Sm")) and part not in "|~−>")
    )
