"""`sync`: the bank as JSON, with its history."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from casebook.bank.bank import Bank
from casebook.context import Context, Location
from casebook.errors import CasebookError
from casebook.history.case_file import read_stored, write_casefile
from casebook.settings import Names, names


class SyncResult(Struct):
    path: str
    cases: int
    ids_written: int
    warnings: list[str]


def sync(
    context: Context,
    out: Location | None = None,
    *,
    write_ids: bool = False,
    tab: Names | None = None,
    map: Mapping[str, str] | None = None,
) -> SyncResult:
    """Write the bank as JSON. `write_ids` first pins, in the sheet, the ids of rows that have none."""
    path = context.output_path(out) if out else context.casefile
    tabs = names(tab)
    bank = context.accept(context.read_bank(tabs, map))
    pinned = 0
    if write_ids:
        from casebook.commands import capture as growing

        pinned = growing.write_ids(context, tab=tabs, map=map)
    with context.history.lock():
        write_cases(context, bank, path)
    return SyncResult(str(path), len(bank.cases), pinned, bank.warnings)


def write_cases(context: Context, bank: Bank, path: Path | None = None) -> None:
    """The caller holds the history's lock."""
    own = context.casefile
    path = path or own
    # Where the file is itself the bank, its drafts must not be lost.
    is_bank = context.is_json and own.exists() and own.samefile(context.location)
    cases = bank.cases + bank.drafts if is_bank else bank.cases
    summaries, marks = context.history.summaries(), context.history.marks()
    try:
        stored = {} if is_bank else read_stored(own)  # a bank brings its entries itself
        write_casefile(
            path, cases, stored=stored, imported=bank.imported_history, summaries=summaries, marks=marks
        )
    except (msgspec.DecodeError, UnicodeDecodeError):
        if path == own:
            aside = own.with_name(f"{own.name}.{os.urandom(3).hex()}.unreadable")
            own.rename(aside)
            context.notify(
                f"{own} could not be read, so it was written again from history. The old one is {aside.name}."
            )
        write_casefile(
            path, cases, stored={}, imported=bank.imported_history, summaries=summaries, marks=marks
        )


def bank_if_sound(context: Context) -> Bank | None:
    """For commands that do their job from history, whatever has become of the bank."""
    with suppress(CasebookError):
        if not (bank := context.read_bank()).errors:
            return bank
    context.notify(
        f"{context.casefile} was not brought up to date, as the bank cannot be read. Try `casebook sync`."
    )
    return None
