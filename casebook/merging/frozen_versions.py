"""Taking in frozen versions. Where both copies froze other cases under one name, theirs becomes `name-2`."""

import itertools
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from casebook.errors import CasebookError
from casebook.files import patiently
from casebook.history import frozen
from casebook.history.journal import read_journal
from casebook.history.store import History
from casebook.history.summary import summary_of
from casebook.merging.other_copy import OtherCopy, is_inside
from casebook.merging.runs import Recorded


def versions_in(copy: OtherCopy) -> list[Path]:
    """The bank's own, and any other that its runs used."""
    root = copy.history.root
    used = (header.grading.files for header in copy.history.headers() if header.frozen)
    folders = {*frozen.version_folders(root, copy.history.name), *(root / f for f in used if is_inside(f))}
    return sorted(folder for folder in folders if folder.is_dir())


def take_versions(history: History, copy: OtherCopy) -> tuple[dict[str, Path], list[str]]:
    """Where each is here, by its folder there, and the names of those that are new."""
    places, added = {}, []
    for folder in versions_in(copy):
        manifest, place = frozen.read_manifest(folder), folder.relative_to(copy.history.root).as_posix()
        same = [each for each in _namesakes(history, folder.name) if digest_of(each) == manifest.digest]
        if not same and folder.parent.name != copy.history.name:  # frozen before the bank was renamed
            same = [each for each in [history.root / place] if digest_of(each) == manifest.digest]
        if not same:
            same = [_add(history, folder, manifest)]
            added.append(same[0].name)
        places[place] = min(same, key=lambda each: each.name != folder.name)
    return places, added


def version_of(
    history: History, places: Mapping[str, Path], run: Recorded, *, intermixed: bool
) -> tuple[str | None, str]:
    """The name and folder here of the version that a run used."""
    name, files = run.header.frozen, run.header.grading.files
    folder = places.get(files)
    if name and intermixed:  # only its cases tell which of the versions of that name it was
        summary = summary_of(read_journal(run.path))
        for each in _namesakes(history, name):
            with suppress(CasebookError):
                if frozen.run_of_other_cases(frozen.read_version(each)[1], [summary]) is None:
                    folder = each
                    break
    if name and folder:
        return folder.name, folder.relative_to(history.root).as_posix()
    return name, files if is_inside(files) else ""


def _namesakes(history: History, name: str) -> list[Path]:
    """Either copy may be the one that added a number to the name."""

    def stem(text: str) -> str:
        return re.sub(r"(-\d+)+$", "", text.casefold())

    found = [f for f in frozen.version_folders(history.root, history.name) if stem(f.name) == stem(name)]
    return sorted(found, key=lambda folder: folder.name != name)


def digest_of(folder: Path) -> str | None:
    with suppress(CasebookError):
        return frozen.read_manifest(folder).digest
    return None


def _add(history: History, source: Path, manifest: frozen.FrozenManifest) -> Path:
    shelf = history.root / frozen.FOLDER / history.name
    taken = {folder.name.casefold() for folder in frozen.version_folders(history.root, history.name)}
    names = itertools.chain([source.name], (f"{source.name}-{count}" for count in itertools.count(2)))
    name = next(name for name in names if name.casefold() not in taken)
    draft = shelf / ".merging"
    shutil.rmtree(draft, ignore_errors=True)
    for file in frozen.read_version(source)[0].files:
        (draft / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, draft / file)
    frozen.write_manifest(draft, replace(manifest, name=name))
    patiently(lambda: draft.rename(shelf / name))
    return shelf / name
