"""Writing imported problems as folders beside the bank, where tests of any size fit."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from casebook.bank.importers.datasets import Unusable
from casebook.bank.importers.source import PROBLEMS, ImportRequest
from casebook.cases.case import Coding
from casebook.errors import CasebookError
from casebook.problems.loader import load_problem
from casebook.problems.problem_files import open_contents
from casebook.text import digest


def folder_name(text: str) -> str:
    """A name that every file system takes."""
    return re.sub(r"[^\w.-]+", "-", text).strip(".-")[:60] or digest(text)


def stage_problem(
    request: ImportRequest, group: str, name: str, settings: Mapping[str, Any], files: Mapping[str, str]
) -> Coding:
    """Stage a problem in casebook's own format, and give the `Coding` that names it."""
    import yaml

    known = {key: value for key, value in {"format_version": 1, **settings}.items() if value}
    texts = {"problem.yaml": yaml.safe_dump(known, sort_keys=False, allow_unicode=True), **files}
    contents = {path: text.encode(errors="replace") for path, text in texts.items()}
    relative = f"{PROBLEMS}/{group}/{folder_name(name)}"
    there = request.root / relative
    if (there.exists() and not _holds(there, contents)) or relative in request.staging.staged():
        # Another problem has the name, and its folder must stay as it is.
        relative += "-" + digest([hashlib.sha256(data).hexdigest() for data in contents.values()])[:8]
    if relative in request.staging.staged():
        raise Unusable("it is in the file more than once")
    folder = request.staging.folder(relative)
    for path, data in contents.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    try:
        problem = load_problem(folder)
        return Coding(problem=relative, problem_hash=problem.hash(), any_language=problem.takes_any_language)
    except CasebookError as error:
        request.staging.drop(relative)
        cause = str(error).replace(f"{folder}/", "").replace(str(folder), "it")
        raise Unusable(cause.partition(". ")[0]) from error


def _holds(folder: Path, contents: Mapping[str, bytes]) -> bool:
    try:
        found = open_contents(folder)
        return found.sizes.keys() == contents.keys() and all(found.read(n) == contents[n] for n in contents)
    except CasebookError:
        return False
