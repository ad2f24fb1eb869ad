"""What history says of the cases: which no longer tell models apart, and which may be broken."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from casebook.analysis.flips import known_flaky
from casebook.analysis.renames import present_ids
from casebook.cases.case import Case
from casebook.history.summary import RunSummary, by_case

# What one model alone does says as much about the model as about the case.
_FEWEST_MODELS = 2


class CaseHealth(Struct):
    """Cases by id, in the bank's order. `runs` and `models` count those with a verdict that still holds."""

    runs: int = 0
    models: int = 0
    solved: list[str] = []
    suspect: list[str] = []
    flaky: list[str] = []


def health_of(cases: Sequence[Case], summaries: Sequence[RunSummary]) -> CaseHealth:
    """`summaries` have marks applied. Only verdicts on a case's present question and key count."""
    current = _current(cases, summaries)
    flaky = known_flaky(current)
    health = CaseHealth(len(current), len({summary.header.model for summary in current}))
    # By case, then by the run that got the answers, so that a regrade takes its source's place.
    verdicts: dict[str, dict[tuple[str, str, int], set[str]]] = {}
    for summary in current:
        header = summary.header
        sitting = (header.model, header.answering.mode, header.place_in_time[0])
        for case_id, samples in by_case(summary.outcomes).items():
            verdicts.setdefault(case_id, {})[sitting] = {sample.status for sample in samples}
    for case in cases:
        sittings = verdicts.get(case.id, {})
        latest = {(model, mode): statuses for (model, mode, _), statuses in sittings.items()}
        if case.id in flaky:
            health.flaky.append(case.id)
        elif len({model for model, _ in latest}) < _FEWEST_MODELS:
            continue
        elif all(statuses == {"pass"} for statuses in latest.values()):
            health.solved.append(case.id)
        elif all(statuses == {"fail"} for statuses in sittings.values()):
            health.suspect.append(case.id)
    return health


def _current(cases: Sequence[Case], summaries: Sequence[RunSummary]) -> list[RunSummary]:
    """The sound runs, oldest first, with only their passes and failures of the cases as they are now."""
    if not summaries:
        return []
    present = {case.id: (case.question_hash, case.key_hash) for case in cases}
    new_ids = present_ids(cases, summaries)
    current = []
    for summary in sorted(summaries, key=lambda summary: summary.header.place_in_time):
        outcomes = [
            each
            for each in (replace(o, id=new_ids[o.id]) if o.id in new_ids else o for o in summary.outcomes)
            if each.status in ("pass", "fail") and present.get(each.id) == (each.question_hash, each.key_hash)
        ]
        if outcomes and not summary.damage:
            current.append(replace(summary, outcomes=outcomes))
    return current
