"""Precompiled C++ headers, which save most of a compile and never change what compiles.

One is used only for a program that begins by including every header in it.
"""

import re
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from casebook.files import replacing
from casebook.problems.cache import cache_folder
from casebook.problems.languages import Language
from casebook.sandbox.protocol import Box, Command, Limits, Sandbox
from casebook.text import digest

MOUNT = "/precompiled"
COMPILING = Limits(cpu_ms=60_000, wall_ms=120_000, memory_mb=2048, output_bytes=16 * 2**20)
_QUICK_LINKER = "-fuse-ld=gold"
# Neither changes the program: no plug-in for link-time optimisation, and fewer collections in the compiler.
_QUICK_FLAGS = ("-fno-use-linker-plugin", "--param=ggc-min-heapsize=262144")
_MOST_CACHED = 16  # each takes up to 100 MB
# Space, a comment with no spliced line, or an #include. Anything else could change what a header means.
_OPENING = re.compile(rb"\s+|//[^\n\\]*\n|/\*[^\\]*?\*/|#[ \t]*include[ \t]*<([\w/+.]+)>")


class PrecompiledHeader(Struct, frozen=True):
    """Mount `folder` at `MOUNT`, and add `flags` to the compile."""

    folder: Path
    flags: tuple[str, ...]


class Headers:
    """Built in the sandbox at first use, and kept in the user's cache for that compiler and those flags."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._shortcuts: dict[tuple[tuple[str, ...], str], PrecompiledHeader | None] = {}
        self._locks: dict[str, threading.Lock] = {}
        self._seen: Counter[str] = Counter()

    def shortcut(self, language: Language, source: bytes) -> PrecompiledHeader | None:
        included = _opening_includes(source) if language.compile and language.precompile else set()
        group = next((group for group in language.precompile if included.issuperset(group.split())), None)
        if included and all("." not in name for name in included) and included != set((group or "").split()):
            # A model opens many answers alike, but building for one that it never repeats would be a loss.
            own = " ".join(sorted(included))
            self._seen[own] += 1
            if found := self._shortcut(language.compile, own, build=self._seen[own] > 1, spare=True):
                return found
        return self._shortcut(language.compile, group, build=True, spare=False) if group else None

    def _shortcut(
        self, command: tuple[str, ...], group: str, *, build: bool, spare: bool
    ) -> PrecompiledHeader | None:
        with self._locks.setdefault(group, threading.Lock()):
            if (command, group) not in self._shortcuts:
                found = self._prepare(command, group, build, spare)
                if found or build:
                    self._shortcuts[command, group] = found
        return self._shortcuts.get((command, group))

    def _prepare(
        self, command: tuple[str, ...], group: str, build: bool, spare: bool
    ) -> PrecompiledHeader | None:
        """A `spare` group is built only while the cache has room."""
        if (cache := cache_folder("headers")) is None:
            return None
        build &= not spare or sum(1 for _ in cache.iterdir()) < _MOST_CACHED
        with self._sandbox.box() as box:
            version = box.run(Command([command[0], "-v"], COMPILING)).stderr.decode(errors="replace")
            folder = cache / digest(self._sandbox.description, version, command, group)
            if not (folder / "all.h.gch").is_file() and not (build and _build(box, command, group, folder)):
                return None
            links = box.run(Command([command[0], _QUICK_LINKER, "-Wl,--version"], COMPILING)).exit_code == 0
        return PrecompiledHeader(
            folder, ("-include", f"{MOUNT}/all.h", *_QUICK_FLAGS, *[_QUICK_LINKER] * links)
        )


def _opening_includes(source: bytes) -> set[str]:
    names, position = set(), 0
    while found := _OPENING.match(source, position):
        position = found.end()
        if found[1]:
            names.add(found[1].decode())
    return names


def _build(box: Box, command: tuple[str, ...], group: str, folder: Path) -> bool:
    header = "".join(f"#include <{name}>\n" for name in group.split()).encode()
    box.write({"all.h": header})
    pairs = zip(("", *command), command, strict=False)
    flags = [word for before, word in pairs if "-o" not in (before, word) and not re.match(r"-l|.*\{", word)]
    ran = box.run(Command([*flags, "-x", "c++-header", "all.h", "-o", "all.h.gch"], COMPILING))
    if ran.exit_code == 0 and (built := box.read("all.h.gch")):
        with suppress(OSError):
            for name, data in (("all.h", header), ("all.h.gch", built)):
                with replacing(folder / name) as stream:
                    stream.write(data)
                (folder / name).chmod(0o644)  # the sandbox may run as another user
            folder.chmod(0o755)
            return True
    return False
