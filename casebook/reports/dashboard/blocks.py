"""The page's data, in named blocks that it parses on demand."""

import base64
import zlib

import msgspec
from markupsafe import Markup

# A small page stays plain, so that anyone can search the file for what it gives away.
_MOST_PLAIN_BYTES = 2**19


class Blocks:
    def __init__(self) -> None:
        self.elements: list[Markup] = []
        self.size = 0

    def add(self, name: str, value: object) -> None:
        """No block holds a `<`, so nothing in it can end its element or open a comment."""
        kind, data = "application/json", msgspec.json.encode(value).replace(b"<", b"\\u003c")
        if self.size + len(data) > _MOST_PLAIN_BYTES:
            kind, data = "application/zlib", base64.b64encode(zlib.compress(data, 4))
        self.size += len(data)
        element = Markup('<script type="{}" id="data-{}">{}</script>')
        self.elements.append(element.format(kind, name, Markup(data.decode())))
