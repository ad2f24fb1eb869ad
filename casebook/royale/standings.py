"""From a round's finished runs to its ranking, and who goes out."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from casebook.analysis.metrics import peer_score_of
from casebook.analysis.pass_rates import headline
from casebook.analysis.peers import by_tests, correctness
from casebook.analysis.ranking import merit, places
from casebook.history.run import Run
from casebook.history.summary import RunSummary
from casebook.history.tournaments import RoundBegun, RoundDecided, Standing
from casebook.prompts import total_usage


class _Contender(Struct):
    assured: float | None = None
    peer_score: float | None = None
    cost_per_answer: float | None = None
    time_per_answer: float | None = None
    complete: bool = True


_CRITERIA = {
    "correctness": "assured",
    "peer_score": "peer_score",
    "cost": "cost_per_answer",
    "wall_time": "time_per_answer",
}


def standing_of(run: Run, summary: RunSummary) -> Standing:
    """What a provider's fault wasted is no part of the cost, as it says nothing of the model."""
    outcomes = [
        by_tests(run, outcome) for outcome in headline(summary.outcomes) if outcome.status != "excluded"
    ]
    usage = total_usage(run.answers[outcome.key].attempt.usage for outcome in outcomes)
    return Standing(
        model=run.header.model,
        run=run.header.number,
        run_id=run.header.id,
        digest=summary.digest,
        correctness=correctness(run, summary),
        peer_score=peer_score_of(run, outcomes),
        cost_usd=None if usage.cost_usd is None else round(usage.cost_usd, 10),
        wall_ms=usage.latency_ms,
        answers=len(outcomes),
        undecided=sum(outcome.status == "undecided" for outcome in outcomes),
    )


def decide(begun: RoundBegun, standings: Sequence[Standing]) -> RoundDecided:
    """The last goes out, unless it shares its place."""
    pairs = sorted(zip(_contenders(standings), standings, strict=True), key=lambda pair: merit(pair[0]))
    ranks = places([merit(contender) for contender, _ in pairs])
    ranked = [replace(standing, rank=rank) for (_, standing), rank in zip(pairs, ranks, strict=True)]
    alone = ranks[-1] != ranks[-2]
    return RoundDecided(
        tournament=begun.tournament,
        round=begun.round,
        standings=ranked,
        eliminated=ranked[-1].model if alone else None,
        decided_by=_first_difference(pairs[-2][0], pairs[-1][0]) if alone else None,
    )


def _contenders(standings: Sequence[Standing]) -> list[_Contender]:
    """Split judges can leave a model with no correctness. That is no failure, so it counts for nobody."""
    known = all(each.correctness is not None for each in standings)
    if not known and any(each.peer_score is None for each in standings):
        return [_Contender() for _ in standings]
    return [
        _Contender(
            each.correctness if known else None,
            each.peer_score,
            None if each.cost_usd is None else each.cost_usd / each.answers,
            None if each.wall_ms is None else each.wall_ms / each.answers,
        )
        for each in standings
    ]


def _first_difference(above: _Contender, last: _Contender) -> str:
    return next(
        name
        for name, field in _CRITERIA.items()
        if merit(replace(above, **{field: getattr(last, field)})) != merit(above)
    )
