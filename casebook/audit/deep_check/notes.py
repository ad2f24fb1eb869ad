"""What trying the cases showed, in words for whoever keeps the bank."""

from casebook.audit.deep_check.known_answers import BAD_ANSWER, EXPECTED, KnownAnswer, KnownAnswerResult
from casebook.audit.deep_check.result import Note, SubmissionVerdict
from casebook.problems.jury import JurySubmission
from casebook.text import excerpt

_REASON_LENGTH = 400
NOTHING_TO_TRY = Note("nothing_to_try", "There is no answer to try. Fill in expected or bad_answer.")


def note_on(trial: KnownAnswer, fate: KnownAnswerResult) -> Note | None:
    """None where the answer fared as it should."""
    if fate.status == "fault":
        return Note("fault", _without_resuming(fate.reason))
    if trial.submission:
        return _on_submission(trial, trial.submission, fate)
    if trial.answer_files:
        return _on_answer_files(trial, fate)
    if fate.status == "open":
        return Note("needs_judge", "Only a judge can settle the rules. Add --judge.")
    if fate.status == "tied" or fate.unsure:
        return Note("undecided", "The judges were tied or unsure. Try a stronger judge, or plainer rules.")
    if fate.status == "pass":
        return None if trial.should_pass else Note("error", _wrong_answer_passes(trial))
    if trial.should_pass:
        return Note("error", _right_answer_fails(trial, fate))
    return None


def verdict_of(trial: KnownAnswer, submission: JurySubmission, fate: KnownAnswerResult) -> SubmissionVerdict:
    program = fate.program
    if program is None:
        why = _without_resuming(fate.reason)
        return SubmissionVerdict(trial.case.id, submission.name, submission.verdict, None, None, reason=why)
    agrees = _agrees(submission, fate)
    reason = _in_short(fate.reason) if fate.reason and not agrees else ""
    return SubmissionVerdict(
        trial.case.id, submission.name, submission.verdict, program.verdict, agrees, program.score, reason
    )


def _agrees(submission: JurySubmission, fate: KnownAnswerResult) -> bool | None:
    """None where the folder's name promises nothing."""
    if submission.must_pass:
        return fate.status == "pass"
    if fate.program is None or not (submission.required or submission.permitted):
        return None
    seen = set(fate.program.verdicts or (fate.program.verdict,))
    if submission.verdict == "partially_accepted" and fate.program.score is not None:
        return 0 < fate.program.score < 100
    within = not submission.permitted or seen.issubset(submission.permitted)
    return within and (not submission.required or not seen.isdisjoint(submission.required))


def _on_submission(trial: KnownAnswer, submission: JurySubmission, fate: KnownAnswerResult) -> Note | None:
    name = submission.name
    if fate.program is None:
        return Note("not_run", f"its submission {name} was not run: {_in_short(fate.reason)}")
    if _agrees(submission, fate) is not False:
        return None
    if submission.must_pass:
        return Note("error", _right_answer_fails(trial, fate))
    if fate.program.verdict == "CE":
        return Note("not_run", f"its wrong submission {name} does not compile, so it does not try the tests.")
    if fate.status == "pass":
        return Note("error", _wrong_answer_passes(trial))
    return Note(
        "warning",
        f"its submission {name} gets {fate.program.verdict}, which is not what its folder says. "
        "Check the limits, or move the file.",
    )


def _on_answer_files(trial: KnownAnswer, fate: KnownAnswerResult) -> Note | None:
    if fate.status == "pass":
        return None
    start = f"its checker does not pass the tests' own answers. {_in_short(fate.reason)}"
    if fate.program and fate.program.score:
        needed = f"{trial.case.pass_score:g}"
        return Note("error", f"{start} So no answer could pass, at a pass_score of {needed}. Mend either.")
    return Note(
        "error",
        f"{start} So perhaps no answer could pass. Mend the checker, or if the answer files are not "
        "outputs, add an accepted submission.",
    )


def _without_resuming(fault: str) -> str:
    """A fault may advise `casebook resume`, but a deep check leaves no run to resume."""
    kept = [sentence for sentence in fault.split(". ") if "casebook resume" not in sentence]
    return fault if ". ".join(kept) == fault else ". ".join([*kept, "Mend that, then check again."])


def _in_short(reason: str) -> str:
    """One line that ends a sentence."""
    line = excerpt(reason, _REASON_LENGTH)
    return line if line.endswith((".", "。", "…")) else f"{line}."


def _wrong_answer_passes(trial: KnownAnswer) -> str:
    if trial.name != BAD_ANSWER:
        return f"its wrong submission {trial.name} passes every test. Add a test that catches it."
    catcher = "test" if trial.case.coding else "rule"
    return (
        "its bad_answer passes, so the case would miss the very mistake that it is there for. "
        f"Add a {catcher} that catches it, or clear the cell if that answer is right after all."
    )


def _right_answer_fails(trial: KnownAnswer, fate: KnownAnswerResult) -> str:
    reason, program = _in_short(fate.reason), fate.program
    if trial.name != EXPECTED:
        return f"its accepted submission {trial.name} fails. {reason} Mend the tests, the limits or the file."
    if program and not program.accepted:
        if not program.code:
            return (
                "expected holds no code to try. In a coding case it is the solution: write one, or clear it."
            )
        return f"its reference solution in expected fails. {reason} Mend the tests or the solution."
    return (
        f"expected, graded as an answer, fails the case's own rules: {reason} If it is meant as a right "
        "answer, then it or a rule is wrong. If it only describes one, the rules may be sound: reword it as "
        "the answer itself, so that they can be tried."
    )
