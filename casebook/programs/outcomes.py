"""How one test went, and what the way that a program ended says about it."""

import re

from msgspec import Struct

from casebook.problems.languages import Language
from casebook.problems.scoring import Points
from casebook.programs.result import FailedTest, Verdict
from casebook.sandbox.protocol import Execution, Limits

# Linux's numbers, since that is what runs inside every sandbox.
_SIGNALS = {
    4: "It reached an illegal instruction (SIGILL), as when a function does not return its value.",
    6: "It aborted (SIGABRT).",
    7: "It touched memory that is not there (SIGBUS).",
    8: "It divided by zero or overflowed (SIGFPE).",
    11: "It touched memory that is not its own (SIGSEGV), as with an index out of range.",
    13: "It wrote after the judge had stopped listening (SIGPIPE).",
}


class TestOutcome(Struct, frozen=True):
    test: str
    verdict: Verdict
    message: str
    cpu_ms: int
    memory_kb: int
    points: Points | None = None
    failed: FailedTest | None = None


def outcome(
    test: str, execution: Execution, failure: tuple[Verdict, str] | None, points: Points | None = None
) -> TestOutcome:
    verdict, message = failure or ("AC", "")
    return TestOutcome(
        test, verdict, message, execution.cpu_ms, execution.memory_kb, None if failure else points
    )


def ending(
    execution: Execution, limits: Limits, language: Language, runtime_kb: int = 0
) -> tuple[Verdict, str] | None:
    """The verdict and message of a program that did not end well. `runtime_kb` is not counted against it."""
    errors = tail(execution.stderr)
    # A runtime may follow its complaint with a long trace.
    complaint = execution.exit_code != 0 and language.out_of_memory and tail(execution.stderr, 16_000)
    refused = complaint and re.search(language.out_of_memory, complaint)
    if (
        execution.exceeded == "memory"
        or refused
        or execution.memory_kb - runtime_kb > limits.memory_mb * 1024
    ):
        return "MLE", f"It needed more than {limits.memory_mb} MB of memory."
    if execution.exceeded == "output":
        if len(execution.stdout) + len(execution.stderr) < limits.output_bytes:
            return "OLE", "It wrote more to files than the sandbox has room for."
        return "OLE", f"It printed more than {limits.output_bytes >> 20} MiB."
    if execution.exceeded == "cpu" or execution.cpu_ms > limits.cpu_ms:
        return "TLE", f"It needed more than {limits.cpu_ms / 1000:g} s of CPU time."
    if execution.exceeded == "wall":
        return "TLE", f"It was still sleeping or waiting after {limits.wall_ms / 1000:g} s."
    if execution.exit_code == 0:
        return None
    if execution.exit_code > 0:
        return "RE", errors or f"It ended with exit code {execution.exit_code}."
    signal = _SIGNALS.get(-execution.exit_code, f"Signal {-execution.exit_code} ended it.")
    return "RE", f"{signal}\n{errors}".strip()


def head(data: bytes, length: int = 300) -> str:
    text = data[: length * 4 + 4].decode(errors="replace").strip("\n")
    return text if len(text) <= length else text[:length] + "…"


def tail(data: bytes, length: int = 1500) -> str:
    text = data[-length * 4 - 4 :].decode(errors="replace").strip()
    return text if len(text) <= length else "…" + text[-length:]
