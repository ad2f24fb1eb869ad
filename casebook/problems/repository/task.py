"""A repository task's folder: `task.toml`, `issue.md`, `repo/`, `hidden/` and `reference.patch`."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from casebook.errors import CasebookError
from casebook.files import inside, read_text
from casebook.problems.repository.manifest import (
    MANIFEST,
    Environment,
    TaskManifest,
    Tests,
    read_manifest,
    write_manifest,
)
from casebook.problems.repository.snapshots import Tree, pack, read_archive, read_bytes, read_folder
from casebook.text import digest, excerpt

ISSUE = "issue.md"
SNAPSHOT = "repo"
PACKED_SNAPSHOT = "repo.tar.gz"
HIDDEN = "hidden"
REFERENCE = "reference.patch"


class Task(Struct, frozen=True):
    """`hidden`, `reference_patch` and the names of the deciding tests are the key."""

    folder: Path
    manifest: TaskManifest
    statement: str
    hidden: Tree
    reference_patch: str | None
    hash: str  # of all that decides a verdict

    @property
    def title(self) -> str:
        return self.manifest.title or excerpt(self.statement.partition("\n")[0].lstrip("# "))

    @property
    def tests(self) -> Tests:
        return self.manifest.tests

    @property
    def environment(self) -> Environment:
        return self.manifest.environment

    def snapshot(self) -> Tree:
        """The repository before the fix. It can be large, so it is read when it is asked for."""
        packed = _part(self.folder, PACKED_SNAPSHOT)
        return read_archive(packed) if packed.is_file() else read_folder(_part(self.folder, SNAPSHOT))


def is_task(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def load_task(path: Path) -> Task:
    manifest = read_manifest(_part(path, MANIFEST))
    issue = _part(path, ISSUE)
    statement = read_text(issue).strip() if issue.is_file() else ""
    if not statement:
        raise CasebookError(f"{path} has no issue. Write what is wrong, or what is wanted, in {ISSUE}.")
    hidden = read_folder(_part(path, HIDDEN))
    settings = msgspec.to_builtins((manifest.tests, manifest.environment), order="sorted")
    task_hash = digest(settings, _snapshot_hash(path), _tree_hash(hidden))
    return Task(path, manifest, statement, hidden, _reference(_part(path, REFERENCE)), task_hash)


def write_task(
    folder: Path,
    manifest: TaskManifest,
    statement: str,
    snapshot: Tree,
    hidden: Tree,
    reference: str | None = None,
) -> Task:
    """Fill an empty folder. The snapshot is packed, so its own ignore files and tests stay out of the way."""
    files = {MANIFEST: write_manifest(manifest), ISSUE: statement.encode(), PACKED_SNAPSHOT: pack(snapshot)}
    files |= {f"{HIDDEN}/{path}": data for path, data in hidden.items()}
    files |= {REFERENCE: reference.encode()} if reference else {}
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return load_task(folder)


def _part(folder: Path, name: str) -> Path:
    # A link in a stranger's task could otherwise put any file of this machine into a prompt.
    if inside(folder, name) is None:
        raise CasebookError(f"{folder / name} is a link that leads out of the task. Put a copy in its place.")
    return folder / name


def _reference(path: Path) -> str | None:
    if not path.is_file():
        return None
    try:
        return read_bytes(path).decode("utf-8-sig")  # carriage returns may be part of the change
    except UnicodeDecodeError:
        return read_text(path)


def _snapshot_hash(folder: Path) -> str:
    packed, plain = _part(folder, PACKED_SNAPSHOT), _part(folder, SNAPSHOT)
    if packed.is_file() and plain.is_dir():
        raise CasebookError(f"{folder} has both {SNAPSHOT}/ and {PACKED_SNAPSHOT}. Keep one of them.")
    if packed.is_file():
        return hashlib.sha256(read_bytes(packed)).hexdigest()
    if plain.is_dir():
        return _tree_hash(read_folder(plain))
    raise CasebookError(
        f"{folder} has no snapshot. Put the repository's files, before the fix, in {SNAPSHOT}/."
    )


def _tree_hash(tree: Mapping[str, bytes]) -> str:
    return digest([(name, hashlib.sha256(data).hexdigest()) for name, data in tree.items()])
