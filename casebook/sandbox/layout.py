"""What a box's file system holds, in every back end."""

import stat
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from casebook.errors import Fault
from casebook.package_data import shipped

WORK = "/box"
TEMPORARY = "/tmp"
WRITABLE = (WORK, TEMPORARY, "/dev/shm")


def inner_path(path: str) -> str:
    """A path below the work folder, in its plainest form."""
    inner = PurePosixPath(path)
    if inner.is_absolute() or not inner.parts or ".." in inner.parts or "\0" in path:
        raise Fault(f"The path {path!r} is not inside the sandbox's work folder.")
    return str(inner)


def bindings(mounts: Mapping[str, Path], root: Path) -> dict[str, Path]:
    """Mounts as a back end makes them.

    A box may run as another user, who cannot enter a private folder such as a temporary one. Such a folder's
    files and folders are mounted one by one.
    """
    bound: dict[str, Path] = {}
    for inside, given in sorted(mounts.items()):
        source = given.resolve()
        if source == root:
            raise Fault(f"The sandbox never shows the workspace, so it cannot mount {given}.")
        if inside in WRITABLE or PurePosixPath(inside).is_relative_to(WORK):
            raise Fault(f"The sandbox cannot mount {given} at {inside}, which is one of its own folders.")
        private = source.is_dir() and not source.stat().st_mode & stat.S_IXOTH
        entries = [entry for entry in source.iterdir() if not entry.is_symlink()] if private else []
        if entries:
            bound |= {f"{inside}/{entry.name}": entry for entry in entries if entry != root}
        else:
            bound[inside] = source
    return bound


def fixtures(bound: Mapping[str, Path]) -> list[str]:
    """The entries of the temporary folder that lead to mounts. They are read-only, and never wiped."""
    paths = (PurePosixPath(inside) for inside in bound)
    return sorted({str(PurePosixPath(*path.parts[:3])) for path in paths if path.is_relative_to(TEMPORARY)})


def workspace_sightings(bound: Mapping[str, Path], root: Path) -> list[str]:
    """Where keys would show through mounted folders. Each such place gets an empty cover.

    They are in the workspace, and in casebook's own copy of the starter banks and problems.
    """
    private = {root, shipped("cases").resolve(), shipped("sheets").resolve()}
    return [
        str(PurePosixPath(inside, *folder.relative_to(source).parts))
        for inside, source in bound.items()
        for folder in sorted(private)
        if folder.is_relative_to(source)
        and folder.exists()
        and not any(parent.is_relative_to(source) for parent in private.intersection(folder.parents))
    ]
