"""Telling which format a source is in."""

from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from casebook.bank.bank import quoted
from casebook.bank.importers.detect import TABLE_SUFFIXES, glimpse
from casebook.bank.importers.inspect import QUESTION_FIELDS
from casebook.bank.importers.source import Glimpse, Imported, ImportRequest
from casebook.errors import CasebookError

# In the order that they are tried: a format with keys of its own comes before one with common keys.
_MODULES = {
    "livecodebench": "livecodebench",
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


class Importer(Protocol):
    def recognises(self, glimpse: Glimpse) -> bool: ...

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
    seen = glimpse(source)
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
