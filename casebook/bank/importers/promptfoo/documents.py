"""A promptfoo file and the files that it refers to, as plain data."""

from pathlib import Path
from typing import Any

from casebook.bank.importers.datasets import Unusable
from casebook.bank.importers.detect import YAML_SUFFIXES
from casebook.bank.importers.records import opened, read_values
from casebook.errors import CasebookError
from casebook.files import inside, read_text
from casebook.text import storable

FILE = "file://"
_CODE_SUFFIXES = (".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".py", ".rb", ".sh")
_TEXT_SUFFIXES = (".txt", ".md", ".j2", ".json", ".jsonl", ".csv", ".tsv", ".html", ".xml", *YAML_SUFFIXES)
_MOST_VALUES = 2_000_000


def load(path: Path) -> Any:
    if path.suffix.lower() in YAML_SUFFIXES:
        return _load_yaml(path)
    with opened(path) as stream:
        values = [value for _, value in read_values(stream, path.name)]
    return values[0] if len(values) == 1 and isinstance(values[0], dict) else values


def referred(folder: Path, reference: str) -> list[Path]:
    """The text files that a reference names. Only those in `folder` are read, as they go to a model."""
    name = reference.removeprefix(FILE)
    suffix = Path(name.partition(":")[0]).suffix.lower()
    if suffix in _CODE_SUFFIXES:
        raise Unusable(f"{reference} is code, which casebook never runs from a file")
    if suffix not in _TEXT_SUFFIXES:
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

    class TextLoader(yaml.SafeLoader):
        """Keeps `007`, `1.10` and `no` as the text that was written."""

    TextLoader.yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }
    try:
        return _expanded(yaml.load(read_text(path), TextLoader), [_MOST_VALUES])
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise CasebookError(f"{path.name}{line} is not plain YAML: {error.problem}. Mend it.") from error
    except (yaml.YAMLError, ValueError) as error:
        raise CasebookError(f"{path.name} is not plain YAML: {' '.join(str(error).split())}.") from error
    except (RecursionError, OverflowError) as error:
        raise CasebookError(f"{path.name} has aliases that repeat without end. Write them out.") from error


def _expanded(value: Any, allowance: list[int]) -> Any:
    """Write out aliases. A few lines of them can stand for billions of values, hence the allowance."""
    allowance[0] -= 1
    if allowance[0] < 0:
        raise OverflowError
    if isinstance(value, list):
        return [_expanded(item, allowance) for item in value]
    if isinstance(value, dict):
        return {storable(str(key)): _expanded(item, allowance) for key, item in value.items()}
    return value if value is None else storable(str(value))
