"""Putting a program into a box of its own, and compiling it there."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from casebook.errors import Fault
from casebook.problems.languages import Language
from casebook.programs.java_source import read_java
from casebook.programs.outcomes import head
from casebook.programs.precompiled_headers import COMPILING, MOUNT, Headers
from casebook.sandbox.protocol import Box, BoxSpec, Command, Execution, Sandbox, Toolchain

# A cluster's workers send back only a fault's words, so these mark the fault.
NOT_INSTALLED = "is not installed in the sandbox"
_STARTUP_TRIALS = 3


class Program(Struct, frozen=True):
    language: Language
    files: dict[str, bytes]
    main: str

    def argv(self, command: tuple[str, ...], memory_mb: int = COMPILING.memory_mb) -> list[str]:
        sources = sorted({self.main, *filter(self.language.owns, self.files)})
        words = [sources if word == "{sources}" else [self._filled(word, memory_mb)] for word in command]
        return [word for group in words for word in group]

    def env(self, memory_mb: int = COMPILING.memory_mb) -> dict[str, str]:
        return {name: self._filled(value, memory_mb) for name, value in self.language.env.items()}

    def _filled(self, word: str, memory_mb: int) -> str:
        if "{class}" in word:
            word = word.replace("{class}", self._main_class())
        word = word.replace("{memory_mb}", str(memory_mb)).replace("{heap_mb}", str(memory_mb * 7 // 8))
        return word.replace("{main}", self.main)

    def _main_class(self) -> str:
        names = [self.main, *sorted(filter(self.language.owns, self.files))]
        found = (read_java(self.files[name]).main_class for name in names)
        return next(filter(None, found), self.main.rpartition("/")[2].partition(".")[0])


def source_name(language: Language, code: bytes) -> str:
    """Java wants a file to be named after its public class."""
    by_class = any("{class}" in word for word in language.run)
    public = read_java(code).public_class if by_class else None
    return f"{public}.{language.source.rpartition('.')[2]}" if public else language.source


def box_for(language: Language) -> BoxSpec:
    program = (language.compile or language.run)[0]
    return BoxSpec(toolchain=Toolchain(program, language.packages) if language.packages else None)


class Startup(Struct, frozen=True):
    """What a runtime takes before it has run any of a program."""

    cpu_ms: int = 0
    memory_kb: int = 0


class CompileError(Exception):
    """The program's own fault. The message is the compiler's."""


class Builder:
    """Threads may share one."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._headers = Headers(sandbox)
        self._proven: set[str] = set()
        self._proving = threading.Lock()
        self._startups: dict[tuple[str, ...], Startup] = {}

    @contextmanager
    def built(self, program: Program) -> Iterator[Box]:
        """A box in which the program is ready to run."""
        language = program.language
        with _naming_the_toolchain(language):
            # A header that is forced in would reach the program's other source files too.
            alone = sum(map(language.owns, program.files)) == 1
            shortcut = self._headers.shortcut(language, program.files[program.main]) if alone else None
            spec = replace(box_for(language), mounts={MOUNT: shortcut.folder} if shortcut else {})
            with self._sandbox.box(spec) as box:
                box.write(program.files)
                if language.compile:
                    self._compile(box, program, shortcut.flags if shortcut else ())
                yield box

    def startup(self, box: Box, program: Program) -> Startup:
        """Measured once. The least of a few trials, as a busy machine only ever adds."""
        language = program.language
        if language.startup and language.startup not in self._startups:
            command = Command(language.startup, COMPILING, env=program.env())
            trials = [box.run(command) for _ in range(_STARTUP_TRIALS)]
            if trials[0].exit_code or trials[0].exceeded:
                raise _broken(language, language.startup[0], trials[0])
            least = Startup(min(one.cpu_ms for one in trials), min(one.memory_kb for one in trials))
            self._startups.setdefault(language.startup, least)
        return self._startups.get(language.startup, Startup())

    def prove(self, language: Language) -> None:
        """Raise a fault unless the language works here, so that a missing compiler fails no answer."""
        with self._proving, _naming_the_toolchain(language):
            if language.name in self._proven:
                return
            stub = Program(language, {language.source: language.stub.encode()}, language.source)
            with self._sandbox.box(box_for(language)) as box:
                box.write(stub.files)
                for command in filter(None, (language.compile, language.run)):
                    ran = box.run(Command(stub.argv(command), COMPILING, env=stub.env()))
                    # With no stub to try, only a shell's "not found" shows that the language is missing.
                    if ran.exit_code in (126, 127) or (ran.exit_code and language.stub):
                        raise _broken(language, command[0], ran)
                    if ran.exit_code:
                        break
            self._proven.add(language.name)

    def _compile(self, box: Box, program: Program, shortcut: tuple[str, ...]) -> None:
        argv, env = program.argv(program.language.compile), program.env()
        ran = box.run(Command([*argv, *shortcut], COMPILING, env=env))
        if shortcut and ran.exit_code and not ran.exceeded:
            # Only a plain compile may fail an answer: the cache could be damaged.
            ran = box.run(Command(argv, COMPILING, env=env))
        if ran.exit_code or ran.exceeded:
            self.prove(program.language)
            raise CompileError(_complaint(ran))


@contextmanager
def _naming_the_toolchain(language: Language) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        for program in (each[0] for each in (language.compile, language.run, language.startup) if each):
            if f"{program} is not installed there" in str(fault):
                cause = str(fault).partition(" is not installed there")[2].strip(". ")
                raise Fault(
                    f"{program}, which {language.title or language.name} needs, {NOT_INSTALLED}. "
                    f"{_install_line(language, program)} {cause}".strip()
                ) from fault
        raise


def _install_line(language: Language, program: str) -> str:
    if not language.packages:
        return f"Install {program}, or add it to sandbox/Dockerfile."
    return f"Run `sudo apt install {' '.join(language.packages)}`, or with Docker add that to the image."


def _broken(language: Language, program: str, ran: Execution) -> Fault:
    return Fault(
        f"{language.title or language.name} does not work in the sandbox: "
        f"{head(ran.stderr or ran.stdout)}\n{_install_line(language, program)}"
    )


def _complaint(ran: Execution) -> str:
    if ran.exceeded:
        over = {"memory": "memory", "output": "room for its messages"}.get(ran.exceeded, "time")
        return f"The compiler ran out of {over}.\n{head(ran.stderr, 1000)}".strip()
    return head(ran.stderr or ran.stdout, 2000).rstrip()
