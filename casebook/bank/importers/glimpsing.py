"""A cheap first look at a source."""

import csv
import zipfile
from itertools import islice
from pathlib import Path

from casebook.bank.importers.records import as_text, opened, read_records
from casebook.bank.importers.source import Glimpse
from casebook.errors import CasebookError

TABLE_SUFFIXES = (".csv", ".tsv")
YAML_SUFFIXES = (".yaml", ".yml")
_NAMES = 500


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
        line = start.partition("\n")[0]
        headers = next(csv.reader([line], delimiter=max(",\t;", key=line.count)), [])
        return Glimpse(path, frozenset(header.strip() for header in headers))
    if path.suffix.lower() in YAML_SUFFIXES or not start.startswith(("{", "[")):
        return Glimpse(path)
    first = next(read_records(path), None)
    return Glimpse(path, frozenset(first.fields if first else ()))
