"""A zip file whose entries can be changed while the others are copied still compressed."""

import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import BinaryIO
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from casebook.errors import CasebookError
from casebook.sheets import limits
from casebook.text import excerpt, printable

_LOCAL_HEADER = struct.Struct("<4s5H3L2H")
_DIRECTORY_ENTRY = struct.Struct("<4s6H3L5H2L")
_DIRECTORY_END = struct.Struct("<4s4H2LH")
_ZIP_VERSION = 20
_ENCRYPTED_FLAG = 0x1
_UTF8_FLAG = 0x800
_MOST_ENTRIES = 0xFFFE
_FIRST_CHUNK = 4096
_LARGEST_CHUNK = 2**16


class Damaged(Exception):
    """The file is not laid out as a workbook must be."""


# What the zip and XML libraries raise on bytes that are not what they should be.
_SIGNS_OF_DAMAGE = (
    *(Damaged, zipfile.BadZipFile, zlib.error, struct.error, EOFError, NotImplementedError),
    *(ParseError, ExpatError, ValueError, LookupError, OverflowError, RecursionError),
)


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    """Parts are read only when they are needed, so damage can show at any point. It gets one message."""
    try:
        yield
    except _SIGNS_OF_DAMAGE as error:
        cause = (
            printable(excerpt(str(error), 120))
            if isinstance(error, Damaged)
            else "it is cut short or garbled"
        )
        raise CasebookError(
            f"{name} is damaged or is not a workbook: {cause}. Open it in Excel or LibreOffice and save it "
            "again as .xlsx, or go back to an earlier copy."
        ) from error


class Archive:
    """Names match in any case, as they do in Excel."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self._stream = stream
        self._name = name
        self._zip = zipfile.ZipFile(stream)
        self._entries = {_key(entry.filename): entry for entry in self._zip.infolist()}
        self._packed: dict[str, bytes] = {}
        if len(self._entries) != len(self._zip.infolist()):
            raise Damaged("two of its parts have the same name")
        for entry in self._entries.values():
            if entry.flag_bits & _ENCRYPTED_FLAG:
                raise CasebookError(f"{name} is encrypted. Save a copy of it without a password.")
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Damaged("it is packed in a way that Excel does not use")
        if self.packed_size > stream.seek(0, 2):
            raise Damaged("its parts overlap")

    def __contains__(self, part: str) -> bool:
        return _key(part) in self._entries

    @property
    def changed(self) -> list[str]:
        return list(self._packed)

    @property
    def packed_size(self) -> int:
        return sum(entry.compress_size for entry in self._entries.values())

    def checksum(self, part: str) -> str:
        entry = self._entry(part)
        return f"{entry.CRC:08x}{entry.file_size:x}"

    def size(self, part: str) -> int:
        return self._entry(part).file_size

    def later(self, part: str, reopen: Callable[[], BinaryIO]) -> Callable[[], bytes]:
        """Reads a part once this archive is closed, and without going through the file's directory again."""
        entry = self._entry(part)

        def read() -> bytes:
            with reopen() as stream:
                try:
                    _seek_data(stream, entry)
                    return zipfile.ZipExtFile(stream, "r", entry).read(entry.file_size + 1)
                except _SIGNS_OF_DAMAGE as error:
                    raise CasebookError(
                        "is damaged, or its workbook was saved while it was being read. Run the command "
                        "again, and if that does not help, insert the picture again."
                    ) from error

        return read

    def check_size(self, part: str, limit: int | None = limits.UNPACKED_BYTES) -> None:
        """Refuse a zip bomb, and a part over the limit if there is one."""
        entry = self._entry(part)
        limits.check_unpacked(self._name, entry.compress_size, entry.file_size, limit or entry.file_size)

    def chunks(self, part: str) -> Iterator[bytes]:
        """A part as it is on disk. Chunks start small, since many readers want only the start."""
        size = _FIRST_CHUNK
        with self._zip.open(self._entry(part)) as stream:
            while chunk := stream.read(size):
                yield chunk
                size = min(size * 2, _LARGEST_CHUNK)

    def put(self, part: str, pieces: Iterable[str | bytes]) -> None:
        """Add or replace a part. It is compressed as it comes, so it is never in memory whole."""
        old = self._entries.get(_key(part))
        entry = zipfile.ZipInfo(old.filename if old else part)
        entry.compress_type, entry.CRC = zipfile.ZIP_DEFLATED, 0
        compressor = zlib.compressobj(3, wbits=-zlib.MAX_WBITS)
        packed = bytearray()
        for piece in pieces:
            data = piece.encode() if isinstance(piece, str) else piece
            entry.CRC = zlib.crc32(data, entry.CRC)
            entry.file_size += len(data)
            packed += compressor.compress(data)
        packed += compressor.flush()
        entry.compress_size = len(packed)
        self._entries[_key(part)] = entry
        self._packed[_key(part)] = bytes(packed)

    def remove(self, part: str) -> None:
        self._entries.pop(_key(part), None)
        self._packed.pop(_key(part), None)

    def write(self, out: BinaryIO) -> None:
        entries = self._entries.values()
        if (
            len(entries) > _MOST_ENTRIES
            or self.packed_size > limits.FILE_BYTES
            or any(entry.file_size >= 2**32 - 1 for entry in entries)
        ):
            raise CasebookError(
                f"{self._name} would grow past the limit on size. Delete old score tabs, or name another "
                "workbook with --scores."
            )
        directory = b"".join(self._write_entry(key, entry, out) for key, entry in self._entries.items())
        comment = self._zip.comment
        counts = (len(entries), len(entries), len(directory), out.tell(), len(comment))
        out.write(directory + _DIRECTORY_END.pack(b"PK\x05\x06", 0, 0, *counts) + comment)

    def _write_entry(self, key: str, entry: zipfile.ZipInfo, out: BinaryIO) -> bytes:
        """Write an entry, and return its line for the directory at the end of the file."""
        flags = entry.flag_bits & _UTF8_FLAG if key not in self._packed else _UTF8_FLAG * (not key.isascii())
        name = entry.filename.encode("utf-8" if flags else "cp437")
        year, month, day, hour, minute, second = entry.date_time
        time, date = hour << 11 | minute << 5 | second // 2, (year - 1980) << 9 | month << 5 | day
        sizes = (entry.CRC, entry.compress_size, entry.file_size, len(name), 0)
        shared = (_ZIP_VERSION, flags, entry.compress_type, time, date, *sizes)
        offset = out.tell()
        out.write(_LOCAL_HEADER.pack(b"PK\x03\x04", *shared) + name)
        out.writelines([self._packed[key]] if key in self._packed else self._still_compressed(entry))
        made_by = entry.create_system << 8 | _ZIP_VERSION
        attributes = (0, 0, entry.internal_attr, entry.external_attr, offset)
        return _DIRECTORY_ENTRY.pack(b"PK\x01\x02", made_by, *shared, *attributes) + name

    def _still_compressed(self, entry: zipfile.ZipInfo) -> Iterator[bytes]:
        self._zip.open(entry).close()  # This checks the entry's header against the directory.
        _seek_data(self._stream, entry)
        left = entry.compress_size
        while left:
            chunk = self._stream.read(min(left, limits.MIB))
            if not chunk:
                raise Damaged("it is cut short")
            left -= len(chunk)
            yield chunk

    def _entry(self, part: str) -> zipfile.ZipInfo:
        entry = self._entries.get(_key(part))
        if entry is None or entry.header_offset < 0:
            raise Damaged(f"its part {part} is missing")
        return entry


def _seek_data(stream: BinaryIO, entry: zipfile.ZipInfo) -> None:
    stream.seek(entry.header_offset)
    *_, name_length, extra_length = _LOCAL_HEADER.unpack(stream.read(_LOCAL_HEADER.size))
    stream.seek(name_length + extra_length, 1)


def _key(part: str) -> str:
    return part.replace("\\", "/").lstrip("/").lower()
