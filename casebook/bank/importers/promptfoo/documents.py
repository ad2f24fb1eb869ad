"""A promptfoo file and the files that it refers to, as plain data."""

import json
import re
from itertools import chain
from pathlib import Path
from typing import Any

from casebook.bank.importers.datasets import Unusable
from casebook.bank.importers.records import YAML_SUFFIXES, opened, read_values
from casebook.errors import CasebookError
from casebook.files import MAX_DEPTH, inside, parse_yaml, read_text
from casebook.text import storable

FILE = "file://"
_CODE_SUFFIXES = (".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".py", ".rb", ".sh")
_TEXT_SUFFIXES = (".txt", ".md", ".j2", ".json", ".jsonl", ".csv", ".tsv", ".html", ".xml", *YAML_SUFFIXES)
_MOST_VALUES = 2_000_000
_JSON_SCALAR = re.compile(r"true|false|-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?")


class _Unquoted(str):
    """What YAML would read as a number or a truth value."""


def typed(value: Any) -> Any:
    """With numbers and truth values as such, for a schema or a request's body."""
    if isinstance(value, list):
        return list(map(typed, value))
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    return json.loads(value) if isinstance(value, _Unquoted) else value


def load(path: Path) -> Any:
    if path.suffix.lower() in YAML_SUFFIXES:
        return _load_yaml(path)
    with opened(path) as stream:
        values = [value for _, value in read_values(stream, path.name)]
    return values[0] if len(values) == 1 and isinstance(values[0], dict) else values


def referred(folder: Path, reference: str, also: tuple[str, ...] = ()) -> list[Path]:
    """The text files that a reference names. Only those in `folder` are read, as they go to a model."""
    name = reference.removeprefix(FILE)
    suffix = Path(name.partition(":")[0]).suffix.lower()
    if suffix in _CODE_SUFFIXES:
        raise Unusable(f"{reference} is code, which casebook never runs from a file")
    if suffix not in _TEXT_SUFFIXES + also:
        raise Unusable(f"{reference} does not name a text file on this computer")
    if Path(name).is_absolute() or inside(folder, name) is None:
        raise Unusable(f"{reference} is outside the folder of the file being imported")
    paths = sorted(folder.glob(name)) if "*" in name else [folder / name]
    paths = [path for path in paths if path.is_file() and inside(folder, str(path.absolute()))]
    if not paths:
        raise Unusable(f"{reference} was not found")
    return paths


def _load_yaml(path: Path) -> Any:
    import yaml

    extents: dict[yaml.Node, tuple[int, int]] = {}  # the values in a node, and its depth

    class TextLoader(yaml.SafeLoader):
        """Keeps `007`, `1.10` and `no` as the text that was written."""

        def construct_scalar(self, node: Any) -> Any:
            text = super().construct_scalar(node)
            return _Unquoted(text) if not node.style and _JSON_SCALAR.fullmatch(text) else text

        def compose_node(self, parent: Any, index: Any) -> Any:
            """Measure each node with its aliases written out, which can come to billions of values."""
            is_alias = self.check_event(yaml.AliasEvent)
            node: Any = super().compose_node(parent, index)
            if not is_alias:
                inner = [] if node.id == "scalar" else node.value
                parts = [extents[each] for each in (chain(*inner) if node.id == "mapping" else inner)]
                extents[node] = 1 + sum(size for size, _ in parts), 1 + max((d for _, d in parts), default=0)
            if node not in extents or extents[node][0] > _MOST_VALUES:
                raise CasebookError(f"{path.name} has aliases that repeat without end. Write them out.")
            if extents[node][1] > 2 * MAX_DEPTH:
                raise CasebookError(f"{path.name} has aliases that nest too deeply. Remove some levels.")
            return node

    TextLoader.yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }
    return _as_text(parse_yaml(read_text(path), TextLoader, path.name, "plain"))


def _as_text(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_as_text, value))
    if isinstance(value, dict):
        return {storable(str(key)): _as_text(item) for key, item in value.items()}
    return value if value is None or isinstance(value, _Unquoted) else storable(str(value))
