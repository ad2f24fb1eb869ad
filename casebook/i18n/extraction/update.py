"""Bringing the catalogue in line with the source, and checking its translations."""

import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from babel.messages.catalog import Catalog, Message
from babel.messages.pofile import read_po, write_po

from casebook.i18n.catalog import path_of
from casebook.i18n.extraction.python import Found, PythonMessages
from casebook.i18n.extraction.scripts import script_messages
from casebook.i18n.extraction.source import Source
from casebook.i18n.recognizer import MESSAGES, QUOTED
from casebook.i18n.template import PLACEHOLDER

_PACKAGE = Path(__file__).parents[2]
# Placeholders that hold pieces of a place, which are cut out of it where the extractor cannot follow.
_PIECES_OF_PLACES = {"{tab}: skipped {drafts} ": {"tab", "names"}}


def package_files() -> dict[str, str]:
    paths = sorted(path for path in _PACKAGE.rglob("*") if path.suffix in (".py", ".js", ".html"))
    named = {path.relative_to(_PACKAGE.parent).as_posix(): path for path in paths}
    return {name: path.read_text("utf-8") for name, path in named.items() if "/data/" not in name}


def extract(files: Mapping[str, str]) -> list[Message]:
    """In the order of their files, with no translations."""
    python = PythonMessages(Source({name: text for name, text in files.items() if name.endswith(".py")}))
    uses: dict[str, list[tuple[str, Found]]] = {}
    for name, text in files.items():
        for found in python.of(name) if name.endswith(".py") else script_messages(text):
            if found.english[0]:
                uses.setdefault(found.english[0], []).append((name, found))
    return [_message(each) for each in uses.values()]


def _message(uses: list[tuple[str, Found]]) -> Message:
    english = max((found.english for _file, found in uses), key=len)
    kinds = {pair for _file, found in uses for pair in found.kinds.items()}
    quoted = {name for name, kind in kinds if kind == "quoted"}
    messages = {name for name, kind in kinds if kind == "message"} - quoted
    messages.update(*(names for start, names in _PIECES_OF_PLACES.items() if english[0].startswith(start)))
    return Message(
        english if english[1:] else english[0],
        locations=[(file, 0) for file in sorted({file for file, _found in uses})],
        auto_comments=[
            label + ", ".join(sorted(names))
            for label, names in ((MESSAGES, messages), (QUOTED, quoted))
            if names
        ],
    )


def english_of(message: Message) -> str:
    """The plural where there is one, as the singular may leave its number out."""
    return message.id if isinstance(message.id, str) else message.id[-1]


def translation_of(message: Message) -> str:
    return message.string if isinstance(message.string, str) else (message.string or [""])[0]


def load(language: str) -> Catalog:
    with path_of(language).open("rb") as file:
        return read_po(file)


def update(language: str, given: Mapping[str, str] | None = None) -> list[Message]:
    """Write the catalogue anew. A translation follows a message whose placeholders were only renamed."""
    old = load(language)
    known = {english_of(each): translation_of(each) for each in old if each.id and translation_of(each)}
    known |= given or {}
    by_shape = {_shape(english): english for english in known}
    catalog = Catalog(language, header_comment=old.header_comment, fuzzy=False)
    messages = extract(package_files())
    for message in messages:
        english = english_of(message)
        like = english if english in known else by_shape.get(_shape(english))
        translation = _renamed(known[like], like, english) if like else ""
        message.string = (translation,) if message.pluralizable else translation
        message.flags.clear()
        catalog[message.id] = message
    body = io.BytesIO()
    write_po(body, catalog, width=0, omit_header=True, include_lineno=False)
    # Babel's header holds dates, which would change at each update.
    header = path_of(language).read_bytes().split(b"\n\n")[0].rstrip()
    path_of(language).write_bytes(header + b"\n\n" + body.getvalue().rstrip() + b"\n")
    return messages


def _placeholders(text: str) -> list[str]:
    return [found[0] for found in PLACEHOLDER.finditer(text) if found[1]]


def _shape(english: str) -> str:
    return PLACEHOLDER.sub(lambda found: "{}" if found[1] else found[0], english)


def _renamed(translation: str, old: str, new: str) -> str:
    names = dict(zip(_placeholders(old), _placeholders(new), strict=True))
    return PLACEHOLDER.sub(lambda found: names.get(found[0], found[0]), translation)


def flaws(english: str, translation: str) -> Iterator[str]:
    if not translation:
        yield "it has no translation"
        return
    if set(_placeholders(english)) != set(_placeholders(translation)):
        yield "its translation has other placeholders"
    if re.search("[{}]", PLACEHOLDER.sub("", translation)) and not re.search(
        "[{}]", PLACEHOLDER.sub("", english)
    ):
        yield "its translation has a brace that is not doubled"
    for flag in re.findall(r"(?<![\w-])--[a-z][-a-z]+", english):
        if flag not in translation:
            yield f"its translation lacks {flag}"
