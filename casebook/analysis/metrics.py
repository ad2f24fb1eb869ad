"""What a run's graded answers were like: how often right, how fast, how dear."""

import copy
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, median
from typing import TypeVar, get_args

from msgspec import Struct
from msgspec.structs import asdict, astuple

from casebook.analysis.peers import peer_score
from casebook.analysis.statistics import pass_at
from casebook.cases.case import Case
from casebook.history.run import Run
from casebook.history.summary import Outcome
from casebook.programs.result import ProgramResult, Verdict

Value = TypeVar("Value")
Number = TypeVar("Number", int, float)
_Shape = tuple[int, int]  # how many of a case's samples were graded, and how many passed

_VERDICTS = get_args(Verdict)
_USUAL_TRIES = (1, 2, 3, 5, 10, 20, 50, 100)
_DIFFICULTIES = {"easy": 0, "简单": 0, "medium": 1, "中等": 1, "hard": 2, "困难": 2}


class Metrics(Struct, kw_only=True):
    """Of the samples that passed or failed, after marks. None is unknown, or does not apply."""

    cases: int
    samples: int
    solved: int
    pass_at_1: float | None
    pass_at_k: dict[int, float]
    compile_rate: float | None
    test_pass_ratio: float | None
    verdicts: dict[str, int]
    repair_tries: int | None  # answers that were sent back at least once
    repair_success: float | None
    attempts_to_ac: float | None
    median_latency_ms: float | None
    p95_latency_ms: int | None
    wall_ms: int | None
    input_tokens: int | None
    output_tokens: int | None
    median_cpu_ms: float | None
    median_memory_kb: float | None
    cost_usd: float | None
    cost_per_solved_usd: float | None


class RunMetrics(Metrics, kw_only=True):
    by_difficulty: dict[str, Metrics]
    by_topic: dict[str, Metrics]
    by_domain: dict[str, Metrics]


class _Tested(Struct, gc=False):
    program: ProgramResult
    attempts: int
    works: bool  # by its tests, unless a colleague overruled them


class _Columns(Struct):
    """A value for each sample. Plain lists keep the many passes over a large run quick."""

    shapes: list[_Shape | None]  # only at a case's first sample
    latencies: list[int | None]
    input_tokens: list[int | None]
    output_tokens: list[int | None]
    costs: list[float | None]
    tested: list[_Tested | None]

    def at(self, rows: Sequence[int]) -> "_Columns":
        return _Columns(*([column[row] for row in rows] for column in astuple(self)))


def run_figures(run: Run, outcomes: Iterable[Outcome], cases: Mapping[str, Case] | None = None) -> RunMetrics:
    """`cases` give the difficulty, tags and domain, where the run's own are out of date."""
    graded = [each for each in outcomes if each.status in ("pass", "fail")]
    described = [cases[each.id] if cases else run.cases[each.id].case for each in graded]
    columns, repairing = _columns(run, graded), run.header.answering.mode == "repair"
    whole = _figures(columns, repairing)

    def by(labels: Iterable[Iterable[str | None]], order: Mapping[str, int]) -> dict[str, Metrics]:
        groups = _grouped(labels)
        return {
            name: whole if len(groups[name]) == len(graded) else _figures(columns.at(groups[name]), repairing)
            for name in sorted(groups, key=lambda name: _position(name.casefold(), order))
        }

    return RunMetrics(
        **asdict(whole),
        by_difficulty=by(((case.difficulty,) for case in described), _DIFFICULTIES),
        by_topic=by((case.tags for case in described), {}),
        by_domain=by(((case.domain,) for case in described), {}),
    )


def peer_score_of(run: Run, outcomes: Iterable[Outcome]) -> float | None:
    """Over the cases of `outcomes`, less those that are marked as bad."""
    if not run.header.grading.peers:
        return None
    narrowed = copy.copy(run)
    narrowed.cases = {each.id: run.cases[each.id] for each in outcomes if each.status != "excluded"}
    return peer_score(narrowed)


def _columns(run: Run, graded: Sequence[Outcome]) -> _Columns:
    asked = Counter([each.id for each in graded])
    passes = Counter([each.id for each in graded if each.status == "pass"])
    usages = [run.answers[each.id, each.sample].attempt.usage for each in graded]
    return _Columns(
        [(count, passes.get(each.id, 0)) if (count := asked.pop(each.id, 0)) else None for each in graded],
        [usage.latency_ms for usage in usages],
        [usage.input_tokens for usage in usages],
        [usage.output_tokens for usage in usages],
        [usage.cost_usd for usage in usages],
        [_tested(run, each) if each.verdict else None for each in graded],
    )


def _tested(run: Run, outcome: Outcome) -> _Tested:
    program, overruled = run.programs[outcome.key], outcome.status != outcome.graded_status
    works = outcome.status == "pass" if overruled else program.accepted
    return _Tested(program, run.answers[outcome.key].attempt.attempts, works)


def _grouped(labels: Iterable[Iterable[str | None]]) -> dict[str, list[int]]:
    """The rows of each label. `Hard` and `hard` are one, as they are to --tag, under the first spelling."""
    written = defaultdict(list)
    for row, names in enumerate(labels):
        for name in names:
            written[name].append(row)
    spellings: dict[str, str] = {}
    groups: dict[str, set[int]] = defaultdict(set)
    for name, rows in written.items():
        if name:
            groups[spellings.setdefault(name.casefold(), name)].update(rows)
    return {name: sorted(rows) for name, rows in groups.items()}


def _position(name: str, order: Mapping[str, int]) -> tuple[int, float, str]:
    """Ratings such as 800 and 1200 go by their size."""
    return order.get(name, len(order)), len(name) if name.isdigit() else math.inf, name


def _figures(columns: _Columns, repairing: bool) -> Metrics:
    shapes = Counter(filter(None, columns.shapes))
    chances, solved = _pass_at_k(shapes), sum(passed * cases for (_, passed), cases in shapes.items())
    latencies, cost = sorted(_known(columns.latencies)), _total(columns.costs)
    tested = _known(columns.tested)
    programs = [each.program for each in tested]
    verdicts = Counter([program.verdict for program in programs])
    built = [
        each.verdict not in ("CE", "NO_CODE") for each in programs if each.verdict not in ("PASS", "FAIL")
    ]
    # A program that fails may have been stopped at a limit, which says nothing of its speed.
    accepted = [program for program in programs if program.accepted]
    repairs = [each.works for each in tested if repairing and each.attempts > 1]
    return Metrics(
        cases=shapes.total(),
        samples=len(columns.shapes),
        solved=solved,
        pass_at_1=chances.get(1),
        pass_at_k=chances,
        compile_rate=_mean(built),
        test_pass_ratio=_mean(
            [each.passed / each.total if each.total else each.accepted for each in programs]
        ),
        verdicts={verdict: verdicts[verdict] for verdict in _VERDICTS if verdict in verdicts},
        repair_tries=len(repairs) if repairing else None,
        repair_success=_mean(repairs),
        attempts_to_ac=_mean([each.attempts for each in tested if repairing and each.works]),
        median_latency_ms=_median(latencies),
        p95_latency_ms=latencies[math.ceil(0.95 * len(latencies)) - 1] if latencies else None,
        wall_ms=_total(columns.latencies),
        input_tokens=_total(columns.input_tokens),
        output_tokens=_total(columns.output_tokens),
        median_cpu_ms=_median(_known(each.cpu_ms for each in accepted)),
        median_memory_kb=_median(_known(each.memory_kb for each in accepted)),
        cost_usd=None if cost is None else round(cost, 10),
        cost_per_solved_usd=round(cost / solved, 10) if cost is not None and solved else None,
    )


def _pass_at_k(shapes: Counter[_Shape]) -> dict[int, float]:
    """Only for a k that every case has enough samples for: leaving some out would bias the mean."""
    fewest = min((samples for samples, _ in shapes), default=0)
    return {
        k: round(sum(cases * pass_at(k, *shape) for shape, cases in shapes.items()) / shapes.total(), 10)
        for k in sorted({*_USUAL_TRIES, fewest})
        if 0 < k <= fewest
    }


def _known(values: Iterable[Value | None]) -> list[Value]:
    return [value for value in values if value is not None]


def _total(parts: Sequence[Number | None]) -> Number | None:
    """A sum with an unknown part is unknown."""
    known = _known(parts)
    return sum(known) if known and len(known) == len(parts) else None


def _mean(values: Sequence[float]) -> float | None:
    return round(fmean(values), 10) if values else None


def _median(values: Sequence[float]) -> float | None:
    return median(values) if values else None
