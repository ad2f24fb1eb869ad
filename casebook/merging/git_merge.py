"""A git merge, rebase or cherry-pick that stopped.

Git joins files line by line, which no chain of digests survives. So what it did to history is undone, and
the other side is taken in whole, like any other copy. Both sides stay in git throughout.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from casebook.context import Context
from casebook.errors import CasebookError
from casebook.files import replacing
from casebook.history import frozen
from casebook.history.store import History
from casebook.merging.attachments import FOLDERS
from casebook.merging.other_copy import OtherCopy, is_inside, workbooks_of
from casebook.sheets.locations import WORKBOOK_SUFFIXES

_HEADS = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD")
_MARKER = re.compile(rb"^<{7,} ", re.MULTILINE)


class GitMerge:
    """Paths are from the workspace, with forward slashes."""

    def __init__(self, context: Context, scratch: Path, head: str | None, unmerged: set[str]) -> None:
        self._context, self._root, self._head, self._unmerged = context, context.root, head, unmerged
        self._scratch, name = scratch, context.history.name
        self._bank = context.relative(context.location)
        self._folders = [f"runs/{name}", f"{frozen.FOLDER}/{name}"]
        self._case_file = context.relative(str(context.casefile))
        self._prefix = os.fsdecode(_git(self._root, "rev-parse", "--show-prefix")).rstrip("\r\n")
        self._top = self._root.resolve().joinpath(*[".."] * self._prefix.count("/")).resolve()
        self._ours, self._theirs = self._export("ours", "HEAD"), self._export("theirs", head)

    def copies(self) -> Iterator[OtherCopy]:
        """Ours too, in case someone has already chosen the other side's files by hand."""
        for root, commit in ((self._ours, "HEAD"), (self._theirs, self._head)):
            history, bank = History(root, self._context.history.name), root / self._bank
            workbooks = workbooks_of(history, bank if is_inside(self._bank) else None)
            if root == self._ours:
                workbooks = {
                    source: path
                    for source, path in workbooks.items()
                    if self._is_as_in(self._theirs, path.relative_to(root).as_posix())
                }
            is_rival = self._bank in self._unmerged and bank.is_file()
            is_rival &= root == self._theirs or self._is_as_in(self._theirs, self._bank)
            named = _git(self._root, "rev-parse", "--short", commit).decode().strip() if commit else "index"
            yield OtherCopy(f"git {named}", history, bank if is_rival else None, workbooks)

    def rival_workbooks(self) -> dict[Path, Path]:
        """The other side's version of each workbook in conflict other than the bank, by our path."""
        names = (name for name in sorted(self._unmerged) if name != self._bank and self._is_workbook(name))
        return {self._root / name: self._theirs / name for name in names if (self._theirs / name).is_file()}

    def undo(self) -> None:
        """Put history back to our side. What was added since git stopped is not git's work, and stays."""
        if not any(map(self._is_ours_to_settle, self._unmerged)):
            return
        places = [*self._folders, self._case_file]
        indexed = _names(self._root, "ls-files", "--", *places)
        edited = _names(self._root, "diff", "--name-only", "--relative", "--", *places) | self._unmerged
        was_ours = {name for name in _files(self._ours) if self._is_history(name)}
        for name in sorted(indexed | was_ours):
            if name == self._bank or self._is_as_in(self._ours, name):
                continue
            if name not in edited or self._is_as_in(self._theirs, name) or self._is_marked_or_gone(name):
                self._restore(name)
        if self._bank in self._unmerged and self._is_marked_or_gone(self._bank):
            self._restore(self._bank)

    def settle(self, added: Collection[str]) -> list[str]:
        """Tell git, in one step, that the bank's files are merged. Returns what is still in conflict."""
        tracked = _names(self._root, "ls-files")
        listing = ("ls-files", "--cached", "--others", "--exclude-standard", "--")
        names = _names(self._root, *listing, *self._folders, *FOLDERS, self._case_file, *added)
        names -= {name for name in self._unmerged if not self._is_ours_to_settle(name)}
        names |= {name for name in tracked if name == self._bank or self._is_workbook(name)}
        _git(self._root, "update-index", "--add", "--remove", "-z", "--stdin", given=names)
        return sorted(_unmerged(self._root))

    def _is_history(self, name: str) -> bool:
        return name == self._case_file or any(name.startswith(f"{folder}/") for folder in self._folders)

    def _is_workbook(self, name: str) -> bool:
        """One that casebook writes for this bank."""
        is_named_for_it = Path(name).name.startswith(f"{self._context.name}.")
        beside = Path(name).parent == Path(self._bank if is_inside(self._bank) else "x").parent
        return name.lower().endswith(WORKBOOK_SUFFIXES) and (
            (is_named_for_it and beside) or name in self._named_in_ledger()
        )

    def _named_in_ledger(self) -> set[str]:
        histories = (History(root, self._context.history.name) for root in (self._ours, self._theirs))
        return {getattr(entry, "workbook", "") for history in histories for entry in history.ledger()}

    def _is_ours_to_settle(self, name: str) -> bool:
        return self._is_history(name) or name == self._bank or self._is_workbook(name)

    def _is_as_in(self, side: Path, name: str) -> bool:
        return _content(self._root / name) == _content(side / name)

    def _is_marked_or_gone(self, name: str) -> bool:
        content = _content(self._root / name)
        return content is None or (
            not name.lower().endswith(WORKBOOK_SUFFIXES) and bool(_MARKER.search(content))
        )

    def _restore(self, name: str) -> None:
        path, content = self._root / name, _content(self._ours / name)
        if name in self._unmerged and path.is_file():  # someone may have begun to mend it by hand
            with replacing(self._context.history.scratch("before-merge") / name) as stream:
                stream.write(path.read_bytes())
        if content is not None:
            with replacing(path) as stream:
                stream.write(content)
            return
        path.unlink(missing_ok=True)
        with suppress(OSError):
            os.removedirs(path.parent)  # only those that are empty

    def _export(self, side: str, commit: str | None) -> Path:
        """A commit's files as a checkout would give them. With no commit, the other side of the index."""
        folder = self._scratch / side
        index = {"GIT_INDEX_FILE": str(self._scratch / f"{side}.index")} if commit else {}
        if commit:
            _git(self._top, "read-tree", commit, environment=index)
        entries = (
            each.split("\t", 1) for each in _names(self._root, "ls-files", "--stage", environment=index)
        )
        wanted = [(facts[-1], name) for facts, name in entries if self._is_needed(name)]
        for stage in ("0", "3"):
            options = [f"--prefix={folder.as_posix()}/", *(["--stage=3"] if stage == "3" else [])]
            if names := [self._prefix + name for found, name in wanted if found == stage]:
                _git(self._top, "checkout-index", *options, "-z", "--stdin", given=names, environment=index)
        return folder / self._prefix

    def _is_needed(self, name: str) -> bool:
        return (
            self._is_history(name)
            or name == self._bank
            or name.lower().endswith(WORKBOOK_SUFFIXES)
            or name.startswith(tuple(f"{folder}/" for folder in FOLDERS))
        )


def stopped_merge(context: Context, scratch: Path) -> GitMerge | None:
    """A stash or a squash stops with no commit to name, and shows only in the index."""
    root = context.root.resolve()
    if not any((folder / ".git").exists() for folder in (root, *root.parents)):
        return None
    if shutil.which("git") is None:
        context.notify("git is not installed here, so casebook cannot see whether a git merge has stopped.")
        return None
    unmerged = _unmerged(root)
    paths = _git(root, "rev-parse", *(part for name in _HEADS for part in ("--git-path", name))).splitlines()
    heads = [name for name, path in zip(_HEADS, paths, strict=True) if (root / os.fsdecode(path)).is_file()]
    # Git may leave REBASE_HEAD behind when a rebase ends.
    is_rebasing = any(
        (root / os.fsdecode(paths[1])).with_name(f"rebase-{k}").is_dir() for k in ("merge", "apply")
    )
    head = next((name for name in heads if name != "REBASE_HEAD" or is_rebasing), None)
    return GitMerge(context, scratch, head, unmerged) if head or unmerged else None


def _unmerged(root: Path) -> set[str]:
    return {entry.split("\t", 1)[1] for entry in _names(root, "ls-files", "--unmerged")}


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _files(folder: Path) -> Iterator[str]:
    return (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def _names(
    folder: Path, command: str, *arguments: str, environment: dict[str, str] | None = None
) -> set[str]:
    listed = _git(folder, command, "-z", *arguments, environment=environment)
    return {os.fsdecode(name) for name in listed.split(b"\0") if name}


def _git(
    folder: Path, *arguments: str, given: Iterable[str] = (), environment: dict[str, str] | None = None
) -> bytes:
    done = subprocess.run(
        ["git", "--literal-pathspecs", *arguments],
        cwd=folder,
        input=b"".join(os.fsencode(name) + b"\0" for name in sorted(given)),
        capture_output=True,
        env={**os.environ, **(environment or {})},
    )
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise CasebookError(f"git {arguments[0]} failed: {said} Mend that, then run `casebook merge` again.")
    return done.stdout
