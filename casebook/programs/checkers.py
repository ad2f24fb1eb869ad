"""Custom checkers and interactors. Each runs in a box of its own, out of the program's reach."""

import math
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from casebook.errors import Fault
from casebook.problems.languages import Language, language_of
from casebook.problems.problem import Checker, Problem, Test
from casebook.problems.scoring import Points
from casebook.programs.builder import Builder, CompileError, Program, box_for
from casebook.programs.outcomes import head, tail
from casebook.programs.precompiled_headers import COMPILING
from casebook.sandbox.protocol import Box, Command, Execution, Limits, Sandbox

# `resume` keeps to the tests that the run began with, so it cannot pick up a mended one.
MEND = "Mend that, then run `casebook regrade`."
_CHECKING_MS = 60_000
_CHECKING_HEAP_MB = 1792
_FEEDBACK = "feedback/judgemessage.txt"
_POINT_FILES = {"feedback/score.txt": False, "feedback/score_multiplier.txt": True}  # whether it is a share
_TESTLIB_POINTS = re.compile(rb"(?m)^(?:points (\S+)|partially correct \((\d+)\))")
_ACCEPTS = {"icpc": 42, "testlib": 0}
# These runtimes end a crash with an exit code that is also one of testlib's rejections.
_OTHER_CRASHES = re.compile(rb'(?m)^(Exception in thread "|Node\.js v\d|goroutine \d+ \[running)')
# testlib: wrong answer, wrong format, extra output, points with no number, output that ends early.
_REJECTS = {"icpc": (43,), "testlib": (1, 2, 4, 7, 8)}


def judging_limits(program: Limits) -> Limits:
    """Roomy enough that, in a deadlock, the program's time runs out first."""
    return Limits(_CHECKING_MS, 2 * _CHECKING_MS + 2 * program.wall_ms, 2048, output_bytes=2**30)


class Ruling(Struct, frozen=True):
    """With no `objection` the output is accepted, perhaps for `points`."""

    objection: str | None = None
    points: Points | None = None


class ReadyChecker(Struct, frozen=True):
    box: Box
    argv: list[str]
    env: Mapping[str, str]
    style: str

    def check(self, problem: Problem, test: Test, output: bytes, limits: Limits) -> Ruling:
        on_stdin = self.style == "icpc"
        argv = self._prepare(problem, test, b"" if on_stdin else output)
        command = Command(argv, judging_limits(limits), output if on_stdin else b"", self.env)
        return self.ruling(self.box.run(command), problem, test)

    def interaction(self, problem: Problem, test: Test, limits: Limits) -> Command:
        # A program that has left must not take the interactor with it.
        argv = ["sh", "-c", 'trap "" PIPE; exec "$@"', "sh", *self._prepare(problem, test, b"")]
        return Command(argv, judging_limits(limits), env=self.env)

    def rejects(self, ran: Execution) -> bool:
        # Python ends with 1 when it crashes, which is also testlib's wrong answer.
        crashed = ran.exit_code == 1 and b"Traceback (most recent call last)" in ran.stderr
        crashed |= ran.exit_code in (1, 2) and _OTHER_CRASHES.search(ran.stderr) is not None
        return ran.exit_code in _REJECTS[self.style] and not crashed and not ran.exceeded

    def ruling(self, ran: Execution, problem: Problem, test: Test) -> Ruling:
        if self.style == "testlib" and not ran.exceeded and (points := _testlib_points(ran, test)):
            return Ruling(points=points)
        if ran.exit_code == _ACCEPTS[self.style] and not ran.exceeded:
            scored = self.style == "icpc" and not problem.scoring.pass_fail
            return Ruling(points=self._written_points(test) if scored else None)
        if self.rejects(ran):
            words = head(self.box.read(_FEEDBACK) or ran.stderr, 500).strip()
            return Ruling(f"The checker says: {words}" if words else "The checker turned the output down.")
        how = f"passed its {ran.exceeded} limit" if ran.exceeded else f"ended with exit code {ran.exit_code}"
        raise Fault(
            f"The problem's checker {how} on test {test.name}. It must end with {_ACCEPTS[self.style]} to "
            f"accept or {_REJECTS[self.style][0]} to reject. {MEND}\n{tail(ran.stderr, 500)}".strip()
        )

    def _written_points(self, test: Test) -> Points | None:
        for name, share in _POINT_FILES.items():
            if written := (self.box.read(name) or b"").strip():
                return Points(_number(written, test), share)
        return None

    def _prepare(self, problem: Problem, test: Test, output: bytes) -> list[str]:
        given, answer = problem.data(test.input), problem.data(test.answer)
        blank = dict.fromkeys((_FEEDBACK, *_POINT_FILES), b"")
        self.box.write({"test.in": given, "test.ans": answer, "test.out": output, **blank})
        files = ["test.ans", "feedback/"] if self.style == "icpc" else ["test.out", "test.ans"]
        return [*self.argv, "test.in", *files, *test.checker_arguments]


def _testlib_points(ran: Execution, test: Test) -> Points | None:
    """`quitp` ends with 7. `_pc(n)` ends with n, or with 50 more, and n is a percentage."""
    found = _TESTLIB_POINTS.search(ran.stderr)
    if found and found[2] and ran.exit_code - int(found[2]) in (0, 50):
        return Points(int(found[2]) / 100, share=True)
    if found and found[1] and ran.exit_code == 7:
        return Points(_number(found[1], test))
    return None


def _number(written: bytes, test: Test) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(written)):
            return number
    raise Fault(f'The problem\'s checker gave test {test.name} "{head(written, 60)}" points. {MEND}')


class Checkers:
    """Compiles each checker once, for all answers and threads."""

    def __init__(self, root: Path, sandbox: Sandbox, builder: Builder) -> None:
        self._root = root
        self._sandbox = sandbox
        self._builder = builder
        self._artifacts: dict[int, dict[str, bytes]] = {}
        self._locks: dict[int, threading.Lock] = {}

    @contextmanager
    def ready(
        self, problem: Problem, checker: Checker, languages: Mapping[str, Language]
    ) -> Iterator[ReadyChecker]:
        files = {name: problem.code(source) for name, source in checker.files.items()}
        if "build" in files or "run" in files:
            with self._sandbox.box() as box:
                box.write(files, executable=True)
                if "build" in files and (ran := box.run(Command(["./build"], COMPILING))).exit_code:
                    raise Fault(f"The problem's checker does not build. {MEND}\n{head(ran.stderr, 1000)}")
                yield ReadyChecker(box, ["./run"], {}, checker.style)
            return
        program = _program(self._with_testlib(files), checker.main, languages)
        try:
            with self._box(program) as box:
                argv = program.argv(program.language.run, _CHECKING_HEAP_MB)
                yield ReadyChecker(box, argv, program.env(_CHECKING_HEAP_MB), checker.style)
        except CompileError as error:
            raise Fault(f"The problem's checker does not compile. {MEND}\n{error}") from error

    @contextmanager
    def _box(self, program: Program) -> Iterator[Box]:
        if not program.language.artifacts:
            with self._builder.built(program) as box:
                yield box
            return
        key = hash((program.language.compile, *program.files.items()))
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._artifacts:
                with self._builder.built(program) as box:
                    self._artifacts[key] = _artifacts_in(box, program.language)
        with self._sandbox.box(box_for(program.language)) as box:
            box.write(program.files | self._artifacts[key], executable=True)
            yield box

    def _with_testlib(self, files: dict[str, bytes]) -> dict[str, bytes]:
        if "testlib.h" in files or not any(
            b'testlib.h"' in code or b"testlib.h>" in code for code in files.values()
        ):
            return files
        for path in (self._root / "sandbox/testlib.h", self._root / "testlib.h"):
            if path.is_file():
                return {**files, "testlib.h": path.read_bytes()}
        raise Fault(
            "The problem's checker needs testlib.h. Get it from https://github.com/MikeMirzayanov/testlib "
            "and save it in the workspace as sandbox/testlib.h."
        )


def _artifacts_in(box: Box, language: Language) -> dict[str, bytes]:
    names = [name for name in language.artifacts if "*" not in name]
    for pattern in set(language.artifacts).difference(names):
        listing = f"import glob; print(*glob.glob('**/' + {pattern!r}, recursive=True), sep='\\n')"
        names += box.run(Command(["python3", "-c", listing], COMPILING)).stdout.decode().splitlines()
    return {name: box.read(name) or b"" for name in names}


def _program(files: dict[str, bytes], main: str | None, languages: Mapping[str, Language]) -> Program:
    for name in [main] if main else sorted(files):
        if language := language_of(languages, name):
            entry = main or next(filter(files.__contains__, language.entry_points), name)
            return Program(language, files, entry)
    raise Fault(
        f"The problem's checker ({', '.join(files)}) is in none of these languages: {', '.join(languages)}. "
        "Add its language to sandbox/languages.toml."
    )
