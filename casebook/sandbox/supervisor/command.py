"""Running one command under its limits."""

from __future__ import annotations

import os
import resource
import signal
import time

from casebook.sandbox.supervisor import frames, kernel, out_of_memory, processes
from casebook.sandbox.supervisor.clock import FairClock

# Sampling takes about a twentieth of a CPU at most, within these bounds on its interval.
_QUICKEST_SECONDS, _SLOWEST_SECONDS, _SAMPLING_SHARE = 0.01, 0.05, 0.05
# Every thread reserves as much as the stack limit, which Linux refuses if the machine has less.
_LARGEST_STACK = 2 * 2**30
# A command that takes this many times its wall limit without using it up was not given a fair run.
_PATIENCE = 40
_BYTES_PER_FILE = 2048


class Surroundings:
    """What all of a box's commands share."""

    def __init__(
        self, channel: frames.FrameStream, writable: list[str], fixtures: list[str], disk_bytes: int
    ) -> None:
        self.channel = channel
        self.writable = writable
        self.fixtures = fixtures
        self.disk_bytes = disk_bytes
        self.confined = os.getpid() == 1
        self.counts_own_processes = False
        self.huge_requests: int | None = None
        self._input = kernel.memory_file()
        self.child_ended, notify = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(notify, warn_on_full_buffer=False)

    def input_file(self, content: bytes) -> int:
        """Standard input is a real file, as on a contest judge: programs map it and ask for its size."""
        os.fchmod(self._input, 0o644)
        with open(self._input, "wb", closefd=False) as file:
            file.seek(0)
            file.write(content)
            file.truncate()
        return os.open(f"/proc/self/fd/{self._input}", os.O_RDONLY)

    def disk_used(self) -> int:
        """The bytes in the fullest folder. Old bubblewraps give it no size, and empty files never fill it."""
        fullest = 0
        for usage in map(os.statvfs, self.writable if self.confined else []):
            stored = (usage.f_blocks - usage.f_bfree) * usage.f_frsize
            fullest = max(fullest, stored, (usage.f_files - usage.f_ffree) * _BYTES_PER_FILE)
        return fullest


class CommandRun:
    """One command. With no `stdin`, it is one side of a dialogue that casebook relays."""

    def __init__(
        self,
        around: Surroundings,
        argv: list[str],
        env: dict[str, str],
        limits: dict[str, int],
        stdin: bytes | None,
    ) -> None:
        self._around = around
        self._channel = around.channel
        self._program = argv[0]
        self._limits = limits
        self._in_dialogue = stdin is None
        self._heard = bytearray()
        self._heard_all = False
        self._close_unannounced = False
        self._printed = 0
        self._last_errors = b""
        self._largest_request = 0
        self._heartbeats = 0
        self._interval = _QUICKEST_SECONDS
        # A command may always tidy up after one that overfilled the disk.
        self._disk_bytes = max(around.disk_bytes, around.disk_used())
        self._exceeded: str | None = None
        self._feed: int | None = None
        if stdin is None:
            source, self._feed = os.pipe()
            os.set_blocking(self._feed, False)
        else:
            source = around.input_file(stdin)
        (output, output_end), (errors, errors_end) = os.pipe(), os.pipe()
        self._pipes = {output: frames.OUTPUT, errors: frames.ERRORS}
        streams = [source, output_end, errors_end]
        self._family = processes.ProcessTree(processes.start(argv, env, streams, self._rlimits()))
        self._clock = FairClock()
        for stream in streams:
            os.close(stream)

    def finish(self) -> bytes:
        """Watch until the command ends or passes a limit, and give its packed outcome."""
        family = self._family
        try:
            while family.exit_code is None and not self._exceeded:
                self._step()
        finally:
            family.end()
        for pipe in list(self._pipes):
            while pipe in self._pipes:
                self._collect(pipe)
        self._close_feed()
        self._check_limits()
        assert family.exit_code is not None
        if not self._exceeded and out_of_memory.starved(
            family.exit_code, self._last_errors, self._program, self._largest_request, self._memory_bytes
        ):
            self._exceeded = "memory"
        return frames.OUTCOME.pack(
            family.exit_code,
            round(family.cpu_seconds * 1000),
            round(self._clock.elapsed() * 1000),
            family.peak_kb,
            frames.EXCEEDED.index(self._exceeded),
        )

    @property
    def _memory_bytes(self) -> int:
        return self._limits["memory_mb"] * 2**20

    def _rlimits(self) -> dict[int, int]:
        rlimits = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_CPU: self._limits["cpu_ms"] // 1000 + 2,
            resource.RLIMIT_STACK: min(self._memory_bytes, _LARGEST_STACK),
            resource.RLIMIT_FSIZE: self._around.disk_bytes,
            resource.RLIMIT_NOFILE: 1024,
        }
        if self._around.counts_own_processes:
            rlimits[resource.RLIMIT_NPROC] = self._limits["processes"] + 1
        return rlimits

    def _step(self) -> None:
        around = self._around
        self._hear()
        readers = [around.child_ended, *self._pipes]
        if around.huge_requests is not None:
            readers.append(around.huge_requests)
        writers = [self._feed] if self._feed is not None and self._heard else []
        for ready in self._channel.wait(
            readers, writers, max(0, self._interval - self._clock.since_sample())
        ):
            if ready in self._pipes:
                self._collect(ready)
            elif ready == around.huge_requests:
                self._largest_request = max(self._largest_request, kernel.huge_request(ready))
            elif ready == around.child_ended:
                os.read(ready, 4096)
                self._reap()
        if self._family.exit_code is None and self._clock.since_sample() >= self._interval:
            self._sample()

    def _reap(self) -> None:
        # Bounded, since a fork bomb's processes can end as fast as they are reaped.
        for _ in range(256):
            if not self._family.reap():
                return

    def _collect(self, pipe: int) -> None:
        kind, chunk = self._pipes[pipe], os.read(pipe, 2**16)
        if not chunk:
            os.close(pipe)
            del self._pipes[pipe]
            self._close_unannounced |= kind == frames.OUTPUT and self._in_dialogue
            return
        room = max(0, self._limits["output_bytes"] - self._printed)
        self._printed += len(chunk)
        self._channel.send(kind, chunk[:room])
        if len(chunk) > room:
            self._exceeded = self._exceeded or "output"
        if kind == frames.ERRORS:
            self._last_errors = (self._last_errors + chunk)[-1024:]
        else:
            self._clock.asked()

    def _hear(self) -> None:
        """Pass on to the program what the other side has said."""
        for kind, payload in iter(self._channel.take, None):
            if kind == frames.OUTPUT:
                self._heard += payload
                self._clock.answered()
            elif kind == frames.STALLED:
                self._clock.excuse(*frames.SECONDS.unpack(payload))
            elif kind == frames.OUTPUT_CLOSED:
                self._heard_all = True
        if self._feed is not None and self._heard:
            try:
                del self._heard[: os.write(self._feed, self._heard)]
            except BlockingIOError:
                return
            except BrokenPipeError:
                self._close_feed()
        if self._heard_all and not self._heard:
            self._close_feed()

    def _close_feed(self) -> None:
        if self._feed is not None:
            os.close(self._feed)
            self._feed = None

    def _sample(self) -> None:
        family, clock = self._family, self._clock
        before = time.process_time()
        family.sample()
        affordable = (time.process_time() - before) / _SAMPLING_SHARE
        self._interval = min(max(affordable, _QUICKEST_SECONDS), _SLOWEST_SECONDS)
        lost = clock.sample(family.runnable, family.cpu_seconds)
        if self._in_dialogue and lost:
            self._channel.send(frames.STALLED, frames.SECONDS.pack(lost))
        self._reap()
        # Output also closes on the way out. Told of that too soon, the other side could seem to end first.
        if self._close_unannounced and not family.runnable and family.exit_code is None:
            self._close_unannounced = False
            self._channel.send(frames.OUTPUT_CLOSED)
        if clock.elapsed() > self._heartbeats + 1:
            self._heartbeats += 1
            self._channel.send(frames.ALIVE)
        if not self._around.counts_own_processes and family.tasks > self._limits["processes"]:
            processes.kill_all()
        self._check_limits()
        if not self._exceeded and clock.elapsed() > _PATIENCE * (1 + self._limits["wall_ms"] / 1000):
            raise TimeoutError("the machine is too busy to give the program its time")

    def _check_limits(self) -> None:
        family = self._family
        if self._exceeded:
            return
        if family.peak_kb * 1024 > self._memory_bytes:
            self._exceeded = "memory"
        elif family.cpu_seconds * 1000 > self._limits["cpu_ms"]:
            self._exceeded = "cpu"
        elif self._clock.counted(family.cpu_seconds) * 1000 > self._limits["wall_ms"]:
            self._exceeded = "wall"
        elif family.exit_code == -signal.SIGXFSZ or self._around.disk_used() > self._disk_bytes:
            self._exceeded = "output"
