"""Boxes that are each run by a supervisor. A back end only has to start one and link to it."""

import marshal
import os
import random
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

import msgspec
from msgspec import Struct

from casebook.errors import Fault, Outage
from casebook.sandbox.bootstrap import MARSHAL_VERSION, greeting
from casebook.sandbox.connection import Link
from casebook.sandbox.layout import WRITABLE, fixtures, inner_path
from casebook.sandbox.protocol import Box, BoxSpec, Command, Dialogue, Execution
from casebook.sandbox.supervisor import frames

_MOST_IDLE = 2 * (os.cpu_count() or 1) + 2
_LONGEST_FRAME = 2**36


class Launch(Struct, frozen=True):
    """A supervisor that has been started, and waits for its code."""

    link: Link
    user: int
    bound: Mapping[str, Path] = {}
    writable: tuple[str, ...] = WRITABLE
    confined: bool = True


class Launcher(Protocol):
    @property
    def description(self) -> str: ...

    def launch(self, spec: BoxSpec) -> Launch: ...

    def close(self) -> None: ...


def spare_user() -> int:
    """A user number for one box, since Linux counts processes by user. Rootless Docker has only 65,536."""
    return random.SystemRandom().randrange(20_000, 60_000)


class SupervisedBox:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.sound = True
        self._received = bytearray()

    def greet(self, launch: Launch, spec: BoxSpec) -> None:
        settings: dict[str, list[str] | int] = {
            "writable": list(launch.writable),
            "disk_bytes": spec.disk_mb * 2**20,
            "mounts": list(launch.bound),
            "fixtures": fixtures(launch.bound),
            "user": launch.user,
            "confined": launch.confined,
        }
        self._transmit(greeting(settings))
        self._reply()

    def write(self, files: Mapping[str, bytes], *, executable: bool = False) -> None:
        self._request(
            frames.WRITE, {inner_path(path): content for path, content in files.items()}, executable
        )
        self._reply()

    def read(self, path: str) -> bytes | None:
        try:
            relative = inner_path(path)
        except Fault:
            return None
        self._request(frames.READ, relative)
        return self._reply()

    def run(self, command: Command) -> Execution:
        self.begin(command, command.stdin)
        return self.follow()

    def wipe(self) -> bool:
        """Empty the box, and say whether it can serve again."""
        if self.sound:
            with suppress(Fault):
                self._request(frames.WIPE)
                self._reply()
        return self.sound

    def begin(self, command: Command, stdin: bytes | None) -> None:
        if not command.argv or any("\0" in part for part in [*command.argv, *command.env.values()]):
            raise Fault("The sandbox cannot run a command that is empty or holds a NUL character.")
        limits = {name: int(value) for name, value in msgspec.structs.asdict(command.limits).items()}
        self.link.make_room(command.limits.memory_mb)
        self._request(frames.RUN, list(command.argv), dict(command.env), limits, stdin, command.scratch)

    def follow(self, relay: Callable[[int, bytes], None] | None = None) -> Execution:
        printed: dict[int, list[bytes]] = {frames.OUTPUT: [], frames.ERRORS: []}

        def note(kind: int, payload: bytes) -> None:
            if kind in printed:
                printed[kind].append(payload)
            if relay and kind in (frames.OUTPUT, frames.OUTPUT_CLOSED, frames.STALLED):
                relay(kind, payload)

        exit_code, cpu_ms, wall_ms, memory_kb, exceeded = frames.OUTCOME.unpack(self._reply(note) or b"")
        stdout, stderr = b"".join(printed[frames.OUTPUT]), b"".join(printed[frames.ERRORS])
        return Execution(exit_code, stdout, stderr, cpu_ms, wall_ms, memory_kb, frames.EXCEEDED[exceeded])

    def tell(self, kind: int, payload: bytes = b"") -> None:
        self._transmit(frames.HEADER.pack(kind, len(payload)) + payload)

    def _request(self, kind: int, *arguments: object) -> None:
        if not self.sound:
            raise Fault("The sandbox stopped earlier, and this box cannot be used again.")
        # Until the reply is in: a request that is interrupted leaves the link in the middle of a frame.
        self.sound = False
        self.tell(kind, marshal.dumps(arguments, MARSHAL_VERSION))  # type: ignore[arg-type]

    def _transmit(self, data: bytes) -> None:
        try:
            self.link.send(data)
        except OSError as error:
            raise self.link.fault(str(error)) from error

    def _reply(self, note: Callable[[int, bytes], None] | None = None) -> bytes | None:
        while True:
            kind, length = frames.HEADER.unpack(self._take(frames.HEADER.size))
            if length > _LONGEST_FRAME:
                raise self.link.fault("it sent something that casebook cannot read")
            payload = self._take(length)
            if kind in (frames.DONE, frames.MISSING, frames.FAILED):
                break
            if note:
                note(kind, payload)
        self.sound = True
        if kind == frames.FAILED:
            raise Fault(f"The sandbox could not do its work: {payload.decode(errors='replace')}")
        return payload if kind == frames.DONE else None

    def _take(self, length: int) -> bytes:
        while len(self._received) < length:
            try:
                chunk = self.link.receive()
            except OSError as error:
                raise self.link.fault(str(error)) from error
            if not chunk:
                raise self.link.fault("it ended without a word")
            self._received += chunk
        taken = bytes(self._received[:length])
        del self._received[:length]
        return taken


class SupervisedSandbox:
    """Starting a box costs more than a small test, so a box that is done with is wiped and kept."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._lock = threading.Lock()
        self._links: set[Link] = set()
        self._idle: list[tuple[object, Link]] = []
        self._closed = False

    @property
    def description(self) -> str:
        return self._launcher.description

    @contextmanager
    def box(self, spec: BoxSpec | None = None) -> Iterator[Box]:
        spec = spec or BoxSpec()
        kind = _kind(spec)
        box = self._reuse(kind) or self._start(spec)
        try:
            yield box
        finally:
            if not spec.network and box.wipe():
                self._keep(kind, box.link)
            else:
                self._discard(box.link)
            box.sound = False

    def converse(self, first: tuple[Box, Command], second: tuple[Box, Command]) -> Dialogue:
        one, other = first[0], second[0]
        assert isinstance(one, SupervisedBox) and isinstance(other, SupervisedBox)
        ended: list[SupervisedBox] = []
        faults: list[BaseException] = []

        def attend(speaker: SupervisedBox, listener: SupervisedBox) -> Execution:
            try:
                execution = speaker.follow(listener.tell)
                ended.append(speaker)
                listener.tell(frames.OUTPUT_CLOSED)
            except BaseException as error:
                faults.append(error)
                listener.link.close()
                raise
            return execution

        one.begin(first[1], None)
        other.begin(second[1], None)
        with ThreadPoolExecutor(1, "dialogue") as pool:
            pending = pool.submit(attend, other, one)
            try:
                return Dialogue(attend(one, other), pending.result(), second_ended_first=ended[0] is other)
            except Fault:
                # The side that broke second only echoes the first.
                raise faults[0] from None

    def close(self) -> None:
        with self._lock:
            self._closed = True
            links, self._links, self._idle = self._links, set(), []
        for link in links:
            link.close()
        self._launcher.close()

    def _reuse(self, kind: object) -> SupervisedBox | None:
        with self._lock:
            found = next((entry for entry in reversed(self._idle) if entry[0] == kind), None)
            if found is None:
                return None
            self._idle.remove(found)
        box = SupervisedBox(found[1])
        if box.wipe():
            return box
        self._discard(box.link)
        return None

    def _start(self, spec: BoxSpec) -> SupervisedBox:
        self._refuse_if_closed()
        try:
            launch = self._launcher.launch(spec)
        except OSError as error:
            raise Fault(f"The sandbox could not start: {error}") from error
        with self._lock:
            self._links.add(launch.link)
        box = SupervisedBox(launch.link)
        try:
            self._refuse_if_closed()
            box.greet(launch, spec)
        except BaseException:
            self._discard(launch.link)
            raise
        return box

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise Outage("The sandbox has been closed.")

    def _keep(self, kind: object, link: Link) -> None:
        with self._lock:
            self._idle.append((kind, link))
            oldest = self._idle.pop(0)[1] if len(self._idle) > _MOST_IDLE else None
        if oldest:
            self._discard(oldest)

    def _discard(self, link: Link) -> None:
        with self._lock:
            self._links.discard(link)
        link.close()


def _kind(spec: BoxSpec) -> object:
    """What two boxes must share for one to serve as the other. A mount keeps a replaced folder."""
    try:
        statuses = [folder.stat() for folder in spec.mounts.values()]
    except OSError as error:
        raise Fault(f"The sandbox cannot mount {error.filename}: {error.strerror}") from error
    return spec, [(status.st_ino, status.st_ctime_ns) for status in statuses]
