"""Precompiled C++ headers, which save most of a compile and never change what compiles.

The compiler takes one only in place of the very header that a program includes first.
"""

import re
import threading
from contextlib import suppress
from pathlib import Path

from casebook.files import replacing
from casebook.problems.caching import cache_folder
from casebook.problems.languages import Language
from casebook.sandbox.protocol import Command, Limits, Sandbox
from casebook.text import digest

MOUNT = "/precompiled"
COMPILING = Limits(cpu_ms=60_000, wall_ms=120_000, memory_mb=2048, output_bytes=16 * 2**20)
_FIRST_INCLUDE = re.compile(rb'(?m)^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)')
_BUILDING = threading.Lock()


class Headers:
    """Built in the sandbox at first use, and kept in the user's cache for that compiler and those flags."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._folders: dict[tuple[tuple[str, ...], str], Path | None] = {}

    def folder_for(self, language: Language, source: bytes) -> Path | None:
        """The folder to mount at `MOUNT` for this program, if one would help."""
        first = _FIRST_INCLUDE.search(source) if language.precompile and language.compile else None
        header = first[1].decode(errors="replace") if first else ""
        if header not in language.precompile:
            return None
        key = (language.compile, header)
        if key not in self._folders:
            with _BUILDING:
                if key not in self._folders:
                    self._folders[key] = self._prepare(language, header)
        return self._folders[key]

    def _prepare(self, language: Language, header: str) -> Path | None:
        if (cache := cache_folder("headers")) is None:
            return None
        with self._sandbox.box() as box:
            version = box.run(Command([language.compile[0], "-v"], COMPILING)).stderr.decode(errors="replace")
            folder = cache / digest(self._sandbox.description, version, language.compile, header)
            if (folder / f"{header}.gch").is_file():
                return folder
            box.write({"header.h": f"#include <{header}>\n".encode()})
            argv = [*_without_files(language.compile), "-x", "c++-header", "header.h", "-o", "header.gch"]
            built = box.read("header.gch") if box.run(Command(argv, COMPILING)).exit_code == 0 else None
        if built:
            with suppress(OSError):
                # Where the compiler cannot use the precompiled one, it is sent on to the real header.
                _store(folder, header, f"#pragma GCC system_header\n#include_next <{header}>\n".encode())
                _store(folder, f"{header}.gch", built)
                return folder
        return None


def _without_files(command: tuple[str, ...]) -> list[str]:
    """The compiler and its flags alone."""
    pairs = zip(("", *command), command, strict=False)
    return [
        word for before, word in pairs if "-o" not in (before, word) and "{" not in word and word[:2] != "-l"
    ]


def _store(folder: Path, name: str, data: bytes) -> None:
    path = folder / name
    with replacing(path) as stream:
        stream.write(data)
    # The sandbox may run as another user.
    path.chmod(0o644)
    for parent in (path.parent, folder):
        parent.chmod(0o755)
