"""`sync`: the bank as JSON, with its history."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from casebook.analysis.renames import present_ids
from casebook.bank.bank import Bank
from casebook.bank.repeats import doubts_together
from casebook.commands.new_rows import destination_for
from casebook.context import Context, Location
from casebook.errors import CasebookError
from casebook.exit_codes import CommandResult
from casebook.history.case_file import read_stored, write_casefile
from casebook.history.records import RunControls
from casebook.options import LayoutOptions


class SyncResult(CommandResult):
    path: str
    cases: int
    ids_written: int
    warnings: list[str]


class IdsToWrite(CommandResult):
    bank: str
    ids: dict[str, str]  # each id's place
    dry_run: bool = True


def sync(context: Context, out: Location | None, layout: LayoutOptions, *, write_ids: bool) -> SyncResult:
    path = context.output_path(out) if out else context.casefile
    bank = context.accept(context.read_bank(layout))
    pinned = len(destination_for(context, bank).pin_ids()) if write_ids else 0
    with context.history.lock():
        write_cases(context, bank, path)
    return SyncResult(str(path), len(bank.cases), pinned, doubts_together(bank.warnings))


def ids_to_write(context: Context, layout: LayoutOptions) -> IdsToWrite:
    bank = context.accept(context.read_bank(layout))
    ids = destination_for(context, bank).pin_ids(dry_run=True)
    return IdsToWrite(bank.name, {case_id: bank.places[case_id] for case_id in ids})


def write_cases(context: Context, bank: Bank, path: Path | None = None) -> None:
    """The caller holds the history's lock."""
    own = context.casefile
    path = path or own
    # Where the file is itself the bank, its drafts must not be lost.
    is_bank = own.exists() and os.path.isfile(context.location) and own.samefile(context.location)
    if is_bank and not context.is_json and path == own:
        context.notify(f"{own} is the bank itself, so the cases with their history are not written there.")
        return
    cases = bank.cases + bank.drafts if is_bank else bank.cases
    summaries, marks = context.history.summaries(), context.history.marks()
    new_ids = present_ids(bank.cases + bank.drafts, summaries)
    try:
        stored = {} if is_bank else read_stored(own)  # a bank brings its entries itself
        write_casefile(
            path,
            cases,
            stored=stored,
            imported=bank.imported_history,
            summaries=summaries,
            marks=marks,
            new_ids=new_ids,
        )
    except (msgspec.DecodeError, UnicodeDecodeError):
        if path == own:
            aside = own.with_name(f"{own.name}.{os.urandom(3).hex()}.unreadable")
            own.rename(aside)
            context.notify(
                f"{own} could not be read, so it was written again from history. The old one is {aside.name}."
            )
        write_casefile(
            path,
            cases,
            stored={},
            imported=bank.imported_history,
            summaries=summaries,
            marks=marks,
            new_ids=new_ids,
        )


def bank_if_valid(context: Context, like: RunControls | None = None) -> Bank | None:
    """For commands that do their job from history, whatever has become of the bank.

    `like` has it read with the `--tab` and `--map` that a run was given.
    """
    with suppress(CasebookError):
        if not (bank := context.read_bank(like.options(LayoutOptions) if like else None)).errors:
            return bank
    context.notify(
        f"{context.casefile} was not brought up to date, as the bank cannot be read. Try `casebook sync`."
    )
    return None
