"""The workspace's copies of attachments, each named by its hash, so that history outlives an edit."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from casebook.attachments.contents import FOLDER
from casebook.cases.attachment import Attachment
from casebook.errors import CasebookError
from casebook.files import replacing

_RESTORE = "Put it back from version control or a backup. Running a bank that still holds it does that too."


def keep(root: Path, attachment: Attachment, read: Callable[[], bytes]) -> None:
    """Store an attachment. `read` is called only if the workspace has no whole copy."""
    if _stored(root, attachment) is not None:
        return
    path = _path(root, attachment)
    try:
        data = read()
    except CasebookError as error:
        raise CasebookError(f"{attachment.name} {error}") from error
    if hashlib.sha256(data).hexdigest() != attachment.sha256:
        raise CasebookError(f"{attachment.name} changed while it was being read. Run the command again.")
    try:
        with replacing(path) as stream:
            stream.write(data)
        if not (attributes := path.with_name(".gitattributes")).exists():
            attributes.write_bytes(b"# These files are hashed: leave their line ends alone.\n* -text\n")
    except OSError as error:
        raise CasebookError(f"{path} cannot be written: {error.strerror}.") from error


def load(root: Path, attachment: Attachment) -> bytes:
    """Raises `CasebookError` unless the bytes are the very ones that the case was read with."""
    data = _stored(root, attachment)
    if data is None:
        path = _path(root, attachment)
        cause = "was edited" if path.exists() else "is missing"
        raise CasebookError(f"{path}, the stored copy of {attachment.name}, {cause}. {_RESTORE}")
    return data


def copy(root: Path, target: Path, attachments: Iterable[Attachment]) -> None:
    """From one workspace, or frozen version, to another."""
    for attachment in {each.sha256: each for each in attachments}.values():
        keep(target, attachment, lambda: load(root, attachment))  # noqa: B023


def damaged(root: Path, attachments: Iterable[Attachment]) -> Iterator[str]:
    for attachment in {each.sha256: each for each in attachments}.values():
        try:
            load(root, attachment)
        except CasebookError as error:
            yield str(error)


def _path(root: Path, attachment: Attachment) -> Path:
    """Only the name is taken from the record, which may have come from someone else's history."""
    return root / FOLDER / Path(attachment.path).name


def _stored(root: Path, attachment: Attachment) -> bytes | None:
    path = _path(root, attachment)
    try:
        data = path.read_bytes() if path.is_file() else None
    except OSError:
        return None
    return data if data is not None and hashlib.sha256(data).hexdigest() == attachment.sha256 else None
