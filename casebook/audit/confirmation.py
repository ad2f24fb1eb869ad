"""Asking flipped cases again, and the rule that tells a real flip from noise."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from math import comb
from typing import Literal, NamedTuple

from msgspec.structs import replace

from casebook.history.hash_chain import FORMAT, now
from casebook.history.records import AnswerConfig, RunControls, RunHeader
from casebook.history.run import Run
from casebook.history.store import RunPlan
from casebook.history.summary import Outcome
from casebook.text import excerpt
from casebook.version import __version__

MOST_SAMPLES = 100
_SIGNIFICANT = 0.05
_FAULTS_LISTED = 3
_READING_KEYS = ("error", "end")  # of an app's table: they tell a fault, and change no answer
_ADVICE_FOR_RUNS = re.compile(r"(?<=[.!?]) [^.!?]*casebook (?:resume|regrade)[^.!?]*[.!?]?")

Verdict = Literal["confirmed", "noise", "unsettled"]


class Samples(NamedTuple):
    """One case's new samples under one run's settings. A panel's tie is no sample."""

    passed: int
    graded: int
    missing: int = 0

    def endings(self) -> Iterator["Samples"]:
        """Every way that the missing ones could come out."""
        return (Samples(self.passed + more, self.graded + self.missing) for more in range(self.missing + 1))


def samples_of(outcomes: Iterable[Outcome]) -> Samples:
    statuses = Counter(outcome.status for outcome in outcomes)
    return Samples(statuses["pass"], statuses["pass"] + statuses["fail"], statuses["ungraded"])


def verdict_on(before: Samples, after: Samples, *, broke: bool, same_request: bool) -> Verdict:
    """A verdict stands only if no missing sample could change it.

    The two answers that flipped are left out: they were picked for differing, so they prove nothing.
    """
    if not before.graded or not after.graded:
        return "unsettled"
    verdicts = set()
    for old in before.endings():
        for new in after.endings():
            stays_broken = broke and same_request and _nearly_all_fail(old, new)
            verdicts.add(stays_broken or (_does_better(old, new) if broke else _does_better(new, old)))
            if len(verdicts) > 1:
                return "unsettled"
    return "confirmed" if verdicts.pop() else "noise"


def same_requests(first: AnswerConfig, second: AnswerConfig) -> bool:
    """Whether two runs differ only in their labels, as far as the model can tell."""

    def sent(answering: AnswerConfig) -> AnswerConfig:
        labels = ("name", "price", "cutoff", "api_key_env")
        target = {key: value for key, value in answering.stored_target.items() if key not in labels}
        if answering.app:
            target = {"app": {key: value for key, value in answering.app.items() if key not in _READING_KEYS}}
        return replace(answering, stored_target=target, prompt_version=None, environment=None)

    return sent(first) == sent(second)


def is_beyond_asking(first: AnswerConfig, second: AnswerConfig, old: Samples, new: Samples) -> bool:
    """For a fix between runs that send the same request: whether the new samples say nothing against it.

    If what is behind the endpoint may have changed, both sides now pass, just as they would after a fluke.
    """
    labels = [(each.environment, each.prompt_version) for each in (first, second)]
    may_have_changed = bool(second.app) or labels[0] != labels[1]
    return may_have_changed and 4 * (old.passed + new.passed) > 3 * (old.graded + new.graded)


def pair_name(first: RunHeader, second: RunHeader) -> str:
    """The `command` of every run that confirms the flips between these two."""
    return "-".join(sorted((first.id, second.id)))


def repeat_plan(source: Run, pair: str, run_id: str, wanted: Mapping[str, int]) -> RunPlan:
    """So many more samples of each case, from the source's own snapshots and settings."""
    old = source.header
    header = replace(
        old,
        format=FORMAT,
        id=run_id,
        command=pair,
        started_at=now(),
        casebook_version=__version__,
        cases=len(wanted),
        selection=True,
        regrade_of=None,
        origin=old.number,
        controls=RunControls(concurrency=old.controls.concurrency, timeout=old.controls.timeout, no_tab=True),
    )
    return RunPlan(
        header, [replace(source.cases[case_id], samples=count) for case_id, count in wanted.items()]
    )


def faults_in(runs: Iterable[Run]) -> list[str]:
    """The commonest causes, less their advice to resume or regrade, which serves only numbered runs."""
    faults = Counter(
        _ADVICE_FOR_RUNS.sub("", excerpt(run.why_ungraded(key), 600))
        for run in runs
        for key in run.unfinished()
    )
    return [f"{count:,} ungraded: {fault}" for fault, count in faults.most_common(_FAULTS_LISTED)]


def _does_better(better: Samples, worse: Samples) -> bool:
    """By more than half, or by any margin that chance is unlikely to give, which takes more samples."""
    lead = better.passed * worse.graded - worse.passed * better.graded
    return 2 * lead > better.graded * worse.graded or (lead > 0 and _fisher(better, worse) <= _SIGNIFICANT)


def _nearly_all_fail(old: Samples, new: Samples) -> bool:
    """What changed behind an endpoint cannot be put back, so both sides now fail, and show no gap."""
    return 4 * (old.passed + new.passed) < old.graded + new.graded


def _fisher(better: Samples, worse: Samples) -> float:
    """Fisher's exact one-sided test: how often chance would deal one side so many of the passes."""
    passes = better.passed + worse.passed
    ways = sum(
        comb(better.graded, dealt) * comb(worse.graded, passes - dealt)
        for dealt in range(better.passed, min(passes, better.graded) + 1)
    )
    return ways / comb(better.graded + worse.graded, passes)
