"""What flipped between two runs, and what differed. The dashboard's comparison.js has the same rules."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from msgspec import Struct

from casebook.analysis.pass_rates import case_state, headline
from casebook.analysis.renames import renamed, versions_of
from casebook.errors import CasebookError
from casebook.history.records import AnswerConfig, RunHeader
from casebook.history.summary import Outcome, RunSummary, by_case
from casebook.rubrics.scoring import CUT_OFF
from casebook.text import digest

Cause = Literal[
    "model", "prompt", "environment", "sampling", "judge", "rules", "mark", "flaky", "chance", "several",
    "language", "time_limit",
]  # fmt: skip

_CAUSES: dict[str, Cause] = {
    "model": "model",
    "prompt_version": "prompt",
    "system_prompt": "prompt",
    "environment": "environment",
    "sampling": "sampling",
}


class Flips(Struct):
    """Cases by id."""

    changed: list[str]
    fixed: list[str] = []
    broke: list[str] = []
    flaky: list[str] = []
    not_comparable: dict[str, str] = {}
    comparable: int = 0


def find_flips(baseline: RunSummary, run: RunSummary) -> Flips:
    refuse_other_mode(baseline.header, run.header.answering.mode)
    before, after = as_now_named(baseline, run), by_case(headline(run.outcomes))
    regraded = _share_answers(baseline.header, run.header)
    pairs = [(before[case_id][0], samples[0]) for case_id, samples in after.items() if case_id in before]
    flips = Flips(_changed(baseline.header, run.header, pairs))
    for case_id, samples in after.items():
        if reason := _why_not_comparable(before.get(case_id), samples, regraded):
            flips.not_comparable[case_id] = reason
            continue
        flips.comparable += 1
        old, new = case_state(before[case_id]), case_state(samples)
        if "flaky" in (old, new):
            flips.flaky.append(case_id)
        elif old != new:
            (flips.fixed if new == "pass" else flips.broke).append(case_id)
    if not run.header.selection:
        gone = (
            case_id
            for case_id, samples in before.items()
            if case_id not in after and not samples[0].synthetic
        )
        flips.not_comparable |= dict.fromkeys(gone, "not in this run")
    return flips


def as_now_named(baseline: RunSummary, run: RunSummary) -> dict[str, list[Outcome]]:
    """The baseline's outcomes, under the id that each case has in `run`."""
    new_ids = renamed(versions_of(baseline.outcomes), versions_of(run.outcomes))
    # In a selection, an id that is missing may only have been left out.
    if baseline.header.selection and run.header.selection:
        new_ids = {}
    return {new_ids.get(case_id, case_id): samples for case_id, samples in by_case(baseline.outcomes).items()}


def refuse_other_mode(baseline: RunHeader, mode: str) -> None:
    if baseline.answering.mode != mode:
        raise CasebookError(
            f"Run {baseline.number} is in {baseline.answering.mode} mode, and cannot be a baseline for "
            f"{mode} mode: they measure different things. Name another run with --baseline."
        )


def known_flaky(summaries: Iterable[RunSummary], among: Collection[str] | None = None) -> set[str]:
    """Cases that have both passed and failed with nothing changed: not the case, not the settings.

    Editing a case clears its name, since that is how a flaky one is mended.
    """
    seen: dict[tuple[str, ...], str] = {}
    latest: dict[str, tuple[str, ...]] = {}
    flaky = set()
    for summary in summaries:
        settings = trial_settings(summary.header)
        for each in summary.outcomes:
            if (among is None or each.id in among) and each.graded_status in ("pass", "fail"):
                version = latest[each.id] = (each.id, each.question_hash, each.key_hash)
                trial = (settings, *version, each.system_hash, repr(each.terms) if each.terms else "")
                if each.status in ("pass", "fail") and seen.setdefault(trial, each.status) != each.status:
                    flaky.add(version)
    return {case_id for case_id, version in latest.items() if version in flaky}


def trial_settings(header: RunHeader) -> str:
    """Handed-in answers differ from run to run for reasons that casebook cannot see."""
    return digest(header.id if header.answering.supplied else header.answering, header.grading.identity)


def likely_cause(
    before: Sequence[Outcome],
    after: Sequence[Outcome],
    changed: Sequence[str],
    *,
    flaky: bool,
    supplied: bool,
) -> Cause:
    if _graders_verdicts(before) == _graders_verdicts(after):
        return "mark"
    terms = _other_terms(before[0], after[0])
    if _answers(before) == _answers(after):
        if terms:
            return terms[0]
        if before[0].key_hash != after[0].key_hash:
            return "rules"
        return "flaky" if before[0].verdict != after[0].verdict else "judge"
    if flaky:
        return "flaky"
    causes = {_CAUSES[name] for name in changed if name in _CAUSES}
    causes.update(terms)
    if before[0].system_hash != after[0].system_hash:
        causes.add("prompt")
    if supplied and not causes:
        causes.add("model")
    # No judge has a say in whether a program passes its tests.
    if "judge" in changed and before[0].verdict == after[0].verdict:
        causes.add("judge")
    if len(causes) > 1:
        return "several"
    return causes.pop() if causes else "chance"


def _answers(samples: Iterable[Outcome]) -> set[tuple[str | None, bool]]:
    """The same words are another answer when they were cut off, and no judge saw them."""
    return {(sample.answer_hash, sample.failure_reason == CUT_OFF) for sample in samples}


def _graders_verdicts(samples: Iterable[Outcome]) -> set[str]:
    return {sample.graded_status for sample in samples}


def _share_answers(first: RunHeader, second: RunHeader) -> bool:
    return first.place_in_time[0] == second.place_in_time[0]


def _why_not_comparable(before: list[Outcome] | None, after: list[Outcome], regraded: bool) -> str | None:
    if before is None:
        return "new case"
    if before[0].question_hash != after[0].question_hash:
        return "question edited"
    if before[0].key_hash != after[0].key_hash and not regraded:
        return "rules edited"
    for samples, where in ((after, "this run"), (before, "the baseline")):
        state = case_state(samples)
        if state == "excluded":
            return "marked as a bad case"
        if state in ("ungraded", "undecided"):
            return f"ungraded in {where}" if state == "ungraded" else f"undecided in {where}"
    return None


def _changed(first: RunHeader, second: RunHeader, pairs: list[tuple[Outcome, Outcome]]) -> list[str]:
    old, new = first.answering, second.answering
    same_version = old.prompt_version == new.prompt_version
    text_changed = (
        old.prompt_text != new.prompt_text
        or bool(old.template and new.template and old.template != new.template)
        or any(before.system_hash != after.system_hash for before, after in pairs)
    )
    judged = bool(first.grading.judges and second.grading.judges)
    differences = {
        "model": (old.target.name, old.target.model, old.agent, old.app)
        != (new.target.name, new.target.model, new.agent, new.app),
        "prompt_version": not same_version,
        "system_prompt": same_version and text_changed,
        "environment": old.environment != new.environment,
        "judge": judged and first.grading.identity != second.grading.identity,
        "sampling": sampling_of(old) != sampling_of(new),
        "rules": _share_answers(first, second) and any(a.key_hash != b.key_hash for a, b in pairs),
    }
    terms = {name for before, after in pairs for name in _other_terms(before, after)}
    return [name for name, differs in differences.items() if differs] + sorted(terms)


def _other_terms(before: Outcome, after: Outcome) -> list[Cause]:
    """An edit of the case is no change of the run's."""
    old, new = before.terms, after.terms
    if not old or not new or (before.question_hash, before.key_hash) != (after.question_hash, after.key_hash):
        return []
    found: list[Cause] = ["language"] if old.language != new.language else []
    if old.time_limit_ms and new.time_limit_ms and old.time_limit_ms != new.time_limit_ms:
        found.append("time_limit")
    return found


def sampling_of(answering: AnswerConfig) -> tuple[object, ...]:
    """With the tries and the budget that a repair loop or an agent was given."""
    tries = answering.attempts if answering.mode == "repair" else None
    return answering.sampling, answering.parameters, tries, answering.budget
