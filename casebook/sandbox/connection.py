"""casebook's connection to one supervisor."""

import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Protocol

from casebook.errors import Fault

# A supervisor at work speaks every second, so this much silence means that it or its engine has hung.
_SILENCE_SECONDS = 120
_READ_BYTES = 2**18
_PIPE_ENDED = (109, 233)  # ERROR_BROKEN_PIPE and ERROR_PIPE_NOT_CONNECTED, where a socket reads nothing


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


class Socket(Protocol):
    """A socket, or Docker's stand-in for one: a Windows pipe or an SSH channel."""

    def settimeout(self, seconds: float, /) -> None: ...

    def sendall(self, data: bytes, /) -> object: ...

    def recv(self, size: int, /) -> bytes: ...

    def shutdown(self, how: int, /) -> None: ...

    def close(self) -> None: ...


class SharedSocket:
    """A socket that one thread may read while another writes or hangs up."""

    def __init__(self, connection: Socket) -> None:
        self._connection = connection
        self._sending, self._receiving = threading.Lock(), threading.Lock()
        self._is_pipe = type(connection).__name__ == "NpipeSocket"
        # Kept, since Windows may still write into it after a read has timed out.
        self._buffer = bytearray(_READ_BYTES if self._is_pipe else 0)
        connection.settimeout(_SILENCE_SECONDS)

    def send(self, data: bytes) -> None:
        with self._sending, _as_os_errors():
            self._connection.sendall(data)

    def receive(self) -> bytes:
        with self._receiving, _as_os_errors():
            return self._read_pipe(self._connection) if self._is_pipe else self._connection.recv(_READ_BYTES)

    def _read_pipe(self, pipe: Any) -> bytes:
        """The SDK's `recv` has no timeout, and a write on another thread can end its wait too early.

        Its `recv_into` waits on an event of its own. An SSH channel has no working one.
        """
        try:
            return bytes(self._buffer[: pipe.recv_into(self._buffer)])
        except Exception as error:
            if getattr(error, "winerror", None) in _PIPE_ENDED:
                return b""
            raise

    def hang_up(self) -> None:
        with suppress(Exception):
            self._connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        """Wait for other threads first, or one could go on waiting on whatever takes the descriptor next."""
        with self._sending, self._receiving, suppress(Exception):
            self._connection.close()


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """A Windows pipe's errors are not OSErrors."""
    try:
        yield
    except Exception as error:
        raise OSError(str(error)) from error


class ProcessLink:
    """A supervisor on this machine.

    It ends when its input closes, as that does when casebook is killed. A parent-death signal would not do:
    Linux sends it when the thread that started the process ends.
    """

    def __init__(self, argv: Sequence[str], env: Mapping[str, str], descriptors: Sequence[int] = ()) -> None:
        ours, theirs = socket.socketpair()
        self._socket = SharedSocket(ours)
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
        self._socket.send(data)

    def receive(self) -> bytes:
        return self._socket.receive()

    def make_room(self, memory_mb: int) -> None:
        """The box as a whole has no limit."""

    def fault(self, symptom: str) -> Fault:
        said = b""
        with suppress(ValueError):
            self._errors.seek(0)
            said = self._errors.read()
        return stopped(said, symptom)

    def close(self) -> None:
        self._socket.hang_up()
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
