"""A tab's pictures: placed in a cell by Excel, placed in a cell by WPS, or floating over one."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import BinaryIO
from xml.etree.ElementTree import Element, fromstring

from msgspec.structs import replace

from casebook.sheets import limits
from casebook.sheets.cells import WPS_PICTURE, lost_wps_picture
from casebook.sheets.excel.anchors import Geometry
from casebook.sheets.excel.workbook import Workbook
from casebook.sheets.excel.xml_editor import check_well_formed
from casebook.sheets.protocol import Grid, Picture

_WPS_PART = "xl/cellimages.xml"
_WEB_FORMULA = re.compile(r"=?(?:_xlfn\.)?IMAGE\(", re.IGNORECASE)
_LOCAL_IMAGE = "_rvRel:LocalImageIdentifier"
_LINKED = Picture(problem="is only a link to a file or a web address. Insert the picture itself.")
_LOST = Picture(problem="is missing from the workbook. Insert it again.")
_WHOLE = 100_000  # a crop is in these parts
_DEGREE = 60_000


class PictureReader:
    """`reopen` gives the workbook's file again, since a picture's bytes are read only when needed."""

    def __init__(self, book: Workbook, reopen: Callable[[], BinaryIO] | None) -> None:
        self._book = book
        self._reopen = reopen
        self._targets: dict[str, dict[str, str]] = {}

    def in_cell(self, cell: Element) -> Picture | None:
        formula = cell.findtext("{*}f") or ""
        found = None
        if named := WPS_PICTURE.fullmatch(formula):
            found = self._wps.get(named[1], lost_wps_picture())
        elif _WEB_FORMULA.match(formula):
            found = _LINKED
        elif (number := cell.get("vm", "")).isdecimal():
            found = self._rich_values.get(int(number))
        return found and replace(found, in_cell=True)

    def add_to(self, grid: Grid, part: str, sheet: Element) -> None:
        """Add those that no cell's own XML gives away. `sheet` is the tab's XML without its rows."""
        for row, texts in enumerate(grid.rows if self._wps else ()):
            for column, text in enumerate(texts):
                if (named := WPS_PICTURE.fullmatch(text)) and named[1] in self._wps:
                    grid.pictures[row, column] = [replace(self._wps[named[1]], in_cell=True)]
                    texts[column] = ""
        drawing = self._book.package.linked(part, "drawing")
        anchors = list(_anchors(self._xml(drawing)))
        if not drawing or all(anchor.find(".//{*}pic") is None for anchor in anchors):
            return
        geometry = Geometry(sheet, self._book.archive.chunks(part))
        placed = [(geometry.place(anchor), anchor) for anchor in anchors]
        shapes = {place[:2] for place, anchor in placed if anchor.find(".//{*}sp") is not None}
        for (row, column, doubt), anchor in sorted(placed, key=lambda each: _corner(each[1])):
            for shape in anchor.iterfind(".//{*}pic") if row < limits.ROWS else ():
                picture = replace(
                    self._drawn(drawing, shape), between_rows=doubt, drawn_over=(row, column) in shapes
                )
                grid.pictures.setdefault((row, column), []).append(picture)

    @cached_property
    def _wps(self) -> dict[str, Picture]:
        return {
            names.get("name", ""): self._drawn(_WPS_PART, shape)
            for shape in self._xml(_WPS_PART).iterfind(".//{*}pic")
            for names in shape.iterfind(".//{*}cNvPr")
        }

    @cached_property
    def _rich_values(self) -> dict[int, Picture]:
        """By a cell's `vm`. Other rich values, such as a stock or a spill error, are not here."""
        linked = partial(self._book.package.linked, self._book.part)
        metadata, links_part = self._xml(linked("sheetMetadata")), linked("richValueRel")
        kinds = [each.get("name") for each in metadata.iterfind("{*}metadataTypes/*")]
        blocks = metadata.findall("{*}futureMetadata[@name='XLRICHVALUE']/{*}bk")
        values = self._xml(linked("rdRichValue")).findall("{*}rv")
        structures = self._xml(linked("rdRichValueStructure")).findall("{*}s")
        links = self._xml(links_part).findall(".//{*}rel")
        found = {}
        for number, block in enumerate(metadata.iterfind("{*}valueMetadata/{*}bk"), 1):
            try:
                record = next(each for each in block if kinds[int(each.attrib["t"]) - 1] == "XLRICHVALUE")
                index = blocks[int(record.attrib["v"])].findall(".//{*}rvb")[0].attrib["i"]
                value = values[int(index)]
                structure = structures[int(value.attrib["s"])]
                keys = [key.get("n") for key in structure]
                if _LOCAL_IMAGE in keys:
                    link = links[int(value.findall("{*}v")[keys.index(_LOCAL_IMAGE)].text or "")]
                    found[number] = self._media(links_part or "", _attribute(link, "id"))
                elif structure.get("t") == "_webimage":
                    found[number] = _LINKED
            except (StopIteration, LookupError, ValueError):
                continue  # the cell then reads as the error that it stores
        return found

    def _drawn(self, part: str, shape: Element) -> Picture:
        blip = shape.find(".//{*}blip")
        if blip is None or not _attribute(blip, "embed"):
            return _LOST if blip is None else _LINKED
        cut = next((each.attrib for each in shape.iterfind(".//{*}srcRect")), {})
        left, top, right, bottom = (_share(cut.get(side, "0")) for side in "ltrb")
        turn = next((int(each.get("rot", 0)) for each in shape.iterfind(".//{*}xfrm")), 0)
        return replace(
            self._media(part, _attribute(blip, "embed")),
            crop=(left, top, right, bottom) if left or top or right or bottom else None,
            rotation=round(turn / _DEGREE) % 360,
        )

    def _media(self, source: str, link_id: str) -> Picture:
        if source not in self._targets:
            self._targets[source] = {link.id: link.part for link in self._book.package.links(source)}
        part = self._targets[source].get(link_id)
        if not part or part not in self._book.archive:
            return _LINKED if part == "" else _LOST
        archive = self._book.archive
        return Picture(archive.size(part), self._reopen and archive.later(part, self._reopen))

    def _xml(self, part: str | None) -> Element:
        if not part or part not in self._book.archive:
            return Element("")
        self._book.archive.check_size(part, limits.INDEX_BYTES)
        data = b"".join(self._book.archive.chunks(part))
        check_well_formed([data])
        return fromstring(data)


def _anchors(holder: Element) -> Iterator[Element]:
    for child in holder:
        if child.tag.endswith("Anchor"):
            yield child
        elif child.tag.endswith("}AlternateContent") and len(child):
            yield from _anchors(child[0])


def _corner(anchor: Element) -> list[float]:
    """Pictures in one cell are sent from left to right, then from top to bottom."""
    names = ("col", "colOff", "row", "rowOff")
    column, across, row, down = (float(anchor.findtext(f"{{*}}from/{{*}}{name}") or 0) for name in names)
    return [column, across // 200_000, row, down]  # within half a centimetre they are one above the other


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.attrib.items() if key.endswith(f"}}{name}")), "")


def _share(text: str) -> float:
    """A strict workbook writes `25%`. A crop below zero adds a margin."""
    return min(1.0, max(0.0, float(text[:-1]) / 100 if text.endswith("%") else float(text) / _WHOLE))
