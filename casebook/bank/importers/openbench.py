"""open-bench task folders: `PROMPT.md`, `SPEC.md`, hidden `tests/`, and maybe `task.json` and a rubric."""

import re
from pathlib import Path

import msgspec
from msgspec import Struct

from casebook.bank.importers.source import PROBLEMS, Imported, ImportRequest, Preview
from casebook.cases.case import Case, Coding
from casebook.errors import CasebookError
from casebook.files import decode
from casebook.problems.repository.manifest import VERSION, Environment, TaskManifest, Tests
from casebook.problems.repository.snapshots import Tree, read_folder
from casebook.problems.repository.task import write_task

_PROMPT, _SPEC, _RUBRIC = "PROMPT.md", "SPEC.md", "JUDGE_RUBRIC.md"
_TESTS = "_eval_tests"  # where open-bench lays them, and so where they look for the answer
_PLACES = ("", "*/", "tasks/*/", "bench/tasks/*/")


class _TaskConfig(Struct):
    task_kind: str = "code"
    test_runner: str = "pytest"


def recognises(preview: Preview) -> bool:
    return preview.path.is_dir() and bool(_task_folders(preview.path))


def read(request: ImportRequest) -> Imported:
    """The source is one task, a folder of tasks, or a checkout of open-bench."""
    imported = Imported()
    for folder in _task_folders(request.source):
        if request.is_full(imported.cases) or not request.in_window(None):
            break
        files = read_folder(folder)
        hidden = {_TESTS + path[5:]: data for path, data in files.items() if path.startswith("tests/")}
        names = tuple(path for path in hidden if re.search(r"/(test_[^/]*|[^/]*_test)\.py$", path))
        if _settings(folder, files) != _TaskConfig() or not names or _PROMPT not in files:
            imported.left_out.append(f"{folder}: only tasks with a {_PROMPT} and tests for pytest are read.")
            continue
        imported.cases.append(_convert(request, folder, files, hidden, names))
        if _RUBRIC in files:
            imported.left_out.append(
                f"{folder / _RUBRIC} is a scoring form. To have its points judged, put them in must_include."
            )
    return imported


def _task_folders(source: Path) -> list[Path]:
    prompts = (path for place in _PLACES for path in sorted(source.resolve().glob(place + _PROMPT)))
    return [path.parent for path in prompts if path.with_name(_SPEC).is_file()]


def _settings(folder: Path, files: Tree) -> _TaskConfig:
    path = folder / "task.json"
    try:
        return msgspec.json.decode(decode(files.get(path.name, b"{}"), str(path)), type=_TaskConfig)
    except msgspec.DecodeError as error:
        raise CasebookError(f"{path} cannot be read: {error}. Mend it, or remove it.") from error


def _convert(request: ImportRequest, source: Path, files: Tree, hidden: Tree, names: tuple[str, ...]) -> Case:
    manifest = TaskManifest(
        VERSION,
        Tests(names, command=("pytest", _TESTS)),
        show=(_SPEC,),
        environment=Environment(requirements=("pytest",)),
    )
    folder = f"{PROBLEMS}/openbench/{source.name}"
    statement = decode(files[_PROMPT], str(source / _PROMPT))
    snapshot = {_SPEC: decode(files.get(_SPEC, b""), str(source / _SPEC)).encode()}
    task = write_task(request.staging.folder(folder), manifest, statement, snapshot, hidden)
    coding = Coding(problem=folder, problem_hash=task.hash, repository=True)
    return Case(source.name, task.statement, coding=coding, tags=("openbench",))
