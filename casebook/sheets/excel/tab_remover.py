"""Taking tabs out of a workbook. Nothing may point to them, and no other tab's part changes."""

import re
from collections.abc import Collection, Iterable

from casebook.sheets import limits
from casebook.sheets.excel.formulas import has_formulas
from casebook.sheets.excel.workbook import Sheet, Workbook, link_id
from casebook.sheets.excel.xml_editor import Element, unescape

_VALUE = re.compile(rb">([^<]+)</(?:[\w.-]+:)?v\s*>")


def remove_tabs(book: Workbook, leaving: Collection[Sheet]) -> None:
    """At least one visible tab must stay."""
    package, root = book.package, book.package.edit(book.part)
    staying = [sheet for sheet in book.sheets if sheet not in leaving]
    places = {str(sheet.index): place for place, sheet in enumerate(staying)}
    first_visible = next(place for place, sheet in enumerate(staying) if not sheet.hidden)
    if any(has_formulas(book, sheet) for sheet in leaving):
        book.drop_calculation_order()
    (listing,) = root.children("sheets")
    elements = listing.children("sheet")
    gone = [elements[sheet.index] for sheet in leaving]
    for element in gone:
        listing.remove(element)
    _renumber_names(root, places)
    for view in root.find("bookViews", "workbookView"):
        for setting in ("activeTab", "firstSheet"):
            if (now := places.get(view.get(setting, "0"), first_visible)) != int(view.get(setting, "0")):
                view.set(setting, now)
    for view in root.find("customWorkbookViews", "customWorkbookView"):
        if any(view.get("activeSheetId") == element.get("sheetId") for element in gone):
            view.set("activeSheetId", elements[staying[first_visible].index].get("sheetId"))
    ids = set(map(link_id, gone))
    links = package.links(book.part)
    others = [link.part for link in links if link.kind.lower().endswith("sheet") and link.id not in ids]
    _empty_unused_texts(book, [sheet.part or "" for sheet in leaving], others)
    package.detach(book.part, [link for link in links if link.id in ids])
    book.sheets = [Sheet(sheet.name, place, sheet.part, sheet.hidden) for place, sheet in enumerate(staying)]


def _renumber_names(root: Element, places: dict[str, int]) -> None:
    """A name that is local to a tab knows it by its place in the list."""
    for names in root.children("definedNames"):
        for name in names.children():
            if (scope := name.get("localSheetId")) in places:
                name.set("localSheetId", places[scope])
            elif scope:
                names.remove(name)
        if not names.children():
            root.remove(names)


def _empty_unused_texts(book: Workbook, leaving: list[str], staying: list[str]) -> None:
    """Excel moves every answer into the shared table. Items keep their places, as cells go by them."""
    part = book.package.linked(book.part, "sharedStrings")
    unused = _values(book, leaving, shared_only=True) if part else set()
    if not part or not unused:
        return
    kept = _values(book, staying)
    if kept is not None and (unused := unused - kept):
        table = book.package.edit(part, limits.UNPACKED_BYTES)
        empty = table.make("<si><t/></si>")
        table.replace_children(
            empty if at in unused else item for at, item in enumerate(table.children("si"))
        )
        table.set("count", None)


def _values(book: Workbook, parts: Iterable[str], shared_only: bool = False) -> set[int] | None:
    """Every whole number that a cell stores, which may be a text's place. None if there is any doubt."""
    found: set[int] = set()
    for part in parts:
        data = b"".join(book.archive.chunks(part))
        if b"<!" in data:
            return None
        if not shared_only or b' t="s"' in data:
            texts = (
                unescape(value.decode()).strip().removeprefix("+") for value in set(_VALUE.findall(data))
            )
            found.update(int(text) for text in texts if text.isdecimal() and len(text) < 12)
    return found
