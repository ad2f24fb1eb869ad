"""XML that is edited in place. What is not edited keeps its very characters, prefixes and all.

An XML library would rename prefixes and drop unused namespaces, and Excel then calls the file corrupt.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Self
from xml.parsers import expat

from casebook.sheets.excel.archive import Damaged

DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
OWN_ENTITIES = "it defines its own XML entities, which Excel does not allow"

_OPAQUE = r"!--.*?-->|!\[CDATA\[.*?\]\]>|\?.*?\?>"
_REST_OF_TAG = r"""(?:[^>"']++|"[^"]*+"|'[^']*+')*+>"""
_START_TAG = re.compile(rf"<(?:{_OPAQUE}|([^\s/>]+){_REST_OF_TAG})", re.S)
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
_REFERENCE = re.compile(r"&(#?\w+);")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_CONTROL = "\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff"
_NEEDS_CODE = re.compile(f"[{_CONTROL}]|_(?=x[0-9A-Fa-f]{{1,4}}[_{_CONTROL}])")
_CODE = re.compile("_x([0-9A-Fa-f]{4})_")


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")


def quoted(value: object) -> str:
    """An attribute's value with its quote marks."""
    return '"' + escape(str(value)).replace('"', "&quot;").replace("\n", "&#10;").replace("\t", "&#9;") + '"'


def unescape(text: str) -> str:
    return _REFERENCE.sub(_referenced, text) if "&" in text else text


def _referenced(found: re.Match[str]) -> str:
    name = found[1]
    if name.startswith("#"):
        return chr(int(name[2:], 16) if name.startswith("#x") else int(name[1:]))
    return _ENTITIES.get(name, found[0])


def encode_text(text: str) -> str:
    """Excel writes characters that XML cannot hold as `_x001B_`, so text of that shape needs a code too."""
    return _NEEDS_CODE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def decode_text(text: str) -> str:
    if "_x" in text:
        text = _CODE.sub(lambda found: chr(int(found[1], 16)), text)
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return text.replace("\r\n", "\n")


def plain_text(xml: str) -> str:
    """A cell's text from XML with no tags in it, as a parser and `decode_text` would give it."""
    return decode_text(unescape(xml.replace("\r\n", "\n").replace("\r", "\n")))


def check_well_formed(chunks: Iterable[bytes]) -> None:
    def refuse(*_: object) -> None:
        raise Damaged(OWN_ENTITIES)

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartDoctypeDeclHandler = refuse
    for chunk in chunks:
        parser.Parse(chunk, False)
    parser.Parse(b"", True)


class Element:
    """Children are found only when they are asked for, so what is left alone costs little."""

    __slots__ = ("_content", "_end", "_inner", "_start", "tag")

    def __init__(self, tag: str, start: str, inner: str, end: str) -> None:
        self.tag = tag
        self._start, self._inner, self._end = start, inner, end
        self._content: list[Element | str] | None = None

    def __str__(self) -> str:
        inner = self._inner if self._content is None else "".join(map(str, self._content))
        if inner and not self._end:
            return f"{self._start[:-2]}>{inner}</{self.tag}>"
        return f"{self._start}{inner}{self._end}"

    @property
    def name(self) -> str:
        return self.tag.rpartition(":")[2]

    @property
    def prefix(self) -> str:
        return self.tag.removesuffix(self.name)

    @property
    def attributes(self) -> dict[str, str]:
        return {name: unescape(value[1:-1]) for name, value in _ATTRIBUTE.findall(self._start)}

    def get(self, name: str, default: str = "") -> str:
        return self.attributes.get(name, default)

    def is_set(self, name: str) -> bool:
        return self.get(name) in ("1", "true")

    def set(self, name: str, value: object | None) -> None:
        """None removes the attribute."""
        text = "" if value is None else f" {name}={quoted(value)}"
        end = len(self._start) - (1 if self._end else 2)
        spans = (found.span() for found in _ATTRIBUTE.finditer(self._start) if found[1] == name)
        start, end = next(spans, (end, end))
        self._start = self._start[:start] + text + self._start[end:]

    @property
    def text(self) -> str:
        return unescape("".join(piece for piece in self._pieces() if isinstance(piece, str)))

    @text.setter
    def text(self, text: str) -> None:
        self._content = [escape(text)]

    def children(self, name: str | None = None) -> list["Element"]:
        elements = (piece for piece in self._pieces() if isinstance(piece, Element))
        return [element for element in elements if name is None or element.name == name]

    def child(self, name: str) -> "Element | None":
        return next(iter(self.children(name)), None)

    def find(self, *path: str) -> list["Element"]:
        """Every element at the end of a path of names."""
        found: list[Element] = [self]
        for name in path:
            found = [child for parent in found for child in parent.children(name)]
        return found

    def make(self, xml: str) -> "Element":
        """An element from XML with no prefixes, which takes on this element's."""
        return Document(re.sub("</?", rf"\g<0>{self.prefix}", xml) if self.prefix else xml).root

    def add(self, xml: str, before: "Element | None" = None) -> "Element":
        pieces, element = self._pieces(), self.make(xml)
        pieces.insert(pieces.index(before) if before else len(pieces), element)
        return element

    def ensure(self, name: str, order: Sequence[str]) -> "Element":
        """The child of that name. If there is none, one is made at its place in the schema's `order`."""
        later = order[order.index(name) + 1 :]
        follower = next((child for child in self.children() if child.name in later), None)
        return self.child(name) or self.add(f"<{name}/>", follower)

    def remove(self, child: "Element") -> None:
        self._pieces().remove(child)

    def replace_children(self, children: Iterable["Element"]) -> None:
        self._content = list(children)

    def settle(self) -> Self:
        """Turn the children back into plain text, which takes far less memory."""
        if self._content is not None:
            self._inner, self._content = "".join(map(str, self._content)), None
        return self

    def _pieces(self) -> list["Element | str"]:
        if self._content is None:
            self._content, self._inner = list(_split(self._inner)), ""
        return self._content


class Document:
    """A well-formed part, with whatever stands around its root, such as a BOM and the declaration."""

    def __init__(self, text: str) -> None:
        self._pieces = list(_split(text))
        self.root = next(piece for piece in self._pieces if isinstance(piece, Element))

    def __str__(self) -> str:
        return "".join(map(str, self._pieces))


def _split(text: str) -> Iterator[Element | str]:
    done = position = 0
    while start := _START_TAG.search(text, position):
        position = start.end()
        if not start[1]:
            continue
        if done < start.start():
            yield text[done : start.start()]
        closing, done = (position, position) if start[0].endswith("/>") else _end_tag(text, start)
        yield Element(start[1], start[0], text[position:closing], text[closing:done])
        position = done
    if done < len(text):
        yield text[done:]


def _end_tag(text: str, start: re.Match[str]) -> tuple[int, int]:
    depth = 1
    for found in _tags_named(start[1]).finditer(text, start.end()):
        if found[1] is not None and not found[0].endswith("/>"):
            depth += -1 if found[1] else 1
            if not depth:
                return found.span()
    raise Damaged(f"a {start[1]} element is never closed")


@lru_cache(maxsize=256)
def _tags_named(tag: str) -> re.Pattern[str]:
    return re.compile(rf"<(?:(/?){re.escape(tag)}(?=[\s/>]){_REST_OF_TAG}|{_OPAQUE})", re.S)
