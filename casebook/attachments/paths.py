"""The files of the workspace that a bank may attach."""

from pathlib import Path

from casebook.attachments.contents import MOST_BYTES, check_size
from casebook.errors import CasebookError
from casebook.files import inside

_OWN_FOLDERS = ("runs", "frozen", "rubrics")


def find(root: Path, relative: str) -> Path | None:
    path = inside(root, relative)
    try:
        return path if path and path.is_file() else None
    except OSError:  # a name that is too long, for one
        return None


def read(root: Path, relative: str, bank_name: str = "") -> bytes:
    """The `CasebookError` that it raises is the end of a sentence about the path."""
    if relative.lower().startswith(("http://", "https://")):
        raise CasebookError("is a link, and casebook fetches nothing. Save the file in the workspace.")
    path = find(root, relative)
    if path is None and inside(root, relative) is None:
        raise CasebookError(f"is outside the workspace. Move it into {root}.")
    if path is None:
        raise CasebookError(f"is not a file in {root}. Write its path from there, one a line.")
    parts = [part.lower() for part in path.relative_to(root.resolve()).parts]
    is_case_file = parts[:-1] == ["cases"] and parts[-1].endswith(".json")
    is_own = parts[0] in _OWN_FOLDERS or parts[-1] in (bank_name.lower(), "casebook.toml") or is_case_file
    if is_own or any(part.startswith(".") for part in parts):
        raise CasebookError("may hold answer keys or passwords, so it is never sent. Attach another file.")
    try:
        check_size(path.stat().st_size, MOST_BYTES)
        return path.read_bytes()
    except OSError as error:
        raise CasebookError(f"cannot be read: {error.strerror}.") from error
