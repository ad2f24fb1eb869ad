"""What a placeholder is called, and whether it holds another message, a number or people's text."""

import ast
import re
from typing import Literal

from casebook.i18n.extraction.source import Source, last_name

Kind = Literal["message", "quoted", "name"]

TRANSLATORS = ("say", "_")
_MESSAGE_NAMES = re.compile(
    r"(^|_)(error|place|where|problem|cause|fault|reason|advice|hint|fix|why|noun|warning|detail|strerror"
    r"|described|counted|suggestion|complaint|refusal|flaw|doubt|message|gate_failure|help"
    r"|witness|damage|in_short|unread|unread_picture|faulty|msg|did|more|what)s?$"
)
_QUOTED_NAMES = re.compile(
    r"(^|_)(excerpt|repr|dumps|question|user_input|answer|reply|expected|stderr|stdout|tail|id|ids)$"
)
_RESHAPING = ("capitalize", "lower", "strip", "rstrip", "lstrip", "removesuffix", "removeprefix", "format")
_WRAPPERS = ("str", "len", "sorted", "list", "int", "round", "set", "join", "fromkeys", "next", "iter", "min")
_SHOWING = ("excerpt", "repr", "quote", "dumps", "printable", "storable", "tidy_number", "percent", "dollars")
_WORDS = re.compile(r"[A-Za-z]{2}[,.:]? [A-Za-z{]|} [a-z]{2}")


def name_of(node: ast.AST) -> str:
    """A word for the translator, from the expression."""
    match node:
        case ast.Call(args=[_, *nouns, ast.Constant(value=str() as noun)]) if last_name(node) == "counted":
            return re.sub(r"\W+", "_", noun) + ("" if nouns else "s")
        case ast.Call() if last_name(node) in ("len", "sum"):
            return "count"
        case ast.Call(args=[first, *_]) if last_name(node) in _WRAPPERS + _SHOWING:
            return name_of(first)
        case ast.Call(func=ast.Attribute(value=inner, attr=method)) if method in _RESHAPING:
            return name_of(inner)
        case ast.BoolOp(values=[inner, *_]) | ast.BinOp(left=inner) | ast.IfExp(body=inner):
            return name_of(inner)
        case ast.GeneratorExp(generators=[first, *_]) | ast.ListComp(generators=[first, *_]):
            return name_of(first.iter)
    return last_name(node).strip("_").lower() or "value"


def kind_by_name(name: str) -> Kind:
    return "message" if _MESSAGE_NAMES.search(name) else "quoted" if _QUOTED_NAMES.search(name) else "name"


class Kinds:
    """Follows names, arguments and results through the package, to where a value was made."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def of(self, node: ast.AST) -> Kind:
        if isinstance(node, ast.Call) and last_name(node) == "excerpt" and node.args:
            return "message" if _MESSAGE_NAMES.search(name_of(node.args[0])) else "quoted"
        if _QUOTED_NAMES.search(last_name(node)):
            return "quoted"
        return "message" if self._is_message(node, set()) else "name"

    def words_given(self, node: ast.AST) -> list[ast.Constant]:
        """The bare words, such as "mark", that callers pass for a parameter."""
        values = self._source.local_values(node) if isinstance(node, ast.Name) else []
        given = [
            argument
            for value in values
            if isinstance(value, ast.arg) and value.arg in ("noun", "what", "verb", "thing", "unit", "kind")
            for argument in self._source.arguments(value)
        ]
        return [each for each in given if isinstance(each, ast.Constant) and str(each.value).isalpha()]

    def _is_message(self, node: ast.AST, seen: set[ast.AST]) -> bool:
        if node in seen or len(seen) > 60:
            return False
        seen.add(node)
        name = last_name(node)
        if _MESSAGE_NAMES.search(name) or isinstance(node, ast.ExceptHandler) or self.words_given(node):
            return True
        if _QUOTED_NAMES.search(name):
            return False
        if name == "translatable":
            return True
        match node:
            case ast.Constant(value=str() as text):
                return bool(_WORDS.search(text))
            case ast.JoinedStr(values=parts):
                text = "".join(str(part.value) if isinstance(part, ast.Constant) else "{}" for part in parts)
                if _WORDS.search(text):
                    return True
        return any(self._is_message(origin, seen) for origin in self._origins(node))

    def _origins(self, node: ast.AST) -> list[ast.AST]:
        match node:
            case ast.Name():
                return self._source.values(node)
            case ast.arg():
                return list(self._source.arguments(node))
            case ast.Call(args=given) if last_name(node) in (*_WRAPPERS, *TRANSLATORS, "listed", "message"):
                return list(given)
            case ast.Call(func=ast.Attribute(value=inner, attr=method)) if method in (*_RESHAPING, "get"):
                return [inner]
            case ast.Call() | ast.Attribute():
                return list(self._source.results(node))
            case ast.IfExp(body=first, orelse=second) | ast.BinOp(left=first, right=second):
                return [first, second]
            case ast.JoinedStr(values=many) | ast.BoolOp(values=many) | ast.Dict(values=many):
                return list(many)
            case ast.List(elts=many) | ast.Tuple(elts=many):
                return list(many)
            case ast.GeneratorExp(elt=inner) | ast.ListComp(elt=inner):
                return [inner]
            case ast.FormattedValue(value=inner) | ast.Subscript(value=inner) | ast.Starred(value=inner):
                return [inner]
        return []
