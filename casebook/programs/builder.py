"""Putting a program into a box of its own, and compiling it there."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from casebook.errors import Fault
from casebook.problems.languages import Language
from casebook.programs.outcomes import head
from casebook.programs.precompiled_headers import COMPILING, MOUNT, Headers
from casebook.sandbox.protocol import Box, BoxSpec, Command, Execution, Sandbox


class Program(Struct, frozen=True):
    language: Language
    files: dict[str, bytes]
    main: str

    def argv(self, command: tuple[str, ...]) -> list[str]:
        sources = sorted({self.main, *filter(self.language.owns, self.files)})
        words = [sources if word == "{sources}" else [word.replace("{main}", self.main)] for word in command]
        return [word for group in words for word in group]


class CompileError(Exception):
    """The program's own fault. The message is the compiler's."""


class Builder:
    """Threads may share one."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._headers = Headers(sandbox)
        self._proven: set[str] = set()
        self._proving = threading.Lock()

    @contextmanager
    def built(self, program: Program) -> Iterator[Box]:
        """A box in which the program is ready to run."""
        # A header that is forced in would reach the program's other source files too.
        alone = sum(map(program.language.owns, program.files)) == 1
        shortcut = self._headers.shortcut(program.language, program.files[program.main]) if alone else None
        with self._sandbox.box(BoxSpec(mounts={MOUNT: shortcut.folder} if shortcut else {})) as box:
            box.write(program.files)
            if program.language.compile:
                self._compile(box, program, shortcut.flags if shortcut else ())
            yield box

    def prove(self, language: Language) -> None:
        """Raise a fault unless the language works here, so that a missing compiler fails no answer."""
        with self._proving:
            if language.name in self._proven:
                return
            stub = Program(language, {language.source: language.stub.encode()}, language.source)
            with self._sandbox.box() as box:
                box.write(stub.files)
                for command in filter(None, (language.compile, language.run)):
                    ran = box.run(Command(stub.argv(command), COMPILING, env=language.env))
                    # With no stub to try, only a shell's "not found" shows that the language is missing.
                    if ran.exit_code in (126, 127) or (ran.exit_code and language.stub):
                        raise Fault(
                            f"{language.title or language.name} does not work in the sandbox: "
                            f"{head(ran.stderr)}\nInstall {command[0]}, or add it to sandbox/Dockerfile."
                        )
                    if ran.exit_code:
                        break
            self._proven.add(language.name)

    def _compile(self, box: Box, program: Program, shortcut: tuple[str, ...]) -> None:
        argv = program.argv(program.language.compile)
        ran = box.run(Command([*argv, *shortcut], COMPILING, env=program.language.env))
        if shortcut and ran.exit_code and not ran.exceeded:
            # Only a plain compile may fail an answer: the cache could be damaged.
            ran = box.run(Command(argv, COMPILING, env=program.language.env))
        if ran.exit_code or ran.exceeded:
            self.prove(program.language)
            raise CompileError(_complaint(ran))


def _complaint(ran: Execution) -> str:
    if ran.exceeded:
        over = {"memory": "memory", "output": "room for its messages"}.get(ran.exceeded, "time")
        return f"The compiler ran out of {over}.\n{head(ran.stderr, 1000)}".strip()
    return head(ran.stderr or ran.stdout, 2000).rstrip()
