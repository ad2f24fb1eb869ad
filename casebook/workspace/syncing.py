"""`sync`: the bank as JSON, with its history."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from casebook.bank.contents import Bank
from casebook.errors import CasebookError
from casebook.history.casefile import read_stored, write_casefile
from casebook.settings import Names, names
from casebook.workspace.home import Home, Location


class Synced(Struct):
    path: str
    cases: int
    ids_written: int
    warnings: list[str]


def sync(
    home: Home,
    out: Location | None = None,
    *,
    write_ids: bool = False,
    tab: Names | None = None,
    map: Mapping[str, str] | None = None,
) -> Synced:
    """Write the bank as JSON. `write_ids` first pins, in the sheet, the ids of rows that have none."""
    path = home.output_path(out) if out else home.casefile
    tabs = names(tab)
    bank = home.accept(home.read_bank(tabs, map))
    pinned = 0
    if write_ids:
        from casebook.workspace import growing

        pinned = growing.write_ids(home, tab=tabs, map=map)
    with home.history.lock():
        write_cases(home, bank, path)
    return Synced(str(path), len(bank.cases), pinned, bank.warnings)


def write_cases(home: Home, bank: Bank, path: Path | None = None) -> None:
    """The caller holds the history's lock."""
    own = home.casefile
    path = path or own
    # Where the file is itself the bank, its drafts must not be lost.
    is_bank = home.is_json and own.exists() and own.samefile(home.location)
    cases = bank.cases + bank.drafts if is_bank else bank.cases
    outlines, marks = home.history.outlines(), home.history.marks()
    try:
        stored = {} if is_bank else read_stored(own)  # a bank brings its entries itself
        write_casefile(path, cases, stored=stored, brought=bank.brought, outlines=outlines, marks=marks)
    except (msgspec.DecodeError, UnicodeDecodeError):
        if path == own:
            aside = own.with_name(f"{own.name}.{os.urandom(3).hex()}.unreadable")
            own.rename(aside)
            home.notify(
                f"{own} could not be read, so it was written again from history. The old one is {aside.name}."
            )
        write_casefile(path, cases, stored={}, brought=bank.brought, outlines=outlines, marks=marks)


def bank_if_sound(home: Home) -> Bank | None:
    """For commands that do their job from history, whatever has become of the bank."""
    with suppress(CasebookError):
        if not (bank := home.read_bank()).errors:
            return bank
    home.notify(
        f"{home.casefile} was not brought up to date, as the bank cannot be read. Try `casebook sync`."
    )
    return None
