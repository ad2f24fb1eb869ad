"""Hidden tabs that collect what is too large for one request, so that it can then appear in one step."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from types import TracebackType
from typing import Self

import msgspec

from casebook.errors import CasebookError
from casebook.sheets.google.connection import Connection
from casebook.sheets.online.drafts import draft_title, is_abandoned_title, is_draft_title
from casebook.sheets.online.transport import Json

REQUEST_BYTES = 1_800_000  # Google asks for no more than 2 MB


def new_id() -> int:
    """We choose the ids of tabs and charts, so that Google refuses a request that arrives twice."""
    return secrets.randbelow(2**31 - 2) + 1


def encoded(changes: Iterable[Json]) -> list[bytes]:
    return [msgspec.json.encode(change) for change in changes]


def fits(changes: Sequence[bytes]) -> bool:
    return sum(map(len, changes)) + len(changes) <= REQUEST_BYTES


def add_sheet(sheet_id: int, title: str, size: tuple[int, int], hidden: bool = False) -> Json:
    grid = {"rowCount": size[0], "columnCount": size[1]}
    properties = {"sheetId": sheet_id, "title": title, "hidden": hidden, "gridProperties": grid}
    return {"addSheet": {"properties": properties}}


def delete_sheet(sheet_id: int) -> Json:
    return {"deleteSheet": {"sheetId": sheet_id}}


def is_draft(sheet: Json) -> bool:
    return bool(sheet["properties"].get("hidden")) and is_draft_title(sheet["properties"]["title"])


def is_abandoned(sheet: Json) -> bool:
    return is_draft(sheet) and is_abandoned_title(sheet["properties"]["title"])


class Drafts:
    """A context in which drafts are written. If it ends in an error, they are removed."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._ids: set[int] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if isinstance(error, Exception) and self._ids:
            with suppress(CasebookError):
                # Looked up afresh, since a request that seemed to fail may have made a draft a real tab.
                left = [
                    sheet["properties"]["sheetId"]
                    for sheet in self._connection.sheets("properties")
                    if is_draft(sheet)
                ]
                if ours := self._ids.intersection(left):
                    self._connection.change(encoded(map(delete_sheet, ours)))

    def write(self, sheet_id: int, size: tuple[int, int], changes: Iterable[Json]) -> None:
        self._ids.add(sheet_id)
        opening = add_sheet(sheet_id, draft_title(sheet_id), size, hidden=True)
        for batch in _batches(map(msgspec.json.encode, chain([opening], changes))):
            self._connection.change(batch)


def _batches(changes: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for change in changes:
        if batch and size + len(change) > REQUEST_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(change)
        size += len(change) + 1
    yield batch
