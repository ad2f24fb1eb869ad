"""The state of a stand-in Lark spreadsheet, with the limits and error codes of Lark's documents."""

import io
import itertools
import json
import re
from dataclasses import dataclass, field

import openpyxl
from openpyxl.utils import get_column_letter, range_boundaries

from tests.support.workbooks import undated

_STYLE_KEYS = {"font", "textDecoration", "formatter", "hAlign", "vAlign", "foreColor", "backColor"}
_STYLE_KEYS |= {"borderType", "borderColor", "clean"}


class Refused(Exception):
    def __init__(self, code, message, status=200):
        self.code, self.message, self.status = code, message, status


def require(condition, code, message, status=200):
    if not condition:
        raise Refused(code, message, status)


@dataclass
class Rendered:
    """A cell that each rendering gives differently: a date, a formula or a picture."""

    shown: object
    raw: object
    typed: object


def date(text, serial):
    return Rendered(text, serial, serial)


def formula(source, value):
    return Rendered(value, value, source)


def embedded(token):
    placeholder = [{"id": 1, "type": "embed-image"}]
    picture = {"type": "embed-image", "fileToken": token, "text": "", "link": "http://127.0.0.1:9/never"}
    return Rendered(placeholder, picture, placeholder)


@dataclass
class Tab:
    id: str
    title: str
    cells: dict = field(default_factory=dict)
    rows: int = 200
    columns: int = 20
    hidden: bool = False
    protected: bool = False
    base: str | None = None  # the block token of a Base that it shows
    frozen: tuple = (0, 0)
    merges: list = field(default_factory=list)  # top, left, bottom and right
    styles: dict = field(default_factory=dict)
    dropdowns: dict = field(default_factory=dict)
    sizes: dict = field(default_factory=dict)
    floating: list = field(default_factory=list)


class Book:
    title = "Team bank"
    largest_reply = 10_000_000

    def __init__(self, tabs):
        self._numbers = itertools.count(1)
        self.revision = 0
        self.tabs = []
        for title, rows in tabs.items():
            cells = {
                (r, c): value for r, row in enumerate(rows) for c, value in enumerate(row) if value != ""
            }
            size = max(200, len(rows)), max([20, *map(len, rows)])
            self.tabs.append(Tab(self._new_id(), title, cells, *size))

    def _new_id(self):
        return f"a{next(self._numbers):05}"

    def titled(self, title):
        return next(tab for tab in self.tabs if title in (tab.title, undated(tab.title)))

    def with_id(self, tab_id, writing=False):
        tab = next((tab for tab in self.tabs if tab.id == tab_id), None)
        require(tab, 90215, "sheetId not found")
        require(not (writing and tab.protected), 90218, "locked cell")
        return tab

    def _area(self, text, writing=False):
        found = re.fullmatch(r"(\w+)!([A-Z]+\d+:[A-Z]+\d+)", text)
        require(found, 90202, "wrong range")
        tab, (left, top, right, bottom) = self.with_id(found[1], writing), range_boundaries(found[2])
        require(not tab.base and bottom <= tab.rows and right <= tab.columns, 90202, "range exceeds the grid")
        rows, columns = range(top - 1, bottom), range(left - 1, right)
        require(not writing or (len(rows) <= 5000 and len(columns) <= 100), 90226, "excess limit")
        return tab, rows, columns

    def query(self):
        ends = ("start_row_index", "start_column_index", "end_row_index", "end_column_index")
        sheets = []
        for index, tab in enumerate(self.tabs):
            sheet = {"sheet_id": tab.id, "title": tab.title, "index": index, "hidden": tab.hidden}
            sheet["resource_type"] = "bitable" if tab.base else "sheet"
            if not tab.base:
                sheet["grid_properties"] = {"row_count": tab.rows, "column_count": tab.columns}
            if tab.merges:
                sheet["merges"] = [dict(zip(ends, merge, strict=True)) for merge in tab.merges]
            sheets.append(sheet)
        return {"sheets": sheets}

    def metainfo(self):
        sheets = [
            {"sheetId": tab.id, "title": tab.title}
            | ({"protectedRange": [{"protectId": "1", "sheetId": tab.id}]} if tab.protected else {})
            | ({"blockInfo": {"blockToken": tab.base, "blockType": "BITABLE_BLOCK"}} if tab.base else {})
            for tab in self.tabs
        ]
        return {"properties": {"title": self.title}, "sheets": sheets}

    def read(self, query):
        kind = {"FormattedValue": "shown", "UnformattedValue": "raw", "Formula": "typed"}[
            query["valueRenderOption"]
        ]

        def rendered(value):
            if isinstance(value, dict) and value["type"] == "url":
                return [value]
            return getattr(value, kind) if isinstance(value, Rendered) else value

        found = []
        for text in query["ranges"].split(","):
            tab, rows, columns = self._area(text)
            values = [[rendered(tab.cells.get((row, column))) for column in columns] for row in rows]
            found.append({"majorDimension": "ROWS", "range": text, "values": values})
        size = len(json.dumps(found, ensure_ascii=False).encode())
        require(size <= self.largest_reply, 90221, "data exceeded 10485760 bytes")
        return {"revision": self.revision, "valueRanges": found}

    def write(self, ranges):
        changes = []
        for each in ranges:
            tab, rows, columns = self._area(each["range"], writing=True)
            require(len(each["values"]) <= len(rows), 90202, "rows of value > range")
            for row, values in zip(rows, each["values"], strict=False):
                require(len(values) <= len(columns), 90202, "columns of value > range")
                changes += [
                    (tab, (row, column), value) for column, value in zip(columns, values, strict=False)
                ]
        for axis, most in enumerate((5000, 100)):
            require(len({at[axis] for _, at, _ in changes}) <= most, 90226, "excess limit")
        for _, _, value in changes:
            require(
                not isinstance(value, str) or len(value.encode("utf-16-le")) <= 80_000,
                90222,
                "cell too large",
            )
            require(
                not isinstance(value, dict) or value["type"] in ("url", "formula"), 90204, "invalid cell type"
            )
        for tab, at, value in changes:
            tab.cells.pop(at, None)
            if value != "":
                is_formula = isinstance(value, dict) and value["type"] == "formula"
                tab.cells[at] = formula(value["text"], "#NAME?") if is_formula else value

    def change_tabs(self, body):
        for request in body["requests"]:
            [(kind, asked)] = request.items()
            if kind == "deleteSheet":
                tab = self.with_id(asked["sheetId"], writing=True)
                require(len(self.tabs) > 1, 90204, "the last sheet cannot be deleted")
                self.tabs.remove(tab)
                continue
            asked = asked["properties"]
            tab = self.with_id(asked["sheetId"]) if kind == "updateSheet" else Tab(self._new_id(), "")
            if "title" in asked:
                require(re.fullmatch(r"[^][/\\?*:]{1,100}", asked["title"]), 90204, "wrong title")
                require(
                    all(each is tab or each.title != asked["title"] for each in self.tabs),
                    90210,
                    "title exists",
                )
                tab.title = asked["title"]
            if kind == "addSheet":
                require(set(asked) <= {"title", "index"}, 90204, "wrong request body")
                require(len(self.tabs) < 300, 90226, "excess limit")
                self.tabs.insert(asked.get("index", 0), tab)
            tab.hidden = asked.get("hidden", tab.hidden)
            tab.frozen = (
                asked.get("frozenRowCount", tab.frozen[0]),
                asked.get("frozenColCount", tab.frozen[1]),
            )
            require(tab.frozen[0] <= tab.rows and tab.frozen[1] <= tab.columns, 90212, "wrong row or column")

    def grow(self, body):
        asked = body["dimension"]
        require(0 < asked["length"] <= 5000, 90204, "wrong length")
        tab, name = self.with_id(asked["sheetId"], writing=True), asked["majorDimension"].lower()
        setattr(tab, name, getattr(tab, name) + asked["length"])

    def resize(self, body):
        asked = body["dimension"]
        tab, first, last = self.with_id(asked["sheetId"], True), asked["startIndex"], asked["endIndex"]
        require(
            1 <= first <= last <= getattr(tab, asked["majorDimension"].lower()), 90212, "wrong row or column"
        )
        require(last - first < 5000, 90226, "excess limit")
        tab.sizes |= {
            (asked["majorDimension"], at): body["dimensionProperties"] for at in range(first - 1, last)
        }

    def paint(self, body):
        bordered = 0
        for each in body["data"]:
            style = each["style"]
            size = style.get("font", {}).get("fontSize", "10pt/1.5")
            require(
                set(style) <= _STYLE_KEYS and 9 <= int(size.removesuffix("pt/1.5")) <= 36,
                90204,
                "wrong style",
            )
            for text in each["ranges"]:
                tab, rows, columns = self._area(text, writing=True)
                bordered += len(rows) * len(columns) * ("borderType" in style)
                require(bordered <= 30_000, 90226, "excess limit")
                for at in itertools.product(rows, columns):
                    tab.styles[at] = {} if style.get("clean") else tab.styles.get(at, {}) | style

    def merge(self, body):
        tab, rows, columns = self._area(body["range"], writing=True)
        merge = rows[0], columns[0], rows[-1], columns[-1]
        tab.merges = [each for each in tab.merges if each != merge] + [merge] * ("mergeType" in body)

    def add_dropdown(self, body):
        tab, rows, columns = self._area(body["range"], writing=True)
        choices = body["dataValidation"]["conditionValues"]
        is_valid = 0 < len(choices) <= 500 and all("," not in each and len(each) <= 100 for each in choices)
        require(is_valid and body["dataValidationType"] == "list", 90204, "wrong condition values")
        tab.dropdowns |= dict.fromkeys(itertools.product(rows, columns), choices)

    def as_workbook(self):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for tab in self.tabs:
            sheet = book.create_sheet(tab.title[:31])
            sheet.sheet_state = "hidden" if tab.hidden else "visible"
            for (row, column), value in tab.cells.items():
                cell = sheet[f"{get_column_letter(column + 1)}{row + 1}"]
                cell.value = value = plain(value)
                if isinstance(value, str):
                    cell.data_type = "s"
        book.save(stream := io.BytesIO())
        return stream.getvalue()


def plain(value):
    value = value.shown if isinstance(value, Rendered) else value
    return value["text"] if isinstance(value, dict) else value
