"""What every importer is given, and what it gives back."""

import shutil
import tempfile
from datetime import date
from pathlib import Path

from msgspec import Struct, field

from casebook.cases.case import Case
from casebook.errors import CasebookError
from casebook.files import inside

PROBLEMS = "problems"


class Glimpse(Struct, frozen=True):
    """Enough of a source to tell its format. `glimpsing.glimpse` makes one.

    `keys` are those of the first record or the header row. A folder or a zip has `names` instead:
    the paths of its first few hundred entries, such as `hello/problem.yaml`.
    """

    path: Path
    keys: frozenset[str] = frozenset()
    names: tuple[str, ...] = ()


class Staging:
    """Problem folders in the making. They reach the workspace only when the whole import has worked."""

    def __init__(self) -> None:
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._folders: dict[str, Path] = {}

    def folder(self, relative: str) -> Path:
        """An empty folder to fill, which will become `relative`, such as `problems/mbpp/11`.

        The same text goes into the case's `Coding.problem`.
        """
        self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="casebook-import-")
        scratch = Path(self._scratch.name).resolve()
        folder = inside(scratch, relative)
        if folder is None or scratch / PROBLEMS not in folder.parents:
            raise CasebookError(
                f'"{relative}" cannot be the folder of a problem. Give the problem another id.'
            )
        if folder.exists():
            raise CasebookError(f"Two problems would share the folder {relative}. Give one another id.")
        folder.mkdir(parents=True)
        self._folders[relative] = folder
        return folder

    def drop(self, relative: str) -> None:
        """Forget a folder whose problem is left out after all."""
        shutil.rmtree(self._folders.pop(relative))

    def staged(self) -> dict[str, Path]:
        """Where each folder is for now, by its place in the workspace."""
        return dict(self._folders)

    def commit(self, root: Path) -> list[Path]:
        """Move the folders into the workspace, and return them. One that is there already is left alone."""
        placed: list[Path] = []
        try:
            for relative, folder in self._folders.items():
                if not (target := root / relative).exists():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    placed.append(target)
                    shutil.move(folder, target)
        except BaseException:
            withdraw(placed)
            raise
        return placed

    def discard(self) -> None:
        if self._scratch:
            self._scratch.cleanup()


def withdraw(placed: list[Path]) -> None:
    """Take back the folders that a commit placed."""
    for folder in placed:
        shutil.rmtree(folder, ignore_errors=True)


class ImportRequest(Struct, frozen=True):
    """`root` is the workspace. An importer may stop at `limit` cases; the caller cuts any more."""

    source: Path
    root: Path
    since: date | None = None
    until: date | None = None
    clone: Path | None = None  # a local git clone, for formats that name commits
    limit: int | None = None
    dry_run: bool = False
    staging: Staging = field(default_factory=Staging)

    def in_window(self, published: date | None) -> bool:
        """Both ends count. A case with no date is outside any window."""
        if published is None:
            return self.since is None and self.until is None
        return (self.since or date.min) <= published <= (self.until or date.max)

    def is_full(self, cases: list[Case]) -> bool:
        return self.limit is not None and len(cases) >= self.limit


class Imported(Struct):
    """`left_out` has a sentence for each thing that could not be carried over, with its place."""

    cases: list[Case] = []
    left_out: list[str] = []
