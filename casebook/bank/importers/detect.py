"""Telling which format a source is in."""

import zipfile
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Protocol, cast

from casebook.bank.bank import quoted
from casebook.bank.importers.inspect import QUESTION_FIELDS
from casebook.bank.importers.records import (
    TABLE_SUFFIXES,
    YAML_SUFFIXES,
    as_text,
    header_position,
    opened,
    read_records,
)
from casebook.bank.importers.source import Imported, ImportRequest, Preview
from casebook.errors import CasebookError
from casebook.sheets.csv_file import read_rows

# In the order that they are tried: a format with keys of its own comes before one with common keys.
_MODULES = {
    "livecodebench": "livecodebench",
    "livecodebenchpro": "livecodebench_pro",
    "swebench": "swebench",
    "humaneval": "humaneval",
    "mbpp": "mbpp",
    "healthbench": "healthbench",
    "mtbench": "mtbench",
    "openbench": "openbench",
    "packages": "packages",
    "promptfoo": "promptfoo.importer",
    "inspect": "inspect",
    "deepeval": "deepeval",
    "casebook": "casebook_bank",
}
_NAMES = 500


class Importer(Protocol):
    def recognises(self, preview: Preview) -> bool: ...

    def read(self, request: ImportRequest) -> Imported: ...


def importer_for(source: Path, named: str | None = None, *, mapped: bool = False) -> tuple[str, Importer]:
    """The format's name and its importer. `mapped` says that --map explains some headers."""
    if named is not None:
        name = named.lower().replace("-", "").replace("_", "")
        if name not in _MODULES:
            raise CasebookError(f'--format is "{named}". Choose from {", ".join(sorted(_MODULES))}.')
        if not source.exists():
            raise CasebookError(f"{source} does not exist. Check the path.")
        return name, _load(name)
    seen = preview(source)
    for name in _MODULES:
        if (importer := _load(name)).recognises(seen):
            return name, importer
    if mapped and source.suffix.lower() in TABLE_SUFFIXES:
        return "casebook", _load("casebook")
    if not seen.keys.isdisjoint(QUESTION_FIELDS):
        return "inspect", _load("inspect")
    if (
        not seen.keys.isdisjoint({"mapping", "chat_messages", "messages", "role"})
        or "conversations.json" in seen.names
    ):
        raise CasebookError(f"{source} holds conversations. Add them with `casebook capture --from`.")
    fields = f" Its fields are {quoted(sorted(seen.keys), 12)}." if seen.keys else ""
    raise CasebookError(
        f"{source} is in no format that casebook knows.{fields} Name the question `input` and the answer "
        f"`target`, or give --format, one of {', '.join(sorted(_MODULES))}."
    )


def _load(name: str) -> Importer:
    return cast(Importer, import_module(f"{__package__}.{_MODULES[name]}"))


def preview(path: Path) -> Preview:
    if path.is_dir():
        levels = (sorted(path.glob(pattern)) for pattern in ("*", "*/*", "*/*/*"))
        entries = islice((entry for level in levels for entry in level), _NAMES)
        return Preview(path, names=tuple(entry.relative_to(path).as_posix() for entry in entries))
    if not path.exists():
        raise CasebookError(f"{path} does not exist. Check the path.")
    with opened(path) as stream:
        if stream.read(2) == b"PK":
            with zipfile.ZipFile(stream) as archive:
                shallow_first = sorted(archive.namelist(), key=lambda name: name.count("/"))
            return Preview(path, names=tuple(shallow_first[:_NAMES]))
        stream.seek(0)
        text = as_text(stream)
        text.reconfigure(errors="replace")
        start = text.read(2**16).lstrip()
    if path.suffix.lower() in TABLE_SUFFIXES:
        rows = [row for row in read_rows(path) if "".join(row).strip()]
        return Preview(path, frozenset(map(str.strip, rows[header_position(rows)] if rows else ())))
    if path.suffix.lower() in YAML_SUFFIXES or not start.startswith(("{", "[")):
        return Preview(path)
    first = next(read_records(path), None)
    return Preview(path, frozenset(first.fields if first else ()))
