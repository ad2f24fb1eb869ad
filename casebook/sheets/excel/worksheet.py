"""The XML of a tab that casebook makes, produced a row at a time."""

import math
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from casebook.sheets import limits
from casebook.sheets.cells import fit, units
from casebook.sheets.excel.package import Package
from casebook.sheets.excel.ranges import formula_reference, span_name
from casebook.sheets.excel.styles import Styles
from casebook.sheets.excel.xml_editor import DECLARATION, encode_text, escape, quoted
from casebook.sheets.protocol import Cell, Dropdown, Span, Tab, cell_name, column_name

_LONGEST_LIST = 255
_WIDEST_COLUMN = 255
TALLEST_ROW = 409
_FORMULA_STARTS = ("=", "+", "-", "@", "'")


class KeptIds(Struct, frozen=True):
    """What a rewritten tab keeps of the old one."""

    code_name: str = ""  # what macros know it by
    color: str = ""
    # Excel types into all selected tabs at once, so a tab is selected only if it was before.
    selected: bool = False


def text_cell(attributes: str, text: str) -> str:
    """Text goes in the cell itself, which leaves the workbook's table of shared text untouched."""
    return (
        f'<c {attributes} t="inlineStr"><is><t xml:space="preserve">{escape(encode_text(text))}</t></is></c>'
    )


def filter_span(tab: Tab) -> Span | None:
    if tab.header_row is None or tab.header_row >= len(tab.rows) or not tab.rows[tab.header_row]:
        return None
    return Span(tab.header_row, 0, len(tab.rows) - 1, len(tab.rows[tab.header_row]) - 1)


def worksheet_xml(
    tab: Tab,
    package: Package,
    styles: Styles,
    identity: KeptIds,
    drawing_id: str | None,
    names: Mapping[str, str],
) -> Iterator[str]:
    """The elements come in the order that the schema fixes. Excel refuses any other.

    `names` are those of the workbook's tabs, by signature.
    """
    width = max(map(len, tab.rows), default=0)
    code_name = f" codeName={quoted(identity.code_name)}" if identity.code_name else ""
    color = f"<tabColor rgb={quoted(identity.color)}/>" if identity.color else ""
    yield (
        f'{DECLARATION}<worksheet xmlns="{package.sheet_namespace}" xmlns:r="{package.link_namespace}">'
        f'<sheetPr{code_name}>{color}<pageSetUpPr fitToPage="1"/></sheetPr>'
        f'<dimension ref="{span_name(Span(0, 0, max(len(tab.rows), 1) - 1, max(width, 1) - 1))}"/>'
        f'{_view(tab, identity.selected)}<sheetFormatPr defaultRowHeight="15"/>{_columns(tab)}'
        "<sheetData>"
    )
    letters = [column_name(column) for column in range(width)]
    for index, row in enumerate(tab.rows):
        height = tab.heights.get(index)
        fixed = f' ht="{min(height, TALLEST_ROW):g}" customHeight="1"' if height else ""
        cells = (
            _cell(f"{letter}{index + 1}", cell, styles) for letter, cell in zip(letters, row, strict=False)
        )
        yield f'<row r="{index + 1}"{fixed}>{"".join(cells)}</row>'
    yield "</sheetData>"
    if span := filter_span(tab):
        yield f'<autoFilter ref="{span_name(span)}"/>'
    merges = [name for name in map(span_name, tab.merges) if ":" in name]
    yield _counted("mergeCells", [f'<mergeCell ref="{name}"/>' for name in merges])
    dropdowns = (dropdown for dropdown in tab.dropdowns if dropdown.span.top <= dropdown.span.bottom)
    yield _counted("dataValidations", [_dropdown(dropdown) for dropdown in dropdowns])
    yield _links(tab, names)
    yield '<pageMargins left="0.4" right="0.4" top="0.5" bottom="0.5" header="0.3" footer="0.3"/>'
    yield '<pageSetup orientation="landscape" fitToHeight="0"/>'
    yield f'<drawing r:id="{drawing_id}"/></worksheet>' if drawing_id else "</worksheet>"


def _cell(name: str, cell: Cell, styles: Styles) -> str:
    value = cell.value
    if isinstance(value, str) and value:
        style = styles.number(cell.style, value.startswith(_FORMULA_STARTS))
        return text_cell(f'r="{name}" s="{style}"', fit(value, limits.EXCEL_CELL_UNITS))
    if isinstance(value, str) or value is None or not math.isfinite(value):
        return f'<c r="{name}" s="{styles.number(cell.style)}"/>'
    return f'<c r="{name}" s="{styles.number(cell.style)}"><v>{repr(float(value)).removesuffix(".0")}</v></c>'


def _view(tab: Tab, selected: bool) -> str:
    rows, columns = 0 if tab.header_row is None else tab.header_row + 1, tab.frozen_columns
    frozen = ""
    if rows or columns:
        pane = "bottomRight" if rows and columns else "bottomLeft" if rows else "topRight"
        splits = f' xSplit="{columns}"' * bool(columns) + f' ySplit="{rows}"' * bool(rows)
        corner = cell_name(rows, columns)
        frozen = (
            f'<pane{splits} topLeftCell="{corner}" activePane="{pane}" state="frozen"/>'
            f'<selection pane="{pane}" activeCell="{corner}" sqref="{corner}"/>'
        )
    flags = ' tabSelected="1"' * selected
    return f'<sheetViews><sheetView{flags} workbookViewId="0">{frozen}</sheetView></sheetViews>'


def _columns(tab: Tab) -> str:
    columns = []
    for index, width in enumerate(tab.widths):
        size = f'width="{min(width, _WIDEST_COLUMN):g}" customWidth="1"'
        columns.append(f'<col min="{index + 1}" max="{index + 1}" {size}/>')
    return f"<cols>{''.join(columns)}</cols>" if columns else ""


def _dropdown(dropdown: Dropdown) -> str:
    """Excel's list is one short text with commas in it, so choices that do not fit are left out."""
    choices = [choice.replace(",", "，").replace('"', '""') for choice in dropdown.choices]
    while units(",".join(choices)) > _LONGEST_LIST:
        choices.pop()
    return (
        f'<dataValidation type="list" allowBlank="1" sqref="{span_name(dropdown.span)}">'
        f'<formula1>"{escape(encode_text(",".join(choices)))}"</formula1></dataValidation>'
    )


def _links(tab: Tab, names: Mapping[str, str]) -> str:
    links = []
    for at, link in tab.links.items():
        if link.signature in names:
            place = formula_reference(names[link.signature], Span(link.row, 0, link.row, 0))
            links.append(f'<hyperlink ref="{cell_name(*at)}" location={quoted(encode_text(place))}/>')
    return f"<hyperlinks>{''.join(links)}</hyperlinks>" if links else ""


def _counted(name: str, children: Sequence[str]) -> str:
    return f'<{name} count="{len(children)}">{"".join(children)}</{name}>' if children else ""
