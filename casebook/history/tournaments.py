"""A bank's log of tournaments. It is a stored format: add fields with defaults, and rename none."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from casebook.history.hash_chain import FORMAT, Chain, ChainWriter, now, read_chain
from casebook.history.journal import RESTORE
from casebook.history.records import AnswerConfig
from casebook.history.store import History

LOG, FOLDER, SCORES = "royale.jsonl", "royale", "scores.json"


class Standing(Struct, kw_only=True):
    """A model in one round. Equals share a rank. The cost and the time are the model's, not its judges'."""

    rank: int = 0
    model: str
    run: int
    run_id: str
    digest: str  # of the run's journal
    correctness: float | None
    peer_score: float | None
    cost_usd: float | None
    wall_ms: int | None
    answers: int
    undecided: int


class _TournamentEntry(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    at: str = msgspec.field(default_factory=now)
    tournament: str  # its id
    round: int


class RoundBegun(_TournamentEntry, frozen=True, kw_only=True, tag="round begun"):
    """Written before the round's runs are, so that no kill can leave a paid run that no round knows of."""

    number: int
    name: str | None
    lineup: list[str]
    options: dict[str, Any]  # the flags that later rounds keep
    command: str  # in the headers of the round's runs
    answer_configs: list[AnswerConfig] = msgspec.field(name="askings")  # one for each model that plays


class RoundDecided(_TournamentEntry, frozen=True, kw_only=True, tag="round decided"):
    standings: list[Standing]  # the best first
    eliminated: str | None
    decided_by: str | None  # what parted the last from the one above


class RoundShown(_TournamentEntry, frozen=True, kw_only=True, tag="round shown"):
    """Its files are written, and its tab if one was wanted."""

    review: str  # from the workspace
    tab: str | None = None
    workbook: str | None = None


Entry = RoundBegun | RoundDecided | RoundShown
_DECODER: "msgspec.json.Decoder[Entry]" = msgspec.json.Decoder(Entry)


class Round(Struct):
    begun: RoundBegun
    decided: RoundDecided | None = None
    shown: RoundShown | None = None
    digest: str = ""  # of the line that decided it


class Tournament(Struct):
    id: str
    number: int
    name: str | None
    lineup: list[str]
    rounds: list[Round]

    @property
    def decisions(self) -> list[RoundDecided]:
        return [each.decided for each in self.rounds if each.decided]

    @property
    def survivors(self) -> list[str]:
        out = {decision.eliminated for decision in self.decisions}
        return [model for model in self.lineup if model not in out]

    @property
    def winner(self) -> str | None:
        return self.survivors[0] if len(self.survivors) == 1 else None


class _Scores(Struct):
    digest: str


def read_tournaments(history: History, chain: Chain) -> list[Tournament]:
    """The one played most lately comes last. A round that was begun again replaces the earlier start."""
    found: dict[str, Tournament] = {}
    for entry in read_chain(history.folder / LOG, _DECODER, chain):
        tournament = found.pop(entry.tournament, None)
        if isinstance(entry, RoundBegun):
            tournament = tournament or Tournament(
                entry.tournament, entry.number, entry.name, entry.lineup, []
            )
            tournament.rounds[entry.round - 1 :] = [Round(entry)]
        elif tournament is None:
            continue
        else:
            about = tournament.rounds[min(entry.round, len(tournament.rounds)) - 1]
            if isinstance(entry, RoundDecided):
                about.decided = msgspec.structs.replace(entry, standings=history.renumbered(entry.standings))
                about.digest = chain.digest
            else:
                about.shown = entry
        found[tournament.id] = tournament
    return list(found.values())


def append(history: History, entry: Entry) -> str:
    """Returns the new line's digest."""
    with history.lock():
        chain = Chain()
        read_tournaments(history, chain)
        with closing(ChainWriter(history.folder / LOG, chain)) as writer:
            writer.append(entry)
        return chain.digest


def changes_in_log(history: History, chain: Chain) -> Iterator[str]:
    """`chain` holds the log's digests. Each round's scores file vouches for the line that decided it."""
    log = history.folder / LOG
    if chain.damage:
        yield f"{log}: {chain.damage}. {RESTORE}"
        return
    for path in sorted(history.folder.glob(f"{FOLDER}/*/*/{SCORES}")):
        if (digest := digest_in(path)) is None:
            yield f"{path} cannot be read. {RESTORE}"
        elif digest not in (chain.digests or ()):
            yield f"{log} was removed, cut short or rewritten: {path} shows a digest that it lacks. {RESTORE}"
            return


def digest_in(path: Path) -> str | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Scores).digest
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
