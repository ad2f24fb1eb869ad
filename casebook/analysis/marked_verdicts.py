"""Colleagues' marks laid over the graders' verdicts. Neither record changes."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from casebook.history.marks import Mark, MarkVerdict
from casebook.history.summary import Outcome, RunSummary

_CaseVersion = tuple[str, str, str]  # the id, and the hashes of the question and the key


def apply_marks(summaries: Iterable[RunSummary], marks: Sequence[Mark]) -> list[RunSummary]:
    """A mark holds wherever the same case, with the same key, got the same answer. Oldest marks first."""
    if not marks:
        return list(summaries)
    by_answer: dict[_CaseVersion, dict[str | None, list[Mark]]] = {}
    for mark in marks:
        version = (mark.case, mark.question_hash, mark.key_hash)
        by_answer.setdefault(version, {}).setdefault(mark.answer_hash, []).append(mark)
    marked = {mark.case for mark in marks}

    def applied(outcome: Outcome) -> Outcome:
        answers = by_answer.get((outcome.id, outcome.question_hash, outcome.key_hash))
        return _marked(outcome, answers) if answers else outcome

    return [
        replace(summary, outcomes=[applied(each) if each.id in marked else each for each in summary.outcomes])
        for summary in summaries
    ]


def standing_verdict(marks: Sequence[Mark]) -> MarkVerdict | None:
    """A blank never takes a verdict back; a later verdict does."""
    return next((mark.verdict for mark in reversed(marks) if mark.verdict), None)


def in_conflict(marks: Sequence[Mark]) -> bool:
    """Whether people disagree. Someone who changes their own mark does not."""
    latest = {
        mark.reviewer.casefold() or (mark.source, mark.tab_digest): mark.verdict
        for mark in marks
        if mark.verdict
    }
    return len(set(latest.values())) > 1


def _marked(outcome: Outcome, answers: dict[str | None, list[Mark]]) -> Outcome:
    own = answers.get(outcome.answer_hash, [])
    for marks in (own, *answers.values()):
        if standing_verdict(marks) == "bad case":
            return replace(outcome, status="excluded", category=None, needs_review=False, marks=tuple(marks))
    if not own:
        return outcome
    verdict = standing_verdict(own)
    # Where no answer came, there is nothing for a person to pass or fail.
    if verdict in ("pass", "fail") and outcome.answer_hash is not None:
        outcome = replace(outcome, status=verdict, needs_review=in_conflict(own))
    if outcome.status != "fail":
        reason = outcome.failure_reason if outcome.status == "undecided" else None
        return replace(outcome, category=None, failure_reason=reason, marks=tuple(own))
    overruled = outcome.graded_status != "fail"
    category = next((mark.category for mark in reversed(own) if mark.category), None)
    note = next((mark.note for mark in reversed(own) if mark.note), "Failed by a colleague")
    return replace(
        outcome,
        category=category or (outcome.bank_category if overruled else outcome.category),
        failure_reason=note if overruled else _recategorised(outcome, category),
        marks=tuple(own),
    )


def _recategorised(outcome: Outcome, category: str | None) -> str | None:
    reason = outcome.failure_reason
    return f"{category}: {reason.removeprefix(f'{outcome.category}: ')}" if reason and category else reason
