"""A Word file as a document. `reader_process.py` runs this, under limits.

python-docx opens the package. Its own text leaves out tracked insertions, text boxes, content controls and
notes, so the XML is walked here.
"""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import Any

from docx.oxml.parser import parse_xml
from docx.package import Package

from casebook.bank.capture.document import Document, Heading, check_length, joined
from casebook.errors import CasebookError
from casebook.text import counted

MOST_UNPACKED = 200 * 2**20
MOST_XML = 40 * 2**20

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_STRICT = {
    b"http://purl.oclc.org/ooxml/wordprocessingml/main": _W[1:-1].encode(),
    b"http://purl.oclc.org/ooxml/officeDocument/relationships": (
        b"http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    ),
}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# A `Fallback` repeats its `Choice` for older programs, and `rt` is the sound written over a character.
_SKIPPED = ("Fallback", "pPr", "rPr", "sdtPr", "rt", "instrText", "delInstrText")
_REMOVED, _ADDED = ("del", "moveFrom"), ("ins", "moveTo")
_WIDEST_TABLE = 63  # Word's own limit

Element = Any


def read_word(data: bytes, name: str) -> Document:
    main = Package.open(io.BytesIO(_checked(data, name))).main_document_part
    related = [
        (link.reltype.rpartition("/")[2], link.target_part)
        for link in main.rels.values()
        if not link.is_external
    ]
    kinds = ("styles", "footnotes", "endnotes", "header", "footer")
    roots = [(kind, parse_xml(part.blob)) for kind, part in related if kind in kinds]
    walker = _Walker(roots)
    blocks = list(walker.blocks(parse_xml(main.blob)))
    in_body = len(blocks)
    margins = (block for kind, root in roots if kind in ("header", "footer") for block in walker.blocks(root))
    if worded := dict.fromkeys(text.strip() for text, _ in margins if re.search(r"[^\W\d]", text)):
        blocks += [("\nHeaders and footers", 1), *((text, 0) for text in worded)]
    text, starts = joined((text for text, _ in blocks), "\n")
    check_length(name, len(text))
    if not text.strip():
        raise CasebookError(
            f"{name} has no text that can be read. If it is a scan, run text recognition (OCR) on it first."
        )
    headings = [
        Heading(start, level, title.strip().partition("\n")[0])
        for start, (title, level) in zip(starts, blocks, strict=True)
        if level
    ]
    losses = list(_losses(walker.met, name))
    return Document(name, text, "paragraph", starts, headings, losses, starts[in_body] if worded else None)


def _checked(data: bytes, name: str) -> bytes:
    """The file, if it unpacks to a sane size, in the flavour of XML that python-docx knows."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        xml = sum(each.file_size for each in members if each.filename.endswith((".xml", ".rels")))
        if xml > MOST_XML or sum(each.file_size for each in members) > MOST_UNPACKED:
            raise CasebookError(
                f"{name} unpacks to more than {MOST_XML // 2**20} MiB of XML or {MOST_UNPACKED // 2**20} MiB "
                "in all. Split it."
            )
        if b"purl.oclc.org/ooxml" not in archive.read("_rels/.rels"):
            return data
        usual = io.BytesIO()
        with zipfile.ZipFile(usual, "w") as copy:
            for member in members:
                content = archive.read(member)
                for strict, transitional in _STRICT.items():
                    content = content.replace(strict, transitional)
                copy.writestr(member.filename, content)
        return usual.getvalue()


def _losses(met: Counter[str], name: str) -> Iterator[str]:
    unread = [
        (met["picture"], counted(met["picture"], "picture")),
        (met["object"], counted(met["object"], "chart or embedded file", "charts or embedded files")),
        (met["equation"], counted(met["equation"], "equation")),
        (met["symbol"], counted(met["symbol"], "symbol")),
        (met["comment"], counted(met["comment"], "comment")),
    ]
    if listed := ", ".join(words for count, words in unread if count):
        yield f"{name}: not read: {listed}."
    if met["change"]:
        yield f"{name}: it has tracked changes, and was read as if all were accepted."
    if met["hidden"]:
        yield f"{name}: its hidden and struck-out text was not read."


class _Walker:
    """`met` counts what the text lacks."""

    def __init__(self, roots: list[tuple[str, Element]]) -> None:
        self.met: Counter[str] = Counter()
        self._styles = {
            style.get(f"{_W}styleId"): style for kind, root in roots if kind == "styles" for style in root
        }
        self._notes = {
            (_tag(note), note.get(f"{_W}id")): note
            for kind, root in roots
            if kind in ("footnotes", "endnotes")
            for note in root
        }

    def blocks(self, holder: Element) -> Iterator[tuple[str, int]]:
        """Each paragraph and table row that has text, with its level as a heading, or 0."""
        for child in self._children(holder):
            if _tag(child) == "p":
                yield from self._paragraph(child)
            elif _tag(child) == "tbl":
                yield from ((row, 0) for row in self._rows(child))
            elif _tag(child) == "altChunk":
                self.met["object"] += 1
            else:
                yield from self.blocks(child)

    def _children(self, holder: Element) -> Iterator[Element]:
        for child in holder:
            tag = _tag(child)
            self.met["change"] += tag in _REMOVED + _ADDED
            if tag not in _REMOVED + _SKIPPED:
                yield child

    def _paragraph(self, paragraph: Element) -> Iterator[tuple[str, int]]:
        asides: list[str] = []
        if text := "".join(self._inline(paragraph, asides)).strip():
            level = self._level(paragraph)
            is_item = _value(paragraph, "pPr", "numPr", "numId") not in (None, "0")
            yield ("\n" if level else "- " if is_item else "") + text, level
        yield from ((aside, 0) for aside in asides)

    def _inline(self, holder: Element, asides: list[str]) -> Iterator[str]:
        """`asides` gains the text of the notes and text boxes, which follows the paragraph."""
        for child in self._children(holder):
            tag = _tag(child)
            if tag == "t":
                yield child.text or ""
            elif tag in _CHARACTERS:
                yield _CHARACTERS[tag]
            elif tag == "r":
                yield self._run(child, asides)
            elif tag in ("footnoteReference", "endnoteReference"):
                kind, number = tag.removesuffix("Reference"), child.get(f"{_W}id")
                # Taken out, so that a note which cites itself ends.
                if (note := self._notes.pop((kind, number), None)) is not None:
                    asides.append(f"({self._line(note)})")
            elif tag == "txbxContent":
                asides += [text.strip() for text, _ in self.blocks(child)]
            elif tag in ("blip", "imagedata"):
                self.met["picture"] += 1
            elif tag in ("chart", "relIds", "object"):
                self.met["object"] += 1
            elif tag in ("oMath", "sym"):
                self.met["equation" if tag == "oMath" else "symbol"] += 1
                yield "[?]"
            elif tag == "commentReference":
                self.met["comment"] += 1
            else:
                yield from self._inline(child, asides)

    def _run(self, run: Element, asides: list[str]) -> str:
        text = "".join(self._inline(run, asides))
        hiding = (_value(run, "rPr", flag) for flag in ("vanish", "strike", "dstrike"))
        if text.strip() and any(value not in (None, "0", "false", "off") for value in hiding):
            self.met["hidden"] += 1
            return ""
        is_power = _value(run, "rPr", "vertAlign") == "superscript" and text.lstrip("-−")[:1].isdigit()
        return f"^{text}" if is_power else text

    def _level(self, paragraph: Element) -> int:
        holder, style = paragraph, _value(paragraph, "pPr", "pStyle")
        for _ in range(10):  # styles may be based on one another in a ring
            if (outline := _value(holder, "pPr", "outlineLvl")) and outline.isdecimal():
                return (int(outline) + 1) % 10  # 9 is body text
            if (holder := self._styles.get(style)) is None:
                break
            if named := re.fullmatch(r"heading ([1-9])", (_value(holder, "name") or "").lower()):
                return int(named[1])
            style = _value(holder, "basedOn")
        return 0

    def _rows(self, table: Element) -> Iterator[str]:
        """`| a | b |`. A cell that is merged downwards is repeated, so that each row can be read alone."""
        above: list[str] = []
        for row in self._within(table, "tr"):
            if _value(row, "trPr", "del") is not None:
                self.met["change"] += 1
                continue
            cells = [""] * _width(_value(row, "trPr", "gridBefore"), 0)
            for cell in self._within(row, "tc"):
                text = self._line(cell)
                if _value(cell, "tcPr", "vMerge") in ("", "continue") and len(cells) < len(above):
                    text = text or above[len(cells)]
                cells += [text, *[""] * (_width(_value(cell, "tcPr", "gridSpan"), 1) - 1)]
            above = cells
            if any(cells):
                yield f"| {' | '.join(cells)} |"

    def _within(self, holder: Element, tag: str) -> Iterator[Element]:
        """Rows and cells may be wrapped in content controls."""
        for child in self._children(holder):
            yield from [child] if _tag(child) == tag else self._within(child, tag)

    def _line(self, holder: Element) -> str:
        return " ".join(word for text, _ in self.blocks(holder) for word in text.split())


def _tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(element: Element, *path: str) -> str | None:
    """None if there is no such element, and empty if it has no value."""
    found = element.find("/".join(_W + name for name in path))
    return None if found is None else str(found.get(f"{_W}val", ""))


def _width(value: str | None, usual: int) -> int:
    return min(int(value), _WIDEST_TABLE) if value and value.isdecimal() else usual
