"""The tree that is tested: the patched repository, with the tests and their configuration put back."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from msgspec import Struct

from casebook.problems.repository.diffs import PatchError, parse_diff
from casebook.problems.repository.patches import changed_paths, folders_of
from casebook.problems.repository.snapshots import Tree
from casebook.problems.repository.task import Task

_TEST_CODE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests|conftest)\.py$")
# A whole word, since a package such as `backtest` may hold tests and the code to be fixed alike.
_TEST_FOLDER = re.compile(r"((?<![a-z])test(ing|suites?|data|cases?)?|tests)(?![a-z])[^/]*$")
_STEERS_TESTS = re.compile(
    r"(^|/)(\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml|(site|user)customize\.py)$"
    r"|(^|/)(tests|__pycache__|\.casebook|(site|user)customize|conftest|[^/]*\.(dist|egg)-info)/"
    r"|\.(pth|pyc)$"
)


class Overlay(Struct, frozen=True):
    files: Tree
    undone: list[str]  # what the patch changed in vain
    new_modules: dict[str, list[str]]  # top-level names that the patch adds, each with its files

    @property
    def test_code(self) -> list[str]:
        return [path for path in self.files if _TEST_CODE.search(path)]


def lay_over(task: Task, snapshot: Tree, patched: Tree, *, hidden: bool) -> Overlay:
    """Undo the patch wherever it reaches the tests, and add the hidden files if they are wanted."""
    changed = changed_paths(snapshot, patched)
    fixed = _changed_by_reference(task)
    laid = task.hidden if hidden else {}
    undone = _protected(task, [path for path in changed if path not in fixed or path in laid], laid)
    files = {path: data for path, data in patched.items() if path not in undone}
    files |= {path: snapshot[path] for path in undone if path in snapshot} | laid
    clashes = files.keys() & folders_of(files)
    added = [path for path in changed if path in files and path not in snapshot and path not in laid]
    for path in added:
        if path in clashes or not clashes.isdisjoint(folders_of([path])):
            del files[path]
    known = _modules(task, [*snapshot, *fixed])
    modules = {name: paths for name, paths in _modules(task, added).items() if name not in known}
    return Overlay(files, sorted(undone), modules)


def _changed_by_reference(task: Task) -> set[str]:
    """What the reference patch changes is part of the fix, even where it looks like a test."""
    try:
        patches = parse_diff(task.reference_patch or "")
    except PatchError:
        return set()
    return {path for patch in patches for path in (patch.old, patch.new) if path}


def _protected(task: Task, paths: list[str], laid: Mapping[str, bytes]) -> set[str]:
    scripts = {task.tests.command[0], task.tests.shown_command[0]}
    folders = {folder for folder in folders_of([*laid, *scripts]) if _TEST_FOLDER.search(folder)}
    # A package is imported in preference to a module of the same name.
    folders |= {path.removesuffix(".py") for path in laid}
    return {
        path
        for path in paths
        if path in laid
        or path in scripts
        or _TEST_CODE.search(path)
        or _STEERS_TESTS.search(path)
        or not folders.isdisjoint(folders_of([path]))
        or any(fnmatchcase(path, pattern) for pattern in task.tests.protected)
    }


def _modules(task: Task, paths: list[str]) -> dict[str, list[str]]:
    modules: dict[str, list[str]] = {}
    for root in {".", *task.environment.import_paths}:
        prefix = "" if root == "." else f"{root}/"
        for path in paths:
            if path.startswith(prefix) and path.endswith((".py", ".so")):
                modules.setdefault(re.split(r"[./]", path.removeprefix(prefix))[0], []).append(path)
    return modules
