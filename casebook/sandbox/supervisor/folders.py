"""A box's files. No program is running when these are called, but one may have left links and odd modes."""

from __future__ import annotations

import os
import stat


def write(work: str, files: dict[str, bytes], executable: bool) -> None:
    for relative, content in files.items():
        path = work
        for name in relative.split("/"):
            if not stat.S_ISDIR(_mode(path)):
                remove(path)
                os.mkdir(path)
            open_up(path)
            path += "/" + name
        remove(path)
        _create(path, content, 0o755 if executable else 0o644)


def read(work: str, relative: str, most_bytes: int) -> bytes | None:
    path = work
    for name in relative.split("/"):
        if not stat.S_ISDIR(_mode(path)):
            return None
        open_up(path)
        path += "/" + name
    # A sparse file can be far longer than the disk that holds it.
    if not stat.S_ISREG(_mode(path)) or os.lstat(path).st_size > most_bytes:
        return None
    return _content(path)


def remove(path: str) -> None:
    """Remove anything. Folders are hoisted as they are met, so that no depth of nesting is too much."""
    mode = _mode(path)
    if not stat.S_ISDIR(mode):
        if mode:
            os.unlink(path)
        return
    open_up(path)
    pending = [f"{path}/{name}" for name in os.listdir(path)]
    while pending:
        inner = pending.pop()
        if not stat.S_ISDIR(_mode(inner)):
            os.unlink(inner)
            continue
        open_up(inner)
        for name in os.listdir(inner):
            pending.append(f"{path}/{os.urandom(12).hex()}")
            if stat.S_ISDIR(_mode(f"{inner}/{name}")):
                open_up(f"{inner}/{name}")
            os.rename(f"{inner}/{name}", pending[-1])
        os.rmdir(inner)
    os.rmdir(path)


def wipe(folder: str, fixtures: list[str]) -> None:
    """Leave nothing in or on a folder for the next box to find."""
    for entry in _entries(folder, fixtures):
        remove(entry.path)
    for attribute in os.listxattr(folder):
        if not attribute.startswith("security."):
            os.removexattr(folder, attribute)


class FolderCopy:
    """A folder's contents, held in memory where no program can reach them."""

    def __init__(self, folder: str, most_bytes: int, fixtures: list[str] | None = None) -> None:
        self._folder = folder
        self._fixtures = fixtures or []
        self._entries: dict[str, tuple[os.stat_result, bytes]] = {}
        pending = [folder]
        while pending:
            for entry in _entries(pending.pop(), self._fixtures):
                status = entry.stat(follow_symlinks=False)
                most_bytes -= status.st_size if stat.S_ISREG(status.st_mode) else 0
                if most_bytes < 0:
                    raise OSError("the box holds too much to be put back after a command")
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                self._entries[entry.path] = (status, _content(entry.path))

    def restore(self) -> None:
        self._remove_changes()
        for path, (status, content) in self._entries.items():
            if _mode(path):
                continue
            if stat.S_ISDIR(status.st_mode):
                os.mkdir(path)
            elif stat.S_ISLNK(status.st_mode):
                os.symlink(content, path)
            elif stat.S_ISREG(status.st_mode):
                _create(path, content, stat.S_IMODE(status.st_mode))
                os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def _remove_changes(self) -> None:
        pending = [self._folder]
        while pending:
            for entry in _entries(pending.pop(), self._fixtures):
                if not self._unchanged(entry.path):
                    remove(entry.path)
                elif entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)

    def _unchanged(self, path: str) -> bool:
        if path not in self._entries:
            return False
        before, content = self._entries[path]
        now = os.lstat(path)
        if now.st_mode != before.st_mode:
            return False
        # Timestamps are too coarse to show a quick rewrite, so the bytes are compared.
        return stat.S_ISDIR(now.st_mode) or (now.st_size == before.st_size and _content(path) == content)


def _entries(folder: str, fixtures: list[str]) -> list[os.DirEntry[str]]:
    open_up(folder)
    return [entry for entry in os.scandir(folder) if entry.path not in fixtures]


def _mode(path: str) -> int:
    try:
        return os.lstat(path).st_mode
    except FileNotFoundError:
        return 0


def open_up(path: str) -> None:
    """Undo a program's chmod."""
    mode = _mode(path)
    needed = stat.S_IRWXU if stat.S_ISDIR(mode) else stat.S_IRUSR
    if mode & needed != needed:
        os.chmod(path, stat.S_IMODE(mode) | needed)


def _content(path: str) -> bytes:
    mode = _mode(path)
    if stat.S_ISLNK(mode):
        return os.readlink(os.fsencode(path))
    if not stat.S_ISREG(mode):
        return b""
    open_up(path)
    with open(path, "rb") as file:
        return file.read()


def _create(path: str, content: bytes, mode: int) -> None:
    with open(path, "xb") as file:
        file.write(content)
    os.chmod(path, mode)
