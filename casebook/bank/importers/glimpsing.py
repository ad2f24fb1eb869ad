"""A cheap first look at a source."""

import zipfile
from itertools import islice
from pathlib import Path

from casebook.bank.importers.records import as_text, opened, read_records
from casebook.bank.importers.source import Glimpse
from casebook.errors import CasebookError
from casebook.sheets.delimited import read_rows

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
    """Which row holds the headers, passing over titles above them, which fill one cell."""
    filled = (sum(bool(text.strip()) for text in row) for row in rows[:_TITLE_ROWS])
    return next((position for position, count in enumerate(filled) if count > 1), 0)
