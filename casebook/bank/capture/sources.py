"""Finding the conversations in a file, a folder, a zip or pasted text."""

import io
import re
import zipfile
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from typing import IO

from msgspec import Struct

from casebook.attachments.contents import MOST_BYTES, PICTURE_SUFFIXES, is_picture
from casebook.bank.capture.chat import Chat
from casebook.bank.capture.exports import read_chats
from casebook.bank.capture.message_table import columns_in, read_table
from casebook.bank.capture.saved_files import screenshot_chat
from casebook.bank.capture.transcript import read_transcript
from casebook.bank.importers.records import as_text, opened, read_values
from casebook.errors import CasebookError
from casebook.files import decode
from casebook.sheets.csv_file import rows_in
from casebook.text import counted, excerpt, storable

PASTED = "the pasted text"
_TABLES = (".csv", ".tsv")
_SUFFIXES = (*_TABLES, "", ".txt", ".text", ".md", ".markdown", ".log", ".json", ".jsonl", ".gz", ".zip")
_EXPORT = re.compile(r"conversations(?:[-_]\d+)?\.json")
_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{\]])')
_TEXT_LIMIT = 32 * 2**20
_TITLES_SHOWN = 10
_ADVICE = 'Save it as text, with "User:" before each question and "Assistant:" before each answer.'
_TABLE_ADVICE = 'Give it a row for each message, under the headers "speaker" and "message".'


class Found(Struct):
    chats: list[Chat] = []
    left_out: list[str] = []


def find_chats(source: Path | bytes, titles: tuple[str, ...] = ()) -> Found:
    """Every conversation, or those with these titles. An export of many always needs a title."""
    found, picker = Found(), _Picker(titles)
    name = PASTED if isinstance(source, bytes) else str(source)
    for chats in _files(source, found.left_out):
        if titles:
            picker.offer(chats)
        else:
            found.chats += _all_unless_export(chats, name)
    if titles:
        found.chats = picker.picked(name)
    if not found.chats:
        raise CasebookError(*found.left_out or [f"No conversation was found in {name}. {_ADVICE}"])
    return found


def _files(source: Path | bytes, left_out: list[str]) -> Iterator[Iterator[Chat]]:
    if isinstance(source, bytes):
        yield _in_file(io.BytesIO(source), PASTED, left_out)
        return
    paths = [source]
    if source.is_dir():
        files = sorted(path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file())
        paths = [source / name for name in _worth_reading(files, left_out)]
    for path in paths:
        yield _in_path(path, path.name if path == source else path.relative_to(source).as_posix(), left_out)


def _worth_reading(names: list[str], left_out: list[str]) -> list[str]:
    """In a data export, only the conversations. Elsewhere, all that may be text."""
    paths = [PurePosixPath(name) for name in names]
    paths = [
        path for path in paths if not any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)
    ]
    exports = {path.parent for path in paths if _EXPORT.fullmatch(path.name)}
    exports &= {path.parent for path in paths if path.name in ("user.json", "users.json", "chat.html")}
    kept = []
    for path in paths:
        if not exports.isdisjoint(path.parents):
            kept += [str(path)] if _EXPORT.fullmatch(path.name) else []
        elif path.suffix.lower() in _SUFFIXES:
            kept.append(str(path))
        elif path.suffix.lower() in PICTURE_SUFFIXES:
            left_out.append(f"{path}: left out. To make a row of a picture, capture it alone, with --wanted.")
        else:
            left_out.append(f"{path}: left out, because it is not text, Markdown, CSV or JSON. {_ADVICE}")
    return kept


def _in_path(path: Path, name: str, left_out: list[str]) -> Iterator[Chat]:
    with opened(path) as stream:
        yield from _in_file(stream if stream.seekable() else io.BytesIO(stream.read()), name, left_out)


def _in_file(stream: IO[bytes], name: str, left_out: list[str]) -> Iterator[Chat]:
    start = stream.read(64)
    stream.seek(0)
    if is_picture(start):
        yield screenshot_chat(stream.read(MOST_BYTES + 1), "the screenshot" if name == PASTED else name)
        return
    if not start.startswith(b"PK\x03\x04"):
        yield from _in_text(stream, name, left_out)
        return
    try:
        with zipfile.ZipFile(stream) as archive:
            members = {
                str(PurePosixPath(info.filename)): info for info in archive.infolist() if not info.is_dir()
            }
            if "[Content_Types].xml" in members:
                raise CasebookError(f"{name} is an Office file. {_ADVICE}")
            for member in _worth_reading(sorted(members), left_out):
                with archive.open(members[member]) as inner:
                    yield from _in_text(inner, member, left_out)
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise CasebookError(
            f"{name} cannot be unzipped ({error}). Download it again, or unzip it first."
        ) from error


def _in_text(stream: IO[bytes], name: str, left_out: list[str]) -> Iterator[Chat]:
    text = as_text(stream)
    text.reconfigure(errors="replace")
    is_json = _JSON.match(text.read(4096)) or name.lower().endswith((".json", ".jsonl"))
    text.detach()
    stream.seek(0)
    chats = read_chats(read_values(stream, name), name) if is_json else _written(stream, name)
    empty = True
    for chat in chats:
        if any(message.role == "user" for message in chat.messages):
            empty = False
            chat.title = chat.title or ("" if chat.key else PurePosixPath(name).stem)
            yield chat
    if empty:
        advice = _TABLE_ADVICE if name.lower().endswith(_TABLES) else _ADVICE
        left_out.append(f"No conversation was found in {name}. {advice}")


def _written(stream: IO[bytes], name: str) -> Iterator[Chat]:
    data = stream.read(_TEXT_LIMIT + 1)
    if len(data) > _TEXT_LIMIT:
        raise CasebookError(
            f"{name} is over {_TEXT_LIMIT // 2**20} MiB, too long for one conversation. Split it."
        )
    if not name.lower().endswith(_TABLES):
        text = storable(decode(data, name))
        if not columns_in(re.split("[,;\t]", text[:1000].partition("\n")[0])):
            return iter([read_transcript(text, name)])
    return read_table(rows_in(data, name), name)


def _all_unless_export(chats: Iterator[Chat], name: str) -> list[Chat]:
    """Most of an export is not failures, and it is private, so it is never taken whole."""
    kept: list[Chat] = []
    for chat in chats:
        kept.append(chat)
        if sum(each.exported for each in kept[-2:]) > 1:
            titles = [each.title or each.key for each in kept] + [each.title or each.key for each in chats]
            raise CasebookError(
                f"{name} holds {counted(len(titles), 'conversation')}. "
                f"Pick one with --title, such as: {_quoted(titles)}."
            )
    return kept


class _Picker:
    """Picks by title in one pass, and holds only the likely conversations."""

    def __init__(self, titles: tuple[str, ...]) -> None:
        self._exact: dict[str, list[Chat]] = {title: [] for title in titles}
        self._partial: dict[str, list[Chat]] = {title: [] for title in titles}
        self._seen: list[str] = []

    def offer(self, chats: Iterator[Chat]) -> None:
        for chat in chats:
            self._seen.append(chat.title)
            for title in self._exact:
                if _plain(title) in (_plain(chat.title), _plain(chat.key)):
                    matches = self._exact[title]
                elif _plain(title) in _plain(chat.title):
                    matches = self._partial[title]
                else:
                    continue
                if len(matches) <= _TITLES_SHOWN and not any(_same(chat, other) for other in matches):
                    matches.append(chat)

    def picked(self, name: str) -> list[Chat]:
        return [self._one(title, name) for title in self._exact] if self._seen else []

    def _one(self, title: str, name: str) -> Chat:
        matches = self._exact[title] or self._partial[title]
        if not matches:
            near = get_close_matches(title, self._seen, _TITLES_SHOWN, cutoff=0.4) or self._seen
            raise CasebookError(
                f'No conversation in {name} is titled "{title}". Try one of: {_quoted(near)}.'
            )
        if len(matches) > 1:
            raise CasebookError(
                f'Several conversations in {name} match "{title}". Give --title a whole title, or an id:\n'
                + "\n".join(f"  {_described(chat)}" for chat in matches[:_TITLES_SHOWN])
            )
        return matches[0]


def _same(one: Chat, other: Chat) -> bool:
    return one.title == other.title and one.messages == other.messages


def _described(chat: Chat) -> str:
    question = next(message.content for message in chat.messages if message.role == "user")
    return (
        f'"{excerpt(chat.title)}"' + (f" (id {chat.key})" if chat.key else "") + f": {excerpt(question, 50)}"
    )


def _plain(title: str) -> str:
    return " ".join(title.casefold().split())


def _quoted(titles: list[str]) -> str:
    shown = ", ".join(f'"{excerpt(title)}"' for title in titles[:_TITLES_SHOWN])
    return shown + (", …" if len(titles) > _TITLES_SHOWN else "")
