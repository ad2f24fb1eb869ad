"""The state of a Google spreadsheet, and the changes that Google allows to it."""

import copy
import csv
import io
import re
from itertools import product

from tests.support.google_discovery import Rejected, parse_mask, updated
from tests.support.workbooks import undated

TITLE = "Team bank"
CELL_UNITS = 50_000


def _shown(cell):
    value = cell.get("userEnteredValue", {})
    if "formattedValue" in cell or "numberValue" not in value:
        return cell.get("formattedValue", value.get("stringValue", ""))
    is_percent = cell.get("userEnteredFormat", {}).get("numberFormat", {}).get("type") == "PERCENT"
    return format(value["numberValue"], ".0%" if is_percent else ".15g")


def _as_read(cell):
    computed = {
        "effectiveValue": cell.get("userEnteredValue", {}),
        "effectiveFormat": cell.get("userEnteredFormat", {}),
    }
    return computed | ({"formattedValue": _shown(cell)} if _shown(cell) else {}) | cell


def _is_typed(sheet, row, column):
    return any(
        table["range"].get("startRowIndex", 0) < row < table["range"]["endRowIndex"]
        and table["range"].get("startColumnIndex", 0) + each.get("columnIndex", 0) == column
        for table in sheet.get("tables", [])
        for each in table.get("columnProperties", [])
        if "columnType" in each
    )


def _table(cells, top=0):
    """Rows from `{(row, column): value}`, with None in the gaps and no trailing blanks."""
    rows = [[] for _ in range(top, max((row + 1 for row, _ in cells), default=0))]
    for (row, column), value in sorted(cells.items()):
        rows[row - top] += [None] * (column - len(rows[row - top])) + [value]
    return rows


class Book:
    """Each sheet is in the API's own shape, with its cells under `cells` by (row, column)."""

    def __init__(self, tabs):
        self.sheets = []
        self.cell_limit = 10_000_000
        for number, (title, rows) in enumerate(tabs.items()):
            grid = {"rowCount": max(len(rows), 1), "columnCount": max([1, *map(len, rows)])}
            self.addSheet({"sheetId": number * 123, "title": title, "gridProperties": grid})
            for row, values in enumerate(rows):
                for column, value in enumerate(values):
                    self.type_in(self.sheets[-1], row, column, value)

    def titled(self, title):
        for sheet in self.sheets:
            own = sheet["properties"]["title"]
            if title.casefold() == own.casefold() or title == undated(own):
                return sheet
        raise Rejected(f"Unable to parse range: {title}")

    def type_in(self, sheet, row, column, value):
        grid = sheet["properties"]["gridProperties"]
        grid.update(rowCount=max(grid["rowCount"], row + 1), columnCount=max(grid["columnCount"], column + 1))
        if not isinstance(value, dict):
            entered = {"stringValue" if isinstance(value, str) else "numberValue": value}
            new = {} if value in ("", None) else {"userEnteredValue": entered}
            value = updated(sheet["cells"].get((row, column), {}), new, {"userEnteredValue": {}})
        sheet["cells"][row, column] = value

    def shown(self, sheet, top=0, end=10**7):
        texts = {
            at: text for at, cell in sheet["cells"].items() if top <= at[0] < end and (text := _shown(cell))
        }
        return [[text or "" for text in row] for row in _table(texts, top)]

    def values(self, named):
        rows = self.shown(*self._range(named))
        return {"range": named} | ({"values": rows} if rows else {})

    def describe(self, ranges):
        blocks = {}
        for sheet, top, end in map(self._range, ranges):
            cells = {at: _as_read(cell) for at, cell in sheet["cells"].items() if top <= at[0] < end and cell}
            rows = [{"values": [cell or {} for cell in row]} for row in _table(cells, top)]
            blocks.setdefault(id(sheet), []).append({"rowData": rows} | ({"startRow": top} if top else {}))
        sheets = [
            sheet | {"data": blocks.get(id(sheet), [])}
            for sheet in self.sheets
            if id(sheet) in blocks or not ranges
        ]
        return {"properties": {"title": TITLE}, "sheets": sheets}

    def as_csv(self, sheet_id):
        sheet, text = self._sheet(sheet_id), io.StringIO()
        csv.writer(text).writerows(self.shown(sheet))
        return f"{TITLE} - {sheet['properties']['title']}.csv", text.getvalue().encode()

    def as_workbook(self):
        from openpyxl import Workbook
        from openpyxl.comments import Comment

        workbook, data = Workbook(), io.BytesIO()
        workbook.remove(workbook.active)
        for sheet in self.sheets:
            tab = workbook.create_sheet(re.sub(r"[][:*?/\\]", "", sheet["properties"]["title"])[:31])
            for (row, column), cell in sheet["cells"].items():
                if formula := cell.get("userEnteredValue", {}).get("formulaValue"):
                    tab.cell(row + 1, column + 1, formula)
                elif text := _shown(cell):
                    tab.cell(row + 1, column + 1, text).data_type = "s"
                if "note" in cell:
                    tab.cell(row + 1, column + 1).comment = Comment(cell["note"], "")
        workbook.save(data)
        return f"{TITLE}.xlsx", data.getvalue()

    def _range(self, named):
        found = re.fullmatch(r"'((?:[^']|'')+)'(?:!(\d+):(\d+))?", named)
        if not found:
            raise Rejected(f"Unable to parse range: {named}")
        sheet = self.titled(found[1].replace("''", "'"))
        if "gridProperties" not in sheet["properties"]:
            raise Rejected(f"Unable to parse range: {named}")
        height = sheet["properties"]["gridProperties"]["rowCount"]
        if int(found[3] or 0) > height:
            raise Rejected(f"Range ({named}) exceeds grid limits.")
        return sheet, int(found[2] or 1) - 1, int(found[3] or height)

    def _sheet(self, sheet_id):
        for sheet in self.sheets:
            if sheet["properties"]["sheetId"] == sheet_id:
                return sheet
        raise Rejected(f"No grid with id: {sheet_id}")

    def _area(self, area):
        """The sheet, rows and columns that a write goes to."""
        sheet = self._sheet(area.get("sheetId", 0))
        grid = sheet["properties"]["gridProperties"]
        rows = range(area.get("startRowIndex", 0), area.get("endRowIndex", grid["rowCount"]))
        columns = range(area.get("startColumnIndex", 0), area.get("endColumnIndex", grid["columnCount"]))
        if not rows or not columns or rows.stop > grid["rowCount"] or columns.stop > grid["columnCount"]:
            raise Rejected(f"Range ({area}) exceeds grid limits.")
        if sheet.get("protectedRanges"):
            raise Rejected("You are trying to edit a protected cell or object.")
        return sheet, rows, columns

    def _write(self, sheet, position, cell, fields):
        text = cell.get("userEnteredValue", {}).get("stringValue", "")
        if len(text.encode("utf-16-le")) > 2 * CELL_UNITS:
            raise Rejected("Your input contains more than the maximum of 50000 characters in a single cell.")
        sheet["cells"][position] = updated(
            sheet["cells"].get(position, {}), cell, parse_mask(fields, "CellData")
        )

    def apply(self, requests):
        """Works on copies of the sheets, so that a caller who keeps the old ones can undo a failed batch."""
        self.sheets = [
            copy.deepcopy(sheet | {"cells": {}}) | {"cells": dict(sheet["cells"])} for sheet in self.sheets
        ]
        if not requests:
            raise Rejected("Must specify at least one request.")
        for request in requests:
            [(kind, arguments)] = request.items()
            getattr(self, kind)(*(arguments.get(name) for name in _argument_names(getattr(self, kind))))
            if kind not in ("updateCells", "repeatCell", "updateDimensionProperties"):
                self._check()

    def _check(self):
        properties = [sheet["properties"] for sheet in self.sheets]
        charts = [chart["chartId"] for sheet in self.sheets for chart in sheet.get("charts", [])]
        for names in (
            [each["title"].casefold() for each in properties],
            [each["sheetId"] for each in properties],
            charts,
        ):
            if len(set(names)) < len(names):
                raise Rejected("A sheet or chart with that name or id already exists.")
        grids = [
            (sheet, grid) for sheet in self.sheets if (grid := sheet["properties"].get("gridProperties"))
        ]
        if sum(grid["rowCount"] * grid["columnCount"] for _, grid in grids) > self.cell_limit:
            raise Rejected("The workbook would be above the limit of 10000000 cells.")
        for (sheet, grid), side in product(grids, ("Row", "Column")):
            frozen = grid.get(f"frozen{side}Count", 0)
            if frozen >= grid[f"{side.lower()}Count"]:
                raise Rejected("You can't freeze all visible rows or columns on the sheet.")
            if any(
                merge[f"start{side}Index"] < frozen < merge[f"end{side}Index"]
                for merge in sheet.get("merges", [])
            ):
                raise Rejected("You can't freeze rows or columns which contain only part of a merged cell.")

    # One method for each kind of request, named as in the API and taking its fields.

    def addSheet(self, properties):
        self.sheets.append({"properties": {"sheetType": "GRID"} | properties, "cells": {}, "sizes": {}})

    def deleteSheet(self, sheetId):
        self.sheets.remove(self._sheet(sheetId))

    def updateSheetProperties(self, properties, fields):
        sheet = self._sheet(properties["sheetId"])
        sheet["properties"] = updated(sheet["properties"], properties, parse_mask(fields, "SheetProperties"))
        _, rows, columns = self._area({"sheetId": properties["sheetId"]})
        sheet["cells"] = {
            at: cell for at, cell in sheet["cells"].items() if at[0] in rows and at[1] in columns
        }

    def appendDimension(self, sheetId, dimension, length):
        count = {"ROWS": "rowCount", "COLUMNS": "columnCount"}[dimension]
        self._sheet(sheetId)["properties"]["gridProperties"][count] += length

    def updateCells(self, start, range, rows, fields):
        if range:
            assert rows is None
            return self.repeatCell(range, {}, fields)
        top, left, lines = start["rowIndex"], start["columnIndex"], [row.get("values", []) for row in rows]
        ends = {"endRowIndex": top + len(lines), "endColumnIndex": left + max(1, *map(len, lines))}
        sheet, _, _ = self._area({"sheetId": start["sheetId"], **ends})
        for row, cells in enumerate(lines, top):
            for column, cell in enumerate(cells, left):
                self._write(sheet, (row, column), cell, fields)
        return None

    def repeatCell(self, range, cell, fields):
        sheet, rows, columns = self._area(range)
        for position in product(rows, columns):
            if {"dataValidation", "userEnteredFormat"} & set(fields.split(",")) and _is_typed(
                sheet, *position
            ):
                raise Rejected("This operation is not allowed on cells in typed columns.")
            self._write(sheet, position, cell, fields)

    def setDataValidation(self, range, rule):
        self.repeatCell(range, {"dataValidation": rule}, "dataValidation")

    def copyPaste(self, source, destination, pasteType):
        (origin, *cells), (target, *places) = self._area(source), self._area(destination)
        fields = {"PASTE_NORMAL": "*", "PASTE_VALUES": "userEnteredValue"}[pasteType]
        for at, place in zip(product(*cells), product(*places), strict=True):
            self._write(target, place, origin["cells"].get(at, {}), fields)

    def updateDimensionProperties(self, range, properties, fields):
        side = {"ROWS": "Row", "COLUMNS": "Column"}[range["dimension"]]
        area = {f"start{side}Index": range["startIndex"], f"end{side}Index": range["endIndex"]}
        sheet, rows, columns = self._area({"sheetId": range["sheetId"], **area})
        parse_mask(fields, "DimensionProperties")
        sheet["sizes"] |= {
            (side, index): properties["pixelSize"] for index in (rows if side == "Row" else columns)
        }

    def autoResizeDimensions(self, dimensions):
        sheet = self._sheet(dimensions["sheetId"])
        sheet["sizes"] = {
            at: size for at, size in sheet["sizes"].items() if at[0].upper() + "S" != dimensions["dimension"]
        }

    def mergeCells(self, range):
        self._area(range)[0].setdefault("merges", []).append(range)

    def unmergeCells(self, range):
        self._area(range)[0].pop("merges", None)

    def setBasicFilter(self, filter):
        self._area(filter["range"])[0]["basicFilter"] = filter

    def clearBasicFilter(self, sheetId):
        self._sheet(sheetId).pop("basicFilter", None)

    def updateTable(self, table, fields):
        [old] = [old for old in self._area(table["range"])[0]["tables"] if old["tableId"] == table["tableId"]]
        old.update(updated(old, table, parse_mask(fields, "Table")))

    def addChart(self, chart):
        lines = chart["spec"]["basicChart"]
        for data in [each["domain"] for each in lines["domains"]] + [
            each["series"] for each in lines["series"]
        ]:
            _, rows, columns = self._area(data["sourceRange"]["sources"][0])
            if len(rows) > 1 and len(columns) > 1:
                raise Rejected("ChartSourceRange ranges require all rows or all columns to have length of 1")
        self._sheet(chart["position"]["overlayPosition"]["anchorCell"]["sheetId"]).setdefault(
            "charts", []
        ).append(chart)

    def deleteEmbeddedObject(self, objectId):
        for sheet in self.sheets:
            for chart in sheet.get("charts", []):
                if chart["chartId"] == objectId:
                    return sheet["charts"].remove(chart)
        raise Rejected(f"No embedded object with id: {objectId}")


def _argument_names(method):
    return method.__code__.co_varnames[1 : method.__code__.co_argcount]
