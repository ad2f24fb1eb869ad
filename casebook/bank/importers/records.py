"""Records from CSV, JSON and JSON Lines files. JSON, plain or gzipped, is read in little memory."""

import codecs
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from casebook.bank.headers import column_of
from casebook.errors import CasebookError
from casebook.sheets.csv_file import read_rows
from casebook.text import storable

TABLE_SUFFIXES = (".csv", ".tsv")
YAML_SUFFIXES = (".yaml", ".yml")
_TITLE_ROWS = 10
_CHUNK = 2**20
_VISIBLE = re.compile(r"[^\s\ufeff]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
# The standard decoder, because streaming parsers refuse the halved emoji and NaN that real exports hold.
_DECODER = json.JSONDecoder(strict=False)


class Record(NamedTuple):
    """`place` reads `tasks.jsonl, line 3`. All text in `fields` is storable."""

    place: str
    fields: dict[str, Any]


def records_of(path: Path) -> Iterator[Record]:
    """The rows of a CSV file by their headers, or the records of a JSON file."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        yield from read_records(path)
        return
    rows = [(number, row) for number, row in enumerate(read_rows(path), 1) if "".join(row).strip()]
    start = header_position([row for _, row in rows])
    for number, row in rows[start + 1 :]:
        place, headers = f"{path.name}, row {number}", rows[start][1]
        if "".join(row[len(headers) :]).strip():
            raise CasebookError(f"{place} has more cells than headers. Put quotes around text with commas.")
        fields: dict[str, Any] = {}
        for column, (header, text) in enumerate(zip(headers, row, strict=False)):
            if header := header.strip():
                fields[f"{header}_{column + 1}" if header in fields else header] = text
        yield Record(place, fields)


def read_records(path: Path) -> Iterator[Record]:
    """The objects of a JSON Lines file or of a JSON list, or the one object of a JSON file."""
    with opened(path) as stream:
        for place, value in read_values(stream, path.name):
            if not isinstance(value, dict):
                raise CasebookError(f"{place} is not a JSON object. Write each record between {{ and }}.")
            yield Record(place, value)


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked if it is gzipped. Trouble in reading them becomes a `CasebookError`."""
    try:
        with path.open("rb") as stream:
            yield (
                cast(IO[bytes], gzip.GzipFile(fileobj=stream))
                if stream.peek(2)[:2] == b"\x1f\x8b"
                else stream
            )
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise CasebookError(f"{path} is damaged or cut short. Download or save it again.") from error
    except OSError as error:
        raise CasebookError(f"{path} cannot be read: {error.strerror}. Check the path.") from error


def as_text(stream: IO[bytes]) -> io.TextIOWrapper:
    """A seekable stream as text, in the encoding that its start shows."""
    start = stream.read(_CHUNK)
    stream.seek(0)
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    else:
        try:
            codecs.getincrementaldecoder("utf-8")().decode(start)
            encoding = "utf-8-sig"
        except UnicodeDecodeError:
            encoding = "gb18030"
    return io.TextIOWrapper(stream, encoding)


def read_values(stream: IO[bytes], name: str) -> Iterator[tuple[str, Any]]:
    """The items of a list at the top, or else each value at the top, with their places."""
    window = _Window(as_text(stream), name)
    if window.peek() == "[":
        window.position += 1
        while window.peek() != "]":
            yield window.value()
            if window.peek() == ",":
                window.position += 1
            elif window.peek() != "]":
                raise window.invalid("the list is cut short, or lacks a comma", window.position)
        window.position += 1
    while window.peek():
        yield window.value()


class _Window:
    """The part of a text that is being decoded."""

    def __init__(self, stream: IO[str], name: str) -> None:
        self.position = 0
        self._stream, self._name, self._text = stream, name, ""
        self._line, self._counted = 1, 0

    def peek(self) -> str:
        """Move to the next visible character and return it; nothing at the end."""
        while not (found := _VISIBLE.search(self._text, self.position)):
            self.position = len(self._text)
            if not self._grow():
                return ""
        self.position = found.start()
        return found[0]

    def value(self) -> tuple[str, Any]:
        place = self._place(self.position)
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self.position)
                if _ESCAPED_SURROGATE.search(self._text, self.position, end):
                    value = _storable(value)
            except json.JSONDecodeError as error:
                at_edge = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if at_edge and self._grow():
                    continue
                cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
                raise self.invalid(cause, error.pos) from error
            except (RecursionError, ValueError) as error:
                raise self.invalid("it is nested too deep, or has a huge number", self.position) from error
            self.position = end
            return place, value

    def invalid(self, cause: str, position: int) -> CasebookError:
        return CasebookError(
            f"{self._place(position)} is not valid JSON ({cause}). Mend that line, or export the file again."
        )

    def _place(self, position: int) -> str:
        self._line += self._text.count("\n", self._counted, position)
        self._counted = position
        return f"{self._name}, line {self._line}"

    def _grow(self) -> bool:
        try:
            more = self._stream.read(max(_CHUNK, len(self._text) - self.position))
        except UnicodeError as error:
            raise CasebookError(
                f"{self._name} is in an encoding that casebook cannot tell. Save it as UTF-8."
            ) from error
        if more:
            self._place(self.position)
            self._text = self._text[self.position :] + more
            self.position = self._counted = 0
        return bool(more)


def _storable(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, list):
        return [_storable(item) for item in value]
    if isinstance(value, dict):
        return {storable(key): _storable(item) for key, item in value.items()}
    return value


def header_position(rows: list[list[str]]) -> int:
    """The first row that names a question or an assertion, else the first with more than a title."""
    top = [[text.strip() for text in row if text.strip()] for row in rows[:_TITLE_ROWS]]
    named = [position for position, row in enumerate(top) if any(map(_is_header, row))]
    wide = [position for position, row in enumerate(top) if len(row) > 1]
    return next(iter([position for position in named if position in wide] or named or wide), 0)


def _is_header(text: str) -> bool:
    return text.startswith("__") or column_of(text) == "user_input"
