"""Which tabs are tied to others, so that taking one out of the workbook would break something."""

import re
from collections.abc import Iterable, Iterator

from casebook.sheets.excel.cell_reader import Reader
from casebook.sheets.excel.package import links_part
from casebook.sheets.excel.workbook import Sheet, Workbook
from casebook.sheets.excel.xml_editor import Element, decode_text, unescape
from casebook.text import excerpt

_TAB = r"'(?:[^']|''){1,130}'|(?<![\w.])[\w.]{1,31}"
_TABS = re.compile(rf"({_TAB})(?::({_TAB}))?!")
_PIVOT_SOURCE = re.compile(r"""\bsheet=(?:"([^"]*)"|'([^']*)')""")
_FORMULA_END = re.compile(rb"</(?:[\w.-]+:)?f\s*>")
_FORMULA = re.compile(rb">([^<]+)</(?:[\w.-]+:)?f\s*>")
_CELLS_END = re.compile(rb"</(?:[\w.-]+:)?sheetData\s*>")
_HYPERLINK = re.compile(rb"<(?:[\w.-]+:)?hyperlink\s[^>]*>")
_PROSE = re.compile(rb"<a:t>[^<]*|<c:v>[^<]*| descr=\"[^\"]*\"")
_RULE = re.compile(r">([^<]+)</(?:[\w.-]+:)?(?:f|formula\d?|calculatedColumnFormula)>")
_WORD = re.compile(r"[\w.\\]+")
_STRING = re.compile(r'"((?:[^"]|"")*)"')
_NAME_START = re.compile(r'"\'?([^"!]{3,})"\s*&')
# These hold no references, and some are large.
_INERT = {"sharedStrings", "styles", "theme", "calcChain", "image", "comments", "threadedComment", "person"}
_INERT |= {"printerSettings", "pivotCacheRecords", "vbaProject", "externalLink"}


def is_setting(name: Element) -> bool:
    """A name that only stores a tab's filter, print area or saved view."""
    local = bool(name.get("localSheetId"))
    return local and (
        name.get("name").lower().startswith(("_xlnm.", "_filterdatabase")) or ".wvu." in name.get("name")
    )


def ties(book: Workbook, leaving: Iterable[Sheet]) -> dict[Sheet, str]:
    """Why each of these tabs must stay, for those that must."""
    wanted = set(leaving)
    found = _Ties(book).find()
    return {sheet: reason for sheet, reason in reversed(list(found)) if sheet in wanted}


class _Ties:
    def __init__(self, book: Workbook) -> None:
        self._book, self._reader = book, Reader(book)
        self._sheets = {sheet.name.casefold(): sheet for sheet in book.sheets}
        self._names = book.package.read(book.part).find("definedNames", "definedName")
        self._tables = {
            book.package.read(link.part).get("displayName").casefold(): sheet
            for sheet in book.sheets
            for link in book.package.links(sheet.part or "")
            if sheet.part and link.kind == "table"
        }
        self._own_names = {name.get("name").casefold() for name in self._names if not is_setting(name)}

    def find(self) -> Iterator[tuple[Sheet, str]]:
        book = self._book
        for name in self._names:
            if not is_setting(name):
                scope = [each for each in book.sheets if str(each.index) == name.get("localSheetId")]
                reason = f'the name "{excerpt(name.get("name"))}" points to it'
                yield from ((sheet, reason) for sheet in (*scope, *self._named_in(name.text, [name.text])))
        seen = {book.part, *(sheet.part for sheet in book.sheets)}
        for sheet in book.sheets:
            if sheet.part:
                yield from self._from_tab(sheet, seen)
        # What is left are the tabs that hold only a chart, and what pivot tables have cached.
        for kind, part in self._parts_under(book.part, seen):
            text = self._text_of(part)
            yield from ((sheet, f"{_holder(kind)} points to it") for sheet in self._named_in(text, [text]))

    def _from_tab(self, sheet: Sheet, seen: set[str | None]) -> Iterator[tuple[Sheet, str]]:
        part = sheet.part or ""
        data = b"".join(self._book.archive.chunks(part))
        end = _CELLS_END.search(data, max(data.rfind(b"sheetData") - 40, 0))
        cells, rest = (data[: end.start()], data[end.end() :]) if end else (b"", data)
        has_formulas = b"f>" in cells and _FORMULA_END.search(cells)
        formulas = [_decoded(each) for each in _FORMULA.findall(cells)] if has_formulas else []
        if b"hyperlink" in rest and (self._reader.signature(sheet) or "").startswith("overview"):
            rest = _HYPERLINK.sub(b"", rest)  # casebook's own, which it writes anew
        settings = _decoded(rest) + self._text_of(links_part(part))
        sources = [("a formula", "\n".join(formulas), formulas), ("a rule or link", settings, None)]
        for kind, linked in self._parts_under(part, seen):
            sources.append((_holder(kind), self._text_of(linked), None))
        for holder, text, stated in sources:
            rules = _RULE.findall(text) if stated is None else stated
            targets = set(self._named_in(text, rules if holder != "a pivot table" else [text]))
            targets |= set(self._reached_indirectly(sheet, rules))
            yield from ((each, f'{holder} on "{sheet.name}" points to it') for each in targets - {sheet})
            if targets - {sheet} or _words(rules) & self._own_names:
                yield sheet, f"{holder} on it needs the rest of the workbook"

    def _named_in(self, text: str, formulas: Iterable[str]) -> Iterator[Sheet]:
        """`'Run 1:Run 5'!B2` takes in every tab between the two, and a table is known by its own name."""
        for found in _TABS.finditer(text) if "!" in text else ():
            quoted = (
                name[1:-1].replace("''", "'") if name[0] == "'" else name for name in found.groups() if name
            )
            ends = [self._sheets.get(end.casefold()) for name in quoted for end in name.split(":")]
            if places := [end.index for end in ends if end]:
                yield from self._book.sheets[min(places) : max(places) + 1]
        for found in _PIVOT_SOURCE.finditer(text):
            if sheet := self._sheets.get((found[1] or found[2] or "").casefold()):
                yield sheet
        if self._tables:
            yield from (
                self._tables[word]
                for word in self._tables.keys() & _WORD.findall(" ".join(formulas).casefold())
            )

    def _reached_indirectly(self, sheet: Sheet, formulas: Iterable[str]) -> Iterator[Sheet]:
        """INDIRECT builds a reference from text: a tab's name in a cell, or its start, as in `"Run "&A2`."""
        built = "\n".join(formula for formula in formulas if "INDIRECT(" in formula.upper()).casefold()
        if built:
            starts = tuple(_NAME_START.findall(built))
            texts = "\n".join(
                [built, *(text for row in self._reader.grid(sheet).rows for text in row)]
            ).casefold()
            yield from (
                each for name, each in self._sheets.items() if name in texts or name.startswith(starts)
            )

    def _parts_under(self, part: str, seen: set[str | None]) -> Iterator[tuple[str, str]]:
        for link in self._book.package.links(part):
            if link.kind not in _INERT and link.part not in seen and link.part in self._book.archive:
                seen.add(link.part)
                if link.part.lower().endswith((".xml", ".vml")):
                    yield link.kind, link.part
                    yield link.kind, links_part(link.part)
                yield from self._parts_under(link.part, seen)

    def _text_of(self, part: str) -> str:
        if part not in self._book.archive:
            return ""
        self._book.archive.check_size(part)
        text = _decoded(_PROSE.sub(b"", b"".join(self._book.archive.chunks(part))))
        return text.replace("%20", " ") if part.endswith(".rels") else text


def _decoded(xml: bytes) -> str:
    return decode_text(unescape(xml.decode(errors="replace")))


def _words(formulas: Iterable[str]) -> set[str]:
    return {word for formula in formulas for word in _WORD.findall(_STRING.sub("", formula).casefold())}


def _holder(kind: str) -> str:
    return "a chart" if kind.startswith("chart") else "a pivot table" if "pivot" in kind else "an object"
