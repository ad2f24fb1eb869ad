"""The workbook part: which tabs there are, and the settings that they share."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from msgspec import Struct

from casebook.errors import CasebookError, Unwritable
from casebook.sheets.cells import missing_tab
from casebook.sheets.excel.archive import Archive, Damaged, reporting_damage
from casebook.sheets.excel.package import CONTENT_TYPES, OFFICE_TYPE, PACKAGE_NAMESPACE, ROOT, Package
from casebook.sheets.excel.ranges import formula_reference
from casebook.sheets.excel.xml_editor import DECLARATION, Element, decode_text, encode_text, quoted
from casebook.sheets.protocol import Span

# The children that may follow the list of sheets, in the order that the schema fixes.
_ORDER = (
    *("sheets", "functionGroups", "externalReferences", "definedNames", "calcPr", "oleSize"),
    *("customWorkbookViews", "pivotCaches", "smartTagPr", "smartTagTypes", "webPublishing"),
    *("fileRecoveryPr", "webPublishObjects", "extLst"),
)
_USUAL_NAMESPACES = "http://schemas.openxmlformats.org"
_FILTER_NAME = "_xlnm._FilterDatabase"


class Sheet(Struct, frozen=True):
    name: str
    index: int
    part: str | None  # None for a tab with no cells, such as a chart of its own
    hidden: bool = False


class Workbook:
    def __init__(self, stream: BinaryIO, name: str) -> None:
        self.name = name
        self.archive = Archive(stream, name)
        if "content.xml" in self.archive and CONTENT_TYPES not in self.archive:
            raise CasebookError(f"{name} is an OpenDocument file. Rename it to end in .ods.")
        if "_rels/.rels" not in self.archive:
            raise Damaged("it is a zip file with no workbook in it")
        self.package = Package(self.archive)
        self.part = self.package.linked(ROOT, "officeDocument") or ""
        if self.part.endswith(".bin"):
            raise CasebookError(f"{name} is a binary workbook (.xlsb). Save it as .xlsx.")
        self._root = self.package.read(self.part) if self.part else Element("", "", "", "")
        if self._root.name != "workbook":
            raise Damaged("it holds another kind of document")
        links = {link.id: link for link in self.package.links(self.part)}
        self.sheets: list[Sheet] = []
        for index, element in enumerate(self._root.find("sheets", "sheet")):
            link = links.get(link_id(element))
            part = link.part if link and link.kind == "worksheet" else None
            hidden = element.get("state", "visible") != "visible"
            self.sheets.append(Sheet(decode_text(element.get("name")), index, part, hidden))

    @property
    def dates_from_1904(self) -> bool:
        return any(settings.is_set("date1904") for settings in self._root.children("workbookPr"))

    def sheet(self, name: str) -> Sheet:
        for sheet in self.sheets:
            if sheet.name == name:
                return sheet
        raise missing_tab(self.name, name, (sheet.name for sheet in self.sheets))

    def refuse_if_sealed(self) -> None:
        if self.package.linked(ROOT, "origin"):
            raise Unwritable(
                f"{self.name} is digitally signed, and a change would void that. Work on an unsigned copy."
            )
        if self.package.linked(self.part, "revisionHeaders"):
            raise Unwritable(
                f"{self.name} is a legacy shared workbook. Others may have it open with no lock to show it, "
                "and a new tab would be missing from its change log. In Excel, choose Review > Unshare "
                "Workbook, or send the scores to another workbook with --scores."
            )
        for sharing in self._root.children("fileSharing"):
            if sharing.get("reservationPassword") or sharing.get("hashValue"):
                raise Unwritable(
                    f"{self.name} needs a password to modify. Remove it in Excel, under Save As > Tools > "
                    "General Options."
                )

    def refuse_if_structure_locked(self) -> None:
        if any(lock.is_set("lockStructure") for lock in self._root.children("workbookProtection")):
            raise Unwritable(
                f"{self.name} has its structure locked, so no tab can be added or removed. In Excel, turn "
                "off Review > Protect Workbook, then save and close it."
            )

    def add_sheet(self, name: str) -> Sheet:
        """List a tab last, and choose its part, which the caller then writes."""
        self.refuse_if_structure_locked()
        pattern = "xl/worksheets/sheet{}.xml"
        link = self.package.attach(self.part, "worksheet", pattern, "spreadsheetml.worksheet")
        sheets = self.package.edit(self.part).ensure("sheets", _ORDER)
        number = 1 + max((int(sheet.get("sheetId", "0")) for sheet in sheets.children()), default=0)
        element = sheets.add(f'<sheet name={quoted(encode_text(name))} sheetId="{number}" r:id="{link.id}"/>')
        if self._root.get("xmlns:r") != self.package.link_namespace:
            element.set("xmlns:r", self.package.link_namespace)
        self.sheets.append(Sheet(name, len(self.sheets), link.part))
        return self.sheets[-1]

    def set_filter(self, sheet: Sheet, span: Span | None) -> None:
        """Excel keeps a hidden name for each tab's filter, and sorts wrongly if the two disagree."""
        root = self.package.edit(self.part)
        for names in root.children("definedNames"):
            for name in names.children():
                if (name.get("name"), name.get("localSheetId")) == (_FILTER_NAME, str(sheet.index)):
                    names.remove(name)
            if not names.children() and not span:
                root.remove(names)
        if span:
            self.add_local_name(sheet, _FILTER_NAME, formula_reference(sheet.name, span), hidden=True)

    def add_local_name(self, sheet: Sheet, name: str, formula: str, *, hidden: bool) -> None:
        flag = ' hidden="1"' * hidden
        xml = f'<definedName name={quoted(name)} localSheetId="{sheet.index}"{flag}/>'
        self.package.edit(self.part).ensure("definedNames", _ORDER).add(xml).text = formula

    def recalculate_on_opening(self) -> None:
        self.package.edit(self.part).ensure("calcPr", _ORDER).set("fullCalcOnLoad", 1)

    def drop_calculation_order(self) -> None:
        """Excel rebuilds this list of formula cells, but calls the file corrupt if it names a lost one."""
        links = self.package.links(self.part)
        self.package.detach(self.part, [link for link in links if link.kind == "calcChain"])


def link_id(element: Element) -> str:
    return next((value for name, value in element.attributes.items() if name.endswith(":id")), "")


@contextmanager
def opened(stream: BinaryIO, name: str) -> Iterator[Workbook]:
    with stream, reporting_damage(name):
        yield Workbook(stream, name)


def blank_workbook(macros: bool, like: Workbook | None = None) -> BinaryIO:
    """A workbook with no tabs yet. Excel insists that its content type agrees with its extension."""
    main = "application/vnd.ms-excel.sheet.macroEnabled" if macros else f"{OFFICE_TYPE}.spreadsheetml.sheet"
    links = like.package.link_namespace if like else f"{_USUAL_NAMESPACES}/officeDocument/2006/relationships"
    sheets = like.package.sheet_namespace if like else f"{_USUAL_NAMESPACES}/spreadsheetml/2006/main"
    dates = '<workbookPr date1904="1"/>' if like and like.dates_from_1904 else ""
    parts = {
        CONTENT_TYPES: f'<Types xmlns="{PACKAGE_NAMESPACE}/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        '<Default Extension="xml" ContentType="application/xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{main}.main+xml"/></Types>',
        "_rels/.rels": f'<Relationships xmlns="{PACKAGE_NAMESPACE}/relationships">'
        f'<Relationship Id="rId1" Type="{links}/officeDocument" Target="xl/workbook.xml"/></Relationships>',
        "xl/workbook.xml": f'<workbook xmlns="{sheets}" xmlns:r="{links}">{dates}'
        '<bookViews><workbookView windowWidth="28800" windowHeight="16000"/></bookViews>'
        "<sheets/></workbook>",
    }
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for part, xml in parts.items():
            archive.writestr(part, DECLARATION + xml)
    return stream
