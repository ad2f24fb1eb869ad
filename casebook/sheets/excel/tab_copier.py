"""Copying a tab into another workbook, with its styles, comments, pictures, charts and tables."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from casebook.sheets import limits
from casebook.sheets.excel.package import Relationship, links_part
from casebook.sheets.excel.style_copier import StyleCopier
from casebook.sheets.excel.workbook import Sheet, Workbook
from casebook.sheets.excel.xml_editor import Document, Element

# What belongs to one tab alone. Anything else, such as a pivot table or a button, leans on its workbook.
_PORTABLE = {"comments", "threadedComment", "vmlDrawing", "drawing", "image", "table", "printerSettings"}
_PORTABLE |= {"chart", "chartStyle", "chartColorStyle", "chartUserShapes", "themeOverride", "hdphoto"}
_PREFIX = r"(?:[\w.-]+:)?"
_STYLED = re.compile(rf"""(<{_PREFIX}(?:c|row|col)\s(?:[^>]*?\s)?(?:s|style)=["'])(\d+)""")
_RULE_STYLED = re.compile(r"""(\s\w*[dD]xfId=["'])(\d+)(?=["'][^<>]*>)""")
_SHARED = re.compile(rf"""(<({_PREFIX})c\s(?:[^>]*?\s)?t=)["']s["']([^>]*>)\s*<\2v>\s*(\d+)\s*</\2v>""")
_CELL_METADATA = re.compile(rf"<{_PREFIX}c\s[^>]*?\b[vc]m=".encode())
# Each refers to something of the workbook's own: a selection, a saved view, a font, a named style.
_OF_THE_WORKBOOK = re.compile(
    rf"""\s(?:tabSelected|\w+CellStyle)=["'][^"']*["'](?=[^<>]*>)|<{_PREFIX}phoneticPr\b[^>]*/>"""
    rf"|<({_PREFIX}customSheetViews)>.*?</\1>",
    re.S,
)


def why_not_portable(book: Workbook, sheet: Sheet) -> str | None:
    part = sheet.part or ""
    if any(link.kind not in _PORTABLE for link in _links_under(book, part)):
        return "it holds a pivot table, a control or another object that needs this workbook"
    data = b"".join(book.archive.chunks(part))
    if (b"vm=" in data or b"cm=" in data) and _CELL_METADATA.search(data):
        return "it holds a picture placed in a cell, or a formula that spills, which needs this workbook"
    return None


def attachments(book: Workbook, sheet: Sheet) -> list[tuple[str, str]]:
    """The kind and checksum of all that hangs on a tab. Tables are renumbered, so only their kind counts."""
    links = _links_under(book, sheet.part or "")
    return sorted(
        (link.kind, "" if link.kind == "table" else book.archive.checksum(link.part)) for link in links
    )


def _links_under(book: Workbook, part: str, depth: int = 4) -> Iterator[Relationship]:
    for link in book.package.links(part) if depth else ():
        if link.part in book.archive:
            yield link
            yield from _links_under(book, link.part, depth - 1)


def _tables(book: Workbook, sheets: list[Sheet]) -> list[Element]:
    links = (link for sheet in sheets if sheet.part for link in book.package.links(sheet.part))
    return [book.package.read(link.part) for link in links if link.kind == "table"]


class TabCopier:
    def __init__(self, source: Workbook, target: Workbook) -> None:
        self._source, self._target = source, target
        self._styles = StyleCopier(source, target)
        self._next_table = 1

    def fits(self, sheet: Sheet) -> bool:
        """Its formulas and charts know the tab and its tables by name, so those must be free."""
        source, target = self._source, self._target
        taken = {table.get("displayName").casefold() for table in _tables(target, target.sheets)}
        return (
            (source.package.strict, source.dates_from_1904) == (target.package.strict, target.dates_from_1904)
            and all(each.name.casefold() != sheet.name.casefold() for each in target.sheets)
            and all(table.get("displayName").casefold() not in taken for table in _tables(source, [sheet]))
        )

    def is_there(self, sheet: Sheet) -> bool:
        """Whether this very copy was made before, by a command that was stopped before it removed the tab."""
        twin = next((each for each in self._target.sheets if each.name == sheet.name and each.part), None)
        return (
            twin is not None
            and attachments(self._source, sheet) == attachments(self._target, twin)
            and not _tables(self._source, [sheet])
            and self._converted(sheet).encode() == b"".join(self._target.archive.chunks(twin.part or ""))
        )

    def copy(self, sheet: Sheet) -> None:
        source, target = self._source, self._target
        table_ids = [int(table.get("id", "0")) for table in _tables(target, target.sheets)]
        copy = target.add_sheet(sheet.name)
        target.archive.put(copy.part or "", [self._converted(sheet)])
        self._next_table = 1 + max(table_ids, default=0)
        self._copy_links(sheet.part or "", copy.part or "")
        for name in source.package.read(source.part).find("definedNames", "definedName"):
            if name.get("localSheetId") == str(sheet.index) and name.get("name").startswith("_xlnm."):
                target.add_local_name(copy, name.get("name"), name.text, hidden=name.is_set("hidden"))
        self._share("theme", "xl/theme/theme{}.xml")
        if source.package.linked(sheet.part or "", "threadedComment"):
            self._share_authors()

    def _converted(self, sheet: Sheet) -> str:
        self._source.archive.check_size(sheet.part or "")
        xml = b"".join(self._source.archive.chunks(sheet.part or "")).decode()
        xml = _STYLED.sub(lambda found: f"{found[1]}{self._styles.cell_style(found[2])}", xml)
        if 't="s"' in xml or "t='s'" in xml:
            xml = _SHARED.sub(self._inline, xml)
        return self._restyled(xml)

    def _restyled(self, xml: str) -> str:
        if any(word in xml for word in ("tabSelected", "CellStyle", "phoneticPr", "customSheetViews")):
            xml = _OF_THE_WORKBOOK.sub("", xml)
        if "xfId" in xml:
            xml = _RULE_STYLED.sub(lambda found: f"{found[1]}{self._styles.rule_style(found[2])}", xml)
        return xml

    def _inline(self, found: re.Match[str]) -> str:
        """A shared text goes into its cell, with its formatted runs."""
        item, prefix = self._shared_texts[int(found[4])], found[2]
        inner = "".join(map(str, item.children()))
        if item.prefix != prefix:
            inner = re.sub(rf"(</?){re.escape(item.prefix)}", rf"\g<1>{prefix}", inner)
        return f'{found[1]}"inlineStr"{found[3]}<{prefix}is>{inner}</{prefix}is>'

    @cached_property
    def _shared_texts(self) -> list[Element]:
        part = self._source.package.linked(self._source.part, "sharedStrings") or ""
        return self._source.package.read(part, limits.UNPACKED_BYTES).children("si")

    def _copy_links(self, old: str, new: str, depth: int = 4) -> None:
        """Links keep their ids, by which the part refers to them."""
        source = self._source
        if links_part(old) not in source.archive or not depth:
            return
        links = {link.id: link for link in source.package.links(old)}
        root = Document(str(source.package.read(links_part(old)))).root
        for element in root.children("Relationship"):
            link = links[element.get("Id")]
            if link.part in source.archive:
                part = self._copy_part(link)
                element.set("Target", posixpath.relpath(f"/{part}", f"/{posixpath.dirname(new)}"))
                self._copy_links(link.part, part, depth - 1)
        self._target.package.create(links_part(new), str(root))

    def _copy_part(self, link: Relationship) -> str:
        source, target = self._source, self._target
        stem, suffix = posixpath.splitext(link.part.replace("{", "").replace("}", ""))
        pattern = f"{stem.rstrip('0123456789')}{{}}{suffix}"
        part = target.package.declare(pattern, source.package.content_type(link.part))
        if link.kind == "table":
            table = Document(self._restyled(str(source.package.read(link.part)))).root
            table.set("id", self._next_table)
            self._next_table += 1
            target.package.create(part, str(table))
        else:
            source.archive.check_size(link.part)
            target.archive.put(part, source.archive.chunks(link.part))
        return part

    def _share(self, kind: str, pattern: str) -> str | None:
        """The target's part of a kind that a workbook has once. If it has none, it gets the source's."""
        source, target = self._source, self._target
        original = source.package.linked(source.part, kind)
        if original and not target.package.linked(target.part, kind):
            part = target.package.declare(pattern, source.package.content_type(original))
            target.package.create(part, str(source.package.read(original)))
            target.package.link(target.part, source.package.link_type(source.part, kind), part)
            self._copy_links(original, part)
        return original and target.package.linked(target.part, kind)

    def _share_authors(self) -> None:
        """Threaded comments name their authors by id, from a list that the workbook keeps."""
        if part := self._share("person", "xl/persons/person{}.xml"):
            authors = self._target.package.edit(part)
            known = {author.get("id") for author in authors.children("person")}
            listed = self._source.package.read(self._source.package.linked(self._source.part, "person") or "")
            for author in listed.children("person"):
                if author.get("id") not in known:
                    added = authors.add("<person/>", authors.child("extLst"))
                    for name in ("displayName", "id", "userId", "providerId"):
                        added.set(name, author.attributes.get(name))
