"""A programming problem, whatever format it came in."""

import re
from datetime import date
from typing import Literal

from msgspec import Struct

from casebook.files import decode
from casebook.problems.jury import JurySubmission
from casebook.problems.problem_files import Contents
from casebook.problems.scoring import Scoring
from casebook.text import digest

DEFAULT_TIME_MS = 2000
DEFAULT_MEMORY_MB = 256

# LiveCodeBench's, besides writing a program.
Scenario = Literal["self-repair", "test-output", "code-execution"]
PREDICTIONS: tuple[Scenario, ...] = ("test-output", "code-execution")
Data = bytes | str  # the bytes themselves, or the name of a file of the problem


class OutputComparison(Struct, frozen=True, omit_defaults=True):
    """How output is compared with the answer when no checker does it."""

    ignore_case: bool = False
    exact_spaces: bool = False
    absolute: float | None = None
    relative: float | None = None
    exact_integers: bool = True


class Test(Struct, frozen=True, omit_defaults=True):
    name: str
    input: Data
    answer: Data
    visible: bool = False
    comparison: OutputComparison = OutputComparison()
    checker_arguments: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    time_ms: int | None = None
    memory_mb: int | None = None


class Example(Struct, frozen=True):
    """What a model is shown. With no `output`, `input` is the transcript of an interaction."""

    input: Data
    output: Data | None = None


class Checker(Struct, frozen=True):
    """A checker or an interactor. `files` maps names in its box to files of the problem."""

    style: Literal["icpc", "testlib"]
    files: dict[str, str]
    main: str | None = None


class Derivation(Struct, frozen=True):
    """The time limit is the slowest submission's time, multiplied and rounded up to a step."""

    multiplier: float
    step_ms: int


class Problem(Struct, frozen=True):
    contents: Contents | None = None
    statement: str = ""
    tests: tuple[Test, ...] = ()
    examples: tuple[Example, ...] = ()
    asserts: str = ""
    function: str | None = None  # tests call this, with one JSON argument on each line of input
    starter: str = ""
    completes_starter: bool = False  # the answer goes on from the starter code
    livecodebench: bool = False  # judged by LiveCodeBench's rules
    scenario: Scenario | None = None
    checkers: tuple[Checker, ...] = ()
    scoring: Scoring = Scoring()
    interactive: bool = False
    time_ms: int | None = None
    derivation: Derivation | None = None
    memory_mb: int | None = None
    output_mb: int = 64
    included: tuple[str, ...] = ()  # files under include/, which are built with the answer
    constants: dict[str, str] = {}
    submissions: tuple[JurySubmission, ...] = ()
    statement_folder: str = ""
    id: str | None = None
    title: str | None = None
    source: str | None = None
    languages: tuple[str, ...] = ()
    difficulty: str | None = None
    tags: tuple[str, ...] = ()
    published_at: date | None = None

    def data(self, data: Data) -> bytes:
        """A test's input or answer, without the marks and line ends that Windows programs add."""
        if isinstance(data, bytes):
            return data
        assert self.contents is not None
        raw = self.contents.read(data)
        if raw.startswith((b"\xff\xfe", b"\xfe\xff")):
            raw = decode(raw, self.contents.place(data)).encode()
        return raw.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")

    def code(self, name: str) -> bytes:
        """A source file, with the package's constants filled in."""
        return fill_constants(self.data(name).decode("latin-1"), self.constants).encode("latin-1", "replace")

    def hash(self) -> str:
        """Covers all that decides a test's verdict, and nothing else: not a typo in the title, nor points."""
        assert self.contents is not None
        names = [data for test in self.tests for data in (test.input, test.answer) if isinstance(data, str)]
        names += [name for checker in self.checkers for name in checker.files.values()]
        names += self.included
        if self.derivation:
            names += [name for name in self.contents.under("submissions/accepted") if name.count("/") == 2]
        calling = (self.asserts, self.function, self.completes_starter and self.starter, self.livecodebench)
        limits = (self.time_ms, self.derivation, self.memory_mb, self.output_mb)
        checking = (self.checkers, self.interactive, self.constants)
        scenario = [self.scenario] if self.scenario else []
        return digest(self.tests, calling, limits, checking, self.contents.hash(names), *scenario)

    def points_hash(self) -> str | None:
        """Apart from `hash`, so that a derived time limit outlives an edit of the points."""
        scoring = self.scoring
        scales_points = (self.checkers and scoring.full_marks != 1) or (
            scoring.worth != 1 and self._checker_gives_points()
        )
        return digest(scoring) if scoring.root or scales_points else None

    def _checker_gives_points(self) -> bool:
        """Many a problem states a `score` that its checker never uses."""
        sources = (path for one in self.checkers for name, path in one.files.items() if name != "testlib.h")
        return any(re.search(rb"""\b(quitp|_points)|["']points""", self.data(path)) for path in sources)

    @property
    def takes_any_language(self) -> bool:
        """Whether it is tested through standard input and output, and names no language."""
        only_python = self.asserts or self.function or self.starter or self.scenario in PREDICTIONS
        return not (only_python or self.languages)


def fill_constants(text: str, constants: dict[str, str]) -> str:
    if not constants:
        return text
    return re.sub(r"\{\{([\w.]+)\}\}", lambda found: constants.get(found[1], found[0]), text)


def single_file_checker(contents: Contents, name: str, style: Literal["icpc", "testlib"]) -> Checker:
    """A checker of one source file, with the headers that lie beside it."""
    folder, slash, main = name.rpartition("/")
    beside = [other for other in contents.sizes if other.rpartition("/")[0] == folder]
    headers = {
        other.removeprefix(folder + slash): other for other in beside if other.endswith((".h", ".hpp"))
    }
    return Checker(style, {main: name, **dict(sorted(headers.items()))}, main)
