"""The pictures and files of the page's questions. Only traces hold them, so a redacted page has none."""

import base64
import math
from collections.abc import Iterator
from pathlib import Path

from casebook.attachments.previews import preview
from casebook.cases.attachment import Attachment

_LONGEST_SIDE, _SHORTEST_SIDE = 1000, 240
_PIXELS_IN_A_PAGE = 24_000_000  # about 4 MB of JPEG


class Gallery:
    """Each picture is a block of its own, made as the page is written and parsed when its case is opened."""

    def __init__(self) -> None:
        self._pictures: dict[tuple[object, ...], tuple[int, Path, Attachment]] = {}

    def add(self, files: Path, attachment: Attachment) -> int | None:
        if not attachment.is_picture:
            return None
        return self._pictures.setdefault(attachment.identity, (len(self._pictures), files, attachment))[0]

    def blocks(self) -> Iterator[tuple[str, object]]:
        side = round(math.sqrt(_PIXELS_IN_A_PAGE / max(1, len(self._pictures))))
        side = max(_SHORTEST_SIDE, min(_LONGEST_SIDE, side))
        for number, files, attachment in self._pictures.values():
            found = preview(files, attachment, (side, side))
            yield (
                f"picture-{number}",
                found and f"data:image/jpeg;base64,{base64.b64encode(found[0]).decode()}",
            )
