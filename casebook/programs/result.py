"""What testing a program or a patch found."""

from typing import Literal

from msgspec import Struct

Verdict = Literal["AC", "WA", "TLE", "MLE", "RE", "CE", "OLE", "NO_CODE", "PASS", "FAIL"]


class FailedTest(Struct, frozen=True):
    """What self-repair shows of the first failing test, hidden or not. Each part is cut short."""

    input: str = ""
    expected: str = ""
    output: str = ""
    error: str = ""


class ProgramResult(Struct, frozen=True, omit_defaults=True):
    """`message` may quote a hidden test, so only a result on the visible tests may be shown to a model."""

    verdict: Verdict
    passed: int = 0
    total: int = 0
    first_failure: str | None = None  # the test's name
    message: str = ""  # the compiler's words, the error, or what was printed and what was wanted
    cpu_ms: int | None = None  # of the slowest test
    memory_kb: int | None = None
    code: str = ""  # the program or the diff that was tested
    sandbox: str | None = None  # the back end, with its version or its image's digest
    skipped: int = 0  # tests that were not run, and so are not among the passed
    time_limit_ms: int | None = None  # the limit that applied
    score: float | None = None  # from 0 to 100, where the problem gives points
    verdicts: tuple[Verdict, ...] = ()  # of a jury's submission: each one that any test got
    failed_test: FailedTest | None = None  # only in the self-repair scenario

    @property
    def accepted(self) -> bool:
        return self.verdict in ("AC", "PASS")

    def reaches(self, pass_score: float) -> bool:
        return self.accepted or (self.score is not None and self.score > 0 and self.score >= pass_score)
