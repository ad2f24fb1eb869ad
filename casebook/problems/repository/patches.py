"""Applying a diff to files in memory, so that no patch ever touches this machine's disk."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from casebook.problems.repository.diffs import FilePatch, Hunk, PatchError, parse_diff, split_lines
from casebook.problems.repository.snapshots import Tree
from casebook.text import excerpt

# As in GNU patch, this many unchanged lines at each end of a hunk may be wrong.
_FUZZ = 2


def apply_diff(tree: Mapping[str, bytes], diff: str) -> Tree:
    """The tree with the whole diff applied, or a `PatchError`."""
    patched = dict(tree)
    for patch in parse_diff(diff):
        _apply_file(patched, patch)
    if clashes := patched.keys() & folders_of(patched):
        raise PatchError(f"{min(clashes)} would be both a file and a folder.")
    return patched


def changed_paths(before: Mapping[str, bytes], after: Mapping[str, bytes]) -> list[str]:
    return sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))


def folders_of(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders


def _apply_file(tree: Tree, patch: FilePatch) -> None:
    # `diff -u x.orig x` names two files and means one.
    source = patch.new if patch.old and patch.new in tree and not patch.move else patch.old
    only_adds = all(mark == "+" for hunk in patch.hunks for mark, _ in hunk.lines)
    if source is not None and source not in tree and not (only_adds and patch.hunks):
        raise PatchError(f"{source} is not in the repository.")
    content = tree.get(source, b"") if source else b""
    if source is not None and patch.move != "copy":
        tree.pop(source, None)
    if patch.new is not None:
        tree[patch.new] = _edit(content, patch) if patch.binary is None else patch.binary


def _edit(content: bytes, patch: FilePatch) -> bytes:
    lines = split_lines(content.decode(errors="surrogateescape"))
    shift = reached = 0
    for number, hunk in enumerate(patch.hunks, 1):
        near = reached if hunk.start is None else hunk.start + shift
        found = _place(lines, hunk, near)
        if found is None:
            wanted = next(text for mark, text in hunk.lines if mark != "+")
            known = set(map(str.rstrip, lines))
            absent = (text for mark, text in hunk.lines if mark != "+" and text.rstrip() not in known)
            raise PatchError(
                f"Hunk {number} does not match {patch.new}, at the line `{excerpt(next(absent, wanted))}`."
            )
        start, body = found
        length = sum(mark != "+" for mark, _ in body)
        replacement = _replacement(lines[start : start + length], body)
        lines[start : start + length] = replacement
        shift += len(replacement) - length
        reached = start + len(replacement)
    ended = [line if line.endswith("\n") else line + "\n" for line in lines[:-1]]
    return "".join(ended + lines[-1:]).encode(errors="surrogateescape")


def _place(lines: list[str], hunk: Hunk, near: int) -> tuple[int, list[tuple[str, str]]] | None:
    if all(mark == "+" for mark, _ in hunk.lines):
        return max(0, min(near, len(lines))), hunk.lines
    comparisons: tuple[Callable[[str], str], ...] = (str, str.rstrip)
    for fuzz, body in enumerate(_with_less_context(hunk.lines)):
        for plain in comparisons:
            wanted = [plain(text) for mark, text in body if mark != "+"]
            present = list(map(plain, lines))
            starts = [
                start
                for start, line in enumerate(present)
                if [line] == wanted[:1] and present[start : start + len(wanted)] == wanted
            ]
            # With context taken away, a second match means that the place is a guess.
            if len(starts) == 1 or (starts and not fuzz):
                later = [start for start in starts if start >= near] if hunk.start is None else []
                return min(later or starts, key=lambda start: abs(start - near)), body
    return None


def _with_less_context(body: list[tuple[str, str]]) -> Iterator[list[tuple[str, str]]]:
    yield body
    for _ in range(_FUZZ):
        if body:
            body = body[body[0][0] == " " : len(body) - (body[-1][0] == " ")]
            yield body


def _replacement(old: list[str], body: list[tuple[str, str]]) -> list[str]:
    # A model does not see carriage returns, so its lines get those of the file.
    lacks_returns = bool(old) and old[0].endswith("\r\n") and not any("\r" in text for _, text in body)
    remaining = iter(old)
    lines = []
    for mark, text in body:
        if mark == "+":
            lines.append(text.replace("\n", "\r\n") if lacks_returns else text)
        elif (line := next(remaining)) and mark == " ":
            lines.append(line)
    return lines
