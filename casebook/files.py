"""Reading and writing plain files without losing anything."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from casebook.errors import CasebookError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file whole or not at all, through a symbolic link and with its permissions kept."""
    target = path.resolve()
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        with path.open("wb") as stream:
            yield stream
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        with temporary.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def decode(data: bytes, name: str) -> str:
    """Text as editors and spreadsheets save it: UTF-8, UTF-16 or UTF-32 with a BOM, or GBK."""
    if data.startswith((b"\xff\xfe\0\0", b"\0\0\xfe\xff")):
        encodings = ["utf-32"]
    elif data.startswith((b"\xff\xfe", b"\xfe\xff")):
        encodings = ["utf-16"]
    else:
        encodings = ["utf-8-sig", "gb18030"]
    for encoding in encodings:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise CasebookError(f"{name} is in an encoding that casebook cannot tell. Save it as UTF-8.")


def read_text(path: Path, limit: int = 512 * 2**20) -> str:
    """A user's text file, with plain line feeds."""
    try:
        with path.open("rb") as stream:
            if os.fstat(stream.fileno()).st_size > limit:
                raise CasebookError(
                    f"{path} is over the limit of {limit / 2**20:g} MiB. Split or shorten it."
                )
            data = stream.read()
    except OSError as error:
        raise CasebookError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    return decode(data, str(path)).replace("\r\n", "\n")


def inside(root: Path, relative: str) -> Path | None:
    """The path that a cell or an archive names, or None if it leads out of `root`, by a link too."""
    try:
        path = (root / relative.replace("\\", "/")).resolve()
    except (OSError, ValueError, RuntimeError):
        return None
    return path if path.is_relative_to(root.resolve()) else None
