"""The statements in a file of LiveCodeBench Pro's data set."""

from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec import Struct

from casebook.bank.importers.fields import text_of
from casebook.bank.importers.records import records_of
from casebook.errors import CasebookError
from casebook.text import storable

FIELDS = frozenset({"problem_id", "problem_statement"})
_SUFFIXES = (".jsonl", ".json", ".csv", ".parquet")


class ProStatement(Struct, frozen=True):
    text: str
    title: str
    difficulty: str
    platform: str


def read_statements(path: Path) -> dict[str, ProStatement]:
    """By problem id. A problem that is in several splits counts once."""
    found: dict[str, ProStatement] = {}
    for record in _records(path):
        if not FIELDS.issubset(record):
            raise CasebookError(
                f"{path} has no problem_id and problem_statement. Name LiveCodeBench Pro's data set."
            )
        keys = ("problem_statement", "problem_title", "difficulty", "platform")
        texts = (storable(text_of(record.get(key))).strip() for key in keys)
        found.setdefault(text_of(record["problem_id"]).strip(), ProStatement(*texts))
    return found


def statements_in(folder: Path) -> dict[str, ProStatement]:
    """Of the data set's files that lie in a folder of zips."""
    found: dict[str, ProStatement] = {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if path.suffix.lower() in _SUFFIXES and path.is_file():
            with suppress(CasebookError):  # it is some other file
                found = read_statements(path) | found
    return found


def _records(path: Path) -> Iterable[dict[str, Any]]:
    if path.suffix.lower() != ".parquet":
        return (record.fields for record in records_of(path))
    try:
        return list(import_module("pyarrow.parquet").read_table(path).to_pylist())
    except ImportError as error:
        raise CasebookError(
            f"{path} is a Parquet file. Run `pip install pyarrow`, or save it as JSON Lines."
        ) from error
    except (OSError, ValueError) as error:
        raise CasebookError(f"{path} cannot be read: {error}. Download it again.") from error
