"""What an agent starts a repository task with, and the diff of what it leaves."""

import base64
import difflib
import hashlib
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from casebook.cases.case import Case
from casebook.errors import CasebookError
from casebook.files import inside
from casebook.problems.repository.diffs import split_lines
from casebook.problems.repository.patches import changed_paths
from casebook.problems.repository.snapshots import is_tree_path
from casebook.problems.repository.task import Task, is_task, load_task
from casebook.programs.repository.environments import prepare
from casebook.sandbox.protocol import BoxSpec, Sandbox


def task_of(root: Path, case: Case) -> Task:
    problem = case.coding.problem if case.coding else None
    folder = inside(root, problem) if problem else None
    if folder is None or not is_task(folder):
        raise CasebookError(
            f'Case {case.id}: the problem "{problem}" is not a repository task in {root}. '
            "Put its folder back, or correct the cell."
        )
    return load_task(folder)


def starting_files(root: Path, case: Case) -> dict[str, bytes]:
    """The snapshot alone: no hidden tests, no reference patch and no history."""
    return task_of(root, case).snapshot()


def executables(files: Mapping[str, bytes]) -> frozenset[str]:
    """Scripts and programs, told by their content, since permissions get lost when tasks are passed on."""
    return frozenset(path for path, data in files.items() if data.startswith((b"#!", b"\x7fELF")))


def box_spec(root: Path, case: Case, sandbox: Sandbox) -> BoxSpec:
    """A box with the task's environment, which this builds if it is new."""
    return prepare(task_of(root, case).environment, sandbox).box


def box_env(root: Path, case: Case, sandbox: Sandbox) -> dict[str, str]:
    """The variables with which `python3` in that box finds the repository and its requirements."""
    return prepare(task_of(root, case).environment, sandbox).agent_env


def diff_of(before: Mapping[str, bytes], after: Mapping[str, bytes]) -> str:
    """A diff that `git apply` takes. Git is not run, so a work tree's settings and hooks have no say."""
    paths = filter(is_tree_path, changed_paths(before, after))
    return "".join(line for path in paths for line in _file_diff(path, before.get(path), after.get(path)))


def _file_diff(path: str, old: bytes | None, new: bytes | None) -> Iterator[str]:
    old_name, new_name = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    yield f"diff --git {old_name} {new_name}\n"
    if old is None or new is None:
        mode = "100755" if executables({path: old or new or b""}) else "100644"
        yield f"{'new' if old is None else 'deleted'} file mode {mode}\n"
    old_text, new_text = as_text(old or b""), as_text(new or b"")
    if old_text is None or new_text is None:
        yield f"index {_blob_id(old)}..{_blob_id(new)}\nGIT binary patch\n"
        yield from _binary(new or b"")
        return
    tab = "\t" if " " in path else ""
    source = "/dev/null" if old is None else old_name + tab
    target = "/dev/null" if new is None else new_name + tab
    for line in difflib.unified_diff(split_lines(old_text), split_lines(new_text), source, target):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def as_text(data: bytes) -> str | None:
    """None for a binary file, and for text that is not UTF-8."""
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '\\"') + '"' if '"' in name else name


def _blob_id(data: bytes | None) -> str:
    if data is None:
        return "0" * 40
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def _binary(data: bytes) -> Iterator[str]:
    yield f"literal {len(data)}\n"
    packed = zlib.compress(data)
    for start in range(0, len(packed), 52):
        chunk = packed[start : start + 52]
        length = chr(ord("A") + len(chunk) - 1 if len(chunk) <= 26 else ord("a") + len(chunk) - 27)
        yield f"{length}{base64.b85encode(chunk, pad=True).decode()}\n"
    yield "\n"
