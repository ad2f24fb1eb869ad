"""The history of one bank: its runs' journals, its marks and its ledger."""

import itertools
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import BaseFileLock, FileLock, Timeout
from msgspec import Struct

from casebook.errors import CasebookError
from casebook.history import placement
from casebook.history.hash_chain import (
    FORMAT,
    Chain,
    ChainWriter,
    now,
    read_chain,
    refuse_if_conflicted,
    start_chain,
)
from casebook.history.journal import (
    FILE_NAME,
    RESTORE,
    DamagedJournal,
    Journal,
    digests_in,
    read_header,
    read_journal,
)
from casebook.history.ledger import MERGED_FORMAT, LedgerEntry, MarksAdded, RunClosed
from casebook.history.marks import MERGED, Mark, in_order
from casebook.history.placement import Placement, read_placement
from casebook.history.records import Answer, CaseSnapshot, RunHeader
from casebook.history.run import Run
from casebook.history.summary import RunSummary, summary_of
from casebook.text import digest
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
    """`bank_folder` is where its bank lies in the workspace, if it does."""

    def __init__(
        self,
        root: Path,
        name: str,
        notify: Callable[[str], None] = lambda message: None,
        bank_folder: str | None = None,
    ) -> None:
        self.root = root
        self._bank_folder = bank_folder
        self.name = name
        self.folder = root / "runs" / name
        self._notify = notify
        self._summaries: dict[int, _Cached] = {}
        self._ledger: tuple[bytes, list[LedgerEntry]] = b"", []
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
        names = self._folders_with(FILE_NAME)
        return sorted(int(name) for name in names if name.isascii() and name.isdigit() and name[0] != "0")

    def path_of(self, number: int) -> Path:
        return self.folder / str(number) / FILE_NAME

    def load(self, number: int) -> Run:
        return read_journal(self.path_of(number))

    def headers(self) -> Iterator[RunHeader]:
        """Of every run that has one, without reading the rest."""
        for number in self.numbers():
            with suppress(DamagedJournal):
                yield read_header(self.path_of(number))

    def placements(self) -> list[Placement]:
        """Of the runs that came from other copies."""
        folders = (self.folder / name for name in self._folders_with(placement.FILE_NAME))
        found = (read_placement(folder) for folder in folders if (folder / FILE_NAME).is_file())
        return [each for each in found if each]

    def renumbered(self, records: Iterable[Record]) -> list[Record]:
        """Records that name a run by its id, with the number that it has here."""
        numbers = {each.id: each.number for each in self.placements()}
        if not numbers:
            return list(records)
        return [
            msgspec.structs.replace(record, run=number)
            if (number := numbers.get(getattr(record, "run_id", "")))
            else record
            for record in records
        ]

    def branches(self) -> dict[str, str]:
        """Where two copies each finished one run: the id here of every digest that only one branch has."""
        placements = self.placements()
        forked = {each.journal_id for each in placements if each.id != each.journal_id}
        owners: dict[str, str | None] = {}
        for header in self.headers() if forked else ():
            path = self.path_of(header.number)
            if path.is_file() and read_header(path, as_written=True).id in forked:
                for line in digests_in(path)[1]:
                    owners[line] = None if line in owners else header.id
        return {line: run_id for line, run_id in owners.items() if run_id}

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
            chain = Chain()
            closed = [entry.run for entry in self.ledger(chain) if isinstance(entry, RunClosed)]
            refuse_if_conflicted(self.folder / LEDGER, chain)
            last = max([0, *self.numbers(), *closed])
            number = next(number for number in itertools.count(last + 1) if number not in taken)
            header = msgspec.structs.replace(
                plan.header, number=number, bank_folder=self._bank_folder, default_baseline=msgspec.UNSET
            )
            lock, path = self.claim(number), self.path_of(number)
            path.with_name(placement.FILE_NAME).unlink(missing_ok=True)  # left by a merge that was killed
            run = Run(header, start_chain(path, itertools.chain([header], plan.cases, plan.answers)))
        for snapshot in plan.cases:
            run.apply(snapshot)
        for answer in plan.answers:
            run.apply(answer)
        return Journal(path, run, lock)

    def reopen(self, number: int) -> Journal:
        lock, path = self.claim(number), self.path_of(number)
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
        """A command asks for it dozens of times, so it is decoded again only when its bytes have changed."""
        path, content = self.folder / LEDGER, None
        with suppress(OSError):
            content = None if chain else path.read_bytes()
        if content is not None and content == self._ledger[0]:
            return self.renumbered(self._ledger[1])
        chain = chain or Chain()
        entries = list(read_chain(path, _LEDGER_DECODER, chain, MERGED_FORMAT))
        if content is not None and chain.size == len(content):
            self._ledger = content, entries
        return self.renumbered(entries)

    def note(self, *entries: LedgerEntry) -> None:
        self._extend(LEDGER, self.ledger, entries)

    def raise_format(self) -> None:
        """Before the first placement. A damaged ledger is not sealed anew, which would hide the damage."""
        with self.lock():
            chain = Chain()
            first, *rest = self.ledger(chain) or [MarksAdded(format=FORMAT, at=now(), head="")]
            if first.format < MERGED_FORMAT and not chain.damage:
                start_chain(
                    self.folder / LEDGER, [msgspec.structs.replace(first, format=MERGED_FORMAT), *rest]
                )

    def marks(self, chain: Chain | None = None) -> list[Mark]:
        """Oldest first. A log that was edited is flagged."""
        chain = chain or Chain(digests=set())
        marks = self.renumbered(self.logged_marks(chain))
        if damage := self._damage_of_marks(chain):
            self._notify(f"{self.folder / MARKS}: {damage}, so the marks are unsound. {RESTORE}")
        return in_order(marks) if any(mark.source.startswith(MERGED) for mark in marks) else marks

    def logged_marks(self, chain: Chain) -> list[Mark]:
        """Line for line."""
        return list(read_chain(self.folder / MARKS, _MARK_DECODER, chain))

    def marks_damage(self) -> str | None:
        """The first sign that the log of marks is not as it was written."""
        chain = Chain(digests=set())
        self.logged_marks(chain)
        return self._damage_of_marks(chain)

    def add_marks(self, marks: Sequence[Mark]) -> None:
        if marks:
            head = self._extend(MARKS, self.logged_marks, marks)
            self.note(MarksAdded(format=FORMAT, at=now(), head=head))

    def _damage_of_marks(self, chain: Chain) -> str | None:
        if chain.damage or chain.digests is None:
            return chain.damage
        added = [entry for entry in self.ledger() if isinstance(entry, MarksAdded)]
        heads = {entry.head for entry in added} - {head for entry in added for head in entry.took_in} - {""}
        if heads <= chain.digests:
            return None
        # Another command may have added marks since `chain` was read.
        return None if heads <= digests_in(self.folder / MARKS)[1] else "marks were removed or rewritten"

    def _extend(self, name: str, read: Callable[[Chain], object], records: Iterable[Record]) -> str:
        with self.lock():
            chain = Chain()
            read(chain)
            with closing(ChainWriter(self.folder / name, chain)) as writer:
                for record in records:
                    writer.append(record)
            return chain.digest

    def claim(self, number: int) -> BaseFileLock:
        """The lock of a journal's one writer, already held."""
        lock = FileLock(self.scratch(f"{number}.lock"), thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise CasebookError(
                f"Another casebook command is working on run {number}. Wait for it to end."
            ) from None
        return lock

    def _folders_with(self, file_name: str) -> list[str]:
        """With plain strings, which are several times as fast as `glob` over a year's runs."""
        folder = os.fspath(self.folder)
        try:
            names = os.listdir(folder)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return []
        return [name for name in names if os.path.exists(f"{folder}/{name}/{file_name}")]

    def _stamp(self, number: int) -> str:
        folder = f"{self.folder}/{number}"
        status, placed = os.stat(f"{folder}/{FILE_NAME}"), b""
        with suppress(FileNotFoundError), open(f"{folder}/{placement.FILE_NAME}", "rb") as stream:
            placed = stream.read()
        return f"{__version__} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {digest(placed)}"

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
