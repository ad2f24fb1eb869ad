"""Cell styles. Each is looked for before it is added, since Excel allows only so many fonts and fills."""

from casebook.sheets.excel.shared_strings import effect_of
from casebook.sheets.excel.workbook import Workbook
from casebook.sheets.excel.xml_editor import Element, quoted
from casebook.sheets.number_formats import BUILT_IN
from casebook.sheets.protocol import Style
from casebook.sheets.rich_text import Effect

_ORDER = (
    *("numFmts", "fonts", "fills", "borders", "cellStyleXfs", "cellXfs", "cellStyles", "dxfs"),
    *("tableStyles", "colors", "extLst"),
)
# Excel gives the first entries of these lists a fixed meaning, so ours must never land there.
_FIRST_ENTRIES = {
    "fonts": ['<font><sz val="11"/><name val="Calibri"/><family val="2"/></font>'],
    "fills": [f'<fill><patternFill patternType="{pattern}"/></fill>' for pattern in ("none", "gray125")],
    "borders": ["<border/>"],
    "cellStyleXfs": ['<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'],
    "cellXfs": ['<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'],
    "cellStyles": ['<cellStyle name="Normal" xfId="0" builtinId="0"/>'],
}
_BORDER_COLOR = "FFD0D5DD"
_PERCENT = 9


def number_format_codes(book: Workbook) -> dict[str, str]:
    """The format of each style, by the number that cells know it by."""
    part = book.package.linked(book.part, "styles")
    if not part:
        return {}
    root = book.package.read(part)
    codes = {str(number): code for number, code in BUILT_IN.items()}
    codes |= {entry.get("numFmtId"): entry.get("formatCode") for entry in root.find("numFmts", "numFmt")}
    return {
        str(index): codes.get(style.get("numFmtId")) or "General"
        for index, style in enumerate(entries_of(root, "cellXfs"))
    }


def font_effects(book: Workbook) -> dict[str, Effect]:
    """The styles whose font is struck through, raised or lowered."""
    part = book.package.linked(book.part, "styles")
    if not part:
        return {}
    root = book.package.read(part)
    fonts = {
        str(index): effect_of({each.name: each.get("val") for each in font.children()})
        for index, font in enumerate(root.find("fonts", "font"))
    }
    styles = enumerate(entries_of(root, "cellXfs") if any(fonts.values()) else [])
    return {str(index): effect for index, style in styles if (effect := fonts.get(style.get("fontId")))}


def wrapping_styles(book: Workbook) -> set[str]:
    part = book.package.linked(book.part, "styles")
    entries = enumerate(entries_of(book.package.read(part), "cellXfs") if part else [])
    return {
        str(index)
        for index, style in entries
        if any(alignment.is_set("wrapText") for alignment in style.children("alignment"))
    }


class Styles:
    def __init__(self, book: Workbook) -> None:
        package = book.package
        part = package.linked(book.part, "styles")
        if not part:
            package.detach(book.part, [link for link in package.links(book.part) if link.kind == "styles"])
            part = package.attach(book.part, "styles", "xl/styles{}.xml", "spreadsheetml.styles").part
            package.create(part, f'<styleSheet xmlns="{package.sheet_namespace}"/>')
        self._root = package.edit(part)
        self._sides = (
            ("start", "end", "top", "bottom") if package.strict else ("left", "right", "top", "bottom")
        )
        for name, entries in _FIRST_ENTRIES.items():
            for xml in entries[len(entries_of(self._root, name)) :]:
                self._append(name, xml)
        self._known: dict[str, dict[object, int]] = {}
        self._numbers: dict[tuple[Style, bool], int] = {}
        names = entries_of(self._root, "fonts")[0].children("name")
        self._typeface = names[0].get("val") if names else "Calibri"

    def number(self, style: Style, quoted_text: bool = False) -> int:
        """`quoted_text` is Excel's hidden apostrophe: editing the cell will not turn it into a formula."""
        key = style, quoted_text
        if key not in self._numbers:
            self._numbers[key] = self._entry("cellXfs", self._format(style, quoted_text))
        return self._numbers[key]

    def _format(self, style: Style, quoted_text: bool) -> str:
        code = _PERCENT if style.percent else 0
        flags = ' quotePrefix="1"' * quoted_text + ' applyNumberFormat="1"' * bool(code)
        wrap = ' wrapText="1"' * style.wrap
        return (
            f'<xf numFmtId="{code}" fontId="{self._font(style)}" fillId="{self._fill(style)}" '
            f'borderId="{self._border(style)}" xfId="0"{flags} applyFont="1" applyFill="1" applyBorder="1" '
            f'applyAlignment="1"><alignment horizontal="{style.align}" vertical="top"{wrap}/></xf>'
        )

    def _font(self, style: Style) -> int:
        emphasis = "<b/>" * style.bold + "<i/>" * style.italic + "<u/>" * style.underline
        color = f'<color rgb="FF{style.color.upper()}"/>' if style.color else ""
        name = f"<name val={quoted(self._typeface)}/>"
        return self._entry("fonts", f'<font>{emphasis}<sz val="{style.size}"/>{color}{name}</font>')

    def _fill(self, style: Style) -> int:
        if not style.fill:
            return 0
        colors = f'<fgColor rgb="FF{style.fill.upper()}"/><bgColor indexed="64"/>'
        return self._entry("fills", f'<fill><patternFill patternType="solid">{colors}</patternFill></fill>')

    def _border(self, style: Style) -> int:
        if not style.border:
            return 0
        sides = (f'<{side} style="thin"><color rgb="{_BORDER_COLOR}"/></{side}>' for side in self._sides)
        return self._entry("borders", f"<border>{''.join(sides)}<diagonal/></border>")

    def _entry(self, name: str, xml: str) -> int:
        if name not in self._known:
            entries = entries_of(self._root, name)
            self._known[name] = {_meaning(entry): index for index, entry in enumerate(entries)}
        known, meaning = self._known[name], _meaning(self._root.make(xml))
        if meaning not in known:
            known[meaning] = self._append(name, xml)
        return known[meaning]

    def _append(self, name: str, xml: str) -> int:
        holder = self._root.ensure(name, _ORDER)
        holder.add(xml)
        # The stated count is often wrong, and cells go by position.
        holder.set("count", count := len(holder.children()))
        return count - 1


def entries_of(root: Element, name: str) -> list[Element]:
    return [entry for holder in root.children(name) for entry in holder.children()]


def _meaning(element: Element, depth: int = 3) -> object:
    """Equal for entries that differ only in prefixes and in the order of attributes and children."""
    children = frozenset(_meaning(child, depth - 1) for child in element.children()) if depth else None
    return element.name, frozenset(element.attributes.items()), children
