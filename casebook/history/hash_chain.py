"""An append-only JSON Lines file in which each line carries a digest chained to the line before."""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from casebook.errors import CasebookError
from casebook.files import patiently, replacing

FORMAT = 1
CONFLICTED = "a git merge stopped on it, which `casebook merge` settles"
_OPENING, _CLOSING = b',"digest":"', b'"}'
_DIGEST_LENGTH = 16
_TAIL_LENGTH = len(_OPENING) + _DIGEST_LENGTH + len(_CLOSING)
_SECONDS_BETWEEN_SYNCS = 5
_ENCODER = msgspec.json.Encoder()

Record = TypeVar("Record")


class Chain(Struct):
    """Where a file's committed lines end."""

    digest: str = ""
    lines: int = 0
    size: int = 0
    damage: str | None = None  # the first sign of an edit
    digests: set[str] | None = None  # every line's digest, when a reader asks for them


class _Versioned(Struct):
    format: int = FORMAT


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def read_chain(
    path: Path, decoder: "msgspec.json.Decoder[Record]", chain: Chain, newest: int = FORMAT
) -> Iterator[Record]:
    """Yield the records and advance `chain`. A last line with no line end was never committed."""
    try:
        stream = patiently(lambda: path.open("rb"))
    except FileNotFoundError:
        return
    with stream:
        for whole_line in stream:
            if not whole_line.endswith(b"\n"):
                return
            line = whole_line.rstrip(b"\r\n")  # git may have turned the line ends into CRLF
            chain.size += len(whole_line)
            chain.lines += 1
            if line.startswith(b"<<<<<<< "):
                chain.damage = CONFLICTED
            stated = line[-_DIGEST_LENGTH - len(_CLOSING) : -len(_CLOSING)].decode("latin-1")
            linked = _link(chain.digest, line[:-_TAIL_LENGTH])
            if stated != linked or not line.startswith(_OPENING, len(line) - _TAIL_LENGTH):
                chain.damage = chain.damage or f"line {chain.lines} was edited, or a line before it removed"
            chain.digest = stated
            if chain.digests is not None:
                chain.digests.add(stated)
            if chain.lines == 1:
                _refuse_newer_format(line, path, newest)
            try:
                yield decoder.decode(line)
            except (msgspec.DecodeError, UnicodeDecodeError):
                chain.damage = chain.damage or f"line {chain.lines} cannot be read"


def start_chain(path: Path, records: Iterable[Struct]) -> Chain:
    """Create the file with its first records, all of them or none."""
    chain = Chain()
    with replacing(path) as stream:
        for record in records:
            line, digest = _seal(chain.digest, record)
            stream.write(line)
            _advance(chain, line, digest)
    return chain


def refuse_if_conflicted(path: Path, chain: Chain) -> None:
    """A line that was added after git's markers would belong to neither side."""
    if chain.damage == CONFLICTED:
        raise CasebookError(f"{path}: {CONFLICTED}. Run that first.")


class ChainWriter:
    """Appends to a file that was read to its end. The caller holds the file's lock."""

    def __init__(self, path: Path, chain: Chain) -> None:
        refuse_if_conflicted(path, chain)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._chain = chain
        self._stream = patiently(lambda: path.open("ab", buffering=0))
        self._synced_at = time.monotonic()
        if os.fstat(self._stream.fileno()).st_size > chain.size:
            self._stream.truncate(chain.size)

    def append(self, record: Struct) -> None:
        """Unbuffered, so that the record outlives a kill as soon as this returns."""
        line, digest = _seal(self._chain.digest, record)
        try:
            written = 0
            while written < len(line):
                written += self._stream.write(line[written:])
            if time.monotonic() - self._synced_at > _SECONDS_BETWEEN_SYNCS:
                self.sync()
        except BaseException:
            with suppress(OSError):
                self._stream.truncate(self._chain.size)
            raise
        _advance(self._chain, line, digest)

    def sync(self) -> None:
        """Make what was appended outlive a power cut too."""
        os.fsync(self._stream.fileno())
        self._synced_at = time.monotonic()

    def close(self) -> None:
        with self._stream:
            self.sync()


def _link(previous: str, body: bytes) -> str:
    return hashlib.sha256(previous.encode("latin-1") + body).hexdigest()[:_DIGEST_LENGTH]


def _seal(previous: str, record: Struct) -> tuple[bytes, str]:
    body = _ENCODER.encode(record)[:-1]
    digest = _link(previous, body)
    return b"".join((body, _OPENING, digest.encode(), _CLOSING, b"\n")), digest


def _advance(chain: Chain, line: bytes, digest: str) -> None:
    chain.digest = digest
    chain.lines += 1
    chain.size += len(line)


def _refuse_newer_format(line: bytes, path: Path, newest: int) -> None:
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        found = msgspec.json.decode(line, type=_Versioned).format
        if found > newest:
            raise CasebookError(f"{path} is in format {found}, from a newer casebook. Upgrade casebook.")
