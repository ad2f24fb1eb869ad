"""The messages in Python: those given to a translator, and all other prose that people can come to read."""

import ast
import inspect
import re
from collections.abc import Iterator
from typing import NamedTuple

from casebook.i18n.extraction.not_messages import is_left_out
from casebook.i18n.extraction.source import Source, last_name
from casebook.i18n.extraction.values import TRANSLATORS, Kind, kind_by_name
from casebook.i18n.extraction.wordings import Wordings, is_text
from casebook.i18n.template import Template

# Their texts are looked for or run, and never shown.
_READERS = re.compile(
    "compile|search|(full)?match|sub|find(all|iter)?|r?split|r?partition|(start|end)swith|remove(pre|suf)fix"
    "|[lr]?strip|replace|index|count|str[fp]time|encode|write_text|filterwarnings|debug"
    "|TypeVar|cast|Meta|Message|Tool|(Assertion|Type|Runtime)Error"
)
_CODE = re.compile(
    r"[\u4e00-\u9fff]|\(\?[:i=!<P]|\\[bsdwS]|^<|\w=\"|/>|\bxmlns|^#!|^(def|import|from \w+ import) "
    r"|&&|\|\||-src |\$[@1P]|^\[casebook |^-m |^127\.|^command -v |^[a-z]+ --[-a-z]+$"
    r"|^(Bearer|Basic|casebook|git|sudo|pip|docker|export|cd) [-\w {}/.=…#\[\]]*$"
)
_PROSE = re.compile(r"(?<![-\w/.])[A-Za-z']{2,}[,.:;]? |(?: |^\()[A-Za-z']{2,}(?![-\w/=])|^[A-Z][a-z]+\.$")


class Found(NamedTuple):
    english: tuple[str, ...]  # one form, or the singular and the plural
    kinds: dict[str, Kind]


def is_prose(template: str) -> bool:
    text = "0".join(Template(template).literals).strip()
    if _CODE.search(text) and not re.search(r"[a-z]{2} [a-z]+ [a-z]+\b.*[.?]$", text):
        return False
    return bool(_PROSE.search(text)) and bool(re.search("[a-z]{2}", text))


def is_translator(node: ast.AST) -> bool:
    return last_name(node) in TRANSLATORS or (isinstance(node, ast.Name) and node.id == "self")


class PythonMessages:
    def __init__(self, source: Source) -> None:
        self._source, self._wordings = source, Wordings(source)

    def of(self, file: str) -> Iterator[Found]:
        tree, taken = self._source.trees[file], set[ast.AST]()
        nodes = list(ast.walk(tree))
        for node in nodes:
            if isinstance(node, ast.Call):
                yield from self._declared(node, taken, file)
            elif isinstance(node, ast.FunctionDef) and {"command", "group"} & set(
                map(last_name, node.decorator_list)
            ):
                for paragraph in inspect.cleandoc(ast.get_docstring(node) or "").split("\n\n"):
                    yield Found((_escaped(" ".join(paragraph.split())),), {})
        texts = [node for node in nodes if isinstance(node, ast.expr) and is_text(node)]
        # What a name is set to comes last, as the sentences that use the name may take it in.
        for node in sorted(texts, key=self._assigned_order):
            if node not in taken and self._is_shown(node, file):
                yield from self._prose(node, taken)

    def _assigned_order(self, node: ast.AST) -> int:
        while is_text(node) or isinstance(node, ast.FormattedValue | ast.Tuple):
            node = self._source.parent[node]
        return 10**6 - node.lineno if isinstance(node, ast.Assign) else 0

    def _declared(self, call: ast.Call, taken: set[ast.AST], file: str) -> Iterator[Found]:
        name, function = last_name(call), call.func
        literal = [each for each in call.args if isinstance(each, ast.Constant) and is_text(each)]
        texts = tuple(str(each.value) for each in literal)
        if name == "counted" and len(call.args) > 1 and not file.startswith("casebook/i18n/"):
            nouns = texts[:1] or [str(each.value) for each in self._wordings.kinds.words_given(call.args[1])]
            for noun in nouns:
                yield Found((f"{{n:,}} {noun}", f"{{n:,}} {texts[1] if texts[1:] else noun + 's'}"), {})
        elif (
            not texts
            or call.args[0] is not literal[0]
            or (name == "say" and (file.startswith("casebook/cli/") or is_left_out(file, ())))
        ):
            return
        elif name == "translatable":
            yield Found(texts, {each: kind_by_name(each) for each in Template(texts[0]).names})
        elif is_translator(function) or (name == "plural" and len(texts) == 2):
            kinds = {each.arg: self._wordings.kinds.of(each.value) for each in call.keywords if each.arg}
            yield Found(texts[: 1 + (name == "plural")], kinds)
        else:
            return
        taken.update(literal)

    def _is_shown(self, node: ast.AST, file: str) -> bool:
        parent = self._source.parent[node]
        if isinstance(parent, ast.Expr | ast.Compare | ast.MatchValue | ast.Set | ast.Subscript):
            return False
        if isinstance(parent, ast.Dict) and node in parent.keys:
            return False
        if isinstance(parent, ast.FormattedValue) and node is parent.format_spec:
            return False
        owners, is_direct = list[str](), True
        while not isinstance(node, ast.Module):
            node, child = self._source.parent[node], node
            if child in (getattr(node, "annotation", None), getattr(node, "returns", None)) and is_direct:
                return False
            if isinstance(node, ast.keyword) and node.arg in ("metavar", "pattern", "tag"):
                return False
            if is_direct and isinstance(node, ast.Call | ast.Compare):
                if isinstance(node, ast.Compare) or (
                    _READERS.fullmatch(last_name(node)) and not _is_copy(node)
                ):
                    return False
                is_direct = False
            if isinstance(node, ast.Assign | ast.AnnAssign):
                owners += map(last_name, node.targets if isinstance(node, ast.Assign) else [node.target])
            owners.append(getattr(node, "name", ""))
        return not is_left_out(file, owners)

    def _prose(self, node: ast.expr, taken: set[ast.AST]) -> Iterator[Found]:
        wordings, used = self._wordings.of(node)
        taken |= used
        for wording in wordings:
            if is_prose(wording.text):
                yield Found((wording.text.strip(),), wording.kinds)
                for slot in wording.slots.values():
                    for word in self._wordings.kinds.words_given(slot.value):
                        yield Found((str(word.value),), {})


def _is_copy(call: ast.Call) -> bool:
    """A struct's `replace`, and not a string's."""
    return last_name(call) == "replace" and bool(call.keywords)


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
