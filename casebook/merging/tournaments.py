"""Taking in tournaments. One that both copies played on becomes two, which share their first rounds."""

from collections.abc import Sequence

from msgspec.structs import replace

from casebook.history.hash_chain import Chain
from casebook.history.store import History
from casebook.history.tournaments import RoundBegun, RoundDecided, Tournament, append, read_tournaments
from casebook.merging.runs import Match
from casebook.text import digest

_Step = RoundBegun | RoundDecided


def take_tournaments(history: History, theirs: History, matches: Sequence[Match]) -> list[int]:
    """Returns the numbers of those that gained something. Their files and tabs are still to be written."""
    by_id = {match.theirs.header.id: match for match in matches}
    changed = []
    for tournament in sorted(read_tournaments(theirs, Chain()), key=lambda each: each.number):
        ours = sorted(read_tournaments(history, Chain()), key=lambda each: each.id != tournament.id)
        steps, played = _steps(theirs, tournament), {each.id: _keys(_steps(history, each)) for each in ours}
        keys = _keys(steps)
        if not steps or any(own[: len(keys)] == keys for own in played.values()):
            continue
        behind = (each for each in ours if (own := played[each.id]) and own == keys[: len(own)])
        target = next(behind, None) or _new(tournament, ours, keys)
        for step in steps[len(played.get(target.id, ())) :]:
            if isinstance(step, RoundBegun):
                append(history, replace(step, tournament=target.id, number=target.number))
                continue
            standings = [
                replace(each, run=match.number, run_id=match.id)
                if (match := by_id.get(each.run_id))
                else each
                for each in step.standings
            ]
            append(history, replace(step, tournament=target.id, standings=standings))
        changed.append(target.number)
    return changed


def _new(tournament: Tournament, ours: Sequence[Tournament], keys: list[str]) -> Tournament:
    numbers = {each.number for each in ours}
    return replace(
        tournament,
        id=digest(keys)[:12] if any(each.id == tournament.id for each in ours) else tournament.id,
        number=max(numbers) + 1 if tournament.number in numbers else tournament.number,
    )


def _steps(history: History, tournament: Tournament) -> list[_Step]:
    """A round that never got a run is no step."""
    commands = {header.command for header in history.headers()}
    played = (each for each in tournament.rounds if each.decided or each.begun.command in commands)
    return [step for each in played for step in (each.begun, each.decided) if step]


def _keys(steps: Sequence[_Step]) -> list[str]:
    return [
        step.command if isinstance(step, RoundBegun) else digest(sorted(s.digest for s in step.standings))
        for step in steps
    ]
