"""Small copies of a case's pictures, and words for its files, for people to look at."""

from pathlib import Path

from casebook.attachments.store import load
from casebook.cases.attachment import Attachment
from casebook.errors import CasebookError


def preview(files: Path, attachment: Attachment, box: tuple[int, int]) -> tuple[bytes, int, int] | None:
    """A JPEG, its width and its height. A lost copy costs a report only its picture: `verify` names it."""
    if not attachment.is_picture:
        return None
    from casebook.attachments.pictures import thumbnail

    try:
        return thumbnail(load(files, attachment), attachment, box)
    except CasebookError:
        return None


def caption(attachment: Attachment) -> str:
    name = attachment.name or Path(attachment.path).name
    return f"{name} ({', '.join(attachment.changes)})" if attachment.changes else name
