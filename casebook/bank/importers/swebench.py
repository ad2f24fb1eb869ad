"""SWE-bench instances. Each becomes a repository task, with its snapshot taken from a local clone."""

import configparser
import json
import posixpath
import re
import subprocess
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from casebook.bank.importers.records import read_records
from casebook.bank.importers.source import PROBLEMS, Imported, ImportRequest, Preview
from casebook.bank.importers.swebench_pythons import fitting_python
from casebook.cases.case import Case, Coding
from casebook.errors import CasebookError
from casebook.files import parse_toml
from casebook.problems.repository.diffs import PatchError
from casebook.problems.repository.manifest import VERSION, Environment, TaskManifest, Tests, is_requirement
from casebook.problems.repository.patches import apply_diff, changed_paths
from casebook.problems.repository.snapshots import Tree, is_tree_path, with_links
from casebook.problems.repository.task import write_task
from casebook.text import counted

_NEEDED = ("instance_id", "base_commit", "problem_statement", "test_patch", "FAIL_TO_PASS")
_IMAGE_PYTHON = "/opt/miniconda3/envs/testbed/bin/python"
_DJANGO_RUNNER = "tests/runtests.py"
_SECONDS, _MEMORY_MB = 1800, 4096


class _Unfit(Exception):
    """Why one instance is left out."""


def recognises(preview: Preview) -> bool:
    return {"instance_id", "base_commit"} <= preview.keys


def read(request: ImportRequest) -> Imported:
    """`request.clone` is one clone, or a folder of clones named `owner__name`, `owner/name` or `name`."""
    if request.clone is None or not request.clone.is_dir():
        raise CasebookError(
            f"{request.source.name} names commits but holds no files. "
            "Clone its repository with git, and name that folder with --clone."
        )
    imported = Imported()
    for place, record in read_records(request.source):
        if request.is_full(imported.cases):
            break
        if request.in_window(_published(record)):
            try:
                imported.cases.append(_convert(record, request, request.clone))
            except _Unfit as reason:
                imported.left_out.append(f"{place}: {reason}")
    if guessed := sum(case.metadata.get("environment") == "guessed" for case in imported.cases):
        imported.left_out.append(
            f"No environment came with {counted(guessed, 'instance')}, so task.toml lists the repository's "
            "own requirements. Run `casebook check --deep`, and pin versions there if the tests do not run."
            + _advice_on_pythons(imported.cases)
        )
    return imported


def _advice_on_pythons(cases: list[Case]) -> str:
    chosen = [case.metadata.get("python") for case in cases if case.metadata.get("environment") == "guessed"]
    needed = sorted(set(filter(None, chosen)), key=lambda version: (len(version), version))
    advice = f" They need Python {', '.join(needed)}, as in SWE-bench." if needed else ""
    if unknown := chosen.count(None):
        advice += (
            f" The repo and version of {counted(unknown, 'instance')} do not tell which Python fits. For an "
            'old commit, set it in task.toml, as in python = "3.9" under [environment].'
        )
    return advice


def _convert(record: dict[str, Any], request: ImportRequest, clones: Path) -> Case:
    texts = {key: value for key, value in record.items() if isinstance(value, str) and value.strip()}
    if missing := [
        key for key in _NEEDED if key not in texts and (key != "FAIL_TO_PASS" or key not in record)
    ]:
        raise _Unfit(f"it has no {missing[0]}.")
    name, repository = texts["instance_id"], texts.get("repo", "")
    fail_to_pass, pass_to_pass = _test_names(record, "FAIL_TO_PASS"), _test_names(record, "PASS_TO_PASS")
    if not fail_to_pass:
        raise _Unfit(f"{name} has no test in FAIL_TO_PASS.")
    snapshot = _snapshot(_clone_of(clones, repository), texts["base_commit"], name)
    try:
        tested = apply_diff(snapshot, texts["test_patch"])
    except PatchError as error:
        raise _Unfit(f"the test_patch of {name} does not apply. {error}") from error
    hidden = {path: tested[path] for path in changed_paths(snapshot, tested) if path in tested}
    command = _command(fail_to_pass + pass_to_pass, hidden, tested, name)
    tests = Tests(fail_to_pass, pass_to_pass, command, seconds=_SECONDS, memory_mb=_MEMORY_MB)
    environment = _environment(texts, snapshot, command)
    if not environment.image:
        python = fitting_python(repository, str(record.get("version") or ""))
        environment = replace(environment, python=python)
    folder = f"{PROBLEMS}/swebench/{re.sub(r'[^A-Za-z0-9_.-]', '_', name)}"
    task = write_task(
        request.staging.folder(folder),
        TaskManifest(VERSION, tests, environment=environment),
        texts["problem_statement"],
        snapshot,
        hidden,
        texts.get("patch"),
    )
    metadata = {"repo": repository, "base_commit": texts["base_commit"]}
    metadata |= {"python": environment.python} if environment.python else {}
    return Case(
        name,
        task.statement,
        coding=Coding(problem=folder, problem_hash=task.hash, repository=True),
        domain=repository or None,
        tags=("swebench",),
        difficulty=texts.get("difficulty"),
        published_at=_published(record),
        metadata=metadata | ({} if environment.image else {"environment": "guessed"}),
    )


def _published(record: dict[str, Any]) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(str(record.get("created_at"))[:10])
    return None


def _test_names(record: dict[str, Any], key: str) -> tuple[str, ...]:
    names = record.get(key) or []
    if isinstance(names, str):
        with suppress(ValueError):
            names = json.loads(names)
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise _Unfit(f"its {key} is not a list of test names.")
    return tuple(names)


def _clone_of(clones: Path, repository: str) -> Path:
    if not is_tree_path(repository) or (clones / ".git").exists():
        return clones
    places = (repository.replace("/", "__"), repository, posixpath.basename(repository))
    return next((clones / place for place in places if (clones / place).is_dir()), clones)


def _snapshot(clone: Path, commit: str, name: str) -> Tree:
    """Read from git's objects: a checkout would run hooks and filters, and an archive may leave files out."""
    if not re.fullmatch(r"[0-9a-fA-F]{7,64}", commit):
        raise _Unfit(f"the base_commit of {name} is not a commit's hash.")
    listing = _git(clone, ["ls-tree", "-r", "-z", "--full-tree", commit])
    if listing is None:
        raise _Unfit(
            f"{clone} lacks the commit {commit[:12]} of {name}. Give a whole clone of its repository."
        )
    entries = re.findall(r"(\d+) blob (\w+)\t([^\0]+)\0", listing.decode(errors="surrogateescape"))
    entries = [entry for entry in entries if is_tree_path(entry[2])]
    contents = _git(clone, ["cat-file", "--batch"], "".join(f"{blob}\n" for _, blob, _ in entries)) or b""
    tree, links, position = {}, {}, 0
    for mode, _, path in entries:
        header = re.compile(rb"\w+ blob (\d+)\n").match(contents, position)
        if header is None:
            raise _Unfit(f"{clone} lacks the file {path} of {name}. Clone it again without --filter.")
        position = header.end() + int(header[1]) + 1
        data = contents[header.end() : position - 1]
        if mode == "120000":
            links[path] = posixpath.join(posixpath.dirname(path), data.decode(errors="replace"))
        else:
            tree[path] = data
    return with_links(tree, links, str(clone))


def _git(clone: Path, arguments: list[str], stdin: str = "") -> bytes | None:
    command = ["git", "-C", str(clone), "-c", "protocol.allow=never", *arguments]
    try:
        ran = subprocess.run(command, input=stdin.encode(), capture_output=True)
    except OSError as error:
        raise CasebookError("SWE-bench instances are read with git, which is missing. Install it.") from error
    return None if ran.returncode else ran.stdout


def _command(names: tuple[str, ...], hidden: Tree, tested: Tree, name: str) -> tuple[str, ...]:
    touched = [path for path in hidden if path.endswith(".py")]
    if _DJANGO_RUNNER in tested and not any("::" in test for test in names):
        classes = (re.fullmatch(r"(\w+) \(([\w.]+)\)", test) for test in names)
        modules = {_module(found[2], tested) for found in classes if found}
        modules |= {_module(path[6:-3].replace("/", "."), tested) for path in touched if "/test" in path}
        return _DJANGO_RUNNER, "--settings=test_sqlite", "--parallel=1", *sorted(modules - {""})
    named = {test.partition("::")[0] for test in names}.intersection(tested)
    if files := named or {path for path in touched if posixpath.basename(path).startswith("test")}:
        return "pytest", *sorted(files)
    raise _Unfit(f"the tests of {name} are not Python's.")


def _module(dotted: str, tree: Tree) -> str:
    """The longest start of a dotted name that is a file of Django's tests."""
    while dotted and f"tests/{dotted.replace('.', '/')}.py" not in tree:
        dotted = dotted.rpartition(".")[0]
    return dotted


def _environment(texts: dict[str, str], snapshot: Tree, command: tuple[str, ...]) -> Environment:
    sources = (folder for folder in ("src", "lib") if any(_in_package(path, folder) for path in snapshot))
    import_paths = (*sources, ".")
    if image := texts.get("image") or texts.get("docker_image") or texts.get("image_name"):
        return Environment(image, _IMAGE_PYTHON, import_paths=import_paths)
    listed = (line.strip() for line in _declared_requirements(snapshot))
    needs_pytest = command[0] == "pytest" and "src/_pytest/main.py" not in snapshot
    requirements = [*filter(is_requirement, listed), *["pytest"] * needs_pytest]
    return Environment(
        requirements=(*requirements, *_pins(requirements, snapshot)), import_paths=import_paths
    )


def _pins(requirements: list[str], snapshot: Tree) -> list[str]:
    """The versions of them that the project was tested with, where its requirements files say."""
    wanted = {re.split(r"[^\w.-]", requirement)[0].lower() for requirement in requirements}
    pins: dict[str, str] = {}
    for path, data in snapshot.items():
        if re.fullmatch(r"(requirements/tests?|requirements[-_]tests?|tests?[-_]requirements)\.txt", path):
            pins |= dict(re.findall(r"^([\w.-]+)==([0-9.]+)", data.decode("latin-1").lower(), re.MULTILINE))
    return [f"{name}=={version}" for name, version in pins.items() if name in wanted]


def _in_package(path: str, folder: str) -> bool:
    return re.fullmatch(rf"{folder}/\w+/__init__\.py", path) is not None


def _declared_requirements(snapshot: Tree) -> list[str]:
    """What the project's files say. `setup.py` is code, so it is searched and never run."""
    with suppress(KeyError, ValueError, TypeError, CasebookError):
        project = parse_toml(snapshot["pyproject.toml"].decode(), "pyproject.toml")["project"]
        return list(map(str, project["dependencies"]))
    with suppress(KeyError, ValueError, configparser.Error):
        settings = configparser.ConfigParser(interpolation=None)
        settings.read_string(snapshot["setup.cfg"].decode())
        return settings["options"]["install_requires"].splitlines()
    listed = re.search(
        r"install_requires\s*=\s*\[(.*?)\]", snapshot.get("setup.py", b"").decode("latin-1"), re.S
    )
    return [found[1] for found in re.findall(r"""(["'])(.+?)\1""", listed[1])] if listed else []
