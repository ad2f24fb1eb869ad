"""Finding the conversations and documents in a file, a folder, a zip or pasted text."""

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
from casebook.bank.capture.document import Document
from casebook.bank.capture.exports import read_chats
from casebook.bank.capture.message_table import columns_in, read_table
from casebook.bank.capture.notes import read_notes
from casebook.bank.capture.reader_process import Format, read_document
from casebook.bank.capture.saved_files import screenshot_chat
from casebook.bank.capture.transcript import read_transcript
from casebook.bank.importers.records import as_text, opened, read_values
from casebook.errors import CasebookError
from casebook.files import decode
from casebook.sheets.csv_file import rows_in
from casebook.text import counted, excerpt, storable

PASTED = "the pasted text"
_TABLES = (".csv", ".tsv")
_NOTES = (".txt", ".text", ".md", ".markdown")
_FORMATS: dict[str, Format] = {".pdf": "pdf", ".docx": "word", ".docm": "word"}
_SUFFIXES = (*_TABLES, *_NOTES, *_FORMATS, "", ".log", ".json", ".jsonl", ".gz", ".zip")
_OTHER_DOCUMENTS = (".doc", ".wps", ".rtf", ".odt", ".pages", ".epub", ".ppt", ".pptx", ".html", ".htm")
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_EXPORT = re.compile(r"conversations(?:[-_]\d+)?\.json")
_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{\]])')
_NOT_JSON = re.compile(r"\s*\[(?:\[[^\W\d]|\] +\w)")  # a wiki link, or a box to tick
_TEXT_LIMIT = 32 * 2**20
_ALL_DOCUMENTS = 5_000_000  # in characters
_TITLES_SHOWN = 10
_ADVICE = 'Save it as text, with "User:" before each question and "Assistant:" before each answer.'
_TEXT_ADVICE = 'Put "User:" before each question and "Assistant:" before each answer.'
_DOCUMENT_ADVICE = "Save a document as .docx or PDF."
_TABLE_ADVICE = 'Give it a row for each message, under the headers "speaker" and "message".'


class Found(Struct):
    chats: list[Chat] = []
    documents: list[Document] = []
    left_out: list[str] = []
    warnings: list[str] = []


def find_sources(
    source: Path | bytes, titles: tuple[str, ...] = (), *, drafting: bool = False, read_as: str | None = None
) -> Found:
    """Every conversation, or those with these titles. An export of many always needs a title.

    Documents are taken only when a model is `drafting`, and no title picks a conversation.
    """
    found, picker = Found(), _Picker(titles)
    name = PASTED if isinstance(source, bytes) else str(source)
    for chats in _Reader(found, drafting, "conversation" if titles else read_as).files(source):
        if titles:
            picker.offer(chats)
        else:
            found.chats += _all_unless_export(chats, name)
    if titles:
        found.chats = picker.picked(name)
    if not found.chats and not found.documents:
        raise CasebookError(*found.left_out or [f"No conversation was found in {name}. {_ADVICE}"])
    return found


class _Reader:
    """Yields the conversations of each file, and puts all else in `found`."""

    def __init__(self, found: Found, drafting: bool, read_as: str | None) -> None:
        self._found, self._drafting, self._read_as = found, drafting, read_as
        self._left_out = found.left_out

    def files(self, source: Path | bytes) -> Iterator[Iterator[Chat]]:
        if isinstance(source, bytes):
            yield self._in_file(io.BytesIO(source), PASTED, alone=True)
        elif source.is_dir():
            files = sorted(
                path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()
            )
            for name in _worth_reading(files, self._left_out):
                yield self._in_path(source / name, name, alone=False)
        else:
            yield self._in_path(source, source.name, alone=True)

    def _in_path(self, path: Path, name: str, alone: bool) -> Iterator[Chat]:
        with opened(path) as stream:
            yield from self._in_file(stream if stream.seekable() else io.BytesIO(stream.read()), name, alone)

    def _in_file(self, stream: IO[bytes], name: str, alone: bool) -> Iterator[Chat]:
        start = stream.read(64)
        stream.seek(0)
        if is_picture(start):
            yield screenshot_chat(stream.read(MOST_BYTES + 1), "the screenshot" if name == PASTED else name)
            return
        if not start.startswith(_ZIP) or _suffix(name) in _FORMATS:
            yield from self._in_member(stream, name, alone)
            return
        try:
            with zipfile.ZipFile(stream) as archive:
                members = {
                    str(PurePosixPath(info.filename)): info
                    for info in archive.infolist()
                    if not info.is_dir()
                }
                if "word/document.xml" in members:
                    stream.seek(0)
                    yield from self._in_document(stream, "word", name)
                elif "[Content_Types].xml" in members:
                    raise CasebookError(f"{name} is an Office file. {_ADVICE} {_DOCUMENT_ADVICE}")
                elif _suffix(name) in _OTHER_DOCUMENTS:
                    self._left_out.append(_other_format(name))
                else:
                    for member in _worth_reading(sorted(members), self._left_out):
                        with archive.open(members[member]) as inner:
                            yield from self._in_member(inner, member, alone=False)
        except (zipfile.BadZipFile, RuntimeError) as error:
            raise CasebookError(
                f"{name} cannot be unzipped ({error}). Download it again, or unzip it first."
            ) from error

    def _in_member(self, stream: IO[bytes], name: str, alone: bool) -> Iterator[Chat]:
        """Of a file that holds no other files."""
        start = stream.read(8)
        stream.seek(0)
        if start.startswith(_OLD_OFFICE):
            self._left_out.append(
                f"{name} is in an old Office format, or needs a password. Save it as .docx or PDF, with none."
            )
        elif start.startswith(b"%PDF-"):
            yield from self._in_document(stream, "pdf", name)
        elif kind := _FORMATS.get(_suffix(name)):
            yield from self._in_document(stream, "word" if start.startswith(_ZIP) else kind, name)
        else:
            yield from self._in_text(stream, name, alone)

    def _in_document(self, stream: IO[bytes], kind: Format, name: str) -> Iterator[Chat]:
        """One that cannot be read is named, and does not stop the rest of its folder."""
        try:
            document = read_document(stream, kind, name)
        except CasebookError as error:
            self._left_out += error.problems
            return
        chat = read_transcript(document.text[: document.body_end], name, PurePosixPath(name).stem)
        chat.dropped += [] if document.body_end is None else ["headers or footers"]
        is_chat = chat.likeness == "plain" if self._read_as is None else self._read_as == "conversation"
        if is_chat and _has_question(chat):
            self._left_out += document.losses
            yield chat
        elif self._read_as == "conversation":
            self._left_out.append(f"No conversation was found in {name}. {_ADVICE}")
        elif self._drafting:
            self._take(document, chat)
        else:
            self._left_out.append(f"{name} is a document. Add --model NAME, and that model drafts its cases.")

    def _in_text(self, stream: IO[bytes], name: str, alone: bool) -> Iterator[Chat]:
        text = as_text(stream)
        text.reconfigure(errors="replace")
        start, suffix = text.read(4096), _suffix(name)
        text.detach()
        stream.seek(0)
        is_notes = (suffix in _NOTES or (alone and not suffix)) and self._read_as != "conversation"
        is_json = _JSON.match(start) or name.lower().endswith((".json", ".jsonl"))
        if is_notes and (self._read_as == "document" or _NOT_JSON.match(start)) and suffix:
            is_json = False
        taken, empty = len(self._found.documents) + len(self._left_out), True
        chats = (
            read_chats(read_values(stream, name), name) if is_json else self._written(stream, name, is_notes)
        )
        for chat in filter(_has_question, chats):
            empty = False
            chat.title = chat.title or ("" if chat.key else PurePosixPath(name).stem)
            yield chat
        if not empty or taken != len(self._found.documents) + len(self._left_out):
            return
        if suffix in _OTHER_DOCUMENTS:
            self._left_out.append(_other_format(name))
        elif is_notes and start.strip() and not is_json and not self._drafting:
            self._left_out.append(
                f"No conversation was found in {name}. {_ADVICE} "
                "If it is a document, add --model NAME, and that model drafts its cases."
            )
        else:
            advice = _TABLE_ADVICE if suffix in _TABLES else _ADVICE if suffix else _TEXT_ADVICE
            self._left_out.append(f"No conversation was found in {name}. {advice}")

    def _written(self, stream: IO[bytes], name: str, is_notes: bool) -> Iterator[Chat]:
        data = stream.read(_TEXT_LIMIT + 1)
        if len(data) > _TEXT_LIMIT:
            raise CasebookError(
                f"{name} is over {_TEXT_LIMIT // 2**20} MiB, too long for one conversation. Split it."
            )
        text = "" if _suffix(name) in _TABLES else storable(decode(data, name))
        if _suffix(name) in _TABLES or columns_in(re.split("[,;\t]", text[:1000].partition("\n")[0])):
            yield from read_table(rows_in(data, name), name)
            return
        chat = read_transcript(text, name)
        if not (is_notes and self._drafting and text.strip() and "\0" not in text):
            yield chat
        elif self._read_as == "document" or chat.likeness == "doubtful" or not _has_question(chat):
            try:
                self._take(read_notes(text, storable(name)), chat)
            except CasebookError as error:
                self._left_out += error.problems
        else:
            if chat.likeness != "plain":
                self._found.warnings.append(
                    f"{name} was taken for a conversation. If it is a document, add --as document."
                )
            yield chat

    def _take(self, document: Document, chat: Chat) -> None:
        """`chat` is the same text, read as a conversation."""
        if sum(len(each.text) for each in (*self._found.documents, document)) > _ALL_DOCUMENTS:
            self._left_out.append(
                f"{document.name}: left out, because the documents come to more than {_ALL_DOCUMENTS:,} "
                "characters. Capture it by itself."
            )
            return
        self._found.documents.append(document)
        self._left_out += document.losses
        if self._read_as is None and _has_question(chat):
            self._found.warnings.append(
                f"{document.name} was taken for a document. If it is a conversation, add --as conversation."
            )


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _has_question(chat: Chat) -> bool:
    return any(message.role == "user" for message in chat.messages)


def _other_format(name: str) -> str:
    return f"{name}: left out, because casebook cannot read that format. {_DOCUMENT_ADVICE}"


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
        elif path.suffix.lower() in _OTHER_DOCUMENTS:
            left_out.append(_other_format(str(path)))
        elif path.suffix.lower() in PICTURE_SUFFIXES:
            left_out.append(f"{path}: left out. To make a row of a picture, capture it alone, with --wanted.")
        else:
            left_out.append(
                f"{path}: left out, because it is not text, Markdown, CSV, JSON, Word or PDF. {_ADVICE}"
            )
    return kept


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
