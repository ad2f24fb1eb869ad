"""The whole texts that an expression can make, through its conditionals, sums and local names."""

import ast
import re
from itertools import product
from typing import NamedTuple

from casebook.i18n.extraction.source import Source, last_name
from casebook.i18n.extraction.values import Kind, Kinds, name_of

_MOST_WORDINGS = 8


class Slot(NamedTuple):
    value: ast.expr
    spec: str = ""
    is_repr: bool = False


Parts = tuple[str | Slot, ...]


class Wording(NamedTuple):
    text: str
    kinds: dict[str, Kind]
    slots: dict[str, Slot]


def is_text(node: ast.AST) -> bool:
    match node:
        case ast.Constant(value=str()) | ast.JoinedStr():
            return True
        case ast.BinOp(left=first, op=ast.Add(), right=second) | ast.IfExp(body=first, orelse=second):
            return is_text(first) or is_text(second)
    return False


class Wordings:
    def __init__(self, source: Source) -> None:
        self._source, self.kinds = source, Kinds(source)

    def of(self, node: ast.expr) -> tuple[list[Wording], set[ast.AST]]:
        """With the nodes that they take in, which need no message of their own."""
        for depth in (3, 2, 1, 0):
            taken: set[ast.AST] = set()
            ways = self._ways(node, depth, taken)
            if len(ways) <= _MOST_WORDINGS:
                break
        return [self.worded(parts) for parts in ways], taken

    def _ways(self, node: ast.expr, depth: int, taken: set[ast.AST]) -> list[Parts]:
        """`depth` is how many choices deep to go. Below that, a choice is left as a placeholder."""
        match node:
            case ast.Constant(value=str() as text):
                ways: list[Parts] = [(text,)]
            case ast.JoinedStr(values=pieces):
                ways = self._joined(pieces, depth, taken)
            case ast.BinOp(left=left, op=ast.Add(), right=right) if is_text(node):
                ways = self._joined([left, right], depth, taken)
            case ast.IfExp(body=first, orelse=second) if depth and is_text(node):
                ways = self._ways(first, depth - 1, taken) + self._ways(second, depth - 1, taken)
            case ast.BinOp(left=ast.Constant(value=str() as text), op=ast.Mult()) if depth and text.strip():
                taken.add(node.left)
                ways = [(text,), ()]
            case ast.FormattedValue(value=value, conversion=-1, format_spec=None):
                return self._ways(value, depth, taken)
            case ast.FormattedValue(value=value, conversion=conversion, format_spec=spec):
                shown = ast.unparse(spec)[2:-1] if spec else ""
                return [(Slot(value, shown, conversion == ord("r")),)]
            case ast.Name() if depth and (fragment := self._fragment(node)):
                inner = (
                    set[ast.AST]() if self._source.is_returned(node) else taken
                )  # then it also stands alone
                return self._ways(fragment, depth - (not isinstance(fragment, ast.IfExp)), inner)
            case _:
                return [(Slot(node),)]
        taken.add(node)
        return ways

    def _joined(self, pieces: list[ast.expr], depth: int, taken: set[ast.AST]) -> list[Parts]:
        return [sum(way, ()) for way in product(*(self._ways(piece, depth, taken) for piece in pieces))]

    def _fragment(self, name: ast.Name) -> ast.expr | None:
        """A part of a sentence that was given a name. A place is a message of its own."""
        match self._source.local_values(name):
            case [ast.expr() as value] if is_text(value) and not re.search("place|where", name.id):
                return value
        return None

    def worded(self, parts: Parts) -> Wording:
        found, text = Wording("", {}, {}), ""
        for index, part in enumerate(parts):
            if isinstance(part, str):
                text += part.replace("{", "{{").replace("}", "}}")
                continue
            name = stem = name_of(part.value)
            while name in found.slots and ast.dump(found.slots[name].value) != ast.dump(part.value):
                name = f"{stem}{sum(each.startswith(stem) for each in found.slots) + 1}"
            after = "".join(each for each in parts[index + 1 : index + 2] if isinstance(each, str))
            in_quotes = text[-1:] + after[:1] in ('""', "“”", "``", "''")
            found.slots[name] = part
            found.kinds[name] = "quoted" if in_quotes or part.is_repr else self.kinds.of(part.value)
            spec = part.spec if re.fullmatch(r"[-+#,.\d]*[,%fgd]", part.spec) else ""
            spec = spec or ("d" if last_name(part.value) == "len" else "")
            text += f"{{{name}:{spec}}}" if spec else f"{{{name}}}"
        return found._replace(text=text)
