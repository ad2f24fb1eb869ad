"""Reading a gettext catalogue. Babel writes it, but takes ten times as long to read it."""

import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

_FIELD = re.compile(r'^(msgid|msgid_plural|msgstr)(?:\[0\])? (".*"(?:\n".*")*)', re.MULTILINE)
_decode = json.JSONDecoder(strict=False).decode


class Entry(NamedTuple):
    english: tuple[str, ...]  # one form, or the singular and the plural
    translation: str
    files: list[str]
    notes: list[str]  # the extractor's, which say what the placeholders hold


def path_of(language: str) -> Path:
    return Path(__file__).with_name("locale") / language / "LC_MESSAGES" / "casebook.po"


@cache
def entries(language: str) -> list[Entry]:
    """Those that are translated."""
    found = map(_entry, path_of(language).read_text("utf-8").split("\n\n")[1:])
    return [entry for entry in found if entry.translation]


@cache
def translations(language: str) -> dict[str, str]:
    return {english: entry.translation for entry in entries(language) for english in entry.english}


def _entry(block: str) -> Entry:
    fields = {name: _decode(text.replace('"\n"', "")) for name, text in _FIELD.findall(block)}
    translation, lines = fields.pop("msgstr", ""), block.split("\n")
    return Entry(
        tuple(fields.values()),
        translation,
        [file for line in lines if line.startswith("#: ") for file in line[3:].split()],
        [line[3:] for line in lines if line.startswith("#. ")],
    )
