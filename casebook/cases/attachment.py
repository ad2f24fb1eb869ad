"""What a case records of a picture or a file. The bytes are in the workspace, under their hash."""

from msgspec import Struct
from msgspec.structs import astuple

Crop = tuple[float, float, float, float]  # the shares cut from the left, top, right and bottom
PDF = "application/pdf"
TEXT = "text/plain"


class Attachment(Struct, frozen=True, omit_defaults=True):
    """Until a bank has read the file, only `path` is sure, and it is where the bank says the file is."""

    path: str  # of the stored copy, from the workspace
    name: str = ""
    media_type: str = ""
    sha256: str = ""
    crop: Crop | None = None
    rotation: int = 0  # clockwise, in degrees
    changes: tuple[str, ...] = ()  # how what is sent differs from the file

    @property
    def is_picture(self) -> bool:
        return self.media_type.startswith("image/")

    @property
    def identity(self) -> tuple[object, ...]:
        """What counts in the question's hash. A file may move or be renamed."""
        return self.sha256, self.crop, self.rotation


class NewAttachment(Attachment, frozen=True):
    """One on its way into a bank, from a conversation or another tool's file."""

    data: bytes = b""

    def without_data(self) -> Attachment:
        return Attachment(*astuple(self)[:-1])
