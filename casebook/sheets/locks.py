"""Keeping out of the way of other casebook commands, and of programs that have the file open."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from casebook.errors import Unwritable
from casebook.text import digest

PATIENCE_SECONDS = 120.0
# The files whose folders this thread has locked. Archiving writes one file while it holds its neighbour.
_held: ContextVar[tuple[Path, ...]] = ContextVar("held", default=())


@contextmanager
def exclusive(target: Path) -> Iterator[None]:
    """Wait until no other command is writing to `target`. The system lets go if this process dies."""
    with ExitStack() as held:
        try:
            # The folder is locked since it outlasts the file's replacement, and that leaves no lock file.
            has_folder = target not in _held.get() and any(
                each.parent == target.parent for each in _held.get()
            )
            if has_folder or _hold(target.parent, held):
                held.callback(_held.reset, _held.set((*_held.get(), target)))
                if target.exists() and target.stat().st_nlink > 1:
                    _hold(target, held)
            else:
                _hold_stand_in(target, held)
        except TimeoutError:
            raise Unwritable(
                f"Another command has been writing to {target} for a long time. Try again when it has ended."
            ) from None
        yield


def _hold(path: Path, held: ExitStack) -> bool:
    """False where the system has no such locks, as on Windows and some network drives."""
    if sys.platform == "win32":
        return False
    import fcntl

    descriptor = os.open(path, os.O_RDONLY)
    held.callback(os.close, descriptor)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.02)
        except OSError:
            return False
        else:
            return True
    raise TimeoutError


def _hold_stand_in(target: Path, held: ExitStack) -> None:
    import tempfile

    from filelock import FileLock

    stand_in = Path(tempfile.gettempdir()) / f"casebook-{digest(os.fsencode(os.path.normcase(target)))}.lock"
    held.enter_context(FileLock(stand_in, timeout=PATIENCE_SECONDS))


def refuse_if_open(path: Path) -> None:
    """A program that has the file open would erase our change the next time it saves."""
    for place in (path, path.resolve()):
        for program, name, is_stale in (
            ("Excel or WPS", f"~${place.name}", _excel_has_gone),
            ("WPS", f".~{place.name}", lambda lock: False),
            ("LibreOffice", f".~lock.{place.name}#", _libreoffice_has_gone),
        ):
            lock = place.with_name(name)
            if os.path.exists(lock) and not is_stale(lock):
                raise Unwritable(
                    f"{path} is open in {program}. Close it. If nobody has it open, a crash left its "
                    f"hidden lock file behind: delete {lock}."
                )


def _excel_has_gone(lock: Path) -> bool:
    """Only Windows can tell: there, Excel keeps others from opening its lock file for as long as it runs."""
    if sys.platform == "win32":
        with suppress(OSError), lock.open("r+b"):
            return True
    return False


def _libreoffice_has_gone(lock: Path) -> bool:
    """True if the lock file names this computer, and LibreOffice is not running on it."""
    if sys.platform != "linux":
        return False
    try:
        host = lock.read_text("utf-8", "replace").split(",")[2]
    except (OSError, IndexError):
        return False
    # Where process 1 is hidden, so are other people's programs.
    return host == os.uname().nodename and Path("/proc/1/comm").exists() and not _is_running(b"soffice")


def _is_running(program: bytes) -> bool:
    for name in Path("/proc").glob("[0-9]*/comm"):
        with suppress(OSError):
            if name.read_bytes().startswith(program):
                return True
    return False
