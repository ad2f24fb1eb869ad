"""What a cell of a sheet or a Base holds, from the API's JSON: a plain value, or segments."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any
from urllib.parse import quote

from casebook.errors import CasebookError
from casebook.sheets.lark.connection import Connection
from casebook.sheets.number_formats import general
from casebook.sheets.online.transport import Json
from casebook.sheets.protocol import Picture
from casebook.sheets.rich_text import Run, spelled_out
from casebook.text import excerpt, printable, storable

UNKNOWN_CONTENT = "a kind of content that casebook cannot read"


def segments_of(value: Any) -> list[Json]:
    parts = value if isinstance(value, list) else [] if value is None else [value]
    return [part if isinstance(part, dict) else {"text": _plain(part)} for part in parts]


def runs_of(value: Any) -> list[Run]:
    return [
        (_said(part) or "", "struck" if (part.get("segmentStyle") or {}).get("strikeThrough") else "")
        for part in segments_of(value)
    ]


def text_of(value: Any) -> str:
    text = value if isinstance(value, str) else spelled_out(runs_of(value))
    return storable(text.replace("\r\n", "\n"))


def fault_of(value: Any) -> str | None:
    """What it holds that is neither text nor a picture."""
    for part in segments_of(value):
        if part.get("type") == "attachment":
            return attached_file(str(part.get("text", "")))
        if _said(part) is None and not is_picture(part):
            return UNKNOWN_CONTENT
    return None


def attached_file(name: str) -> str:
    return f'an attached file ("{printable(excerpt(name))}")'


def is_picture(part: Json) -> bool:
    return part.get("type") == "embed-image"


def picture_of(connection: Connection, token: str | None, size: int = 0, **query: str) -> Picture:
    """It is fetched by its token. The address that comes with it could be anyone's."""
    if not token:
        return Picture(problem="is one that Lark gives no way to download. Insert it again.", in_cell=True)
    download = partial(connection.download, f"drive/v1/medias/{quote(token, safe='')}/download", **query)
    return Picture(size, cache(partial(_downloaded, download)), in_cell=True)


def _downloaded(download: Callable[[], bytes]) -> bytes:
    try:
        return download()
    except CasebookError as error:
        raise CasebookError(f"could not be downloaded. {error}") from None


def _said(part: Json) -> str | None:
    if is_picture(part):
        return None
    if part.get("type") == "multipleValue":
        return ", ".join(map(_plain, part.get("values") or []))
    texts = (part.get(key) for key in ("text", "full_address", "name", "link"))
    return next((text for text in texts if isinstance(text, str)), None)


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, list):
        return text_of(value)
    return general(value) if isinstance(value, float) else "" if value is None else str(value)
