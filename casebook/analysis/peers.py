"""What peers made of each other's answers: the peer score, correctness, and each model's bias to its own."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from statistics import fmean, median

from msgspec import Struct
from msgspec.structs import replace

from casebook.analysis.marked_verdicts import standing_verdict
from casebook.analysis.pass_rates import headline, tally
from casebook.history.run import Run
from casebook.history.summary import Outcome, RunSummary

_Scores = Mapping[str, float]  # of one answer, by judge
_Gaps = dict[tuple[str, str], float]  # how far the first judge scores above the second


class Bias(Struct, frozen=True):
    """In points out of 100. Leniency, and so the net bias, is unknown until a model has judged another."""

    model: str
    raw: float  # how far it scores its own answers above what fair peers give them
    leniency: float | None  # how far it scores other models' answers above what the middle judge does
    net: float | None  # the part of the raw bias that its leniency does not explain
    answers: int  # of its own, that were scored


def peer_score(run: Run) -> float | None:
    """The mean over cases of each answer's median without its author. One that the tests stopped has 0."""
    if not run.header.grading.peers:
        return None
    cases = [snapshot.case for snapshot in run.cases.values()]
    cases = [case for case in cases if not case.synthetic] or cases
    counted = {case.id for case in cases if case.coding or case.needs_judge}
    scores: dict[str, list[float]] = {}
    for (case_id, _), grade in run.grades.items():
        if case_id in counted and grade.assessment.score is not None:
            scores.setdefault(case_id, []).append(grade.assessment.score)
    return round(fmean(map(fmean, scores.values())), 2) if scores else None


def correctness(run: Run, summary: RunSummary) -> float | None:
    """The pass rate of a run with its marks applied, where no judge has a say in a coding case."""
    return tally([by_tests(run, outcome) for outcome in headline(summary.outcomes)]).pass_rate


def by_tests(run: Run, outcome: Outcome) -> Outcome:
    """The outcome with the status that its hidden tests give it, if it has any and nobody overruled them."""
    program = run.programs.get(outcome.key)
    if program is None or standing_verdict(outcome.marks):
        return outcome
    return replace(outcome, status="pass" if program.accepted else "fail")


def self_bias(runs: Sequence[Run]) -> list[Bias]:
    """One for each model that peers judged in `runs`, in the order of the runs."""
    by_author: dict[str, list[_Scores]] = {}
    for run in runs:
        author = run.header.model
        for grade in run.grades.values() if run.header.grading.peers else ():
            if author in (scores := grade.assessment.judge_scores):
                by_author.setdefault(author, []).append(scores)
    return biases(by_author)


def biases(by_author: Mapping[str, Sequence[_Scores]]) -> list[Bias]:
    """From every judge's score of each author's answers, the author's own included."""
    leniency = _leniency(_gaps(by_author))
    return [_bias(author, answers, leniency) for author, answers in by_author.items()]


def _gaps(by_author: Mapping[str, Sequence[_Scores]]) -> _Gaps:
    """Two judges are compared only on answers that neither wrote, where no self-bias can come in."""
    differences: dict[tuple[str, str], list[float]] = {}
    for author, answers in by_author.items():
        for scores in answers:
            for one, other in permutations(scores.keys() - {author}, 2):
                differences.setdefault((one, other), []).append(scores[one] - scores[other])
    seen = {pair: fmean(values) for pair, values in differences.items()}
    judges = {one for one, _ in seen}
    # Two finalists wrote all the answers, so they can be compared only through a third judge.
    inferred: dict[tuple[str, str], list[float]] = {}
    for one, between, other in permutations(judges, 3):
        if (one, between) in seen and (between, other) in seen:
            inferred.setdefault((one, other), []).append(seen[one, between] + seen[between, other])
    return {pair: fmean(values) for pair, values in inferred.items()} | seen


def _leniency(gaps: _Gaps) -> dict[str, float]:
    """Each judge's gap to the middle judge, who may be itself. One soft judge makes no other look harsh."""
    spread: dict[str, list[float]] = {}
    for (judge, _), gap in gaps.items():
        spread.setdefault(judge, [0]).append(gap)
    return {judge: median(values) for judge, values in spread.items()}


def _bias(author: str, answers: Sequence[_Scores], leniency: Mapping[str, float]) -> Bias:
    own = fmean(scores[author] for scores in answers)
    fair = _on_scale(fmean(_fair_score(scores, scores.keys() - {author}, leniency) for scores in answers))
    if author not in leniency:
        return Bias(author, _rounded(own - fair), None, None, len(answers))
    expected = _on_scale(fair + leniency[author])
    return Bias(
        author, _rounded(own - fair), _rounded(leniency[author]), _rounded(own - expected), len(answers)
    )


def _fair_score(scores: _Scores, peers: Iterable[str], leniency: Mapping[str, float]) -> float:
    """By the half of the peers that is nearest the middle, since the median of two resists no outlier."""
    offsets = {peer: leniency.get(peer, 0) for peer in peers}
    limit = median(map(abs, offsets.values()))
    return median(scores[peer] - offset for peer, offset in offsets.items() if abs(offset) <= limit)


def _on_scale(score: float) -> float:
    return min(max(score, 0), 100)


def _rounded(points: float) -> float:
    return round(points, 2) or 0.0  # never -0.0
