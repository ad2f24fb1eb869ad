"""A tab's cells, formats and furniture, as requests of the Sheets API."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

import msgspec

from casebook.sheets.cells import fit
from casebook.sheets.google.staging_tabs import new_id
from casebook.sheets.limits import GOOGLE_CELL_UNITS
from casebook.sheets.online.layout import frozen_for, size_for, stretches, styles_by_column, width_of
from casebook.sheets.online.transport import Json
from casebook.sheets.protocol import Chart, Span, Style, Tab

_PIECE_BYTES = 300_000
_PIXELS_PER_POINT = 4 / 3
_DEFAULT_HEIGHT = 21


def area(sheet_id: int, span: Span) -> Json:
    return {
        "sheetId": sheet_id,
        "startRowIndex": span.top,
        "endRowIndex": span.bottom + 1,
        "startColumnIndex": span.left,
        "endColumnIndex": span.right + 1,
    }


def set_properties(sheet_id: int, fields: str, **properties: object) -> Json:
    return {"updateSheetProperties": {"properties": {"sheetId": sheet_id, **properties}, "fields": fields}}


def write_values(
    sheet_id: int, top: int, left: int, rows: Iterable[Iterable[str | float | None]]
) -> Iterator[Json]:
    """In pieces that are each well within the size of a request."""

    def piece(row: int, column: int, data: Sequence[object]) -> Json:
        start = {"sheetId": sheet_id, "rowIndex": row, "columnIndex": column}
        return {"updateCells": {"start": start, "rows": data, "fields": "userEnteredValue"}}

    held: list[msgspec.Raw] = []
    size = 0
    for number, row in enumerate(rows, top):
        cells = [_value(value) for value in row]
        data = msgspec.json.encode({"values": cells})
        if len(data) > _PIECE_BYTES:
            yield from (
                piece(number, column, [{"values": [cell]}]) for column, cell in enumerate(cells, left)
            )
            data = b"{}"
        if size + len(data) > _PIECE_BYTES:
            yield piece(top, left, held)
            top, held, size = number, [], 0
        held.append(msgspec.Raw(data))
        size += len(data)
    if held:
        yield piece(top, left, held)


def _value(value: str | float | None) -> Json:
    if isinstance(value, str):
        return {"userEnteredValue": {"stringValue": fit(value, GOOGLE_CELL_UNITS)}} if value else {}
    return {"userEnteredValue": {"numberValue": value}} if value is not None and math.isfinite(value) else {}


def contents(sheet_id: int, tab: Tab) -> Iterator[Json]:
    """Values and formats: what grows with the tab, and what a copy carries over."""
    yield from write_values(sheet_id, 0, 0, ([cell.value for cell in row] for row in tab.rows))
    # A format is several times the size of a value. So a column is given its usual one, then its exceptions.
    for column, styles in enumerate(styles_by_column(tab)):
        usual = Counter(styles).most_common(1)[0][0]
        yield _paint(area(sheet_id, Span(0, column, len(styles) - 1, column)), usual, None)
        for style, top, bottom in stretches(styles):
            if style != usual:
                yield _paint(area(sheet_id, Span(top, column, bottom, column)), style, usual)


def _paint(where: Json, style: Style, over: Style | None) -> Json:
    wanted, present = _format(style), _format(over) if over else {}
    changed = sorted(name for name in wanted | present if wanted.get(name) != present.get(name))
    cell = {"userEnteredFormat": {name: wanted[name] for name in changed if name in wanted}}
    fields = f"userEnteredFormat({','.join(changed or wanted)})"
    return {
        "repeatCell": {
            "range": where,
            "cell": cell if changed else {"userEnteredFormat": wanted},
            "fields": fields,
        }
    }


@cache
def _format(style: Style) -> Json:
    text: Json = {"bold": style.bold, "italic": style.italic, "fontSize": style.size}
    if style.underline:
        text["underline"] = True
    if style.color:
        text["foregroundColorStyle"] = _color(style.color)
    found: Json = {
        "textFormat": text,
        "horizontalAlignment": style.align.upper(),
        "verticalAlignment": "TOP",
        "wrapStrategy": "WRAP" if style.wrap else "OVERFLOW_CELL",
    }
    if style.fill:
        found["backgroundColorStyle"] = _color(style.fill)
    if style.border:
        line = {"style": "SOLID", "colorStyle": _color("D0D5DD")}
        found["borders"] = dict.fromkeys(("top", "bottom", "left", "right"), line)
    if style.percent:
        found["numberFormat"] = {"type": "PERCENT", "pattern": "0%"}
    return found


def _color(code: str) -> Json:
    parts = zip(("red", "green", "blue"), bytes.fromhex(code), strict=True)
    return {"rgbColor": {name: round(part / 255, 4) for name, part in parts}}


def sizes(sheet_id: int, tab: Tab) -> Iterator[Json]:
    """Column widths and row heights, with neighbours of one size in one request."""
    rows, columns = size_for(tab)
    for dimension, pixels in (
        ("COLUMNS", [width_of(tab, column) for column in range(columns)]),
        ("ROWS", [_height(tab, row) for row in range(rows)]),
    ):
        for size, first, last in stretches(pixels):
            where = {"sheetId": sheet_id, "dimension": dimension, "startIndex": first, "endIndex": last + 1}
            if size is not None:
                change = {"range": where, "properties": {"pixelSize": size}, "fields": "pixelSize"}
                yield {"updateDimensionProperties": change}


def _height(tab: Tab, row: int) -> int | None:
    return round(tab.heights[row] * _PIXELS_PER_POINT) if row in tab.heights else None


def furniture(sheet_id: int, tab: Tab) -> Iterator[Json]:
    """Merges, the frozen header with its filter, dropdowns and the chart."""
    for span in tab.merges:
        yield {"mergeCells": {"range": area(sheet_id, span), "mergeType": "MERGE_ALL"}}
    rows, columns = frozen_for(tab)
    frozen = {"frozenRowCount": rows, "frozenColumnCount": columns}
    yield set_properties(sheet_id, "gridProperties(frozenRowCount,frozenColumnCount)", gridProperties=frozen)
    if tab.header_row is not None and tab.header_row < len(tab.rows):
        table = Span(tab.header_row, 0, size_for(tab)[0] - 1, max(1, len(tab.rows[tab.header_row])) - 1)
        yield {"setBasicFilter": {"filter": {"range": area(sheet_id, table)}}}
    for dropdown in tab.dropdowns:
        condition = {
            "type": "ONE_OF_LIST",
            "values": [{"userEnteredValue": text} for text in dropdown.choices],
        }
        rule = {"condition": condition, "showCustomUi": True, "strict": False}
        yield {"setDataValidation": {"range": area(sheet_id, dropdown.span), "rule": rule}}
    if tab.chart:
        yield _chart(sheet_id, tab, tab.chart)


def links(sheet_id: int, tab: Tab, ids: Mapping[str, int]) -> Iterator[Json]:
    """`ids` are those of the spreadsheet's tabs, by signature."""
    for (row, column), link in tab.links.items():
        if link.signature in ids:
            text = {"link": {"uri": f"#gid={ids[link.signature]}&range=A{link.row + 1}"}}
            yield {
                "repeatCell": {
                    "range": area(sheet_id, Span(row, column, row, column)),
                    "cell": {"userEnteredFormat": {"textFormat": text}},
                    "fields": "userEnteredFormat(textFormat(link))",
                }
            }


def _chart(sheet_id: int, tab: Tab, chart: Chart) -> Json:
    def source(span: Span) -> Json:
        return {"sourceRange": {"sources": [area(sheet_id, span)]}}

    window = {"viewWindowMode": "EXPLICIT", "viewWindowMin": 0, "viewWindowMax": 1}
    lines = {
        "chartType": "LINE",
        "headerCount": 1,
        "interpolateNulls": True,
        "legendPosition": "BOTTOM_LEGEND",
        "axis": [{"position": "LEFT_AXIS", "viewWindowOptions": window}],
        "domains": [{"domain": source(chart.labels)}],
        # With no points drawn, a model's only run would not show.
        "series": [
            {"series": source(span), "targetAxis": "LEFT_AXIS", "pointStyle": {"shape": "CIRCLE", "size": 7}}
            for span in chart.series
        ],
    }
    place = chart.place
    position = {
        "anchorCell": {"sheetId": sheet_id, "rowIndex": place.top, "columnIndex": place.left},
        "widthPixels": sum(width_of(tab, column) for column in range(place.left, place.right + 1)),
        "heightPixels": sum(
            _height(tab, row) or _DEFAULT_HEIGHT for row in range(place.top, place.bottom + 1)
        ),
    }
    spec = {"title": chart.title, "basicChart": lines}
    return {
        "addChart": {"chart": {"chartId": new_id(), "spec": spec, "position": {"overlayPosition": position}}}
    }


def copy(source_id: int, target_id: int, span: Span, kind: str) -> Json:
    return {
        "copyPaste": {
            "source": area(source_id, span),
            "destination": area(target_id, span),
            "pasteType": kind,
        }
    }
