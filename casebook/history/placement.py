"""Where a run that came from another copy stands in this history. It is a stored format.

A journal never changes, so the numbers in its header stay those of the copy that made it. This file lies
beside it and gives the numbers that hold here, and every digest that vouches for the journal stays true.
"""

from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from casebook.history.hash_chain import FORMAT, Chain, read_chain, start_chain
from casebook.history.records import RunHeader

FILE_NAME = "placement.jsonl"


class Placement(Struct, frozen=True, kw_only=True, tag="placement"):
    format: int = FORMAT
    journal_id: str  # the id in the journal's header
    id: str  # another, if two copies each finished the run in their own way
    number: int
    command: str
    regrade_of: int | None
    origin: int | None
    baseline: int | None
    default_baseline: int | None
    frozen: str | None
    files: str
    scores: str | None

    def applied_to(self, header: RunHeader) -> RunHeader:
        return replace(
            header,
            id=self.id,
            number=self.number,
            command=self.command,
            regrade_of=self.regrade_of,
            origin=self.origin,
            default_baseline=self.default_baseline,
            frozen=self.frozen,
            grading=replace(header.grading, files=self.files),
            controls=replace(header.controls, baseline=self.baseline, scores=self.scores),
        )


_DECODER = msgspec.json.Decoder(Placement)


def read_placement(folder: Path) -> Placement | None:
    """An edited one does not count, so the run shows as one that was moved by hand."""
    chain = Chain()
    found = list(read_chain(folder / FILE_NAME, _DECODER, chain))
    return found[0] if found and not chain.damage else None


def write_placement(folder: Path, placement: Placement) -> None:
    start_chain(folder / FILE_NAME, [placement])
