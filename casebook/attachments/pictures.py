"""A picture's bytes: checking them, fitting them to what providers take, and making them small."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, ImageOps

from casebook.cases.attachment import Attachment, Crop
from casebook.errors import CasebookError

MOST_PIXELS = 80_000_000
# The strictest provider takes 8,000 pixels a side, and 5 MB once in base64.
LONGEST_SENT_SIDE = 8000
MOST_SENT_BYTES = 3_750_000
MOST_SENT_PIXELS = 16_000_000

_TAKEN = ("PNG", "JPEG", "GIF", "WEBP")
_ORIENTATION = 0x0112
_FORMATS = (*_TAKEN, "BMP", "TIFF", "AVIF")


def inspect(data: bytes, crop: Crop | None, rotation: int) -> tuple[str, tuple[str, ...]]:
    """The media type, and what must change before it is sent. The size is refused before any decoding."""
    with _opened(data) as image:
        kind = _format(image)
        changes = ["cropped as in the workbook"] if crop else []
        changes += ["turned as in the workbook"] if rotation else []
        # Asking a PNG for its orientation would decode all of it.
        if (kind != "PNG" or "exif" in image.info) and image.getexif().get(_ORIENTATION, 1) != 1:
            changes.append("turned upright")
        if kind not in _TAKEN or image.mode == "CMYK":
            changes.append(f"converted from {kind if kind not in _TAKEN else 'CMYK'}")
        if kind != "JPEG" and getattr(image, "is_animated", False):
            changes.append("reduced to its first frame")
        left, top, right, bottom = _box(image.size, crop)
        size = right - left, bottom - top
        if (fitted := _fitted(size)) != size:
            changes.append("shrunk from {:,}×{:,} to {:,}×{:,} pixels".format(*size, *fitted))
        if len(data) > MOST_SENT_BYTES:
            changes.append(f"compressed from {len(data) / 1e6:.1f} MB to under {MOST_SENT_BYTES / 1e6} MB")
        if kind == "PNG":
            image.verify()
        else:
            image.draft(None, (1, 1))
            image.load()
        return f"image/{kind.lower()}", tuple(changes)


def as_sent(data: bytes, attachment: Attachment) -> tuple[str, bytes]:
    """The media type and bytes once the attachment's changes are made."""
    with _opened(data) as file:
        image = _as_shown(file, attachment)
        image = image.resize(_fitted(image.size), Image.Resampling.LANCZOS)
        if _format(file) != "JPEG" and len(lossless := _saved(image, "PNG")) <= MOST_SENT_BYTES:
            return "image/png", lossless
        quality = 90
        while len(lossy := _saved(image, "JPEG", quality=quality)) > MOST_SENT_BYTES:
            quality = quality * 2 // 3
        return "image/jpeg", lossy


def thumbnail(data: bytes, attachment: Attachment, box: tuple[int, int]) -> tuple[bytes, int, int]:
    """A JPEG that fits in `box`, with its width and height."""
    with _opened(data) as file:
        if not attachment.crop:
            file.draft(None, (max(box), max(box)))
        image = _as_shown(file, attachment)
        image.thumbnail(box)
        return _saved(image, "JPEG", quality=80), image.width, image.height


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    too_large = CasebookError(f"has more than {MOST_PIXELS // 10**6} million pixels. Save a smaller copy.")
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
        with image:
            if image.width * image.height > MOST_PIXELS:
                raise too_large
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except (CasebookError, MemoryError):
        raise
    except Exception as error:  # Pillow lets errors of every kind out of a damaged file.
        raise CasebookError("is damaged or cut short. Save it again as PNG or JPEG.") from error


def _format(image: Image.Image) -> str:
    """A phone's JPEG often carries a second picture, and is then named MPO."""
    return "JPEG" if image.format == "MPO" else str(image.format)


def _box(size: tuple[int, int], crop: Crop | None) -> tuple[int, int, int, int]:
    (width, height), (left, top, right, bottom) = size, crop or (0, 0, 0, 0)
    x, y = min(round(width * left), width - 1), min(round(height * top), height - 1)
    return x, y, max(round(width * (1 - right)), x + 1), max(round(height * (1 - bottom)), y + 1)


def _fitted(size: tuple[int, int]) -> tuple[int, int]:
    scale = min(1, LONGEST_SENT_SIDE / max(size), math.sqrt(MOST_SENT_PIXELS / math.prod(size)))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _as_shown(image: Image.Image, attachment: Attachment) -> Image.Image:
    """In RGB, on white where it is transparent, as a spreadsheet shows it."""
    ImageOps.exif_transpose(image, in_place=True)
    if attachment.crop:
        image = image.crop(_box(image.size, attachment.crop))
    if image.mode.startswith("I;16"):  # a plain conversion would clip it to white
        image = image.convert("I").point(lambda value: value / 256)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB").rotate(-attachment.rotation, expand=True, fillcolor="white")


def _saved(image: Image.Image, kind: str, **options: int) -> bytes:
    image.save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()
