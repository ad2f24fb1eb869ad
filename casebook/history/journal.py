"""A run's journal, read whole or held open by its one writer."""

from collections.abc import Callable
from pathlib import Path

import msgspec
from filelock import BaseFileLock

from casebook.errors import CasebookError
from casebook.history.hash_chain import Chain, ChainWriter, read_chain
from casebook.history.records import JournalRecord, RunHeader
from casebook.history.run import Run

FILE_NAME = "journal.jsonl"
RESTORE = "Restore the file from git or a backup."
_DECODER: "msgspec.json.Decoder[JournalRecord]" = msgspec.json.Decoder(JournalRecord)


class DamagedJournal(CasebookError):
    """Not even the header can be read."""


def read_journal(path: Path, chain: Chain | None = None) -> Run:
    chain = chain or Chain()
    records = read_chain(path, _DECODER, chain)
    header = next(records, None)
    if not isinstance(header, RunHeader):
        raise DamagedJournal(f"{path}: the first line, which says what ran, cannot be read. {RESTORE}")
    run = Run(header, chain)
    for record in records:
        run.apply(record)
    if len(run.cases) != header.cases:
        chain.damage = chain.damage or "some of its cases were removed"
    return run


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
