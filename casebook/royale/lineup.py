"""Which tournament a call means, and which options its next round is played with."""

from collections.abc import Collection
from typing import Any, cast

from casebook.errors import CasebookError
from casebook.history.hash_chain import Chain
from casebook.history.journal import RESTORE
from casebook.history.store import History
from casebook.history.tournaments import LOG, Tournament, read_tournaments
from casebook.options import (
    JudgeOptions,
    LayoutOptions,
    ModelOptions,
    RunOptions,
    SamplingOptions,
    names,
    options_of,
)
from casebook.planning.option_precedence import overlay

ANEW = "To start another tournament, add --restart or a new --name."


def tournaments_of(history: History) -> list[Tournament]:
    """Without the rounds that never got a run, because of a kill or a provider's refusal."""
    chain = Chain()
    tournaments = read_tournaments(history, chain)
    if chain.damage:
        raise CasebookError(f"{history.folder / LOG}: {chain.damage}. {RESTORE}")
    commands = {summary.header.command for summary in history.summaries()}
    for tournament in tournaments:
        tournament.rounds = [
            each for each in tournament.rounds if each.decided or each.begun.command in commands
        ]
    return [tournament for tournament in tournaments if tournament.rounds]


def chosen(tournaments: Collection[Tournament], name: str | None) -> Tournament | None:
    """The latest of that name or number, or with no name the one played most lately."""
    matches = [each for each in tournaments if name in (None, each.name)]
    matches = matches or [each for each in tournaments if name == str(each.number)]
    return matches[-1] if matches else None


def check_lineup(tournament: Tournament, flags: RunOptions) -> None:
    given, first = set(names(flags.get("model"))), tournament.rounds[0].begun.options
    if given and given not in (set(first["model"]), set(tournament.survivors)):
        raise CasebookError(
            f"This tournament's lineup is {', '.join(tournament.lineup)}, and --model names another. "
            f"Leave --model out to go on with it. {ANEW}"
        )


def carried_over(tournament: Tournament, flags: RunOptions) -> RunOptions:
    """The flags of the tournament's last round, under those of this call."""
    last = tournament.rounds[-1].begun.options
    # An endpoint or a judge that is only named again keeps what goes with it.
    changed = cast(RunOptions, {name: value for name, value in flags.items() if value != last.get(name)})
    return overlay(changed, last) | flags | RunOptions(model=last["model"])


def lasting(options: RunOptions) -> dict[str, Any]:
    """The rest belong to one call: the cases, the limits, the workbook, and consent to run unconfined."""
    declared = options_of(ModelOptions, JudgeOptions, SamplingOptions, LayoutOptions)
    return {name: value for name, value in options.items() if name in declared and not declared[name].consent}
