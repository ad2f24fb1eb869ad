"""A workbook's parts and the links between them (ECMA-376 part 2)."""

import posixpath
from itertools import chain, count
from urllib.parse import unquote

from msgspec import Struct

from casebook.sheets import limits
from casebook.sheets.excel.archive import Archive, Damaged
from casebook.sheets.excel.xml_editor import DECLARATION, Document, Element, check_well_formed, quoted

CONTENT_TYPES = "[Content_Types].xml"
OFFICE_TYPE = "application/vnd.openxmlformats-officedocument"
PACKAGE_NAMESPACE = "http://schemas.openxmlformats.org/package/2006"
ROOT = ""


class Relationship(Struct, frozen=True):
    id: str
    kind: str  # the last word of its type, such as `worksheet`
    part: str  # blank for a link that leads out of the file


class Package:
    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self._documents: dict[str, Document] = {}
        self._edited: dict[str, str] = {}
        self.strict = any(
            "purl.oclc.org" in element.get("Type") and element.get("Type").endswith("/officeDocument")
            for element in self.read(links_part(ROOT)).children()
        )

    def namespace(self, family: str, name: str) -> str:
        """Strict workbooks spell every namespace another way, and the two cannot be mixed."""
        if self.strict:
            return f"http://purl.oclc.org/ooxml/{family}/{name}"
        return f"http://schemas.openxmlformats.org/{family}/2006/{name}"

    @property
    def link_namespace(self) -> str:
        return self.namespace("officeDocument", "relationships")

    @property
    def sheet_namespace(self) -> str:
        return self.namespace("spreadsheetml", "main")

    def read(self, part: str, limit: int = limits.INDEX_BYTES) -> Element:
        if part.lower() not in self._documents:
            self.archive.check_size(part, limit)
            data = b"".join(self.archive.chunks(part))
            check_well_formed([data])
            self._documents[part.lower()] = Document(data.decode())
        return self._documents[part.lower()].root

    def edit(self, part: str, limit: int = limits.INDEX_BYTES) -> Element:
        """Like `read`, for a part whose changes are to be saved."""
        root = self.read(part, limit)
        self._edited.setdefault(part.lower(), str(self._documents[part.lower()]))
        return root

    def create(self, part: str, xml: str) -> None:
        """Add a small part that can be edited further."""
        self.archive.put(part, [DECLARATION, xml])
        self._documents[part.lower()] = Document(DECLARATION + xml)

    def store_edits(self) -> None:
        for part, before in self._edited.items():
            if (after := str(self._documents[part])) != before:
                self.archive.put(part, [after])
        self._edited.clear()

    def links(self, source: str) -> list[Relationship]:
        if links_part(source) not in self.archive:
            return []
        found = (element.attributes for element in self.read(links_part(source)).children("Relationship"))
        return [
            Relationship(
                link.get("Id", ""), link.get("Type", "").rpartition("/")[2], self._target(source, link)
            )
            for link in found
        ]

    def linked(self, source: str, kind: str) -> str | None:
        parts = (link.part for link in self.links(source) if link.kind == kind)
        return next((part for part in parts if part in self.archive), None)

    def attach(self, source: str, kind: str, pattern: str, content_type: str) -> Relationship:
        """Choose a free name from a pattern such as `xl/charts/chart{}.xml`, declare it and link to it."""
        # Some readers find the styles only under their usual name, which has no number.
        part = self.declare(pattern, f"{OFFICE_TYPE}.{content_type}+xml", numbered=kind != "styles")
        return Relationship(self.link(source, f"{self.link_namespace}/{kind}", part), kind, part)

    def declare(self, pattern: str, content_type: str, numbered: bool = True) -> str:
        """A free name for a new part."""
        types = self.edit(CONTENT_TYPES)
        declared = {override.get("PartName").lower() for override in types.children("Override")}
        numbers = chain([] if numbered else [""], count(1))
        part = next(
            name
            for name in map(pattern.format, numbers)
            if name not in self.archive
            and links_part(name) not in self.archive
            and f"/{name}".lower() not in declared
        )
        types.add(f"<Override PartName={quoted(f'/{part}')} ContentType={quoted(content_type)}/>")
        return part

    def link(self, source: str, link_type: str, part: str) -> str:
        """Returns the new link's id."""
        if links_part(source) not in self.archive:
            self._create_links_part(source)
        links = self.edit(links_part(source))
        taken = {element.get("Id") for element in links.children()}
        link_id = next(name for name in map("rId{}".format, count(1)) if name not in taken)
        target = quoted(posixpath.relpath(f"/{part}", f"/{posixpath.dirname(source)}"))
        links.add(f'<Relationship Id="{link_id}" Type={quoted(link_type)} Target={target}/>')
        return link_id

    def link_type(self, source: str, kind: str) -> str:
        """In full, as not every kind is in the usual namespace."""
        types = (element.get("Type") for element in self.read(links_part(source)).children("Relationship"))
        return next(each for each in types if each.endswith(f"/{kind}"))

    def content_type(self, part: str) -> str:
        types, name = self.read(CONTENT_TYPES), f"/{part}".lower()
        stated = [
            each for each in types.children("Override") if unquote(each.get("PartName")).lower() == name
        ]
        stated += [
            each for each in types.children("Default") if name.endswith(f".{each.get('Extension').lower()}")
        ]
        return stated[0].get("ContentType") if stated else "application/octet-stream"

    def link_pictures(self, source: str, parts: list[str]) -> dict[str, str]:
        """Link to many JPEG parts at once, and return the id of each link."""
        types = self.edit(CONTENT_TYPES)
        if not any(default.get("Extension").lower() == "jpeg" for default in types.children("Default")):
            types.add('<Default Extension="jpeg" ContentType="image/jpeg"/>', types.child("Override"))
        if links_part(source) not in self.archive:
            self._create_links_part(source)
        links = self.edit(links_part(source))
        link_ids = {part: f"rId{number}" for number, part in enumerate(parts, len(links.children()) + 1)}
        for part, link_id in link_ids.items():
            target = quoted(posixpath.relpath(f"/{part}", f"/{posixpath.dirname(source)}"))
            links.add(f'<Relationship Id="{link_id}" Type="{self.link_namespace}/image" Target={target}/>')
        return link_ids

    def detach(self, source: str, links: list[Relationship]) -> None:
        """Remove links, and every part that only they led to."""
        if not links:
            return
        candidates = self._reachable([link.part for link in links])
        root = self.edit(links_part(source))
        for element in root.children():
            if any(element.get("Id") == link.id for link in links):
                root.remove(element)
        if not root.children():
            self._remove(links_part(source))
        for part in candidates - self._reachable([link.part for link in self.links(ROOT)]):
            self._remove(part)
            self._remove(links_part(part))

    def _create_links_part(self, source: str) -> None:
        part, types = links_part(source), self.edit(CONTENT_TYPES)
        self.create(part, f'<Relationships xmlns="{PACKAGE_NAMESPACE}/relationships"/>')
        if not any(default.get("Extension").lower() == "rels" for default in types.children("Default")):
            content_type = "application/vnd.openxmlformats-package.relationships+xml"
            types.add(f'<Override PartName={quoted(f"/{part}")} ContentType="{content_type}"/>')

    def _reachable(self, parts: list[str]) -> set[str]:
        seen: set[str] = set()
        while parts:
            part = parts.pop().lower()
            if part and part not in seen:
                seen.add(part)
                parts += [link.part for link in self.links(part)]
        return seen

    def _remove(self, part: str) -> None:
        self.archive.remove(part)
        self._documents.pop(part.lower(), None)
        self._edited.pop(part.lower(), None)
        types = self.edit(CONTENT_TYPES)
        for override in types.children("Override"):
            if override.get("PartName").lower() == f"/{part}".lower():
                types.remove(override)

    def _target(self, source: str, link: dict[str, str]) -> str:
        if link.get("TargetMode") == "External":
            return ""
        if "Target" not in link:
            raise Damaged("a link between its parts leads nowhere")
        path = posixpath.join("/", posixpath.dirname(source), link["Target"].replace("\\", "/"))
        part = posixpath.normpath(path).lstrip("/")
        return part if part in self.archive else unquote(part)


def links_part(source: str) -> str:
    folder, name = posixpath.split(source)
    return posixpath.join(folder, "_rels", f"{name}.rels")
