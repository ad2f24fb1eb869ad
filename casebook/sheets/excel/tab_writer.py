"""Adding casebook's tabs to a workbook, and rewriting the ones that ask for it."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from casebook.errors import Unwritable
from casebook.sheets import limits
from casebook.sheets.excel.cell_reader import Reader
from casebook.sheets.excel.drawings import add_drawing
from casebook.sheets.excel.formulas import has_formulas, refresh_formulas
from casebook.sheets.excel.styles import Styles
from casebook.sheets.excel.workbook import Sheet, Workbook
from casebook.sheets.excel.worksheet import KeptIds, filter_span, worksheet_xml
from casebook.sheets.protocol import Tab
from casebook.sheets.tab_names import unique_name

# All that a rewritten tab may link to. Other tabs can depend on anything else, such as a pivot table, and
# a comment or a second chart is somebody's work. A tab that has gained one is left, and a fresh one added.
_DISPOSABLE = {"drawing", "printerSettings", "hyperlink"}


class Publisher:
    def __init__(self, book: Workbook) -> None:
        self._book = book
        reader = Reader(book)
        self._signatures = {sheet: reader.signature(sheet) for sheet in book.sheets}
        self._to_write: dict[Sheet, tuple[Tab, KeptIds]] = {}

    def publish(self, tabs: Sequence[Tab]) -> list[str]:
        """Every tab gets its name before any is written, as they may link to each other."""
        names = [self._place(tab).name for tab in tabs]
        signed = {
            signature: sheet.name for sheet, signature in reversed(self._signatures.items()) if signature
        }
        signed |= {tab.signature: name for tab, name in zip(tabs, names, strict=True)}
        for sheet, (tab, identity) in self._to_write.items():
            self._write(sheet, tab, identity, signed)
        return names

    def _place(self, tab: Tab) -> Sheet:
        signed = [sheet for sheet, signature in self._signatures.items() if signature == tab.signature]
        # A copy that the user made carries the signature too, so the original name is preferred.
        signed.sort(key=lambda sheet: sheet.name != tab.name)
        for sheet in signed:
            if not tab.rewrite or sheet in self._to_write:
                return sheet
            if self._is_disposable(sheet):
                self._to_write[sheet] = tab, self._clear(sheet)
                return sheet
        sheet = self._book.add_sheet(unique_name(tab.name, (sheet.name for sheet in self._book.sheets)))
        self._signatures[sheet] = tab.signature
        self._to_write[sheet] = tab, KeptIds(selected=len(self._book.sheets) == 1)
        return sheet

    def _is_disposable(self, sheet: Sheet) -> bool:
        package = self._book.package
        links = package.links(sheet.part or "")
        drawings = (package.read(link.part) for link in links if link.kind == "drawing")
        only_our_chart = all(len(drawing.children()) <= 1 for drawing in drawings)
        return only_our_chart and all(link.kind in _DISPOSABLE for link in links)

    def _clear(self, sheet: Sheet) -> KeptIds:
        """The tab keeps its name, number and part, so whatever points to it still does."""
        book, part = self._book, sheet.part or ""
        if has_formulas(book, sheet):
            book.drop_calculation_order()
        refresh_formulas(book, (other for other, signature in self._signatures.items() if signature is None))
        book.package.detach(part, book.package.links(part))
        old = book.package.read(part, limits.UNPACKED_BYTES)
        return KeptIds(
            code_name="".join(settings.get("codeName") for settings in old.children("sheetPr")),
            color="".join(color.get("rgb") for color in old.find("sheetPr", "tabColor")),
            selected=any(view.is_set("tabSelected") for view in old.find("sheetViews", "sheetView")),
        )

    def _write(self, sheet: Sheet, tab: Tab, identity: KeptIds, names: Mapping[str, str]) -> None:
        book, part = self._book, sheet.part or ""
        if len(tab.rows) > limits.ROWS or max(map(len, tab.rows), default=0) > limits.COLUMNS:
            raise Unwritable(
                f"{book.name} cannot take the tab {sheet.name}: Excel holds {limits.ROWS:,} rows and "
                f"{limits.COLUMNS:,} columns. Export the results as CSV instead."
            )
        drawing_id = add_drawing(book.package, part, sheet.name, tab)
        book.archive.put(part, worksheet_xml(tab, book.package, self._styles, identity, drawing_id, names))
        book.set_filter(sheet, filter_span(tab))

    @cached_property
    def _styles(self) -> Styles:
        return Styles(self._book)
