"""Text from users and models: making it storable, printable and comparable."""

import hashlib
import re
from collections.abc import Iterable

import msgspec

_SURROGATE = re.compile("[\ud800-\udfff]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def storable(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold. Call it wherever outside text comes in."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Spell out control characters, so that a terminal shows them and does not obey them."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def excerpt(text: str, length: int = 80) -> str:
    """The start of a text on one line, for a message."""
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length and len(text) <= length * 4 else line[: length - 1] + "…"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """`1 case`, `1,200 cases`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def digest(*parts: object) -> str:
    """A short hash of JSON-like values. Stored history depends on it, so it never changes."""
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:16]


def tidy_number(number: float | None) -> float | None:
    """100 rather than 100.0, in JSON and in messages."""
    return int(number) if number is not None and number == int(number) else number


def suggestion(word: str, known: Iterable[str]) -> str:
    """` Did you mean "x"?`, or nothing."""
    import difflib

    close = difflib.get_close_matches(word, list(known), n=1)
    return f' Did you mean "{close[0]}"?' if close else ""
