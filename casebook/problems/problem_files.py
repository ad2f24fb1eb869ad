"""The files of a problem, from a folder or a zip. A zip is read in place and never unpacked."""

import hashlib
import os
import posixpath
import re
import stat
import time
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from casebook.errors import CasebookError
from casebook.files import decode, replacing
from casebook.problems.cache import cache_folder
from casebook.text import digest, storable

MAX_FILE_BYTES = 256 * 2**20
MAX_FILES = 100_000
MAX_UNPACKED_BYTES = 8 * 2**30
MAX_RATIO = 200
_WORTH_REMEMBERING_BYTES = 2**20
_CLOCK_TICK_NS = 2 * 10**9


class Contents(ABC):
    """`sizes` lists every file by its path inside the problem, with forward slashes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.sizes: dict[str, int] = {}
        self._stats: list[os.stat_result] = []

    @abstractmethod
    def _read(self, name: str) -> bytes: ...

    def __contains__(self, name: str) -> bool:
        return name in self.sizes

    def place(self, name: str) -> str:
        return f"{self.path}/{name}"

    def under(self, folder: str) -> list[str]:
        return sorted(name for name in self.sizes if name.startswith(f"{folder}/"))

    def first(self, *names: str) -> str | None:
        return next((name for name in names if name in self.sizes), None)

    def read(self, name: str) -> bytes:
        if name not in self.sizes:
            raise CasebookError(f"{self.path} has no file {name}. Add it, or mend the name.")
        if self.sizes[name] > MAX_FILE_BYTES:
            raise CasebookError(f"{self.place(name)} is over {MAX_FILE_BYTES >> 20} MiB. Make it smaller.")
        try:
            return self._read(name)
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise CasebookError(f"{self.place(name)} cannot be read: {error}. Copy it again.") from error

    def text(self, name: str) -> str:
        return decode(self.read(name), self.place(name)).replace("\r\n", "\n")

    def hash(self, names: Iterable[str]) -> str:
        """A hash of these files' bytes. For large ones it is remembered until a file is touched."""
        listed = sorted(set(names))
        large = sum(self.sizes.get(name, 0) for name in listed) > _WORTH_REMEMBERING_BYTES
        folder = cache_folder("hashes") if large else None
        if folder is None:
            return self._hash(listed)
        note = folder / digest(storable(str(self.path.resolve())))
        state = digest(listed, [(s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in self._stats])
        with suppress(OSError, ValueError):
            known_state, known = note.read_text("ascii").split()
            if known_state == state:
                return known
        # A file that has only just changed could change again under the same time stamp.
        settled = time.time_ns() - max(s.st_ctime_ns for s in self._stats) > _CLOCK_TICK_NS
        found = self._hash(listed)
        if settled:
            with suppress(OSError), replacing(note) as stream:
                stream.write(f"{state} {found}".encode())
        return found

    def _hash(self, names: list[str]) -> str:
        return digest([(name, hashlib.sha256(self.read(name)).hexdigest()) for name in names])


class _Folder(Contents):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._real = path.resolve()
        for name, status in self._walk("", (self._real,)):
            self.sizes[name] = status.st_size
            self._stats.append(status)
            if len(self._stats) > MAX_FILES:
                raise CasebookError(f"{path} holds over {MAX_FILES:,} files. Name one problem's folder.")

    def _walk(self, prefix: str, parents: tuple[Path, ...]) -> Iterator[tuple[str, os.stat_result]]:
        with os.scandir(parents[-1]) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
        for entry in entries:
            name = prefix + entry.name
            if _is_litter(entry.name):
                continue
            if storable(name) != name:
                raise CasebookError(f"{self.place(storable(name))} has a name that is not UTF-8. Rename it.")
            target = self._follow(name, parents) if entry.is_symlink() else None
            if entry.is_dir():
                yield from self._walk(f"{name}/", (*parents, target or Path(entry.path)))
            elif entry.is_file():
                yield name, entry.stat()

    def _follow(self, name: str, parents: tuple[Path, ...]) -> Path:
        target = Path(os.path.realpath(self._real / name))
        if not target.is_relative_to(self._real) or target in parents or not target.exists():
            raise CasebookError(
                f"{self.place(name)} is a link that leads out of the problem, in a circle or nowhere. "
                "Put a copy of the file in its place."
            )
        return target

    def _read(self, name: str) -> bytes:
        return (self._real / name).read_bytes()


class _Archive(Contents):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._stats = [path.stat()]
        self._zip = zipfile.ZipFile(path)
        self._refuse_explosion(self._zip.infolist())
        entries = {self._safe_name(entry): entry for entry in self._zip.infolist()}
        kept = [n for n in entries if not n.endswith("/") and not any(map(_is_litter, n.split("/")))]
        # Zipping a folder puts its name before every path.
        shared = posixpath.commonpath([posixpath.dirname(name) for name in kept] or [""])
        self._entries = {name.removeprefix(f"{shared}/"): entries[name] for name in kept}
        self.sizes = {name: entry.file_size for name, entry in self._entries.items()}

    def _refuse_explosion(self, entries: list[zipfile.ZipInfo]) -> None:
        total = sum(entry.file_size for entry in entries)
        allowed = min(MAX_UNPACKED_BYTES, max(MAX_FILE_BYTES, MAX_RATIO * self._stats[0].st_size))
        if len(entries) > MAX_FILES or total > allowed:
            raise CasebookError(
                f"{self.path} would unpack to {total >> 20:,} MiB in {len(entries):,} files, which is "
                "too much for a zip of its size. If you trust it, unzip it and name the folder."
            )

    def _safe_name(self, entry: zipfile.ZipInfo) -> str:
        name = re.sub(r"^(\./)+", "", entry.filename.replace("\\", "/"))
        if re.match(r"/|[A-Za-z]:", name) or ".." in name.split("/"):
            flaw = "whose path leads out of the zip"
        elif stat.S_ISLNK(entry.external_attr >> 16):
            flaw = "which is a link"
        elif entry.flag_bits & 1:
            flaw = "which needs a password"
        elif entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            flaw = "which is packed in an unusual way"  # zipfile unpacks the other ways without a bound
        else:
            return name
        raise CasebookError(f"{self.path} holds {name}, {flaw}. Zip the problem's own plain files again.")

    def _read(self, name: str) -> bytes:
        with self._zip.open(self._entries[name]) as stream:
            # With a size, no more is unpacked than the zip declared.
            return stream.read(self.sizes[name] + 1)


def open_contents(path: Path) -> Contents:
    try:
        if path.is_dir():
            return _Folder(path)
        if path.is_file():
            return _Archive(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise CasebookError(f"{path} is not a folder or a whole zip. Name the problem's folder.") from error
    except OSError as error:
        raise CasebookError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    raise CasebookError(f"{path} does not exist. Name a problem's folder or zip, from the workspace down.")


def natural_order(name: str) -> list[tuple[str, int]]:
    """A sort key that puts test 2 before test 10."""
    return [(text, int(number or -1)) for text, number in re.findall(r"([^0-9]*)([0-9]{0,18})", name)]


def _is_litter(name: str) -> bool:
    return (name.startswith(".") and name != ".timelimit") or name in ("__MACOSX", "__pycache__")
