"""`--sandbox none` with no supervisor, as on macOS and Windows: only time and output are limited."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import IO, Literal

from casebook.errors import Fault, Outage
from casebook.sandbox.layout import inner_path
from casebook.sandbox.protocol import Box, BoxSpec, Command, Dialogue, Execution
from casebook.sandbox.supervisor import folders

DESCRIPTION = "none (unconfined)"

_POLL_SECONDS = 0.002


def search_path() -> str:
    return os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)])


def refuse_image(spec: BoxSpec) -> None:
    if spec.image:
        raise Fault(f"The image {spec.image} needs Docker. Run with `--sandbox docker`.")


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise Fault(f"The sandbox could not do its work: {error}") from error


class PlainSandbox:
    description = DESCRIPTION

    def __init__(self) -> None:
        self._closed = threading.Event()

    @contextmanager
    def box(self, spec: BoxSpec | None = None) -> Iterator[Box]:
        spec = spec or BoxSpec()
        refuse_image(spec)
        with tempfile.TemporaryDirectory(prefix="casebook-", ignore_cleanup_errors=True) as home:
            yield _PlainBox(home, spec, self._closed)

    def converse(self, first: tuple[Box, Command], second: tuple[Box, Command]) -> Dialogue:
        assert isinstance(first[0], _PlainBox) and isinstance(second[0], _PlainBox)
        with (
            first[0].started(first[1], subprocess.PIPE) as one,
            second[0].started(second[1], subprocess.PIPE) as other,
            ThreadPoolExecutor(1, "dialogue") as pool,
        ):
            pending = pool.submit(other.finish, one.input)
            return Dialogue(one.finish(other.input), pending.result(), other.ended_at < one.ended_at)

    def close(self) -> None:
        self._closed.set()


class _PlainBox:
    def __init__(self, home: str, spec: BoxSpec, closed: threading.Event) -> None:
        self._work, self._temporary = (tempfile.mkdtemp(dir=home) for _ in range(2))
        self._spec = spec
        self._closed = closed

    def write(self, files: Mapping[str, bytes], *, executable: bool = False) -> None:
        with _faults():
            folders.write(self._work, {inner_path(path): data for path, data in files.items()}, executable)

    def read(self, path: str) -> bytes | None:
        try:
            relative = inner_path(path)
        except Fault:
            return None
        with _faults():
            return folders.read(self._work, relative, self._spec.disk_mb * 2**20)

    def run(self, command: Command) -> Execution:
        with _faults(), tempfile.TemporaryFile() as stdin:
            stdin.write(command.stdin)
            stdin.seek(0)
            with self.started(command, stdin) as process:
                return process.finish(None)

    @contextmanager
    def started(self, command: Command, stdin: IO[bytes] | int) -> Iterator["_Process"]:
        env = {name: os.environ[name] for name in ("SYSTEMROOT", "PATHEXT") if name in os.environ}
        env |= dict.fromkeys(("HOME", "TMPDIR", "TEMP", "TMP"), self._temporary)
        env |= {"PATH": search_path(), "LANG": "C.UTF-8", "PYTHONUTF8": "1", **command.env}
        with _faults():
            saved = (self._work, self._temporary) if command.scratch else ()
            snapshots = [folders.FolderCopy(folder, self._spec.disk_mb * 2**20) for folder in saved]
            with subprocess.Popen(
                [self._program(command.argv[0], env["PATH"]), *command.argv[1:]],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                cwd=self._work,
                env=env,
                start_new_session=True,
            ) as child:
                process = _Process(child, command, self._closed)
                try:
                    yield process
                finally:
                    process.kill()
            for snapshot in snapshots:
                snapshot.restore()

    def _program(self, name: str, path: str) -> str:
        """Windows looks for a program neither in the child's folder nor on its PATH, and has no python3."""
        if "/" in name:
            return os.path.join(self._work, name)
        found = sys.executable if name == "python3" else shutil.which(name, path=path)
        if found is None:
            raise FileNotFoundError(f"{name} is not installed there")
        return found


class _Process:
    def __init__(self, child: "subprocess.Popen[bytes]", command: Command, closed: threading.Event) -> None:
        self._child = child
        self._limits = command.limits
        self._closed = closed
        self._started_at = self.ended_at = time.monotonic()
        self._room = command.limits.output_bytes
        self._cpu_ms = self._memory_kb = 0
        self.input = child.stdin

    def finish(self, listener: IO[bytes] | None) -> Execution:
        output, errors = bytearray(), bytearray()
        streams = [(self._child.stdout, output, listener), (self._child.stderr, errors, None)]
        readers = [threading.Thread(target=self._collect, args=each, daemon=True) for each in streams]
        for reader in readers:
            reader.start()
        while not self._ended():
            if self._closed.wait(_POLL_SECONDS) or self._exceeded():
                self.kill()
        self.kill()
        for reader in readers:
            # A process that left the group may hold the pipe open for ever.
            reader.join(5)
        if listener:
            listener.close()
        if self._closed.is_set():
            raise Outage("The sandbox has been closed.")
        measures = (self._cpu_ms, self._wall_ms(), self._memory_kb)
        return Execution(self._child.returncode, bytes(output), bytes(errors), *measures, self._exceeded())

    def kill(self) -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                self._child.kill()
            else:
                os.killpg(self._child.pid, signal.SIGKILL)

    def _ended(self) -> bool:
        self.ended_at = time.monotonic()
        if sys.platform == "win32":
            return self._child.poll() is not None
        pid, status, usage = os.wait4(self._child.pid, os.WNOHANG)
        if pid:
            self._child.returncode = os.waitstatus_to_exitcode(status)
            self._cpu_ms = round((usage.ru_utime + usage.ru_stime) * 1000)
            # Elsewhere the figure would include casebook's own memory from before the exec.
            self._memory_kb = usage.ru_maxrss // 1024 if sys.platform == "darwin" else 0
        return bool(pid)

    def _wall_ms(self) -> int:
        return round((self.ended_at - self._started_at) * 1000)

    def _exceeded(self) -> Literal["cpu", "wall", "output"] | None:
        if self._room < 0:
            return "output"
        if self._cpu_ms > self._limits.cpu_ms:
            return "cpu"
        return "wall" if self._wall_ms() > self._limits.wall_ms else None

    def _collect(self, stream: IO[bytes], kept: bytearray, listener: IO[bytes] | None) -> None:
        while chunk := stream.read(2**16):
            kept += chunk[: max(0, self._room)]
            self._room -= len(chunk)
            if listener:
                with suppress(OSError, ValueError):
                    listener.write(chunk)
