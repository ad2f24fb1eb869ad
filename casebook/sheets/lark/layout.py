"""A tab's cells, formats and furniture, as requests of Lark's API. Each is harmless if it is repeated."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from casebook.sheets.cells import fit, units
from casebook.sheets.lark import limits
from casebook.sheets.lark.book import Sheet, blocks
from casebook.sheets.online.layout import frozen_for, size_for, stretches, styles_by_column, width_of
from casebook.sheets.online.transport import Json
from casebook.sheets.protocol import Span, Style, Tab

Request = tuple[str, str, Json]  # the method, the call and the body
_RANGES_A_REQUEST = 1000
_ALIGNMENTS = {"left": 0, "center": 1, "right": 2}


def properties(sheet: Sheet, **changed: object) -> Json:
    return {"updateSheet": {"properties": {"sheetId": sheet.id, **changed}}}


def values(sheet: Sheet, tab: Tab, area: Span, addresses: Mapping[str, str]) -> Iterator[Request]:
    """Every cell of the area, blank ones too. `addresses` are the tabs' links, by signature."""
    rows: list[list[Any]] = [[_value(cell.value) for cell in row] for row in tab.rows]
    for (row, column), link in tab.links.items():
        # An address names a tab, and no place in it.
        if link.signature in addresses and link.signature != tab.signature:
            rows[row][column] = {
                "type": "url",
                "text": str(rows[row][column]),
                "link": addresses[link.signature],
            }
    rows += [[] for _ in range(area.bottom + 1 - len(rows))]
    for block in blocks(area):
        width = block.right + 1 - block.left
        held: list[msgspec.Raw] = []
        top, size = block.top, 0
        for number in range(block.top, block.bottom + 1):
            data = msgspec.json.encode([*rows[number][block.left : block.right + 1], *[""] * width][:width])
            if held and size + len(data) > limits.REQUEST_BYTES:
                yield _written(sheet, replace(block, top=top, bottom=number - 1), held)
                held, top, size = [], number, 0
            held.append(msgspec.Raw(data))
            size += len(data) + 1
        yield _written(sheet, replace(block, top=top), held)


def _written(sheet: Sheet, span: Span, rows: list[msgspec.Raw]) -> Request:
    return "PUT", "values", {"valueRange": {"range": sheet.range(span), "values": rows}}


def _value(value: str | float | None) -> str | float:
    """Lark keeps a string as text. A formula would have to be sent as an object."""
    if isinstance(value, str):
        return fit(value, limits.CELL_UNITS)
    return value if value is not None and math.isfinite(value) else ""


def cleared(sheet: Sheet) -> Iterator[Request]:
    """Takes away the merges and formats, and leaves the values."""
    for span in sheet.merges:
        yield "POST", "unmerge_cells", {"range": sheet.range(span)}
    for block in blocks(sheet.whole):
        yield (
            "PUT",
            "styles_batch_update",
            {"data": [{"ranges": [sheet.range(block)], "style": {"clean": True}}]},
        )


def formats(sheet: Sheet, tab: Tab) -> Iterator[Request]:
    columns = list(styles_by_column(tab))
    if not columns:
        return
    rows = min(limits.ROWS_A_REQUEST, limits.BORDERS_A_REQUEST // min(len(columns), limits.COLUMNS_A_REQUEST))
    for block in blocks(Span(0, 0, len(tab.rows) - 1, len(columns) - 1), rows):
        painted = [
            (style, sheet.range(Span(block.top + first, column, block.top + last, column)))
            for column in range(block.left, block.right + 1)
            for style, first, last in stretches(columns[column][block.top : block.bottom + 1])
        ]
        for start in range(0, len(painted), _RANGES_A_REQUEST):
            ranges: dict[Style, list[str]] = {}
            for style, where in painted[start : start + _RANGES_A_REQUEST]:
                ranges.setdefault(style, []).append(where)
            data = [{"ranges": where, "style": _format(style)} for style, where in ranges.items()]
            yield "PUT", "styles_batch_update", {"data": data}


def _format(style: Style) -> Json:
    """The API has no word for wrapping."""
    font = {"bold": style.bold, "italic": style.italic, "fontSize": f"{min(36, max(9, style.size))}pt/1.5"}
    found: Json = {"font": font, "hAlign": _ALIGNMENTS[style.align], "vAlign": 0}
    if style.underline:
        found["textDecoration"] = 1
    if style.color:
        found["foreColor"] = f"#{style.color}"
    if style.fill:
        found["backColor"] = f"#{style.fill}"
    if style.border:
        found |= {"borderType": "FULL_BORDER", "borderColor": "#D0D5DD"}
    if style.percent:
        found["formatter"] = "0%"
    return found


def furniture(sheet: Sheet, tab: Tab) -> Iterator[Request]:
    """Widths, merges, dropdowns and the frozen header."""
    for width, first, last in stretches(width_of(tab, column) for column in range(size_for(tab)[1])):
        yield _dimension(sheet, "COLUMNS", first, last, fixedSize=width)
    # No chart can be added, so the rows that were left blank for it are hidden.
    if tab.chart and not any(tab.rows[tab.chart.place.top : tab.chart.place.bottom + 1]):
        yield _dimension(sheet, "ROWS", tab.chart.place.top, tab.chart.place.bottom, visible=False)
    for span in tab.merges:
        yield "POST", "merge_cells", {"range": sheet.range(span), "mergeType": "MERGE_ALL"}
    for dropdown in tab.dropdowns:
        choices = [
            each for each in dropdown.choices if "," not in each and units(each) <= limits.CHOICE_UNITS
        ]
        rule = {"conditionValues": choices[: limits.CHOICES], "options": {"multipleValues": False}}
        for block in blocks(dropdown.span) if choices else ():
            body = {"range": sheet.range(block), "dataValidationType": "list", "dataValidation": rule}
            yield "POST", "dataValidation", body
    rows, columns = frozen_for(tab)
    frozen = properties(sheet, frozenRowCount=rows, frozenColCount=columns)
    yield "POST", "sheets_batch_update", {"requests": [frozen]}


def _dimension(sheet: Sheet, dimension: str, first: int, last: int, **changed: int) -> Request:
    where = {"sheetId": sheet.id, "majorDimension": dimension, "startIndex": first + 1, "endIndex": last + 1}
    return "PUT", "dimension_range", {"dimension": where, "dimensionProperties": changed}
