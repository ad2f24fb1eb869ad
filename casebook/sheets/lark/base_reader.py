"""A Lark Base's tables as grids: a row of field names, then a row for each record."""

from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

import msgspec

from casebook.errors import CasebookError
from casebook.sheets.cells import reach_marked_rows, without_trailing_blanks
from casebook.sheets.lark.cell_values import attached_file, fault_of, picture_of, text_of
from casebook.sheets.lark.connection import Connection
from casebook.sheets.lark.refusals import no_role
from casebook.sheets.limits import Allowance
from casebook.sheets.number_formats import iso_text, shown
from casebook.sheets.online.transport import Json
from casebook.sheets.protocol import Grid, Position

_NUMBER, _CHECKBOX, _ATTACHMENT, _LOOKUP = 2, 7, 17, 19
_DATES = (5, 1001, 1002)
_LINKS = "links to other records, which have no text"


class Base:
    def __init__(self, connection: Connection, token: str) -> None:
        self._connection = connection
        self._path = f"bitable/v1/apps/{quote(token, safe='')}"

    @cached_property
    def _about(self) -> Json:
        about: Json = self._connection.ask(self._path)["app"]
        return about

    def learn_title(self) -> None:
        self._connection.title = self._about.get("name")

    def tables(self) -> dict[str, str]:
        """Their ids, by name."""
        self.learn_title()
        listed = self._connection.pages(f"{self._path}/tables", page_size=100)
        found = {table["name"]: table["table_id"] for table in listed}
        if not found and self._about.get("is_advanced"):
            raise CasebookError(no_role(self._connection.name, self._connection.app.id))
        return found

    def grid(self, table: str, name: str) -> Grid:
        """Every record, whatever a view would filter out."""
        path, place = f"{self._path}/tables/{quote(table, safe='')}", f"{self._connection.name}, tab {name}"
        fields = list(self._connection.pages(f"{path}/fields", page_size=100))
        grid, allowance = Grid(name, [[text_of(field["field_name"]) for field in fields]]), Allowance(place)
        for row, record in enumerate(self._connection.pages(f"{path}/records/search", {}, page_size=500), 1):
            values, texts = record.get("fields") or {}, []
            for column, field in enumerate(fields):
                kind, value = _unwrapped(field["type"], values.get(field["field_name"]))
                if kind == _ATTACHMENT:
                    tokens = [each["file_token"] for each in value or []]
                    owner = {
                        "tableId": table,
                        "attachments": {field["field_id"]: {record["record_id"]: tokens}},
                    }
                    self._add_files(grid, (row, column), value or [], owner)
                    value = None
                elif isinstance(value, dict) and "link_record_ids" in value:
                    grid.faulty |= {(row, column): _LINKS} if value["link_record_ids"] else {}
                    value = None
                elif value and (fault := fault_of(value)):
                    grid.faulty[row, column] = fault
                elif kind == _CHECKBOX and value is None and values:
                    value = False  # one that was never ticked is left out
                texts.append(self._text(kind, value, field))
            allowance.count_row(row, texts)
            grid.rows.append(texts)
        without_trailing_blanks(grid.rows)
        reach_marked_rows(grid)
        if len(grid.rows) <= 1 and self._about.get("is_advanced"):
            raise CasebookError(no_role(place, self._connection.app.id))
        return grid

    def _add_files(self, grid: Grid, at: Position, files: list[Json], owner: Json) -> None:
        extra = msgspec.json.encode({"bitablePerm": owner}).decode()
        for each in files:
            if str(each.get("type")).startswith("image/"):
                picture = picture_of(self._connection, each["file_token"], each.get("size", 0), extra=extra)
                grid.pictures.setdefault(at, []).append(picture)
            else:
                grid.faulty[at] = attached_file(str(each.get("name", "")))

    def _text(self, kind: int, value: Any, field: Json) -> str:
        if isinstance(value, list) and not _is_one_text(value, field):
            return "\n".join(self._text(kind, each, field) for each in value)
        if type(value) in (int, float):
            formatter = (field.get("property") or {}).get("formatter") or ""
            if kind in _DATES:
                return iso_text(datetime.fromtimestamp(value / 1000, self._zone).isoformat())
            if kind == _NUMBER and formatter.endswith("%"):
                return shown(value, formatter)
        return text_of(value)

    @cached_property
    def _zone(self) -> tzinfo:
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(self._about.get("time_zone") or "")
        return UTC


def _is_one_text(parts: list[Any], field: Json) -> bool:
    """Segments of a text, and not several choices, people, numbers or texts that were looked up."""
    if not all(isinstance(each, dict) and "text" in each for each in parts):
        return False
    return field["type"] != _LOOKUP or any(each.get("type") != "text" for each in parts)


def _unwrapped(kind: int, value: Any) -> tuple[int, Any]:
    """A formula or a lookup gives its result with the result's own type."""
    if isinstance(value, dict) and isinstance(value.get("type"), int):
        return value["type"], value.get("value")
    return kind, value
