"""What a run's graded answers were like: how often right, how fast, how dear."""

import copy
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean, median
from typing import get_args

from msgspec import Struct
from msgspec.structs import asdict

from casebook.analysis.peers import peer_score
from casebook.analysis.statistics import pass_at
from casebook.cases.case import Case
from casebook.history.outline import Outcome
from casebook.history.run import Run
from casebook.programs.result import ProgramResult, Verdict
from casebook.prompts import Usage

_USUAL_TRIES = (1, 2, 3, 5, 10, 20, 50, 100)
_DIFFICULTIES = {"easy": 0, "简单": 0, "medium": 1, "中等": 1, "hard": 2, "困难": 2}


class Figures(Struct, kw_only=True):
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


class RunFigures(Figures, kw_only=True):
    by_difficulty: dict[str, Figures]
    by_topic: dict[str, Figures]
    by_domain: dict[str, Figures]


class _Sample(Struct, gc=False):
    case: Case
    passed: bool
    overruled: bool
    usage: Usage
    attempts: int
    program: ProgramResult | None


def run_figures(run: Run, outcomes: Iterable[Outcome], cases: Mapping[str, Case] | None = None) -> RunFigures:
    """`cases` give the difficulty, tags and domain, where the run's own are out of date."""
    cases = cases or {case_id: snapshot.case for case_id, snapshot in run.cases.items()}
    samples = [_sample(run, each, cases[each.id]) for each in outcomes if each.status in ("pass", "fail")]
    repairing = run.header.asking.mode == "repair"
    whole = _figures(samples, repairing)

    def by(labels: Callable[[Case], Iterable[str]], order: Mapping[str, int]) -> dict[str, Figures]:
        groups = _grouped(samples, labels)
        return {
            name: whole if len(groups[name]) == len(samples) else _figures(groups[name], repairing)
            for name in sorted(groups, key=lambda name: _position(name.casefold(), order))
        }

    return RunFigures(
        **asdict(whole),
        by_difficulty=by(lambda case: (case.difficulty,) if case.difficulty else (), _DIFFICULTIES),
        by_topic=by(lambda case: case.tags, {}),
        by_domain=by(lambda case: (case.domain,) if case.domain else (), {}),
    )


def peer_score_of(run: Run, outcomes: Iterable[Outcome]) -> float | None:
    """Over the cases of `outcomes`, less those that are marked as bad."""
    if not run.header.grading.peers:
        return None
    narrowed = copy.copy(run)
    narrowed.cases = {each.id: run.cases[each.id] for each in outcomes if each.status != "excluded"}
    return peer_score(narrowed)


def _sample(run: Run, outcome: Outcome, case: Case) -> _Sample:
    key = outcome.key
    attempt = run.answers[key].attempt
    overruled = outcome.status != outcome.graded_status
    return _Sample(
        case, outcome.status == "pass", overruled, attempt.usage, attempt.attempts, run.programs.get(key)
    )


def _grouped(samples: Sequence[_Sample], labels: Callable[[Case], Iterable[str]]) -> dict[str, list[_Sample]]:
    """`Hard` and `hard` are one group, as they are to --domain and --tag. It has the first spelling."""
    by_labels = defaultdict(list)
    for sample in samples:
        by_labels[labels(sample.case)].append(sample)
    spellings: dict[str, str] = {}
    groups = defaultdict(list)
    for names, members in by_labels.items():
        for name in {spellings.setdefault(name.casefold(), name) for name in names}:
            groups[name] += members
    return groups


def _position(name: str, order: Mapping[str, int]) -> tuple[int, int, str]:
    """Ratings such as 800 and 1200 go by their size."""
    return order.get(name, len(order)), len(name) if name.isdigit() else 99, name


def _figures(samples: Sequence[_Sample], repairing: bool) -> Figures:
    usages = [sample.usage for sample in samples]
    latencies = sorted([usage.latency_ms for usage in usages if usage.latency_ms is not None])
    asked = Counter([sample.case.id for sample in samples])
    passes = Counter([sample.case.id for sample in samples if sample.passed])
    chances, solved = _pass_at_k(asked, passes), passes.total()
    costs = [usage.cost_usd for usage in usages if usage.cost_usd is not None]
    cost = math.fsum(costs) if samples and len(costs) == len(samples) else None
    programs = [sample.program for sample in samples if sample.program]
    verdicts = Counter([program.verdict for program in programs])
    built = [
        each.verdict not in ("CE", "NO_CODE") for each in programs if each.verdict not in ("PASS", "FAIL")
    ]
    # A program that fails may have been stopped at a limit, which says nothing of its speed.
    accepted = [program for program in programs if program.accepted]
    tries = _tries(samples) if repairing else []
    repairs = [works for attempts, works in tries if attempts > 1]
    return Figures(
        cases=len(asked),
        samples=len(samples),
        solved=solved,
        pass_at_1=chances.get(1),
        pass_at_k=chances,
        compile_rate=_mean(built),
        test_pass_ratio=_mean(
            [each.passed / each.total if each.total else each.accepted for each in programs]
        ),
        verdicts={verdict: verdicts[verdict] for verdict in get_args(Verdict) if verdict in verdicts},
        repair_tries=len(repairs) if repairing else None,
        repair_success=_mean(repairs),
        attempts_to_ac=_mean([attempts for attempts, works in tries if works]),
        median_latency_ms=_median(latencies),
        p95_latency_ms=latencies[math.ceil(0.95 * len(latencies)) - 1] if latencies else None,
        wall_ms=_total(latencies, len(samples)),
        input_tokens=_total([u.input_tokens for u in usages if u.input_tokens is not None], len(samples)),
        output_tokens=_total([u.output_tokens for u in usages if u.output_tokens is not None], len(samples)),
        median_cpu_ms=_median([each.cpu_ms for each in accepted if each.cpu_ms is not None]),
        median_memory_kb=_median([each.memory_kb for each in accepted if each.memory_kb is not None]),
        cost_usd=None if cost is None else round(cost, 10),
        cost_per_solved_usd=round(cost / solved, 10) if cost is not None and solved else None,
    )


def _tries(samples: Iterable[_Sample]) -> list[tuple[int, bool]]:
    """How many attempts each program took, and whether the last one works. A colleague's word counts."""
    return [
        (each.attempts, each.passed if each.overruled else each.program.accepted)
        for each in samples
        if each.program
    ]


def _pass_at_k(asked: Mapping[str, int], passes: Mapping[str, int]) -> dict[int, float]:
    """Only for a k that every case has enough samples for: leaving some out would bias the mean."""
    shapes = Counter([(count, passes.get(case_id, 0)) for case_id, count in asked.items()])
    fewest = min((count for count, _ in shapes), default=0)
    return {
        k: round(sum(cases * pass_at(k, *shape) for shape, cases in shapes.items()) / len(asked), 10)
        for k in sorted({*_USUAL_TRIES, fewest})
        if 0 < k <= fewest
    }


def _total(known: Sequence[int], parts: int) -> int | None:
    return sum(known) if known and len(known) == parts else None


def _mean(values: Sequence[float]) -> float | None:
    return round(fmean(values), 10) if values else None


def _median(values: Sequence[float]) -> float | None:
    return median(values) if values else None
