"""Changing a user's file so that, whatever goes wrong, it is either as it was or wholly changed."""

import errno
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from casebook.errors import CasebookError, Unwritable
from casebook.files import may_be_held, patiently, replacing
from casebook.sheets.locks import exclusive, refuse_if_open
from casebook.text import digest

BACKUPS_KEPT = 5


class Change:
    """One change to a file. Make it after taking the lock and before reading the file."""

    def __init__(self, path: Path, backups: Path | None) -> None:
        self._path = path
        self._target = Path(os.path.realpath(path))
        self._backups = backups
        self._version = _version(self._target)
        # The lock makes a fixed name safe, and so the next change clears what a killed one left.
        stem = f".casebook-{digest(os.fsencode(self._target.name))}"
        self._temporary = self._target.with_name(f"{stem}.tmp")
        self._original = self._target.with_name(f"{stem}.link")

    def save(self, write: Callable[[BinaryIO], object], check: Callable[[Path], None]) -> None:
        """Write a temporary file, have `check` read it back, and only then put it in the file's place."""
        _refuse_if_read_only(self._path, self._target)
        refuse_if_open(self._path)
        self._clear()
        try:
            with self._temporary.open("xb") as stream:
                if self._version:
                    _copy_permissions(self._target, self._temporary)
                write(stream)
                _flush(stream)
            check(self._temporary)
            if self._version and self._backups:
                _back_up(self._target, self._backups)
            if self._version and self._target.stat().st_nlink > 1:
                self._refuse_if_changed()
                self._replace_keeping_links()
            else:
                patiently(self._replace)
        finally:
            self._clear()

    def _replace(self) -> None:
        self._refuse_if_changed()  # on every try, since the program that held the file may have saved it
        os.replace(self._temporary, self._target)

    def _refuse_if_changed(self) -> None:
        if _version(self._target) != self._version:
            raise Unwritable(f"{self._path} was saved by another program just now. Try again.")

    def _replace_keeping_links(self) -> None:
        """Hard links share the old file, so that must be overwritten, which cannot be done in one step.

        Meanwhile the whole new copy stands in under the name that we were given.
        """
        os.link(self._target, self._original)
        content = self._temporary.read_bytes()
        size = self._original.stat().st_size
        try:
            with self._original.open("ab", buffering=0) as stream:
                _write_all(stream, content[size:])  # A full disk shows here, while it can still be undone.
            # With the old file closed, since Windows replaces none that is open.
            patiently(lambda: os.replace(self._temporary, self._target))
        except BaseException:
            os.truncate(self._original, size)
            raise
        is_written = False
        try:
            with self._original.open("r+b", buffering=0) as stream:
                try:
                    _write_all(stream, content)
                except KeyboardInterrupt:
                    stream.seek(0)
                    _write_all(stream, content)
                    raise
                finally:
                    if is_written := stream.tell() == len(content):
                        stream.truncate()
                        _flush(stream)
        finally:
            if is_written:
                patiently(lambda: os.replace(self._original, self._target))

    def _clear(self) -> None:
        patiently(lambda: self._temporary.unlink(missing_ok=True))
        self._original.unlink(missing_ok=True)


@contextmanager
def changing(path: Path, backups: Path | None) -> Iterator[Change]:
    """Hold the lock on a file while it is read and saved. Whatever goes wrong becomes `Unwritable`."""
    target = Path(os.path.realpath(path))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with exclusive(target):
            yield Change(path, backups)
    except CasebookError as error:
        raise Unwritable(str(error)) from error
    except OSError as error:
        raise Unwritable(f"{path} cannot be saved: {_cause_and_fix(error)}") from error


def _cause_and_fix(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "the disk is full, or its quota is used up. Free some space."
    if may_be_held(error):
        return (
            "another program holds it, or you may not write there. Close Excel, which holds a workbook "
            "while AutoSave is on, or wait for the sync to end."
        )
    where = f" ({error.filename})" if error.filename else ""
    return f"{error.strerror}{where}. Close any program that has it open, and check that you may write there."


def _version(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _refuse_if_read_only(path: Path, target: Path) -> None:
    places = [(target, f"{path} is")]
    # On a Windows folder, ReadOnly only says that it has its own look, as Documents and OneDrive do.
    if sys.platform != "win32":
        places.append((target.parent, f"{path} is in a folder that is"))
    for place, subject in places:
        # The system lets an administrator write anywhere, but the owner's wish still counts.
        if place.exists() and not (place.stat().st_mode & 0o222 and os.access(place, os.W_OK)):
            raise Unwritable(f"{subject} read-only. Allow writing to it, or work on a copy elsewhere.")


def _copy_permissions(source: Path, copy: Path) -> None:
    if sys.platform != "win32":
        status = source.stat()
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):  # Only an administrator may give a file away.
                os.chown(copy, owner, group)
    with suppress(PermissionError):  # Some drives have no permissions to set.
        shutil.copystat(source, copy)


def _back_up(target: Path, folder: Path) -> None:
    moment = datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")
    with (
        replacing(folder / f"{target.stem}.{moment}{target.suffix}") as copy,
        patiently(lambda: target.open("rb")) as source,
    ):
        with suppress(PermissionError):
            shutil.copymode(target, copy.name)
        shutil.copyfileobj(source, copy)
    ours = re.compile(rf"{re.escape(target.stem)}\.\d{{8}}-\d{{6}}-\d{{6}}{re.escape(target.suffix)}")
    for old in sorted(path for path in folder.iterdir() if ours.fullmatch(path.name))[:-BACKUPS_KEPT]:
        with suppress(PermissionError):  # one that is held goes next time
            old.unlink(missing_ok=True)


def _write_all(stream: BinaryIO, content: bytes) -> None:
    rest = memoryview(content)
    while rest:
        rest = rest[stream.write(rest) :]


def _flush(stream: BinaryIO) -> None:
    stream.flush()
    os.fsync(stream.fileno())
