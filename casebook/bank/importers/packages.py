"""A problem's folder or zip, or a folder of them: ICPC packages, LiveCodeBench Pro and casebook's own."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from casebook.attachments.contents import MOST_IN_A_CASE, attachment_of
from casebook.bank.importers.pro_statements import ProStatement, statements_in
from casebook.bank.importers.problem_folders import folder_name
from casebook.bank.importers.source import PROBLEMS, Imported, ImportRequest, Preview
from casebook.cases.case import Case, Coding
from casebook.errors import CasebookError
from casebook.problems.description import Description, describe
from casebook.problems.loader import load_problem
from casebook.problems.problem_files import open_contents
from casebook.problems.repository.manifest import MANIFEST
from casebook.problems.statements import expand
from casebook.text import counted, excerpt

_MARKS = ("problem.yaml", "config.yaml", MANIFEST)
_DEPTH = 3


def recognises(preview: Preview) -> bool:
    if any(PurePosixPath(name).name in _MARKS for name in preview.names):
        return True
    zips = [preview.path / name for name in preview.names if name.lower().endswith(".zip")]
    return preview.path.is_dir() and any(map(_holds_problem, zips[:5]))


def read(request: ImportRequest) -> Imported:
    return read_problems(request, candidates(request.source), statements_in(request.source))


def read_problems(
    request: ImportRequest, paths: Iterable[Path], statements: Mapping[str, ProStatement]
) -> Imported:
    imported = Imported()
    source = request.source
    for path in paths:
        if request.is_full(imported.cases):
            break
        if path.is_symlink() and path != source:
            imported.left_out.append(f"Left out: {path} is a link. Put a copy in its place.")
            continue
        try:
            found = describe(path)
        except CasebookError as error:
            imported.left_out.append(f"Left out: {error}")
            continue
        if request.in_window(found.published_at):
            case = _case(request, path, found, {case.id for case in imported.cases})
            if (stated := statements.get(path.stem)) and stated.text:
                case = _with_statement(case, stated)
            imported.cases.append(case if found.repository else _with_figures(case, path, imported.left_out))
    if unstated := [case.id for case in imported.cases if not case.enabled]:
        imported.left_out.append(
            f"Disabled, having no statement as text: {counted(len(unstated), 'problem')} "
            f"({excerpt(', '.join(unstated))}). Paste each statement into user_input, and set enabled to yes."
            " For LiveCodeBench Pro, import its data set's file instead."
        )
    return imported


def _holds_problem(path: Path) -> bool:
    try:
        return open_contents(path).first(*_MARKS) is not None
    except CasebookError:
        return True  # reading it will say what is wrong


def candidates(path: Path, depth: int = _DEPTH) -> Iterator[Path]:
    if path.is_file() or any((path / mark).exists() for mark in (*_MARKS, "data/secret")):
        yield path
    elif depth:
        for child in sorted(path.iterdir()):
            wanted = child.is_dir() or child.suffix.lower() == ".zip"
            if wanted and not child.name.startswith((".", "__")):
                yield from [child] if child.is_symlink() else candidates(child, depth - 1)


def _case(request: ImportRequest, path: Path, found: Description, taken: set[str]) -> Case:
    upstream = found.id or (path.stem if path.is_file() else path.resolve().name)
    notes = {"question_id": upstream, "title": found.title, "source": found.source}
    case_id = f"{path.absolute().parent.name}/{path.name}" if upstream in taken else upstream
    return Case(
        case_id,
        found.statement or f"(Paste the statement of {case_id} here.)",
        enabled=bool(found.statement),
        coding=Coding(
            language=found.language or "python",
            problem=_place(request, path.resolve(), found),
            problem_hash=found.hash,
            repository=found.repository,
            any_language=found.any_language,
        ),
        domain="coding",
        tags=found.tags,
        difficulty=found.difficulty,
        published_at=found.published_at,
        metadata={key: text for key, text in notes.items() if text},
    )


def _with_statement(case: Case, stated: ProStatement) -> Case:
    notes = {"title": stated.title, "platform": stated.platform}
    return replace(
        case,
        user_input=stated.text,
        enabled=True,
        difficulty=stated.difficulty or case.difficulty,
        tags=tuple(filter(None, (*case.tags, "livecodebench-pro", stated.platform))),
        private=False,
        metadata=case.metadata | {key: text for key, text in notes.items() if text},
    )


def _with_figures(case: Case, path: Path, left_out: list[str]) -> Case:
    problem = load_problem(path)
    assert problem.contents is not None
    statement, attachments = expand(problem, case.user_input), []
    lost = [name for name in statement.unattached if name not in statement.figures[:MOST_IN_A_CASE]]
    for name in statement.figures[:MOST_IN_A_CASE]:
        try:
            attachments.append(attachment_of(problem.contents.read(name), PurePosixPath(name).name))
        except CasebookError as error:
            left_out.append(f"{case.id}: its figure {name} {error}")
    if lost := [*lost, *statement.missing]:
        left_out.append(
            f"{case.id}: its statement shows {excerpt(', '.join(lost), 200)}, which cannot be sent. "
            "The model is told that it is not shown."
        )
    return replace(case, attachments=tuple(attachments))


def _place(request: ImportRequest, path: Path, found: Description) -> str:
    """Where the bank will find the problem: where it is, if that is in the workspace, or else in a copy."""
    root = request.root.resolve()
    if root in path.parents:
        return path.relative_to(root).as_posix()
    name = folder_name(path.stem if path.is_file() else path.name)
    within = f"/{name}.zip" if path.is_file() else ""
    relative, attempt = f"{PROBLEMS}/{name}", 1
    while relative in request.staging.staged() or (root / relative).exists():
        with suppress(CasebookError):
            if describe(root / f"{relative}{within}") == found:
                return relative + within
        attempt += 1
        relative = f"{PROBLEMS}/{name}-{attempt}"
    _copy(path, request.staging.folder(relative), name, repository=found.repository)
    return relative + within


def _copy(path: Path, folder: Path, name: str, *, repository: bool) -> None:
    if path.is_file():
        shutil.copyfile(path, folder / f"{name}.zip")
    elif repository:
        shutil.copytree(path, folder, symlinks=True, dirs_exist_ok=True)
    else:
        # These names have been checked: no link among them leads out of the problem.
        for file in open_contents(path).sizes:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path / file, folder / file)
