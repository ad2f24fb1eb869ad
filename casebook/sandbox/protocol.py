"""What every sandbox offers. All calls block, and whatever breaks in the sandbox itself is a `Fault`."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

Backend = Literal["auto", "bubblewrap", "docker", "none"]


class Limits(Struct, frozen=True):
    cpu_ms: int
    wall_ms: int  # time spent waiting for a busy machine's CPU does not count
    memory_mb: int
    processes: int = 64  # threads count too
    output_bytes: int = 64 * 2**20  # standard output and error together


class Command(Struct, frozen=True):
    """`argv` runs in the box's work folder, with only `env` and a plain PATH, HOME and locale.

    A program that is named without a folder, and is not installed, is a `Fault`.
    """

    argv: Sequence[str]
    limits: Limits
    stdin: bytes = b""
    env: Mapping[str, str] = {}
    scratch: bool = False  # whatever it writes is gone before the next command


class Execution(Struct, frozen=True):
    """How a command ended. CPU time and memory are its own and its children's, not the sandbox's.

    `exceeded` outranks `exit_code`: a command can pass a limit and end before it is stopped.
    """

    exit_code: int  # minus the signal's number, if one ended it
    stdout: bytes
    stderr: bytes
    cpu_ms: int
    wall_ms: int
    memory_kb: int
    exceeded: Literal["cpu", "wall", "memory", "output"] | None = None


class Dialogue(Struct, frozen=True):
    """Two commands, each reading what the other writes."""

    first: Execution
    second: Execution
    second_ended_first: bool


class Toolchain(Struct, frozen=True):
    """A program that a box needs, and the Debian packages that bring it."""

    program: str
    packages: tuple[str, ...]


class BoxSpec(Struct, frozen=True):
    disk_mb: int = 512
    image: str | None = None  # a Docker image in place of casebook's own
    mounts: Mapping[str, Path] = {}  # read-only: the path inside, and the host folder; `none` has no mounts
    network: bool = False
    toolchain: Toolchain | None = None  # casebook's own Docker image gains it, if it lacks it


class Box(Protocol):
    """A private work folder, and commands that run in it one at a time. No process outlives its command."""

    def write(self, files: Mapping[str, bytes], *, executable: bool = False) -> None:
        """Put files at paths relative to the work folder, in place of whatever is there."""
        ...

    def read(self, path: str) -> bytes | None:
        """A regular file of the work folder, or None."""
        ...

    def run(self, command: Command) -> Execution: ...


class Sandbox(Protocol):
    """Threads may share a sandbox, but not a box."""

    @property
    def description(self) -> str:
        """The back end with its version or its image's digest, for the record."""
        ...

    def box(self, spec: BoxSpec | None = None) -> AbstractContextManager[Box]: ...

    def converse(self, first: tuple[Box, Command], second: tuple[Box, Command]) -> Dialogue:
        """Run commands in two boxes at once, with their standard input and output crossed."""
        ...

    def close(self) -> None:
        """End every box, also while commands run in other threads."""
        ...
