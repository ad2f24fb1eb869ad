"""Precompiled C++ headers, which save most of a compile and never change what compiles.

One is used only for a program that begins by including every header in it.
"""

import re
import threading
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

    def shortcut(self, language: Language, source: bytes) -> PrecompiledHeader | None:
        included = _opening_includes(source) if language.compile else set()
        group = next((group for group in language.precompile if included.issuperset(group.split())), None)
        if not group:
            return None
        key = (language.compile, group)
        with self._locks.setdefault(group, threading.Lock()):
            if key not in self._shortcuts:
                self._shortcuts[key] = self._prepare(language.compile, group)
        return self._shortcuts[key]

    def _prepare(self, command: tuple[str, ...], group: str) -> PrecompiledHeader | None:
        if (cache := cache_folder("headers")) is None:
            return None
        with self._sandbox.box() as box:
            version = box.run(Command([command[0], "-v"], COMPILING)).stderr.decode(errors="replace")
            folder = cache / digest(self._sandbox.description, version, command, group)
            if not (folder / "all.h.gch").is_file() and not _build(box, command, group, folder):
                return None
            links = box.run(Command([command[0], _QUICK_LINKER, "-Wl,--version"], COMPILING)).exit_code == 0
        return PrecompiledHeader(folder, ("-include", f"{MOUNT}/all.h", *[_QUICK_LINKER] * links))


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
