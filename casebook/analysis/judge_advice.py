"""Whether people's verdicts are enough to trust a judge, in one plain sentence."""

from casebook.analysis.agreement import Agreement
from casebook.analysis.statistics import wilson

TOLERATED = 0.2  # of false passes, and of false fails
_MOST_TO_ASK = 200


def advice_on(judge: str, found: Agreement, *, from_marks: bool, screening_only: bool) -> str:
    """Trusted once both error rates' intervals lie under `TOLERATED`, and not if either lies over it."""
    more, noun = ("mark", "marks") if from_marks else ("label", "labels")
    failed, passed, lenient, harsh = (
        found.people_failed,
        found.people_passed,
        found.false_passes,
        found.false_fails,
    )
    needed = (_more_needed(lenient, failed), _more_needed(harsh, passed))
    its_passes = lenient + passed - harsh
    if from_marks and found.compared and (not found.agreement or its_passes in (0, found.compared)):
        count = max(_more_needed(0, 0) or 0, 2 * (_more_needed(0, 0) or 0) - found.compared)
        return (
            f"It is too early to say whether to trust {judge}, as the marks are one-sided: mark about "
            f"{count} more answers, its passes and failures alike, and write Agree where it is right."
        )
    for wrong, total, did in ((lenient, failed, "passed"), (harsh, passed, "failed")):
        if total and wilson(wrong / total, total)[0] > TOLERATED:
            people = "failed" if did == "passed" else "passed"
            return (
                f"Do not trust {judge} on these cases: it {did} {wrong:,} of the {total:,} answers that "
                f"people {people}, so reword the rules or try another judge."
            )
    if needed == (0, 0):
        use = "for screening" if screening_only else "on cases like these"
        return (
            f"You can trust {judge} {use}: it agreed with people on {found.compared - lenient - harsh:,} of "
            f"{found.compared:,} answers, and most likely errs on under 1 in 5, good or bad."
        )
    if needed[0] is None or needed[1] is None:
        return (
            f"Do not rely on {judge} unchecked: it errs on about 1 in 5 of the good or of the bad answers, "
            f"which is too near the line for {_MOST_TO_ASK} more {noun} to settle."
        )
    asked = [
        f"{count} that should {verdict}"
        for count, verdict in zip(needed, ("fail", "pass"), strict=True)
        if count
    ]
    return (
        f"It is too early to say whether to trust {judge}: {more} about {needed[0] + needed[1]} more "
        f"answers ({' and '.join(asked)})."
    )


def _more_needed(wrong: int, total: int) -> int | None:
    """How many more answers put the interval on one side of `TOLERATED`, if the rate stays as it is."""
    rate = wrong / total if total else 0
    for count in range(max(total, 1), total + _MOST_TO_ASK + 1):
        low, high = wilson(rate, count)
        if high <= TOLERATED or low > TOLERATED:
            return count - total
    return None
