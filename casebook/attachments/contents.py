"""Telling what a file holds, by its bytes, and whether it can go with a question."""

import base64
import hashlib
import re
from pathlib import PurePosixPath

from casebook.cases.attachment import PDF, TEXT, Crop, NewAttachment
from casebook.errors import CasebookError
from casebook.files import decode

FOLDER = "cases/attachments"
MIB = 2**20
MOST_BYTES = 32 * MIB
MOST_PDF_BYTES = 20 * MIB
MOST_TEXT_BYTES = 2 * MIB
MOST_IN_A_CASE = 20

_PICTURE = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*|....ftypavi[fs]", re.S
)
_OTHER_PICTURE = re.compile(rb"....ftyp(?:hei[cx]|mif1)|\x01\0\0\0.{36} EMF|\xd7\xcd\xc6\x9a", re.S)
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".avif")
_SUFFIXES = {PDF: "pdf", TEXT: "txt", "image/jpeg": "jpg"}


def is_picture(start: bytes) -> bool:
    return bool(_PICTURE.match(start) or _OTHER_PICTURE.match(start))


def attachment_of(data: bytes, name: str = "", crop: Crop | None = None, rotation: int = 0) -> NewAttachment:
    """The `CasebookError` that it raises is the end of a sentence about the file: `is empty. …`."""
    changes: tuple[str, ...] = ()
    suffix = PurePosixPath(name).suffix.lower()
    if not data:
        raise CasebookError("is empty. Save it again.")
    if _PICTURE.match(data):
        from casebook.attachments.pictures import inspect

        check_size(len(data), MOST_BYTES)
        media_type, changes = inspect(data, crop, rotation)
    elif _OTHER_PICTURE.match(data) or suffix in (".svg", ".emf", ".wmf"):
        raise CasebookError("is in a format that models do not take. Save it as PNG or JPEG.")
    elif data.lstrip()[:5] == b"%PDF-":
        check_size(len(data), MOST_PDF_BYTES)
        media_type = PDF
    elif suffix in (*PICTURE_SUFFIXES, ".pdf"):
        raise CasebookError(f"does not hold what its name says. Open it, and save it again as {suffix}.")
    else:
        media_type, data = TEXT, plain_text(data)
    sha256 = hashlib.sha256(data).hexdigest()
    path = f"{FOLDER}/{sha256[:16]}.{_SUFFIXES.get(media_type) or media_type.removeprefix('image/')}"
    return NewAttachment(path, name, media_type, sha256, crop, rotation, changes, data)


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise CasebookError(f"is {size / MIB:,.1f} MiB, and the limit is {limit // MIB}. Save a smaller one.")


def from_base64(text: object) -> bytes | None:
    """The bytes of a `data:` address or of bare base64. None for anything else, such as a link."""
    if not isinstance(text, str):
        return None
    try:
        return base64.b64decode("".join(text.rpartition(";base64,")[2].split()), validate=True) or None
    except ValueError:
        return None


def plain_text(data: bytes) -> bytes:
    """UTF-8 with line feeds, so that a checkout on Windows asks the same question."""
    try:
        text = decode(data, "")
    except CasebookError:
        text = "\0"
    if "\0" in text:
        raise CasebookError("is not a picture, a PDF or text in UTF-8. Save it as one of those.")
    check_size(len(data), MOST_TEXT_BYTES)
    return text.replace("\r\n", "\n").encode()
