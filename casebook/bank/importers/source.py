"""What every importer is given, and what it gives back."""

import filecmp
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec import Struct, field

from casebook.cases.case import Case
from casebook.errors import CasebookError
from casebook.files import inside
from casebook.text import counted

PROBLEMS = "problems"


class Preview(Struct, frozen=True):
    """Enough of a source to tell its format. `detect.preview` makes one.

    `keys` are those of the first record or the header row. A folder or a zip has `names` instead:
    the paths of its first few hundred entries, such as `hello/problem.yaml`.
    """

    path: Path
    keys: frozenset[str] = frozenset()
    names: tuple[str, ...] = ()


class Staging:
    """Problem folders and schemas in the making. They reach the workspace only if the whole import works."""

    def __init__(self) -> None:
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._folders: dict[str, Path] = {}
        self.schemas: dict[str, Path] = {}  # the file to copy, by the name that `json_schema:` rules give it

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

    def clash(self, root: Path, case: Case) -> str | None:
        """The folder of a case's problem, if the workspace has other files under that name."""
        relative = self._folder_of(case)
        if relative is None or not (root / relative).exists():
            return None
        staged = self._folders[relative]
        pairs = (
            (file, root / relative / file.relative_to(staged)) for file in staged.rglob("*") if file.is_file()
        )
        same = all(other.is_file() and filecmp.cmp(file, other, shallow=False) for file, other in pairs)
        return None if same else relative

    @contextmanager
    def placed(self, root: Path, cases: Sequence[Case]) -> Iterator[None]:
        """Put these cases' folders and schemas into the workspace, and take them back if the block fails.

        What is there already is left alone.
        """
        made: list[Path] = []
        try:
            named = (rule.argument for case in cases for rule in case.rules if rule.kind == "json_schema")
            schemas = self.schemas.keys() & named if self.schemas else ()
            for relative in (*filter(None, map(self._folder_of, cases)), *schemas):
                target = root / relative
                if missing := [each for each in (target, *target.parents) if not os.path.lexists(each)]:
                    made.append(missing[-1])
                    target.parent.mkdir(parents=True, exist_ok=True)
                    if relative in schemas:
                        shutil.copyfile(self.schemas[relative], target)
                    else:
                        shutil.move(self._folders[relative], target)
            yield
        except BaseException:
            for path in made:
                if path.is_file():
                    path.unlink()
                shutil.rmtree(path, ignore_errors=True)
            raise

    def discard(self) -> None:
        if self._scratch:
            self._scratch.cleanup()

    def _folder_of(self, case: Case) -> str | None:
        problem = PurePosixPath((case.coding and case.coding.problem) or "")
        return next((str(each) for each in (problem, *problem.parents) if str(each) in self._folders), None)


class ImportRequest(Struct, frozen=True):
    """`root` is the workspace. An importer may stop at `limit` cases; the caller cuts any more."""

    source: Path
    root: Path
    since: date | None = None
    until: date | None = None
    clone: Path | None = None  # a local git clone, for formats that name commits
    limit: int | None = None
    dry_run: bool = False
    mapping: Mapping[str, str] = {}  # what the headers of a spreadsheet mean
    bank_headers: tuple[str, ...] = ()  # `mapping` may be meant for these instead
    scenario: str | None = None  # one of LiveCodeBench's
    staging: Staging = field(default_factory=Staging)

    def in_window(self, published: date | None) -> bool:
        """Both ends count. A case with no date is outside any window."""
        if published is None:
            return self.since is None and self.until is None
        return (self.since or date.min) <= published <= (self.until or date.max)

    def is_full(self, cases: list[Case]) -> bool:
        return self.limit is not None and len(cases) >= self.limit

    def select(self, imported: "Imported") -> "Imported":
        """The cases within the dates and the limit. An import with none is an error."""
        if self.since or self.until:
            # A problem's date may be in its folder alone, where its importer has looked already.
            dated = [
                case for case in imported.cases if case.published_at or (case.coding and case.coding.problem)
            ]
            if undated := len(imported.cases) - len(dated):
                imported.left_out.append(
                    f"{counted(undated, 'case')}: left out, for lack of a date for --since or --until."
                )
            imported.cases = [
                case for case in dated if not case.published_at or self.in_window(case.published_at)
            ]
        cases, imported.cases = imported.cases[: self.limit], []
        for case in cases:
            if folder := self.staging.clash(self.root, case):
                imported.left_out.append(
                    f"{case.id}: left out, because {folder} is there already with other files. "
                    "To import it afresh, remove that folder."
                )
            else:
                imported.cases.append(case)
        if not imported.cases:
            within = " within those dates" if self.since or self.until else ""
            raise CasebookError(f"{self.source} has no case to import{within}.", *imported.left_out)
        return imported


class Imported(Struct):
    """`left_out` has a sentence for each thing that could not be carried over, with its place."""

    cases: list[Case] = []
    left_out: list[str] = []
    apps: dict[str, dict[str, Any]] = {}  # tables for casebook.toml, by name
