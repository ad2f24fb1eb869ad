"""What a Java file must be called, and which of its classes starts the program."""

import re

from msgspec import Struct

_NOT_CODE = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|""".*?"""|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'', re.S
)
_TOKEN = re.compile(
    r"[{};]|(?P<public>\bpublic\b)|(?P<main>\bvoid\s+main\s*\()"
    r"|(?<![.\w$])(?:class|interface|enum|record)\s+(?P<type>[\w$]{1,200})"
)


class JavaSource(Struct, frozen=True):
    public_class: str | None
    main_class: str | None  # as `java` wants it, with its package


def read_java(source: bytes) -> JavaSource:
    code = _NOT_CODE.sub(" ", source.decode(errors="replace"))
    enclosing: list[str | None] = []  # for each open brace, the type that it began
    declared = public_class = None
    public = False
    mains: list[list[str]] = []
    for token in _TOKEN.finditer(code):
        if token["type"]:
            declared = token["type"]
            if public and not enclosing:
                public_class = public_class or declared
        elif token["public"]:
            public = True
        elif token["main"]:
            if enclosing and all(enclosing):
                mains.append(list(filter(None, enclosing)))
        else:
            if token[0] == "{":
                enclosing.append(declared)
            elif token[0] == "}":
                del enclosing[-1:]
            declared, public = None, False
    if not mains:
        return JavaSource(public_class, None)
    path = min(mains, key=lambda one: (len(one), one[0] != public_class, one[0] != "Main"))
    package = re.match(r"\s*package\s+([\w.]+)\s*;", code)
    return JavaSource(public_class, (f"{package[1]}." if package else "") + "$".join(path))
