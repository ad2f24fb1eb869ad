"""`check` and `sync`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from casebook.cli.common import bank_argument, json_option, open_home, print_json, reading_options, say

if TYPE_CHECKING:
    from casebook.bank.spread import Share
    from casebook.workspace.checking import Checked


@click.command("check")
@bank_argument
@reading_options
@json_option
def check_command(bank: str | None, as_json: bool, **options: Any) -> int:
    """List every problem in the bank, by tab and cell."""
    from casebook.workspace import checking

    checked = checking.check(open_home(bank), **options)
    for error in checked.errors:
        say(f"Error: {error}", fg="red", err=True)
    for warning in checked.warnings:
        say(f"Warning: {warning}", fg="yellow", err=True)
    (print_json if as_json else _print_checked)(checked)
    return 2 if checked.errors else 0


@click.command("sync")
@bank_argument
@click.option("--out", metavar="FILE", help="Default: cases/<bank>.json in the workspace.")
@click.option("--write-ids", is_flag=True, help="Write ids into the rows of the sheet that have none.")
@reading_options
@json_option
def sync_command(bank: str | None, as_json: bool, **options: Any) -> None:
    """Write the bank as JSON, with each case's history."""
    from casebook.text import counted
    from casebook.workspace import syncing

    synced = syncing.sync(open_home(bank), **options)
    if as_json:
        print_json(synced)
        return
    if options["write_ids"]:
        say(f"Wrote {counted(synced.ids_written, 'id')} into the bank.")
    say(f"Wrote {counted(synced.cases, 'case')} to {synced.path}.")


def _print_checked(checked: "Checked") -> None:
    from casebook.text import counted

    counts = [
        counted(checked.cases, "case") + ("" if checked.errors else " ready to run"),
        checked.disabled and f"{checked.disabled:,} switched off",
        checked.drafts and counted(checked.drafts, "draft"),
        counted(len(checked.errors), "error"),
        counted(len(checked.warnings), "warning"),
    ]
    say(f"{checked.bank}: {', '.join(count for count in counts if isinstance(count, str))}.", bold=True)
    if not checked.errors:
        _print_shares("Domains", checked.spread.domains)
        _print_shares("Categories", checked.spread.categories)
        for advice in checked.spread.advice:
            say(f"  {advice}")


def _print_shares(title: str, shares: "Sequence[Share]") -> None:
    from casebook.text import excerpt

    if any(share.name and share.cases for share in shares):
        parts = [
            f"{share.name or 'none'} {share.cases:,} ({share.share:.0%}"
            + (")" if share.target is None else f", target {share.target:.0%})")
            for share in shares
        ]
        say(f"{title}: {excerpt(', '.join(parts), 600)}")
