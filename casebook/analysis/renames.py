"""Cases whose id was changed and nothing else."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from casebook.cases.case import Case
from casebook.history.summary import Outcome, RunSummary

Version = tuple[str, ...]  # the hashes of the question, the key and the system prompt


def renamed(before: Mapping[str, Version], after: Mapping[str, Version]) -> dict[str, str]:
    """Each id that is gone, to the one new id that has its question and key."""
    new = {case_id: version for case_id, version in after.items() if case_id not in before}
    uses = Counter(new.values())
    heirs = {version: case_id for case_id, version in new.items() if uses[version] == 1}
    gone = {case_id: version for case_id, version in before.items() if case_id not in after}
    left = Counter(gone.values())
    return {case_id: heirs[each] for case_id, each in gone.items() if each in heirs and left[each] == 1}


def versions_of(outcomes: Iterable[Outcome]) -> dict[str, Version]:
    return {each.id: (each.question_hash, each.key_hash, each.system_hash) for each in outcomes}


def present_ids(cases: Sequence[Case], summaries: Sequence[RunSummary]) -> dict[str, str]:
    """The ids in history that the bank has lost, each to the id that its case has now."""
    ids = {case.id for case in cases}
    last = versions_of(each for summary in summaries for each in summary.outcomes if each.id not in ids)
    gone = {case_id: version[:2] for case_id, version in last.items()}
    if not gone:
        return {}
    now: dict[str, Version] = {case.id: (case.question_hash, case.key_hash) for case in cases}
    uses = Counter(now.values())
    heirs = {version: case_id for case_id, version in now.items() if uses[version] == 1}
    found = {case_id: heirs[version] for case_id, version in gone.items() if version in heirs}
    # Two ids that were in one run were two cases.
    for summary in summaries:
        together = {each.id for each in summary.outcomes}
        found = {old: new for old, new in found.items() if not (old in together and new in together)}
    return found


def ids_of(case_id: str, summaries: Sequence[RunSummary]) -> set[str]:
    """Every id that a case has had, up to this one."""
    ids, later = {case_id}, None
    for summary in reversed(summaries):
        versions = versions_of(summary.outcomes)
        if later is not None:
            ids.update(old for old, new in renamed(versions, later).items() if new in ids)
        if not ids.isdisjoint(versions):
            later = versions
    return ids
