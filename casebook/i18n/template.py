"""A message with placeholders, and finding the values that were put into it."""

import re
from collections.abc import Iterator, Mapping, Sequence

PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\w+)(:[^{}]*)?\}")
NUMBER = re.compile(r"[-+$]?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?%?")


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
        """The values, with each literal at its first place and then at its last. Each takes one pass."""
        first, *between, last = self.literals
        if len(text) < len(first) + len(last) or not (text.startswith(first) and text.endswith(last)):
            return
        inner = text[len(first) : len(text) - len(last)]
        rest, values = inner, []
        for name, literal in zip(self.names, between, strict=False):
            number = NUMBER.match(rest) if name in self.numbers else None
            place = rest.find(literal, number.end() if number else 0)
            if place < 0:
                return
            values.append(rest[:place])
            rest = rest[place + len(literal) :]
        yield [*values, rest]
        if between:
            rest, values = inner, []
            for literal in reversed(between):
                place = rest.rfind(literal)
                values.append(rest[place + len(literal) :])
                rest = rest[:place]
            yield [rest, *reversed(values)]
