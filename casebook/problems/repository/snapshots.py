"""A repository's files, read from a folder or an archive into memory. Nothing is unpacked or run."""

import gzip
import io
import os
import posixpath
import re
import tarfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from casebook.errors import CasebookError
from casebook.files import inside

Tree = dict[str, bytes]

MAX_BYTES = 2**30
MAX_FILES = 200_000

# History would show the fix, and the rest is left by tools and differs from machine to machine.
_LEFT_OUT = frozenset({".git", ".hg", ".svn", "__pycache__", ".pytest_cache", ".DS_Store"})
_UNFIT = re.compile("[\x00-\x1f\\\\\ud800-\udfff]|^[A-Za-z]:")


def is_tree_path(path: str) -> bool:
    """Whether a path stays inside a work tree and out of its `.git`."""
    return (
        len(path) < 1024
        and not _UNFIT.search(path)
        and all(
            part.lower() not in ("", ".", "..", ".git") and len(part.encode()) <= 255
            for part in path.split("/")
        )
    )


def _wanted(path: str) -> bool:
    return is_tree_path(path) and _LEFT_OUT.isdisjoint(path.split("/"))


def read_folder(folder: Path) -> Tree:
    """A link to a file of the same folder is read as that file. Any other link is left out."""
    tree: Tree = {}
    size = 0
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _LEFT_OUT]
        for name in names:
            path = Path(parent, name)
            relative = path.relative_to(folder).as_posix()
            if not _wanted(relative) or not path.is_file():
                continue
            if path.is_symlink() and inside(folder, relative) is None:
                continue
            size += path.stat().st_size
            _check_size(str(folder), size, len(tree))
            tree[relative] = read_bytes(path)
    return dict(sorted(tree.items()))


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise CasebookError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from error


def read_archive(path: Path) -> Tree:
    """The files of a tar archive, with links treated as in `read_folder`."""
    tree: Tree = {}
    links: dict[str, str] = {}
    size = 0
    try:
        with tarfile.open(path) as archive:
            for count, member in enumerate(archive):
                size += member.size
                _check_size(str(path), size, count)
                name = member.name.removeprefix("./")
                if not _wanted(name):
                    continue
                if member.issym():
                    links[name] = posixpath.join(posixpath.dirname(name), member.linkname)
                elif member.islnk():
                    links[name] = member.linkname
                elif member.isfile() and (stream := archive.extractfile(member)):
                    tree[name] = stream.read()
    except (OSError, EOFError, tarfile.TarError, zlib.error) as error:
        raise CasebookError(f"{path} is not a whole tar archive. Copy or import the task again.") from error
    return with_links(tree, links, str(path))


def with_links(tree: Tree, links: Mapping[str, str], source: str) -> Tree:
    """The tree, with a copy of the file in place of each link to one of its files."""
    targets = {name: posixpath.normpath(target) for name, target in links.items()}
    whole = tree | {name: tree[target] for name, target in targets.items() if target in tree}
    _check_size(source, sum(map(len, whole.values())), len(whole))
    return dict(sorted(whole.items()))


def pack(tree: Mapping[str, bytes]) -> bytes:
    """A `.tar.gz` that holds no dates or owners, so that the same files give the same archive."""
    packed = io.BytesIO()
    with (
        gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as stream,
        tarfile.open(fileobj=stream, mode="w") as archive,
    ):
        for name, data in sorted(tree.items()):
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def _check_size(source: str, size: int, files: int) -> None:
    if size > MAX_BYTES or files > MAX_FILES:
        raise CasebookError(
            f"{source} holds over {MAX_BYTES // 2**30} GiB or {MAX_FILES:,} files. "
            "Leave out what the tests do not need."
        )
