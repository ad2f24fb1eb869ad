"""The history of one bank: its runs' journals, its marks and its ledger."""

import itertools
import shutil
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import BaseFileLock, FileLock, Timeout
from msgspec import Struct

from casebook.errors import CasebookError
from casebook.history.hash_chain import FORMAT, Chain, ChainWriter, now, read_chain, start_chain
from casebook.history.journal import FILE_NAME, RESTORE, DamagedJournal, Journal, read_journal
from casebook.history.ledger import LedgerEntry, MarksAdded, RunClosed
from casebook.history.marks import Mark
from casebook.history.records import Answer, CaseSnapshot, RunHeader
from casebook.history.run import Run
from casebook.history.summary import RunSummary, summary_of
from casebook.version import __version__

LEDGER, MARKS = "ledger.jsonl", "marks.jsonl"
_LEDGER_DECODER: "msgspec.json.Decoder[LedgerEntry]" = msgspec.json.Decoder(LedgerEntry)
_MARK_DECODER = msgspec.json.Decoder(Mark)

Record = TypeVar("Record", bound=Struct)


class RunPlan(Struct, frozen=True):
    """A run that is about to be recorded. Its header gets its number then."""

    header: RunHeader
    cases: Sequence[CaseSnapshot]
    answers: Sequence[Answer] = ()


class _Cached(Struct):
    stamp: str
    summary: RunSummary


class History:
    def __init__(self, root: Path, name: str, notify: Callable[[str], None] = lambda message: None) -> None:
        self.root = root
        self.name = name
        self.folder = root / "runs" / name
        self._notify = notify
        self._summaries: dict[int, _Cached] = {}
        self._lock: BaseFileLock | None = None

    def side(self, name: str) -> "History":
        """Runs made for another job, such as confirming flips. They take no number from the bank's own."""
        return History(self.root, f"{self.name}/{name}", self._notify)

    def scratch(self, name: str) -> Path:
        """A path among the locks, caches and backups, which git ignores and history does not need."""
        top = self.root / ".casebook"
        folder = top / self.name
        if not folder.is_dir():
            # The folder comes last, so that a kill or a full disk cannot leave it in git's sight for good.
            top.mkdir(parents=True, exist_ok=True)
            (top / ".gitignore").write_bytes(b"*\n")
            folder.mkdir(parents=True, exist_ok=True)
        return folder / name

    def lock(self) -> BaseFileLock:
        """Held to change anything that the bank's runs share. It may be taken again while it is held."""
        self._lock = self._lock or FileLock(self.scratch("history.lock"))
        return self._lock

    def numbers(self) -> list[int]:
        names = (path.parent.name for path in self.folder.glob(f"*/{FILE_NAME}"))
        return sorted(int(name) for name in names if name.isascii() and name.isdigit() and name[0] != "0")

    def path_of(self, number: int) -> Path:
        return self.folder / str(number) / FILE_NAME

    def load(self, number: int) -> Run:
        return read_journal(self.path_of(number))

    def summaries(self) -> list[RunSummary]:
        """Every run that can be read, by number, with the graders' verdicts."""
        found = []
        for number in self.numbers():
            try:
                summary = self._summary(number)
            except DamagedJournal as error:
                self._notify(f"{error} Run {number} is left out.")
                continue
            if summary.damage:
                self._notify(
                    f"{self.path_of(number)}: {summary.damage}, so run {number} is unsound. {RESTORE}"
                )
            found.append(summary)
        return found

    def begin(self, plan: RunPlan, taken: Collection[int] = ()) -> Journal:
        """Record a new run under the next number that is not `taken`, and open its journal."""
        with self.lock():
            closed = (entry.run for entry in self.ledger() if isinstance(entry, RunClosed))
            last = max([0, *self.numbers(), *closed])
            number = next(number for number in itertools.count(last + 1) if number not in taken)
            header = msgspec.structs.replace(plan.header, number=number)
            lock, path = self._claim(number), self.path_of(number)
            run = Run(header, start_chain(path, itertools.chain([header], plan.cases, plan.answers)))
        for snapshot in plan.cases:
            run.apply(snapshot)
        for answer in plan.answers:
            run.apply(answer)
        return Journal(path, run, lock)

    def reopen(self, number: int) -> Journal:
        lock, path = self._claim(number), self.path_of(number)
        try:
            run = self.load(number)
            if run.chain.damage:
                raise CasebookError(f"{path}: {run.chain.damage}. {RESTORE} Or start a new run.")
            return Journal(path, run, lock)
        except BaseException:
            lock.release()
            raise

    def close(self, journal: Journal) -> None:
        """Note in the ledger how far the journal got, and let go of it."""
        run, number = journal.run, journal.run.header.number
        with closing(journal):
            journal.sync()  # or a power cut could leave the ledger vouching for lines that are gone
            self._remember(number, _Cached(self._stamp(number), summary_of(run)))
            noted = any(isinstance(e, RunClosed) and e.head == run.chain.digest for e in self.ledger())
            if not noted:
                self.note(
                    RunClosed(
                        format=FORMAT, at=now(), head=run.chain.digest, run=number, run_id=run.header.id
                    )
                )

    def discard(self, journal: Journal) -> None:
        """Forget a run that never got an answer, because its set-up was refused."""
        journal.close()
        with self.lock():
            shutil.rmtree(journal.path.parent)

    def ledger(self, chain: Chain | None = None) -> list[LedgerEntry]:
        return list(read_chain(self.folder / LEDGER, _LEDGER_DECODER, chain or Chain()))

    def note(self, entry: LedgerEntry) -> None:
        self._extend(LEDGER, self.ledger, [entry])

    def marks(self, chain: Chain | None = None) -> list[Mark]:
        """Oldest first."""
        return list(read_chain(self.folder / MARKS, _MARK_DECODER, chain or Chain()))

    def add_marks(self, marks: Sequence[Mark]) -> None:
        if marks:
            self.note(MarksAdded(format=FORMAT, at=now(), head=self._extend(MARKS, self.marks, marks)))

    def _extend(self, name: str, read: Callable[[Chain], object], records: Iterable[Record]) -> str:
        with self.lock():
            chain = Chain()
            read(chain)
            with closing(ChainWriter(self.folder / name, chain)) as writer:
                for record in records:
                    writer.append(record)
            return chain.digest

    def _claim(self, number: int) -> BaseFileLock:
        lock = FileLock(self.scratch(f"{number}.lock"), thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise CasebookError(
                f"Another casebook command is working on run {number}. Wait for it to end."
            ) from None
        return lock

    def _stamp(self, number: int) -> str:
        status = self.path_of(number).stat()
        return f"{__version__} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"

    def _summary(self, number: int) -> RunSummary:
        stamp = self._stamp(number)
        cached = self._summaries.get(number)
        if cached is None or cached.stamp != stamp:
            with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError):
                data = self.scratch(f"{number}.summary").read_bytes()
                cached = self._summaries[number] = msgspec.json.decode(data, type=_Cached)
        if cached is None or cached.stamp != stamp:
            cached = _Cached(stamp, summary_of(self.load(number)))
            self._remember(number, cached)
        return cached.summary

    def _remember(self, number: int, cached: _Cached) -> None:
        self._summaries[number] = cached
        with suppress(OSError):  # a cache that is missing or half written is made again
            self.scratch(f"{number}.summary").write_bytes(msgspec.json.encode(cached))
