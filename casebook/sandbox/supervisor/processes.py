"""Starting, measuring and ending the processes of one command."""

from __future__ import annotations

import os
import resource
import signal

_TICK_SECONDS = 1 / os.sysconf("SC_CLK_TCK")
_PAGE_KB = os.sysconf("SC_PAGE_SIZE") // 1024

# Linux carries a process's peak memory across exec, so the supervisor's own child would seem as large as the
# supervisor. A shell's child is tiny. It names itself, and waits until it is adopted and has its limits.
_LAUNCHER = """(
read -r casebook_pid casebook_rest </proc/self/stat
echo "$casebook_pid" >&3
read -r casebook_rest <&4 && exec "$@" 3>&- 4<&-
); :"""


def start(argv: list[str], env: dict[str, str], streams: list[int], rlimits: dict[int, int]) -> int:
    named, naming = os.pipe()
    waiting, release = os.pipe()
    try:
        actions = [(os.POSIX_SPAWN_DUP2, fd, slot) for slot, fd in enumerate([*streams, naming, waiting])]
        try:
            shell = os.posix_spawn(
                "/bin/sh",
                ["sh", "-c", _LAUNCHER, "sh", *argv],
                env,
                file_actions=actions,
                setpgroup=0,
                setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
            )
        finally:
            os.close(naming)
            os.close(waiting)
        pid = int(os.read(named, 32))
        os.kill(shell, signal.SIGKILL)
        os.waitpid(shell, 0)
        _restrict(pid, rlimits)
        os.write(release, b"\n")
        return pid
    finally:
        os.close(named)
        os.close(release)


def _restrict(pid: int, rlimits: dict[int, int]) -> None:
    for kind, wanted in rlimits.items():
        ceiling = resource.getrlimit(kind)[1]
        value = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.prlimit(pid, kind, (value, value))
    # Should the machine run out of memory between two samples, the program is the one to go.
    with open(f"/proc/{pid}/oom_score_adj", "wb", buffering=0) as score:
        score.write(b"1000")


class ProcessTree:
    """A command's first process and all that descend from it."""

    def __init__(self, leader: int) -> None:
        self._leader = leader
        self._reaped_seconds = 0.0
        self._last_shared_kb = 0
        self._own_ticks: dict[tuple[int, bytes], int] = {}
        self._sampled_ticks = 0
        self.exit_code: int | None = None
        self.cpu_seconds = 0.0
        self.peak_kb = 0
        self.tasks = 0
        self.runnable = False

    def reap(self, flags: int = os.WNOHANG) -> bool:
        """Account for a process that has ended, if one has."""
        try:
            pid, status, usage = os.wait4(-1, flags)
        except ChildProcessError:
            return False
        if not pid:
            return False
        self._reaped_seconds += usage.ru_utime + usage.ru_stime
        self.cpu_seconds = max(self.cpu_seconds, self._reaped_seconds)
        self.peak_kb = max(self.peak_kb, usage.ru_maxrss)
        if pid == self._leader and self.exit_code is None:
            self.exit_code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
        return True

    def end(self) -> None:
        kill_all()
        while self.reap(0):
            kill_all()

    def sample(self) -> None:
        ticks, self.tasks, self.runnable = 0, 0, False
        resident: dict[str, int] = {}
        # Parents come first, so a child that is reaped meanwhile is missed once and never counted twice.
        for pid in _members():
            ticks += self._ticks(pid)
            largest = (0, "")
            for task in _tasks(pid):
                status = _status(task)
                if status:
                    self.tasks += 1
                    self.runnable |= status[0] == b"R"
                    largest = max(largest, (int(status[21]) * _PAGE_KB, task))
            if largest[0]:
                resident[largest[1]] = largest[0]
        accounted = self._reaped_seconds + ticks * _TICK_SECONDS
        self.cpu_seconds = max(self.cpu_seconds, accounted, self._sampled_ticks * _TICK_SECONDS)
        self._weigh(resident)

    def _ticks(self, pid: int) -> int:
        """The CPU time of a process and of the children that it has reaped."""
        status = _status(f"/proc/{pid}")
        if not status:
            return 0
        # Linux forgets the time of a child whose parent ignores SIGCHLD, so what was seen is kept too.
        identity, own = (pid, status[19]), int(status[11]) + int(status[12])
        self._sampled_ticks += own - self._own_ticks.get(identity, 0)
        self._own_ticks[identity] = own
        return own + int(status[13]) + int(status[14])

    def _weigh(self, resident: dict[str, int]) -> None:
        shared = 0
        if len(resident) > 1 and sum(resident.values()) > self.peak_kb:
            shared = sum(_proportional_kb(task, whole) for task, whole in resident.items())
        # A total must be seen twice, since a child shows all of its parent's memory between vfork and exec.
        self.peak_kb = max(self.peak_kb, min(shared, self._last_shared_kb), *resident.values())
        self._last_shared_kb = shared


def kill_all() -> None:
    """Kill every process but the supervisor. Only a namespace's first process may do so at one stroke."""
    for pid in [-1] if os.getpid() == 1 else _members():
        try:
            os.kill(pid, signal.SIGKILL)
        except ProcessLookupError:
            continue


def _members() -> list[int]:
    if os.getpid() == 1:
        return sorted(int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1")
    found = [os.getpid()]
    for pid in found:
        found += [int(child) for task in _tasks(pid) for child in _read(f"{task}/children").split()]
    return found[1:]


def _tasks(pid: int) -> list[str]:
    try:
        return [f"/proc/{pid}/task/{name}" for name in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def _status(folder: str) -> list[bytes]:
    """The fields of `stat` that follow the process's name, which may itself hold spaces and brackets."""
    return _read(f"{folder}/stat").rpartition(b")")[2].split()


def _proportional_kb(task: str, whole: int) -> int:
    """A process's memory, with pages that it shares divided among their users."""
    fields = _read(f"{task}/smaps_rollup").partition(b"\nPss:")[2].split()
    return int(fields[0]) if fields else whole


def _read(path: str) -> bytes:
    """A file of /proc, or nothing if its process has just gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""
