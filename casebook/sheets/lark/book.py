"""One Lark spreadsheet: its tabs as they were last seen, and the calls that readers and writers share."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from casebook.errors import CasebookError
from casebook.sheets.cells import first_signature, missing_tab
from casebook.sheets.lark.cell_values import text_of
from casebook.sheets.lark.connection import Connection, TooLargeToRead
from casebook.sheets.lark.limits import COLUMNS_A_REQUEST, ROWS_A_REQUEST
from casebook.sheets.online.drafts import is_draft_title
from casebook.sheets.online.transport import Json
from casebook.sheets.protocol import SIGNATURE_ROWS, Position, Span, cell_name

Values = dict[Position, Any]  # the cells that are not empty
SHOWN = {"valueRenderOption": "FormattedValue", "dateTimeRenderOption": "FormattedString"}
_RANGES_A_READ = 50
_START = re.compile(r"!([A-Z]+)(\d+)")


class Sheet(Struct, frozen=True):
    id: str
    title: str
    hidden: bool
    kind: str  # `sheet` for cells, `bitable` for a Base that is shown as a tab
    rows: int
    columns: int
    merges: tuple[Span, ...]

    @property
    def whole(self) -> Span:
        return Span(0, 0, self.rows - 1, self.columns - 1)

    def range(self, span: Span) -> str:
        return f"{self.id}!{cell_name(span.top, span.left)}:{cell_name(span.bottom, span.right)}"


def blocks(span: Span, rows: int = ROWS_A_REQUEST) -> Iterator[Span]:
    """In pieces that one request may name."""
    for top in range(span.top, span.bottom + 1, rows):
        for left in range(span.left, span.right + 1, COLUMNS_A_REQUEST):
            yield Span(
                top, left, min(span.bottom, top + rows - 1), min(span.right, left + COLUMNS_A_REQUEST - 1)
            )


class Book:
    def __init__(self, connection: Connection, token: str) -> None:
        self.connection, self.token = connection, token
        self.v2, self.v3 = (f"sheets/v{version}/spreadsheets/{quote(token, safe='')}" for version in (2, 3))
        self.sheets: list[Sheet] = []
        self.revisions: set[int] = set()  # those that reads have seen, since it was last emptied
        self._signatures: dict[str, str | None] = {}

    @property
    def finished(self) -> list[Sheet]:
        """The tabs that hold rows, and are not still being written."""
        return [
            each
            for each in self.sheets
            if each.kind in ("sheet", "bitable") and not is_draft_title(each.title)
        ]

    def learn_title(self) -> None:
        if self.connection.title is None:
            self.connection.title = self.connection.ask(self.v3)["spreadsheet"]["title"]

    def refresh(self) -> list[Sheet]:
        self.learn_title()
        listed = self.connection.ask(f"{self.v3}/sheets/query")["sheets"]
        self.sheets = [_sheet(each) for each in sorted(listed, key=lambda each: each.get("index", 0))]
        return self.sheets

    def titled(self, title: str) -> Sheet:
        found = {sheet.title: sheet for sheet in self.finished}
        if title not in found:
            raise missing_tab(self.connection.name, title, found)
        return found[title]

    def current(self, sheet: Sheet) -> Sheet:
        """The tab as it is now."""
        for each in self.refresh():
            if each.id == sheet.id:
                return each
        raise missing_tab(self.connection.name, sheet.title, (each.title for each in self.finished))

    def details(self) -> dict[str, Json]:
        """By id, what only the older call tells of a tab: its protection, and the Base that it shows."""
        listed = self.connection.ask(f"{self.v2}/metainfo", extFields="protectedRange")["sheets"]
        return {each["sheetId"]: each for each in listed}

    def signatures(self, doubted: Collection[str] = ()) -> dict[Sheet, str | None]:
        """Of the finished tabs, in order. They are remembered, which saves a request."""
        unknown = [
            sheet
            for sheet in self.finished
            if sheet.kind == "sheet"
            and (sheet.id not in self._signatures or self._signatures[sheet.id] in doubted)
        ]
        tops = [(each, Span(0, 0, min(SIGNATURE_ROWS, each.rows) - 1, each.columns - 1)) for each in unknown]
        found = self.values([(sheet, block) for sheet, top in tops for block in blocks(top)], SHOWN)
        for sheet in unknown:
            cells = found.get(sheet.id, {})
            self._signatures[sheet.id] = first_signature(text_of(cells[at]) for at in sorted(cells))
        return {sheet: self._signatures.get(sheet.id) for sheet in self.finished}

    def values(self, areas: Sequence[tuple[Sheet, Span]], rendering: dict[str, str]) -> dict[str, Values]:
        """By the tab's id."""
        found: dict[str, Values] = {}
        for start in range(0, len(areas), _RANGES_A_READ):
            self._read(areas[start : start + _RANGES_A_READ], rendering, found)
        return found

    def _read(
        self, areas: Sequence[tuple[Sheet, Span]], rendering: dict[str, str], found: dict[str, Values]
    ) -> None:
        ranges = ",".join(sheet.range(span) for sheet, span in areas)
        try:
            reply = self.connection.ask(f"{self.v2}/values_batch_get", None, ranges=ranges, **rendering)
        except TooLargeToRead:
            if not (halves := _halves(areas)):
                raise
            for half in halves:
                self._read(half, rendering, found)
            return
        self.revisions.add(reply.get("revision", 0))
        for (sheet, span), each in zip(areas, reply["valueRanges"], strict=True):
            top, left = start_of(each.get("range") or "", span)
            found.setdefault(sheet.id, {}).update(
                ((row, column), value)
                for row, values in enumerate(each.get("values") or [], top)
                for column, value in enumerate(values or [], left)
                if value is not None
            )

    def change(self, method: str, call: str, body: Json, arrived: Callable[[], bool] | None = None) -> None:
        self.connection.change(method, f"{self.v2}/{call}", body, arrived)

    def change_tabs(self, requests: Sequence[Json], arrived: Callable[[], bool] | None = None) -> None:
        self.change("POST", "sheets_batch_update", {"requests": requests}, arrived)

    def delete(self, *sheets: Sheet) -> None:
        ids = [sheet.id for sheet in sheets]
        self.change_tabs(
            [{"deleteSheet": {"sheetId": each}} for each in ids],
            lambda: not any(sheet.id in ids for sheet in self.refresh()),
        )

    def grow(self, sheet: Sheet, rows: int, columns: int) -> Sheet:
        """Add blank rows and columns at the end, until it has at least so many."""
        while sheet.rows < rows or sheet.columns < columns:
            is_short = sheet.rows < rows
            length = min(ROWS_A_REQUEST, rows - sheet.rows if is_short else columns - sheet.columns)
            dimension = {
                "sheetId": sheet.id,
                "majorDimension": "ROWS" if is_short else "COLUMNS",
                "length": length,
            }
            self.change("POST", "dimension_range", {"dimension": dimension}, partial(self._is_resized, sheet))
            before, sheet = sheet, self.current(sheet)
            if sheet.whole == before.whole:
                raise CasebookError(
                    f"{self.connection.name}: Lark did not add the rows. Run the command again."
                )
        return sheet

    def _is_resized(self, sheet: Sheet) -> bool:
        return self.current(sheet).whole != sheet.whole


def _sheet(listed: Json) -> Sheet:
    grid = listed.get("grid_properties") or {}
    ends = ("start_row_index", "start_column_index", "end_row_index", "end_column_index")
    return Sheet(
        id=listed["sheet_id"],
        title=listed["title"],
        hidden=bool(listed.get("hidden")),
        kind=listed.get("resource_type", "sheet"),
        rows=grid.get("row_count", 0),
        columns=grid.get("column_count", 0),
        merges=tuple(Span(*(merge.get(end, 0) for end in ends)) for merge in listed.get("merges") or []),
    )


def start_of(answered: str, asked: Span) -> Position:
    if not (found := _START.search(answered)):
        return asked.top, asked.left
    column = sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(found[1])))
    return int(found[2]) - 1, column - 1


def _halves(areas: Sequence[tuple[Sheet, Span]]) -> list[Sequence[tuple[Sheet, Span]]]:
    if len(areas) > 1:
        return [areas[: len(areas) // 2], areas[len(areas) // 2 :]]
    [(sheet, span)] = areas
    if span.top < span.bottom:
        middle = (span.top + span.bottom) // 2
        return [[(sheet, replace(span, bottom=middle))], [(sheet, replace(span, top=middle + 1))]]
    if span.left < span.right:
        middle = (span.left + span.right) // 2
        return [[(sheet, replace(span, right=middle))], [(sheet, replace(span, left=middle + 1))]]
    return []
