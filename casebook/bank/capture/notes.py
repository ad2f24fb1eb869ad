"""Notes and Markdown as a document."""

import re

from casebook.bank.capture.document import Document, Heading, check_length, joined
from casebook.text import counted

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t\u3000]+(\S.*)")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_PICTURE = re.compile(r"!\[[^\]\n]{0,300}\][(\[]|!\[\[|<img\b")
_EMBEDDED = re.compile(r"data:[\w/+.-]{1,60};base64,[A-Za-z0-9+/=]+")


def read_notes(text: str, name: str) -> Document:
    text = _EMBEDDED.sub("", text)
    check_length(name, len(text))
    lines = re.split(r"\r\n?|\n", text)
    text, starts = joined(lines, "\n")
    document, fence = Document(name, text, "line", starts), ""
    for number, line in enumerate(lines):
        if mark := _FENCE.match(line):
            fence = mark[1] if not fence else "" if mark[1].startswith(fence) else fence
        elif fence:
            continue
        elif heading := _HEADING.fullmatch(line):
            document.headings.append(Heading(starts[number], len(heading[1]), heading[2].rstrip("# \t")))
        elif _is_underlined(lines, number):
            level = 1 if lines[number + 1].startswith("=") else 2
            document.headings.append(Heading(starts[number], level, line.strip()))
    if pictures := len(_PICTURE.findall(text)):
        document.losses.append(f"{name}: not read: {counted(pictures, 'picture')}.")
    return document


def _is_underlined(lines: list[str], number: int) -> bool:
    stands_alone = lines[number].strip() and (number == 0 or not lines[number - 1].strip())
    return bool(stands_alone and number + 1 < len(lines) and _UNDERLINE.fullmatch(lines[number + 1].strip()))
