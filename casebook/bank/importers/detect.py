"""A cheap first look at a source."""

import zipfile
from itertools import islice
from pathlib import Path

from casebook.bank.headers import column_of
from casebook.bank.importers.records import as_text, opened, read_records
from casebook.bank.importers.source import Glimpse
from casebook.errors import CasebookError
from casebook.sheets.csv_file import read_rows

TABLE_SUFFIXES = (".csv", ".tsv")
YAML_SUFFIXES = (".yaml", ".yml")
_NAMES = 500
_TITLE_ROWS = 10


def glimpse(path: Path) -> Glimpse:
    if path.is_dir():
        levels = (sorted(path.glob(pattern)) for pattern in ("*", "*/*", "*/*/*"))
        entries = islice((entry for level in levels for entry in level), _NAMES)
        return Glimpse(path, names=tuple(entry.relative_to(path).as_posix() for entry in entries))
    if not path.exists():
        raise CasebookError(f"{path} does not exist. Check the path.")
    with opened(path) as stream:
        if stream.read(2) == b"PK":
            with zipfile.ZipFile(stream) as archive:
                shallow_first = sorted(archive.namelist(), key=lambda name: name.count("/"))
            return Glimpse(path, names=tuple(shallow_first[:_NAMES]))
        stream.seek(0)
        text = as_text(stream)
        text.reconfigure(errors="replace")
        start = text.read(2**16).lstrip()
    if path.suffix.lower() in TABLE_SUFFIXES:
        rows = [row for row in read_rows(path) if "".join(row).strip()]
        return Glimpse(path, frozenset(map(str.strip, rows[header_position(rows)] if rows else ())))
    if path.suffix.lower() in YAML_SUFFIXES or not start.startswith(("{", "[")):
        return Glimpse(path)
    first = next(read_records(path), None)
    return Glimpse(path, frozenset(first.fields if first else ()))


def header_position(rows: list[list[str]]) -> int:
    """The first row that names a question or an assertion, else the first with more than a title."""
    top = [[text.strip() for text in row if text.strip()] for row in rows[:_TITLE_ROWS]]
    named = [position for position, row in enumerate(top) if any(map(_is_header, row))]
    wide = [position for position, row in enumerate(top) if len(row) > 1]
    return next(iter([position for position in named if position in wide] or named or wide), 0)


def _is_header(text: str) -> bool:
    return text.startswith("__") or column_of(text) == "user_input"
