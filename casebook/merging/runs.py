"""Taking in runs. A journal is copied byte for byte, and a placement beside it gives its numbers here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from casebook.analysis.baselines import baseline_of
from casebook.audit.confirmation import pair_name
from casebook.errors import CasebookError
from casebook.files import patiently, replacing
from casebook.history.hash_chain import Chain
from casebook.history.journal import DamagedJournal, digests_in, read_header
from casebook.history.ledger import RunClosed
from casebook.history.placement import Placement, read_placement, write_placement
from casebook.history.records import RunHeader
from casebook.history.store import History
from casebook.history.summary import RunSummary
from casebook.merging.other_copy import OtherCopy, is_inside
from casebook.text import digest

_BLOCK = 2**20


class Recorded(Struct):
    """A journal, known by its digests."""

    path: Path
    header: RunHeader
    journal_id: str
    chain: Chain
    digests: set[str]

    def contains(self, other: "Recorded") -> bool:
        return self.journal_id == other.journal_id and other.chain.digest in self.digests


class Match(Struct):
    """One of the other copy's runs, and what it is here."""

    theirs: Recorded
    number: int
    id: str
    change: Literal["added", "finished"] | None  # finished: the other copy had got further with it


VersionOf = Callable[[Recorded], tuple[str | None, str]]  # a run's frozen version here, and its folder


def recorded_at(path: Path) -> Recorded:
    return Recorded(path, read_header(path), read_header(path, as_written=True).id, *digests_in(path))


def recorded_in(history: History) -> dict[int, Recorded]:
    """Those whose header can be read."""
    found = {}
    for number in history.numbers():
        with suppress(DamagedJournal):
            found[number] = recorded_at(history.path_of(number))
    return found


def match_runs(history: History, copy: OtherCopy, theirs: History, on_tabs: Mapping[int, str]) -> list[Match]:
    """Nothing is written. `on_tabs` has the run ids that our workbook shows, by number.

    Runs keep their order, so once one has taken a later number, so do those after it.
    """
    ours, incoming = recorded_in(history), recorded_in(theirs)
    if unread := set(theirs.numbers()) - incoming.keys():
        raise CasebookError(copy.refusal(theirs.path_of(min(unread)), "its first line cannot be read"))
    promised = {**on_tabs, **{e.run: e.run_id for e in history.ledger() if isinstance(e, RunClosed)}}
    used, ids = set(history.numbers()), {each.header.id for each in ours.values()}
    matches, floor = [], 0
    for stated, run in incoming.items():
        if known := _same_run(run, ours):
            matches.append(known)
            if known.change is None:
                continue
        if damage := run.chain.damage or (run.header.number != stated and "it was moved there by hand"):
            raise CasebookError(copy.refusal(run.path, damage))
        if known:
            continue
        run_id = run.header.id if run.header.id not in ids else digest(run.journal_id, run.chain.digest)[:12]
        number = next((n for n, owner in promised.items() if owner == run_id and n not in used), None)
        if number is None:
            is_free = stated > floor and stated not in used and stated not in promised
            number = stated if is_free else max([0, *used, *promised]) + 1
        floor = max(floor, number)
        used.add(number)
        ids.add(run_id)
        matches.append(Match(run, number, run_id, "added"))
    return matches


def take_runs(history: History, matches: Sequence[Match], version_of: VersionOf, *, intermixed: bool) -> None:
    numbers = {match.theirs.header.number: match.number for match in matches}
    listed = [
        RunSummary(each.theirs.header, "", each.theirs.chain.damage, [], None, None) for each in matches
    ]

    def placement(match: Match, numbers: Mapping[int, int], version: tuple[str | None, str]) -> Placement:
        header = match.theirs.header
        baseline = baseline_of(header, listed)
        return Placement(
            journal_id=match.theirs.journal_id,
            id=match.id,
            number=numbers[header.number],
            command=header.command,
            regrade_of=numbers.get(header.regrade_of or 0),
            origin=numbers.get(header.origin or 0),
            baseline=numbers.get(header.controls.baseline or 0),
            default_baseline=numbers[baseline.number] if baseline else None,
            frozen=version[0],
            files=version[1],
            # A path on another machine must not decide where this one writes.
            scores=header.controls.scores if is_inside(header.controls.scores or "") else None,
        )

    for match in matches:
        header = match.theirs.header
        if match.change == "added" or intermixed:
            here = placement(match, numbers, version_of(match.theirs))
            there = placement(match, {each: each for each in numbers}, (header.frozen, header.grading.files))
            _take(history, match, here, is_moved=here != there)
        elif match.change:
            _take(history, match, None, is_moved=False)


def take_confirmations(
    history: History, matches: Sequence[Match], sources: Sequence[Sequence[Match]], runs: Iterable[RunHeader]
) -> None:
    """Each names a pair of `runs`, and one of the two by number. `sources` has each copy's matches."""
    here = {header.number: header for header in runs}
    for match in matches:
        header = match.theirs.header
        pairs = ([m for m in source if m.theirs.header.id in header.command.split("-")] for source in sources)
        pair = next((pair for pair in pairs if len(pair) == 2), [])
        origin = next((each for each in pair if each.theirs.header.number == header.origin), None)
        like = here[origin.number] if origin else header
        placement = Placement(
            journal_id=match.theirs.journal_id,
            id=match.id,
            number=match.number,
            command=pair_name(here[pair[0].number], here[pair[1].number]) if origin else header.command,
            regrade_of=None,
            origin=origin.number if origin else header.origin,
            baseline=None,
            default_baseline=None,
            frozen=like.frozen,
            files=like.grading.files,
            scores=None,
        )
        ours = read_header(history.path_of(match.number)) if match.change != "added" else header
        _take(
            history, match, placement, is_moved=(ours.origin, ours.number) != (placement.origin, match.number)
        )


def take_ledger(history: History, theirs: History, matches: Sequence[Match]) -> None:
    """What the other ledger says of tabs is true only of the other workbook, so that is left."""
    by_id = {match.theirs.header.id: match for match in matches}
    noted = {entry.head for entry in history.ledger() if isinstance(entry, RunClosed)}
    new = [
        replace(entry, run=match.number, run_id=match.id)
        for entry in theirs.ledger()
        if isinstance(entry, RunClosed) and entry.head not in noted and (match := by_id.get(entry.run_id))
    ]
    if new:
        history.note(*new)


def _same_run(run: Recorded, ours: Mapping[int, Recorded]) -> Match | None:
    """One journal is the start of the other. If neither is, each copy paid for its own ending."""
    alike = sorted(ours.items(), key=lambda item: item[1].header.id != run.header.id)
    for number, own in alike:
        if own.contains(run):
            return Match(run, number, own.header.id, None)
    for number, own in alike:
        if run.contains(own) and not own.chain.damage:
            return Match(run, number, own.header.id, "finished")
    return None


def _take(history: History, match: Match, placement: Placement | None, *, is_moved: bool) -> None:
    """The placement comes first, so that a kill never leaves a journal under numbers that are not its own."""
    path = history.path_of(match.number)
    earlier = read_placement(path.parent)
    is_placed = earlier is not None and earlier.journal_id == match.theirs.journal_id
    if placement and (match.change == "added" or (is_moved and not is_placed)):
        write_placement(path.parent, placement)
    if match.change:
        lock = history.claim(match.number)
        try:
            if match.change == "added" or match.theirs.contains(recorded_at(path)):
                _copy_start(match.theirs.path, path, match.theirs.chain.size)
        finally:
            lock.release()


def _copy_start(source: Path, target: Path, size: int) -> None:
    """A run may still be going on there."""
    with replacing(target) as stream, patiently(lambda: source.open("rb")) as original:
        while size and (block := original.read(min(size, _BLOCK))):
            stream.write(block)
            size -= len(block)
