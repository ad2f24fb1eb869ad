"""Two copies in one folder, as a sync service leaves them, sorted back into whole copies.

The service picks a winner file by file, so the ledger may be one person's and the journal beside it the
other's. Each ledger says which journals were its own.
"""

import hashlib
import itertools
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from casebook.context import Context
from casebook.errors import CasebookError
from casebook.files import patiently, replacing
from casebook.history import frozen, journal, placement, tournaments
from casebook.history.hash_chain import FORMAT, Chain, now
from casebook.history.journal import DamagedJournal
from casebook.history.ledger import MarksAdded, RunClosed
from casebook.history.store import LEDGER, MARKS, History
from casebook.history.stray_copies import copies_of, stray_copies, stray_journals
from casebook.merging.other_copy import CONFIRMATIONS, OtherCopy, are_related, is_inside, workbooks_of
from casebook.merging.runs import Recorded, recorded_at
from casebook.sheets.locations import is_url

_SAYS_CONFLICT = re.compile(r"conflict|conflit|konflikt|冲突|衝突|競合", re.IGNORECASE)


class ConflictedCopies:
    def __init__(self, context: Context, scratch: Path) -> None:
        self._context, self._history = context, context.history
        self._folders = (scratch / str(count) for count in itertools.count())
        self._side = self._history.side(CONFIRMATIONS)
        self._strays = stray_copies(self._history.folder) + stray_copies(self._side.folder)
        # `bank-LAPTOP.xlsx` is a conflicted copy only if there is a `ledger-LAPTOP.jsonl` to say so.
        self._endings = {re.sub(r"^[a-z]+", "", path.stem) for path in self._strays} - {""}
        self._whole_versions: dict[Path, Path] = {}

    def copies(self) -> Iterator[OtherCopy]:
        yield from self._versions()
        for history in self._copied_histories():
            yield OtherCopy(history.name, history)
        for label, history in self._sorted_out(self._history):
            yield OtherCopy(label, history, intermixed=True)
        for label, side in self._sorted_out(self._side, always=bool(self._strays)):
            yield OtherCopy(label, History(side.root, self._history.name), intermixed=True)
        yield from self._workbooks()

    def vouch_for_marks(self) -> None:
        """The ledger that won may vouch for the log of marks that lost, which has now been taken in."""
        log = self._history.folder / MARKS
        chain, held = journal.digests_in(log)
        merged = {line for copy in copies_of(log) for line in journal.digests_in(copy)[1]} - held
        added = [entry for entry in self._history.ledger() if isinstance(entry, MarksAdded)]
        heads = {entry.head for entry in added} - {head for entry in added for head in entry.took_in}
        if took_in := tuple(sorted(heads & merged)):
            self._history.note(MarksAdded(format=FORMAT, at=now(), head=chain.digest, took_in=took_in))

    def put_away(self) -> None:
        """Once all is taken in. People's workbooks stay where they are."""
        for folder, whole in self._whole_versions.items():
            self._make_whole(folder, whole)
        chain = Chain(digests=set())
        tournaments.read_tournaments(self._history, chain)
        for scores in self._history.folder.glob(f"{tournaments.FOLDER}/*/*/{tournaments.SCORES}"):
            is_foreign = self._strays and tournaments.digest_in(scores) not in (chain.digests or ())
            if is_foreign or copies_of(scores):  # it is written again from the runs
                self._set_aside(scores.parent)
        histories = [history.folder for history in self._copied_histories()]
        casefile = self._context.casefile
        is_bank = self._context.is_json and Path(self._context.location) == casefile
        case_files = [
            path
            for path in (copies_of(casefile) if self._strays and not is_bank else ())
            if self._is_copy(path.stem, casefile.stem)
            and not self._history.folder.with_name(path.stem).exists()
        ]
        placements = [
            copy for path in self._strays for copy in copies_of(path.with_name(placement.FILE_NAME))
        ]
        for path in (*case_files, *self._strays, *placements, *histories):
            self._set_aside(path)

    def _copied_histories(self) -> Iterator[History]:
        """A name is too little to go by, since another bank may have it. A copy also has some of our runs."""
        for folder in sorted(self._history.folder.parent.glob("*/")):
            other = History(self._history.root, folder.name)
            if self._is_copy(folder.name, self._history.name) and are_related(other, self._history):
                yield other

    def _is_copy(self, name: str, original: str) -> bool:
        ending = name.removeprefix(original)
        is_marked = re.match(r"\s*[(（]|[-_.](sync-)?conflict|-.*冲突", ending) and _SAYS_CONFLICT.search(
            ending
        )
        return ending != name and bool(is_marked or ending in self._endings)

    def _workbooks(self) -> Iterator[OtherCopy]:
        context = self._context
        for location in dict.fromkeys([context.location, *context.score_workbooks()]):
            for path in [] if is_url(location) else copies_of(Path(location)):
                if self._is_copy(path.stem, Path(location).stem):
                    empty = History(next(self._folders), self._history.name)
                    bank = path if location == context.location else None
                    yield OtherCopy(path.name, empty, bank, workbooks_of(empty, path))

    def _sorted_out(self, history: History, always: bool = False) -> Iterator[tuple[str, History]]:
        """A whole history for each ledger, each other log and each journal that no ledger knows."""
        is_moved = [header.number for header in history.headers()] != history.numbers()
        if not (stray_copies(history.folder) or is_moved or (always and history.numbers())):
            return
        runs = list(self._journals(history))
        ledgers = [history.folder / LEDGER, *copies_of(history.folder / LEDGER)]
        sides = [self._laid_out(history, {LEDGER: ledger}) for ledger in ledgers]
        closed = [[entry for entry in side.ledger() if isinstance(entry, RunClosed)] for side in sides]
        anyones = {entry.run_id for entries in closed for entry in entries}
        chosen = [_runs_of(entries, runs, anyones) for entries in closed]
        for ledger, side, own in zip(ledgers, sides, chosen, strict=True):
            yield _label(ledger), _with_runs(side, own)
        for run in runs:
            if not any(own.get(run.header.number) is run for own in chosen):
                own = chosen[0] | {run.header.number: run}
                yield _label(run.path), _with_runs(self._laid_out(history, {}), own)
        for name in (MARKS, tournaments.LOG):
            for log in copies_of(history.folder / name):
                side, content = self._laid_out(history, {name: log}), log.read_bytes()
                # It goes with the journals that it names most of, by their ids, commands and digests.
                own = max(chosen, key=lambda own: sum(_mentions(content, run) for run in own.values()))
                yield _label(log), _with_runs(side, own)

    def _journals(self, history: History) -> Iterator[Recorded]:
        """Each is linked into a folder of its own, with the placement that goes with it."""
        for path in [*map(history.path_of, history.numbers()), *stray_journals(history.folder)]:
            try:
                written = journal.read_header(path, as_written=True)
            except DamagedJournal as error:
                if path.name == journal.FILE_NAME and path.parent.name.isdigit():
                    continue
                raise CasebookError(f"{error} Or move it away, if it is a sync that never ended.") from None
            folder = next(self._folders)
            _link(path, folder / journal.FILE_NAME)
            own = path.with_name(placement.FILE_NAME)
            for candidate in (own, *copies_of(own)):
                _link(candidate, folder / placement.FILE_NAME)
                if (found := placement.read_placement(folder)) and found.journal_id == written.id:
                    break
                (folder / placement.FILE_NAME).unlink(missing_ok=True)
            yield recorded_at(folder / journal.FILE_NAME)

    def _laid_out(self, history: History, logs: Mapping[str, Path]) -> History:
        side = History(next(self._folders), history.name)
        side.folder.mkdir(parents=True)
        for name, path in logs.items():
            if path.is_file():
                shutil.copyfile(path, side.folder / name)  # not linked, since ours is appended to
        return side

    def _versions(self) -> Iterator[OtherCopy]:
        """Each manifest says by their hashes which files are its version's."""
        history = self._history
        for folder in frozen.version_folders(history.root, history.name):
            manifests = copies_of(folder / frozen.MANIFEST)
            files = {_hash(path): path for path in folder.rglob("*") if manifests and path.is_file()}
            for manifest in [folder / frozen.MANIFEST, *manifests] if manifests else ():
                root = next(self._folders)
                whole = root / frozen.FOLDER / history.name / folder.name
                _link(manifest, whole / frozen.MANIFEST)
                for name, frozen_hash in frozen.read_manifest(whole).files.items():
                    if frozen_hash in files and is_inside(name):
                        _link(files[frozen_hash], whole / name)
                self._whole_versions.setdefault(folder, whole)
                yield OtherCopy(_label(manifest), History(root, history.name))

    def _make_whole(self, folder: Path, whole: Path) -> None:
        manifest = frozen.read_version(whole)[0]
        for name, frozen_hash in manifest.files.items():
            if not (folder / name).is_file() or _hash(folder / name) != frozen_hash:
                with replacing(folder / name) as stream:
                    stream.write((whole / name).read_bytes())
        kept = {*manifest.files, frozen.MANIFEST, ".gitattributes"}
        present = [path for path in folder.rglob("*") if path.is_file()]
        for path in sorted(present, key=lambda path: path.name.startswith("manifest")):
            if path.relative_to(folder).as_posix() not in kept:
                self._set_aside(path)

    def _set_aside(self, path: Path) -> None:
        if path.exists():
            place = self._history.scratch("merged-copies") / os.urandom(4).hex() / path.name
            place.parent.mkdir(parents=True)
            patiently(lambda: shutil.move(path, place))
            with suppress(OSError):
                path.parent.rmdir()  # only if that left it empty


def _runs_of(closed: Sequence[RunClosed], runs: Sequence[Recorded], anyones: set[str]) -> dict[int, Recorded]:
    """The journals that a ledger closed, and for other numbers one that no ledger knows."""
    heads = {(entry.run, entry.run_id): entry.head for entry in closed}
    ranked = []
    for run in reversed(runs):  # of equals, the first wins
        head = heads.get((run.header.number, run.header.id))
        if head or run.header.id not in anyones:
            ranked.append(((head == run.chain.digest, head in run.digests, head is not None), run))
    return {run.header.number: run for _, run in sorted(ranked, key=lambda pair: pair[0])}


def _mentions(log: bytes, run: Recorded) -> int:
    return sum(word.encode() in log for word in (run.header.id, run.header.command, run.chain.digest))


def _with_runs(side: History, runs: Mapping[int, Recorded]) -> History:
    for number, run in runs.items():
        for name in (journal.FILE_NAME, placement.FILE_NAME):
            _link(run.path.with_name(name), side.path_of(number).with_name(name))
    return side


def _link(source: Path, target: Path) -> None:
    """A second name costs nothing, and still shows the old content once the file is replaced."""
    if source.is_file():
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(source, target)
        except OSError:
            shutil.copyfile(source, target)


def _label(path: Path) -> str:
    return f"{path.name} #{_hash(path)[:4]}" if path.is_file() else path.name


def _hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
