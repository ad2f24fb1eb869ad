"""An agent's work tree: the files that it starts with, and those that it leaves."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from msgspec import Struct

from casebook.errors import CasebookError
from casebook.files import inside
from casebook.prompts import Message, Prompt
from casebook.sandbox.protocol import BoxSpec
from casebook.targets.agents.list_files import list_files

NOTES = ".casebook"
TASK_FILE = f"{NOTES}/task.md"
MAX_FILE_BYTES = 2 * 2**20
MAX_CHANGED_BYTES = 16 * 2**20
MAX_CHANGED_FILES = 1000
MAX_LISTED = 250_000

_BY_PRODUCTS = (
    *(".git", NOTES, "__pycache__", "*.pyc", "*.egg-info", ".pytest_cache", ".mypy_cache", ".ruff_cache"),
    *(".hypothesis", ".tox", ".coverage", "node_modules", ".DS_Store", ".aider*", ".claude", ".opencode"),
)

Listing = Mapping[str, tuple[int, int, int]]


class WorkTree(Struct, frozen=True):
    """All that an agent is given. With `git`, its folder is a new repository with one commit."""

    task: str
    files: Mapping[str, bytes] = {}
    box: BoxSpec = BoxSpec()
    env: Mapping[str, str] = {}
    git: bool = False
    executable: frozenset[str] = frozenset()

    def asked(self, prompt: Prompt) -> tuple[Message, ...]:
        """The prompt's system text and earlier turns, then the task in place of its question."""
        return (*prompt.messages[:-1], Message("user", self.task))

    def as_text(self, prompt: Prompt) -> str:
        """The same in one text, for an agent that takes no messages."""
        *earlier, last = self.asked(prompt)
        parts = [
            turn.content if turn.role == "system" else f"{turn.role.title()}: {turn.content}"
            for turn in earlier
        ]
        return "\n\n".join([*parts, last.content])

    def laid_out(self) -> dict[str, bytes]:
        return {**self.files, **(_fresh_history(self) if self.git else {})}


class Changes:
    """Follows a work tree from one listing to the next. Files past the limits count as they last were."""

    def __init__(self, job: WorkTree, ignore: Sequence[str] = ()) -> None:
        self.ignore = [*_BY_PRODUCTS, *ignore]
        self.files = dict(job.files)
        self._start = job.files
        self._sizes: dict[str, int] = {}
        self._listing: Listing = {}

    def begin(self, listing: Listing) -> None:
        self._listing = listing

    def update(self, listing: Listing, read: Callable[[str], bytes | None]) -> list[str]:
        """Take in what differs from the last listing, and say what that was."""
        earlier, self._listing = self._listing, listing
        gone = sorted(path for path in earlier if path not in listing and path in self.files)
        notes = [self._set(path, None) for path in gone if len(listing) < MAX_LISTED]
        # The job's own files come first, so that a heap of new ones cannot crowd out the answer.
        touched = [path for path in listing if listing[path] != earlier.get(path)]
        left_out = []
        for path in sorted(touched, key=lambda path: (path not in self._start, path.count("/"), path)):
            if not self._has_room(path, listing[path][0]):
                left_out.append(path)
            elif (data := read(path)) is not None and data != self.files.get(path):
                notes.append(self._set(path, data))
        if left_out:
            notes.append(f"left out, as too large or too many: {', '.join(left_out[:10])}")
        return notes

    def _has_room(self, path: str, size: int) -> bool:
        others = sum(self._sizes.values()) - self._sizes.get(path, 0)
        return (
            size <= MAX_FILE_BYTES + len(self._start.get(path, b""))
            and others + size <= MAX_CHANGED_BYTES
            and (path in self._sizes or len(self._sizes) < MAX_CHANGED_FILES)
        )

    def _set(self, path: str, data: bytes | None) -> str:
        existed = self.files.pop(path, None) is not None
        self._sizes.pop(path, None)
        if data is None:
            return f"deleted {path}"
        self.files[path], self._sizes[path] = data, len(data)
        return f"{'edited' if existed else 'added'} {path}"


def refuse_if_used(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CasebookError(f"{folder} is not empty, and may hold someone's work. Move it, or name another.")


def write_out(prompt: Prompt, job: WorkTree, folder: Path) -> None:
    """Lay out a job for a person or any tool to fill. The task is in `.casebook/task.md`."""
    refuse_if_used(folder)
    try:
        for path, data in (job.laid_out() | {TASK_FILE: job.as_text(prompt).encode()}).items():
            if (target := inside(folder, path)) is None:
                raise CasebookError(f"The task's file {path} would lie outside {folder}. Rename it.")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
            if path in job.executable:
                target.chmod(0o755)
    except OSError as error:
        raise CasebookError(f"{folder} cannot be written: {error.strerror}. Name another folder.") from error


def read_back(job: WorkTree, folder: Path) -> tuple[dict[str, bytes], list[str]]:
    """The files of a tree that `write_out` made, and what changed. No git is run, and no link followed."""
    if not folder.is_dir():
        raise CasebookError(f"The work tree {folder} is not there. Put it back, or write it out again.")
    changes = Changes(job)
    listing = list_files(str(folder), changes.ignore, MAX_LISTED)
    # A starting file that the listing passes over, such as one in node_modules, was not deleted.
    changes.begin({path: (-1, 0, 0) for path in job.files if not _is_regular(folder / path)})
    try:
        notes = changes.update(listing, lambda path: (folder / path).read_bytes())
    except OSError as error:
        raise CasebookError(
            f"{error.filename} cannot be read: {error.strerror}. Check its permissions."
        ) from error
    return changes.files, notes


def _is_regular(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _fresh_history(job: WorkTree) -> dict[str, bytes]:
    """The `.git` of one commit. The files are streamed to git, so their attributes and hooks play no part."""
    stream = [b"commit refs/heads/main\ncommitter casebook <casebook@localhost> 946684800 +0000\n"]
    stream.append(b"data 15\nStarting point\n")
    for path, data in job.files.items():
        mode, name = 100755 if path in job.executable else 100644, path.replace('"', '\\"').encode()
        stream += [b'M %d inline "%s"\ndata %d\n' % (mode, name, len(data)), data, b"\n"]
    with tempfile.TemporaryDirectory(prefix="casebook-git-") as folder:
        _git(folder, "init", "--template=", "--initial-branch=main")
        _git(folder, "-c", "core.logAllRefUpdates=false", "fast-import", stdin=b"".join(stream))
        _git(folder, "read-tree", "main")
        made = (path for path in Path(folder).rglob("*") if path.is_file())
        history = {str(PurePosixPath(*path.relative_to(folder).parts)): path.read_bytes() for path in made}
    history[".git/config"] += b"[user]\n\tname = agent\n\temail = agent@localhost\n"
    return history | {".git/info/exclude": "\n".join([*_BY_PRODUCTS, ""]).encode()}


def _git(folder: str, *arguments: str, stdin: bytes = b"") -> None:
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    try:
        subprocess.run(["git", *arguments], cwd=folder, env=env, input=stdin, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        cause = (getattr(error, "stderr", None) or str(error).encode()).decode(errors="replace").strip()
        raise CasebookError(f"A git work tree cannot be made: {cause}. Install git 2.32 or later.") from error
