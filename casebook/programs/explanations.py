"""A result in words that someone who doesn't program can act on."""

from casebook.i18n import Translator, translatable
from casebook.programs.result import ProgramResult, Verdict

_WORDS: dict[Verdict, str] = {
    "AC": translatable("Accepted"),
    "WA": translatable("Wrong answer"),
    "TLE": translatable("Too slow"),
    "MLE": translatable("Used too much memory"),
    "RE": translatable("The program crashed"),
    "CE": translatable("The code does not compile"),
    "OLE": translatable("Printed too much"),
    "NO_CODE": translatable("The answer holds no code in the form that was asked for"),
    "PASS": translatable("The change works"),
    "FAIL": translatable("The change does not work"),
}


def explain(result: ProgramResult, language: str = "en") -> str:
    """The verdict, the first failing test and the count on one line, then what went wrong."""
    say = Translator(language)
    scored = "" if result.score is None else say("Scored {score:.4g} of 100.", score=result.score)
    headline = say.sentences(_verdict(result, say), _count(result, say), scored)
    return f"{headline}\n{result.message}" if result.message and not result.accepted else headline


def _verdict(result: ProgramResult, say: Translator) -> str:
    reason, code = say(_WORDS[result.verdict]), result.verdict
    if result.first_failure:
        return say("{reason} ({code}) on test {test}.", reason=reason, code=code, test=result.first_failure)
    return say("{reason} ({code}).", reason=reason, code=code)


def _count(result: ProgramResult, say: Translator) -> str:
    if not result.total or result.verdict in ("CE", "NO_CODE"):
        return ""
    if not result.skipped:
        return say.plural(
            "Passed {passed:d} of {n:d} test.",
            "Passed {passed:d} of {n:d} tests.",
            result.total,
            passed=result.passed,
        )
    return say(
        "Passed {passed:d} of {n:d} tests; {skipped:d} not run.",
        passed=result.passed,
        n=result.total,
        skipped=result.skipped,
    )
