"""`freeze`: pin a bank and all that grades it as a named version."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from casebook.attachments import store
from casebook.bank.rule_sets import rule_set_paths
from casebook.cases.case import Case
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.exit_codes import CommandResult
from casebook.history import frozen
from casebook.history.store import History
from casebook.options import LayoutOptions
from casebook.package_data import editable
from casebook.planning.coding_terms import with_limits
from casebook.planning.frozen_versions import version_folders
from casebook.text import excerpt

_NAME = re.compile(r"\w(?:[\w.-]{0,58}\w)?")
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?", re.IGNORECASE)
_INSTRUCTIONS = ("rubrics/judge.md", "rubrics/peers.md", "sandbox/prompt.md")
_TESTLIB = ("sandbox/testlib.h", "testlib.h")


class Version(CommandResult):
    name: str
    path: str  # from the workspace
    frozen_at: str
    cases: int
    files: int
    digest: str


class FreezeResult(Version):
    created: bool  # False when the name already held the same content


class Versions(CommandResult):
    versions: list[Version]


def freeze(context: Context, name: str, layout: LayoutOptions) -> FreezeResult:
    """Pin the cases, their tests, the rule sets and the instructions under a name that never changes."""
    if not _NAME.fullmatch(name) or _WINDOWS_DEVICE.fullmatch(name):
        raise CasebookError(
            f'"{excerpt(name)}" cannot name a version, as it must suit a folder on any system. Use up to 60 '
            "letters and digits, with dots or hyphens between them, such as 2026-q1."
        )
    bank = context.accept(context.read_bank(layout))
    with_limits(context, [case for case in bank.cases if case.enabled], {})
    history = context.history
    with history.lock():
        draft = history.scratch("freezing")
        shutil.rmtree(draft, ignore_errors=True)  # what a killed command left
        try:
            _copy_instructions(context.root, draft)
            cases = _copy_problems(context.root, draft, bank.cases)
            store.copy(context.root, draft, (each for case in cases for each in case.attachments))
            pinned = frozen.Pinned(bank.language, bank.prompts, cases, bank.drafts)
            location = context.relative(context.location)
            manifest = frozen.seal(draft, pinned, name=name, bank=bank.name, location=location)
            return _keep(history, draft, manifest, pinned)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def frozen_versions(context: Context) -> Versions:
    """The bank's frozen versions, oldest first."""
    versions = []
    for folder in version_folders(context):
        try:
            versions.append(_version(context.root, folder, frozen.read_manifest(folder)))
        except CasebookError as error:
            context.notify(str(error))
    return Versions(sorted(versions, key=lambda version: version.frozen_at))


def _version(root: Path, folder: Path, manifest: frozen.FrozenManifest) -> Version:
    path = folder.relative_to(root).as_posix()
    return Version(
        folder.name, path, manifest.frozen_at, manifest.cases, len(manifest.files), manifest.digest
    )


def _keep(
    history: History, draft: Path, manifest: frozen.FrozenManifest, pinned: frozen.Pinned
) -> FreezeResult:
    """Move the draft into place, unless its name is taken."""
    name, root = manifest.name, history.root
    # Some file systems cannot tell v1 from V1.
    taken = (f for f in frozen.version_folders(root, history.name) if f.name.casefold() == name.casefold())
    folder = next(taken, root / frozen.FOLDER / history.name / name)
    fix = "A name never changes its meaning, so choose another."
    if folder.exists():
        earlier, _ = frozen.read_version(folder)
        if differing := sorted({path for path, _ in earlier.files.items() ^ manifest.files.items()}):
            raise CasebookError(
                f'The version "{folder.name}" was frozen on {earlier.frozen_at[:10]}, and today\'s bank '
                f"differs from it ({excerpt(', '.join(differing), 200)}). {fix}"
            )
        return FreezeResult(**msgspec.structs.asdict(_version(root, folder, earlier)), created=False)
    if number := frozen.run_of_other_cases(pinned, frozen.runs_of(history).get(folder, ())):
        raise CasebookError(f'Run {number} used a version "{name}" with other cases. {fix}')
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft.rename(folder)
    return FreezeResult(**msgspec.structs.asdict(_version(root, folder, manifest)), created=True)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _copy_instructions(root: Path, draft: Path) -> None:
    from casebook.problems.languages import TABLE, load_languages
    from casebook.programs.instructions import load_template
    from casebook.rubrics.request import load_instructions

    # What cannot be loaded could never be mended once it is frozen.
    load_instructions(root)
    load_template(root)
    for relative in _INSTRUCTIONS:
        _copy(editable(root, relative), draft / relative)
    for path in (*rule_set_paths(root), *(root / relative for relative in _TESTLIB)):
        if path.is_file():
            _copy(path, draft / path.relative_to(root))
    (draft / TABLE).write_bytes("\n".join(_language_lines(load_languages(root))).encode() + b"\n")


def _language_lines(languages: Mapping[str, Struct]) -> Iterator[str]:
    """Every key is spelled out, as one that is missing would come from whichever table ships later."""
    yield "version = 1"
    for name, language in languages.items():
        yield f"\n[{_toml(name)}]"
        for key, value in msgspec.structs.asdict(language).items():
            if key != "name":
                yield f"{key} = {_toml(value)}"


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    return msgspec.json.encode(value).decode()


def _copy_problems(root: Path, draft: Path, cases: Sequence[Case]) -> list[Case]:
    """The cases, each with its problem's path as it is in the copy: relative, and through no link."""
    copied: dict[str, str] = {}
    pinned = []
    for case in cases:
        coding = case.coding
        if coding and coding.problem:
            if coding.problem not in copied:
                copied[coding.problem] = _copy_problem(root, draft, coding.problem, coding.problem_hash)
            coding = replace(coding, problem=copied[coding.problem])
        pinned.append(replace(case, coding=coding))
    return pinned


def _copy_problem(root: Path, draft: Path, problem: str, problem_hash: str | None) -> str:
    from casebook.problems.description import describe
    from casebook.problems.loader import problem_path
    from casebook.problems.time_limits import limit_file

    source = problem_path(root, problem)
    if source == root.resolve():
        raise CasebookError(f'The problem "{problem}" is the whole workspace. Give it a folder of its own.')
    relative = source.relative_to(root.resolve()).as_posix()
    for name in _problem_files(source):
        _copy(source / name, draft / relative / name)
    if problem_hash and (limit := limit_file(root, problem_hash)):
        _copy(limit, draft / limit.relative_to(root))
    if describe(draft / relative).hash != problem_hash:
        raise CasebookError(f"The problem {problem} changed while it was being frozen. Freeze again.")
    return relative


def _problem_files(source: Path) -> Iterator[str]:
    """Just what casebook reads, which leaves out git's history and links that lead elsewhere."""
    from casebook.problems.problem_files import open_contents
    from casebook.problems.repository import task
    from casebook.problems.repository.manifest import MANIFEST
    from casebook.problems.repository.snapshots import read_folder

    if source.is_file():
        yield ""
    elif task.is_task(source):
        singles = (MANIFEST, task.ISSUE, task.REFERENCE, task.PACKED_SNAPSHOT)
        yield from (name for name in singles if (source / name).is_file())
        for part in (task.SNAPSHOT, task.HIDDEN):
            yield from (f"{part}/{name}" for name in read_folder(source / part))
    else:
        yield from open_contents(source).sizes
