"""A message with placeholders, and finding the values that were put into it."""

import re
from collections.abc import Iterator, Mapping, Sequence

PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\w+)(:[^{}]*)?\}")
NUMBER = re.compile(r"[-+$]?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?%?")
_MOST_PLACES = 12


class Template:
    """`literals` are the texts before, between and after the placeholders `names`."""

    def __init__(self, text: str) -> None:
        self.literals, end = [""], 0
        self.names: list[str] = []
        self.numbers: set[str] = set()
        for found in PLACEHOLDER.finditer(text):
            self.literals[-1] += text[end : found.start()] + ("" if found[1] else found[0][0])
            end = found.end()
            if found[1]:
                self.names.append(found[1])
                self.literals.append("")
                if found[2] and re.search(r"[,%fgd]$", found[2]):
                    self.numbers.add(found[1])
        self.literals[-1] += text[end:]

    def filled(self, values: Mapping[str, str]) -> str:
        rest = (values[name] + after for name, after in zip(self.names, self.literals[1:], strict=True))
        return self.literals[0] + "".join(rest)

    def readings(self, text: str) -> Iterator[Sequence[str]]:
        """The values, with each literal at its first place, then at its last, outside quotes if possible."""
        first, *between, last = self.literals
        if len(text) < len(first) + len(last) or not (text.startswith(first) and text.endswith(last)):
            return
        inner = text[len(first) : len(text) - len(last)]
        rest, values = inner, []
        for name, literal in zip(self.names, between, strict=False):
            number = NUMBER.match(rest) if name in self.numbers else None
            places = _places(literal, rest, len(number[0].rstrip("%,")) if number else 0)
            if not places:
                return
            place = next((each for each in places if is_balanced(rest[:each])), places[0])
            values.append(rest[:place])
            rest = rest[place + len(literal) :]
        yield [*values, rest]
        if between:
            rest, values = inner, []
            for literal in reversed(between):
                places = [len(rest) - each for each in _places(literal[::-1], rest[::-1], 0)]
                if not places:
                    return
                end = next((each for each in places if is_balanced(rest[each:])), places[0])
                values.append(rest[end:])
                rest = rest[: end - len(literal)]
            yield [rest, *reversed(values)]


def is_balanced(text: str) -> bool:
    """A value that is not was probably cut in the middle of a quotation or an aside."""
    return text.count("(") == text.count(")") and text.count('"') % 2 == 0


def partition_outside_quotes(text: str, separator: str) -> tuple[str, str, str]:
    """As `str.partition`, but past the separators inside a quotation or an aside, if there is another."""
    for place in _places(separator, text, 0):
        if is_balanced(text[:place]):
            return text[:place], separator, text[place + len(separator) :]
    return text.partition(separator)


def _places(literal: str, text: str, start: int) -> list[int]:
    places: list[int] = []
    while len(places) < _MOST_PLACES and (place := text.find(literal, start)) >= 0:
        places.append(place)
        start = place + 1
    return places
