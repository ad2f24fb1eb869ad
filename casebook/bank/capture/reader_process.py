"""Reading a Word file or a PDF in a process of its own, since a small one can take any time or memory."""

import logging
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal

import msgspec

from casebook.bank.capture.document import MOST_BYTES, Document
from casebook.errors import CasebookError
from casebook.text import excerpt, storable

Format = Literal["pdf", "word"]

_CPU_SECONDS = 60
_WAIT_SECONDS = 180
_MEMORY = 2**30


def read_document(stream: IO[bytes], kind: Format, name: str) -> Document:
    data = stream.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise CasebookError(f"{name} is over {MOST_BYTES // 2**20} MiB. Split it, or shrink its pictures.")
    # The child must find this very copy of the package, however it came to be on the path.
    paths = filter(None, [str(Path(__file__).parents[3]), os.environ.get("PYTHONPATH")])
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__, kind],
            input=msgspec.json.encode(storable(name)) + b"\n" + data,
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            timeout=_WAIT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise _too_costly(name) from None
    except OSError as error:
        raise CasebookError(f"{name} was not read, as its reader did not start: {error.strerror}.") from error
    if done.returncode == 1:
        cause = excerpt(done.stderr.decode(errors="replace").strip().rpartition("\n")[2], 200)
        raise CasebookError(f"{name} was not read, as its reader did not start: {cause}.")
    if done.returncode:
        raise _too_costly(name)
    outcome: Document | str = msgspec.json.decode(done.stdout, type=Document | str)
    if isinstance(outcome, str):
        raise CasebookError(outcome)
    return outcome


def _too_costly(name: str) -> CasebookError:
    return CasebookError(f"{name} takes too much time or memory to read. Split it, or save it as text.")


def _limit_this_process() -> None:
    if sys.platform != "win32":
        import resource

        limits = {resource.RLIMIT_CPU: _CPU_SECONDS, resource.RLIMIT_AS: _MEMORY, resource.RLIMIT_CORE: 0}
        for limit, most in limits.items():
            with suppress(ValueError, OSError):  # it is lower already, or this system has no such limit
                resource.setrlimit(limit, (most, most))


def _outcome(kind: str, name: str, data: bytes) -> Document | str:
    if kind == "pdf":
        from casebook.bank.capture.pdf import read_pdf as read
    else:
        from casebook.bank.capture.word import read_word as read
    _limit_this_process()
    try:
        return read(data, name)
    except CasebookError as error:
        return str(error)
    except MemoryError:
        return str(_too_costly(name))
    except Exception as error:  # a damaged file raises whatever its parser trips on
        cause = excerpt(storable(str(error)), 100) or type(error).__name__
        return f"{name} cannot be read ({cause}). Open it, and save it again."


if __name__ == "__main__":
    logging.disable()
    _name = msgspec.json.decode(sys.stdin.buffer.readline(), type=str)
    sys.stdout.buffer.write(msgspec.json.encode(_outcome(sys.argv[1], _name, sys.stdin.buffer.read())))
