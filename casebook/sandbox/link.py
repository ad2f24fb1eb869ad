"""casebook's connection to one supervisor."""

import socket
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Protocol

from casebook.errors import Fault

# A supervisor at work speaks every second, so this much silence means that it or its engine has hung.
SILENCE_SECONDS = 120


class Link(Protocol):
    def send(self, data: bytes) -> None: ...

    def receive(self) -> bytes:
        """The next bytes, or none if the supervisor has gone."""
        ...

    def make_room(self, memory_mb: int) -> None:
        """Lift any limit on the whole box that would bind before a command's own."""
        ...

    def fault(self, symptom: str) -> Fault:
        """Why the link broke, as far as can be told."""
        ...

    def close(self) -> None:
        """End the supervisor and its processes. Any thread may call this, more than once."""
        ...


class ProcessLink:
    """A supervisor on this machine.

    It ends when its input closes, as that does when casebook is killed. A parent-death signal would not do:
    Linux sends it when the thread that started the process ends.
    """

    def __init__(self, argv: Sequence[str], env: Mapping[str, str], descriptors: Sequence[int] = ()) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(SILENCE_SECONDS)
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the link)
        with theirs:
            self._process = subprocess.Popen(
                argv,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=self._errors,
                env=env,
                cwd="/",
                pass_fds=descriptors,
                start_new_session=True,
            )

    def send(self, data: bytes) -> None:
        self._socket.sendall(data)

    def receive(self) -> bytes:
        return self._socket.recv(2**18)

    def make_room(self, memory_mb: int) -> None:
        """The box as a whole has no limit."""

    def fault(self, symptom: str) -> Fault:
        said = b""
        with suppress(ValueError):
            self._errors.seek(0)
            said = self._errors.read()
        return stopped(said, symptom)

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        try:
            self._process.wait(10)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._socket.close()
        self._errors.close()


def stopped(errors: bytes, symptom: str) -> Fault:
    """The fault for a supervisor that has gone, in its own last words if it had any."""
    last_line = errors.decode(errors="replace").strip().rpartition("\n")[2]
    return Fault(f"The sandbox stopped: {last_line or symptom}")
