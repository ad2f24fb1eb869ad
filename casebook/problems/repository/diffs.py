"""Reading unified diffs, as git writes them and as models do: often with wrong line counts."""

import base64
import codecs
import re
import zlib
from typing import Literal

from msgspec import Struct

from casebook.problems.repository.snapshots import is_tree_path

_HUNK = re.compile(r"@@+ *-(\d{1,9})(?:,(\d{1,9}))? +\+\d{1,9}(?:,(\d{1,9}))? *@@")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')
_MAX_BINARY = 64 * 2**20


class PatchError(Exception):
    """A diff cannot be read or applied. The message may be shown to the model that wrote it."""


class Hunk(Struct, frozen=True):
    """`start` is the index of its first line in the old file, if it says. A line is a mark and its text."""

    start: int | None
    lines: list[tuple[str, str]]


class FilePatch(Struct):
    """`old` is None for a new file, and `new` for a deleted one."""

    old: str | None
    new: str | None
    hunks: list[Hunk] = []
    binary: bytes | None = None
    move: Literal["rename", "copy"] | None = None


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `splitlines`, and like git, only a line feed ends one."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def starts_file(lines: list[str], index: int) -> bool:
    return lines[index].startswith("diff --git ") or _names_files(lines, index)


def parse_diff(diff: str) -> list[FilePatch]:
    if re.search(r"^(diff --git|\+\+\+) .*\r$", diff, re.MULTILINE) and "\n" not in diff.replace("\r\n", ""):
        diff = diff.replace("\r\n", "\n")  # saved on Windows
    lines = split_lines(diff if diff.endswith("\n") else diff + "\n")
    patches: list[FilePatch] = []
    index, in_git_header = 0, False
    while index < len(lines):
        line = lines[index].rstrip("\r\n")
        index += 1
        if line.startswith("diff --git "):
            patches.append(FilePatch(*_git_names(line.removeprefix("diff --git "))))
            in_git_header = True
        elif _names_files(lines, index - 1):
            if not in_git_header:
                patches.append(FilePatch(None, None))
            patches[-1].old, patches[-1].new = _name(line[4:], "a/"), _name(lines[index][4:], "b/")
            index, in_git_header = index + 1, False
        elif line.startswith("@@") and patches:
            hunk, index = _read_hunk(lines, index - 1)
            patches[-1].hunks.append(hunk)
            in_git_header = False
        elif line == "GIT binary patch" and patches:
            patches[-1].binary = _read_binary(lines, index)
            in_git_header = False
        elif in_git_header:
            _read_header(patches[-1], line)
    return [_checked(patch) for patch in patches]


def _names_files(lines: list[str], index: int) -> bool:
    return lines[index].startswith("--- ") and index + 1 < len(lines) and lines[index + 1].startswith("+++ ")


def _git_names(names: str) -> tuple[str | None, str | None]:
    # Names may hold spaces, but the two are the same unless a later line says otherwise.
    middle = len(names) // 2
    if names[middle : middle + 1] == " ":
        return _name(names[:middle], "a/"), _name(names[middle + 1 :], "b/")
    old, _, new = names.rpartition(" ")
    return _name(old, "a/"), _name(new, "b/")


def _name(text: str, prefix: str = "") -> str | None:
    if quoted := _QUOTED.match(text):
        try:
            name = codecs.escape_decode(quoted[1].encode())[0].decode()
        except ValueError as error:
            raise PatchError(f"The file name {text.strip()} cannot be read.") from error
    else:
        name = text.rstrip("\r\n").partition("\t")[0] if "\t" in text else text.strip()
    return None if name == "/dev/null" else name.removeprefix(prefix).removeprefix("./")


def _read_header(patch: FilePatch, line: str) -> None:
    if re.fullmatch(r"new (file )?mode 1[26]0000", line):
        raise PatchError(f"{patch.new} would be a link. A patch can hold only ordinary files.")
    if line.startswith("new file mode"):
        patch.old = None
    elif line.startswith("deleted file mode"):
        patch.new = None
    elif moved := re.match(r"(rename|copy) (from|to) (.+)", line):
        patch.move = "rename" if moved[1] == "rename" else "copy"
        setattr(patch, "old" if moved[2] == "from" else "new", _name(moved[3]))
    elif line.startswith("Binary files") and patch.new is not None:
        raise PatchError(f"The diff leaves out the content of {patch.new}. Make it with git diff --binary.")


def _checked(patch: FilePatch) -> FilePatch:
    if patch.old is None and patch.new is None:
        raise PatchError("A part of the diff names no file.")
    for path in (patch.old, patch.new):
        if path is not None and not is_tree_path(path):
            raise PatchError(f"{path} is not a path inside the repository.")
    return patch


def _read_hunk(lines: list[str], index: int) -> tuple[Hunk, int]:
    start = end = None
    if header := _HUNK.match(lines[index]):
        old, new = int(header[2] or 1), int(header[3] or 1)
        start = int(header[1]) - bool(old)
        end = _counted_end(lines, index + 1, old, new)
    if end is None:
        end = _guessed_end(lines, index + 1)
    body: list[tuple[str, str]] = []
    for line in lines[index + 1 : end]:
        if line.startswith("\\"):
            if body:
                body[-1] = body[-1][0], body[-1][1].removesuffix("\n")
        else:
            body.append((line[0], line[1:]) if line[0] in " +-" else (" ", line))
    return Hunk(start, body), end


def _counted_end(lines: list[str], index: int, old: int, new: int) -> int | None:
    """Where the hunk ends, if its counts are right. Only they can tell a removed `-- x` from a header."""
    while index < len(lines) and (old > 0 or new > 0 or lines[index].startswith("\\")):
        mark = lines[index][0]
        if mark not in " +-\\\n":
            return None
        old, new, index = old - (mark in " -\n"), new - (mark in " +\n"), index + 1
    following = next((at for at in range(index, len(lines)) if lines[at] != "\n"), None)
    ends = following is None or starts_file(lines, following) or lines[following] == "-- \n"
    return index if old == new == 0 and (ends or lines[following or 0][0] not in " +-") else None


def _guessed_end(lines: list[str], index: int) -> int:
    end = index
    while index < len(lines) and not lines[index].startswith("@@") and not starts_file(lines, index):
        index += 1
        if lines[index - 1][0] in " +-\\":
            end = index
    return end


def _read_binary(lines: list[str], index: int) -> bytes:
    if index >= len(lines) or not lines[index].startswith("literal "):
        raise PatchError("A binary file must be given whole in the diff, not as a delta.")
    packed = bytearray()
    try:
        for line in lines[index + 1 :]:
            if not line.strip():
                break
            length = ord(line[0]) - (ord("A") - 1 if line[0].isupper() else ord("a") - 27)
            packed += base64.b85decode(line[1:].strip())[:length]
        unpacker = zlib.decompressobj()
        data = unpacker.decompress(packed, _MAX_BINARY)
    except (ValueError, zlib.error) as error:
        raise PatchError("A binary file in the diff is damaged.") from error
    if not unpacker.eof:
        raise PatchError("A binary file in the diff is cut off or too large.")
    return data
