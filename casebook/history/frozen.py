"""Frozen versions of a bank: frozen/<bank>/<name>/ holds plain files, and a manifest of their hashes."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from casebook.cases.case import Case
from casebook.errors import CasebookError
from casebook.history.hash_chain import now
from casebook.history.store import History
from casebook.history.summary import RunSummary
from casebook.text import digest, storable
from casebook.version import __version__

FORMAT = 1
FOLDER = "frozen"
MANIFEST = "manifest.json"
CASES = "cases.json"

_ATTRIBUTES = ".gitattributes"
_LITTER = frozenset({".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__", ".pytest_cache"})
_RESTORE = "Put it back from version control or a backup, or freeze today's bank under a new name."


class Pinned(Struct, frozen=True):
    """The bank as it was read, with shared rules applied. Cases are written as a journal writes them."""

    language: Literal["en", "zh"]
    prompts: dict[str, str]
    cases: list[Case]
    drafts: list[Case]


class FrozenManifest(Struct, frozen=True):
    format: int
    name: str
    bank: str
    location: str  # of the bank, from the workspace
    frozen_at: str
    casebook_version: str
    cases: int
    digest: str  # of `files`, and so of all the content
    files: dict[str, str]  # SHA-256, by path


class _ManifestFormat(Struct):
    format: int


def version_folders(root: Path, bank: str | None = None) -> list[Path]:
    """One bank's versions, or those of every bank in the workspace."""
    shelves = _subfolders(root / FOLDER) if bank is None else [root / FOLDER / bank]
    return [folder for shelf in shelves for folder in _subfolders(shelf) if not folder.name.startswith(".")]


def seal(folder: Path, pinned: Pinned, *, name: str, bank: str, location: str) -> FrozenManifest:
    """Add the cases to the files in `folder`, and a manifest of them all."""
    _write_json(folder / CASES, pinned)
    files = {path: _hash(folder / path) for path in _files(folder)}
    enabled = sum(case.enabled for case in pinned.cases)
    manifest = FrozenManifest(FORMAT, name, bank, location, now(), __version__, enabled, digest(files), files)
    write_manifest(folder, manifest)
    return manifest


def write_manifest(folder: Path, manifest: FrozenManifest) -> None:
    _write_json(folder / MANIFEST, manifest)
    (folder / _ATTRIBUTES).write_bytes(b"# These files are hashed: leave their line ends alone.\n* -text\n")


def read_manifest(folder: Path) -> FrozenManifest:
    path = folder / MANIFEST
    try:
        data = path.read_bytes()
        if (stated := msgspec.json.decode(data, type=_ManifestFormat).format) > FORMAT:
            raise CasebookError(f"{path} is in format {stated}, from a newer casebook. Upgrade casebook.")
        manifest = msgspec.json.decode(data, type=FrozenManifest)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise CasebookError(f"{path} is missing or cannot be read. {_RESTORE}") from None
    if manifest.digest != digest(dict(sorted(manifest.files.items()))) or CASES not in manifest.files:
        raise CasebookError(f"{path} was edited after it was frozen. {_RESTORE}")
    return manifest


def read_version(folder: Path) -> tuple[FrozenManifest, Pinned]:
    """Raises `CasebookError`, naming each file that is not as it was frozen."""
    manifest = read_manifest(folder)
    if changes := list(_changed_files(folder, manifest)):
        raise CasebookError(*changes)
    try:
        return manifest, msgspec.json.decode((folder / CASES).read_bytes(), type=Pinned)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise CasebookError(f"{folder / CASES} cannot be read: {error}. {_RESTORE}") from None


def runs_of(history: History) -> dict[Path, list[RunSummary]]:
    """The runs that were made of each version, by its folder."""
    runs: dict[Path, list[RunSummary]] = {}
    for summary in history.summaries():
        if summary.header.frozen and not summary.damage:
            runs.setdefault(history.root / summary.header.grading.files, []).append(summary)
    return runs


def run_of_other_cases(pinned: Pinned, runs: Iterable[RunSummary]) -> int | None:
    """The first of these runs that had a case which `pinned` lacks."""
    held = {(case.id, case.question_hash, case.key_hash) for case in pinned.cases}
    for run in runs:
        if any((each.id, each.question_hash, each.key_hash) not in held for each in run.outcomes):
            return run.number
    return None


def changes_in_frozen(history: History) -> list[str]:
    """What is no longer as it was frozen, in the bank's versions and in any other that its runs used."""
    runs = runs_of(history)
    changes: list[str] = []
    for folder in sorted({*version_folders(history.root, history.name), *runs}):
        if not folder.is_dir():
            changes.append(f"{folder} is missing, and run {runs[folder][0].number} used it. {_RESTORE}")
            continue
        try:
            _, pinned = read_version(folder)
        except CasebookError as error:
            changes += error.problems
            continue
        if number := run_of_other_cases(pinned, runs.get(folder, ())):
            changes.append(f"{folder} was replaced: it held other cases for run {number}. {_RESTORE}")
    return changes


def _changed_files(folder: Path, manifest: FrozenManifest) -> Iterator[str]:
    present = set(_files(folder))
    for name, frozen_hash in manifest.files.items():
        if name not in present or not (folder / name).is_file():
            yield f"{folder / name} is missing from the frozen version. {_RESTORE}"
        elif _hash(folder / name) != frozen_hash:
            yield f"{folder / name} was edited after it was frozen. {_RESTORE}"
    for name in sorted(present - manifest.files.keys()):
        if _LITTER.isdisjoint(name.split("/")):
            yield storable(f"{folder / name} was added after the version was frozen. Move it out.")


def _subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir()) if folder.is_dir() else []


def _files(folder: Path) -> list[str]:
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted({path.relative_to(folder).as_posix() for path in paths} - {MANIFEST, _ATTRIBUTES})


def _hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _write_json(path: Path, value: Struct) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n")
