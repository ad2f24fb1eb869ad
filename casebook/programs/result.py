"""What testing a program or a patch found."""

from typing import Literal

from msgspec import Struct

Verdict = Literal["AC", "WA", "TLE", "MLE", "RE", "CE", "OLE", "NO_CODE", "PASS", "FAIL"]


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
    time_limit_ms: int | None = None  # the limit that applied, which a package may derive on the spot

    @property
    def accepted(self) -> bool:
        return self.verdict in ("AC", "PASS")
