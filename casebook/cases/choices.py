"""The options of a multiple-choice case: their letters, and which of them a key names."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from string import ascii_uppercase as LETTERS

_BETWEEN = re.compile(r"""\b(?:and|options?|choices?)\b|选项|[\s,;、/|&+和与及()\[\]"'.。_]""")
_LETTER_AND_TEXT = re.compile(r"\(?([a-z])[.):、\s]\s*(.+)", re.DOTALL)


def lettered(options: Sequence[str]) -> str:
    """The options as the model sees them, under the question. A blank one keeps its letter to itself."""
    lines = [f"{letter}. {text}" for letter, text in zip(LETTERS, options, strict=False) if text]
    return "\n\n" + "\n".join(lines) if lines else ""


def gist(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split()).rstrip(".。")


@lru_cache(maxsize=1024)
def _letters_in(key: str) -> str:
    letters = _BETWEEN.sub("", gist(key)).upper()
    listed = letters.isascii() and letters.isalpha() and len(set(letters)) == len(letters)
    # `Bad` is a word, and `BAD` and `abd` are three letters.
    word = key.isalpha() and not key.isupper() and list(letters) != sorted(letters)
    return "".join(sorted(letters)) if listed and not word else ""


def named_by_letter(key: str, options: Sequence[str]) -> str:
    """`B`, `(b)`, `A, C` or `B. Paris` as sorted capitals, or nothing if they are not those of options."""
    letters = _letters_in(key) if len(key) < 40 else ""
    if letters and all(any(options[LETTERS.index(letter) :][:1]) for letter in letters):
        return letters
    if both := _LETTER_AND_TEXT.fullmatch(gist(key)):
        index = ord(both[1]) - ord("a")
        if index < len(options) and gist(options[index]) == both[2]:
            return LETTERS[index]
    return ""


def named_by_text(key: str, options: Sequence[str]) -> str:
    """The letters of the option, or of the several options, whose words the key repeats."""
    if options.count(key) == 1:  # options may differ in nothing but capitals
        return LETTERS[options.index(key)]
    gists = [gist(option) for option in options]
    for parts in ([key], re.split(r"[\n;；|]", key), re.split(r"[,，、]", key)):
        wanted = [gist(part) for part in parts if part.strip()]
        if wanted and all(part and gists.count(part) == 1 for part in wanted):
            return "".join(sorted({LETTERS[gists.index(part)] for part in wanted}))
    return ""


def right_letters(key: str, options: Sequence[str]) -> str:
    return named_by_letter(key, options) or named_by_text(key, options)
