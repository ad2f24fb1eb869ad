"""A run's journal, read whole or held open by its one writer."""

from collections.abc import Callable
from pathlib import Path

import msgspec
from filelock import BaseFileLock

from casebook.errors import CasebookError
from casebook.history.hash_chain import CONFLICTED, Chain, ChainWriter, read_chain
from casebook.history.placement import read_placement
from casebook.history.records import JournalRecord, RunHeader
from casebook.history.run import Run

FILE_NAME = "journal.jsonl"
RESTORE = "Restore the file from git or a backup."
_DECODER: "msgspec.json.Decoder[JournalRecord]" = msgspec.json.Decoder(JournalRecord)


class DamagedJournal(CasebookError):
    """Not even the header can be read."""


def read_journal(path: Path, chain: Chain | None = None) -> Run:
    """The run under the number of its folder, with the numbers that it refers to as they hold here."""
    chain = chain or Chain()
    records = read_chain(path, _DECODER, chain)
    first = next(records, None)
    if chain.damage == CONFLICTED:
        raise DamagedJournal(f"{path}: {CONFLICTED}.")
    header = _placed(_as_header(first, path), path)
    number = int(path.parent.name)
    run = Run(msgspec.structs.replace(header, number=number), chain)
    for record in records:
        run.apply(record)
    if len(run.cases) != header.cases:
        chain.damage = chain.damage or "some of its cases were removed"
    if chain.damage:
        run.forget_unanswered()
    elif header.number != number:
        chain.damage = (
            f"it was recorded as run {header.number} and moved by hand, which doubles a number "
            "(`casebook merge` takes it in properly)"
        )
    return run


def read_header(path: Path, *, as_written: bool = False) -> RunHeader:
    """Only the first line is read."""
    header = _as_header(next(read_chain(path, _DECODER, Chain()), None), path)
    return header if as_written else _placed(header, path)


def digests_in(path: Path) -> tuple[Chain, set[str]]:
    """Where the journal ends, and the digests of all its lines."""
    digests: set[str] = set()
    chain = Chain(digests=digests)
    for _ in read_chain(path, msgspec.json.Decoder(msgspec.Raw), chain):
        pass
    return chain, digests


def _as_header(header: JournalRecord | None, path: Path) -> RunHeader:
    if not isinstance(header, RunHeader):
        raise DamagedJournal(f"{path}: the first line, which says what ran, cannot be read. {RESTORE}")
    return header


def _placed(header: RunHeader, path: Path) -> RunHeader:
    placement = read_placement(path.parent)
    return placement.applied_to(header) if placement and placement.journal_id == header.id else header


class Journal:
    def __init__(self, path: Path, run: Run, lock: BaseFileLock) -> None:
        self.path = path
        self.run = run
        self.when_unwritable: Callable[[], None] = lambda: None
        self._lock = lock
        self._writer = ChainWriter(path, run.chain)

    def append(self, record: JournalRecord) -> None:
        try:
            self._writer.append(record)
        except OSError:
            self.when_unwritable()
            raise
        self.run.apply(record)

    def sync(self) -> None:
        self._writer.sync()

    def close(self) -> None:
        if self._lock.is_locked:
            try:
                self._writer.close()
            finally:
                self._lock.release()
