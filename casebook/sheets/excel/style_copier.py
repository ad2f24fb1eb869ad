"""One workbook's styles, as another numbers them."""

from casebook.sheets.excel.styles import Styles, entries_of
from casebook.sheets.excel.workbook import Workbook
from casebook.sheets.excel.xml_editor import Element, quoted

_LISTS = {"fontId": "fonts", "fillId": "fills", "borderId": "borders"}
_FIRST_OWN_FORMAT = 164


class StyleCopier(Styles):
    def __init__(self, source: Workbook, target: Workbook) -> None:
        super().__init__(target)
        part = source.package.linked(source.part, "styles")
        self._source = source.package.read(part) if part else Element("", "", "", "")
        self._copied: dict[str, int] = {}

    def cell_style(self, number: str) -> int:
        if number not in self._copied:
            style = self._original("cellXfs", number)
            self._copied[number] = 0 if style is None else self._entry("cellXfs", self._adapted(style))
        return self._copied[number]

    def rule_style(self, number: str) -> int:
        """The style of a conditional format, a table or a filter by colour."""
        style = self._original("dxfs", number)
        return self._entry("dxfs", "<dxf/>" if style is None else _unprefixed(style))

    def _original(self, name: str, number: str) -> Element | None:
        entries = entries_of(self._source, name)
        return entries[int(number)] if number.isdecimal() and int(number) < len(entries) else None

    def _adapted(self, style: Element) -> str:
        copy = self._root.make(_unprefixed(style))
        for attribute, name in _LISTS.items():
            entry = self._original(name, style.get(attribute, "0"))
            copy.set(attribute, 0 if entry is None else self._entry(name, _unprefixed(entry)))
        copy.set("numFmtId", self._number_format(style.get("numFmtId", "0")))
        copy.set("xfId", 0)
        return _unprefixed(copy)

    def _number_format(self, number: str) -> str:
        defined = (each for each in entries_of(self._source, "numFmts") if each.get("numFmtId") == number)
        code = next((each.get("formatCode") for each in defined), None)
        if code is None:
            return number
        known = {each.get("formatCode"): each.get("numFmtId") for each in entries_of(self._root, "numFmts")}
        if code not in known:
            known[code] = str(1 + max([_FIRST_OWN_FORMAT - 1, *map(int, known.values())]))
            self._append("numFmts", f'<numFmt numFmtId="{known[code]}" formatCode={quoted(code)}/>')
        return known[code]


def _unprefixed(element: Element) -> str:
    """Extensions are left out, as their namespaces are declared only in the workbook that they came from."""
    attributes = (pair for pair in element.attributes.items() if ":" not in pair[0] and pair[0] != "xmlns")
    start = element.name + "".join(f" {name}={quoted(value)}" for name, value in attributes)
    children = (child for child in element.children() if child.prefix == element.prefix)
    inner = "".join(_unprefixed(child) for child in children if child.name != "extLst")
    return f"<{start}>{inner}</{element.name}>" if inner else f"<{start}/>"
