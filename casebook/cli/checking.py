"""`check` and `sync`."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

from casebook.cli.common import (
    bank_argument,
    json_option,
    open_context,
    print_json,
    reading_options,
    say,
    selection_options,
)
from casebook.cli.options import bound_options, judge_options, sandbox_option
from casebook.cli.render.progress import progress_shown

if TYPE_CHECKING:
    from casebook.audit.case_health import CaseHealth
    from casebook.audit.deep_check.result import DeepCheck
    from casebook.bank.coverage import Share
    from casebook.commands.capture import IdsToWrite
    from casebook.commands.check import CheckResult


@click.command("check")
@bank_argument
@reading_options
@click.option("--deep", is_flag=True, help="Try each case: its right answers must pass, its wrong ones fail.")
@judge_options
@selection_options
@sandbox_option
@bound_options
@json_option
def check_command(bank: str | None, as_json: bool, **options: Any) -> int:
    """List every problem in the bank, by tab and cell.

    No model is called, unless --deep has a judge. The options from --judge to --max-cost go with --deep,
    which records nothing, and so cannot be resumed.
    """
    from casebook.commands import check as checking

    with progress_shown() if options["deep"] else nullcontext() as watch:
        checked = checking.check(open_context(bank, watch), **options)
    for error in checked.errors:
        say(f"Error: {error}", fg="red", err=True)
    for warning in checked.warnings:
        say(f"Warning: {warning}", fg="yellow", err=True)
    (print_json if as_json else _print_checked)(checked)
    return checked.exit_code


@click.command("sync")
@bank_argument
@click.option("--out", metavar="FILE", help="The file to write. Default: cases/<bank>.json in the workspace.")
@click.option("--write-ids", is_flag=True, help="Write ids into the rows of the sheet that have none.")
@click.option("--dry-run", is_flag=True, help="With --write-ids: show the rows and ids, and write nothing.")
@reading_options
@json_option
def sync_command(bank: str | None, dry_run: bool, as_json: bool, **options: Any) -> None:
    """Write the bank as JSON, with each case's history."""
    from casebook.commands import sync as syncing
    from casebook.errors import CasebookError
    from casebook.text import counted

    if dry_run:
        from casebook.commands.capture import ids_to_write

        if not options["write_ids"]:
            raise CasebookError("--dry-run shows the ids that --write-ids would write. Add --write-ids.")
        found = ids_to_write(open_context(bank), tab=options["tab"], map=options["map"])
        (print_json if as_json else _print_ids)(found)
        return
    synced = syncing.sync(open_context(bank), **options)
    if as_json:
        print_json(synced)
        return
    if options["write_ids"]:
        say(f"Wrote {counted(synced.ids_written, 'id')} into the bank.")
    say(f"Wrote {counted(synced.cases, 'case')} to {synced.path}.")


def _print_ids(found: "IdsToWrite") -> None:
    from casebook.text import counted

    say(f"Would write {counted(len(found.ids), 'id')} into {found.bank}.", bold=True)
    for case_id, place in found.ids.items():
        say(f"  {case_id}  {place}")


def _print_checked(checked: "CheckResult") -> None:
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
    _print_health(checked.health)
    if checked.deep:
        _print_deep(checked.deep)


def _print_health(health: "CaseHealth") -> None:
    from casebook.text import counted

    groups = [
        ("Solved", health.solved, "Every model passes. Add harder cases beside them."),
        ("Suspect", health.suspect, "No model has passed. Read the answers, or try --deep."),
        (
            "Flaky",
            health.flaky,
            "Both passed and failed with nothing changed. Sharpen the rules, or use --repeat.",
        ),
    ]
    if any(ids for _, ids, _ in groups):
        say(f"\nFrom {counted(health.runs, 'run')} of {counted(health.models, 'model')}:", bold=True)
    for title, ids, advice in groups:
        if ids:
            say(f"  {title} ({len(ids):,}): {_listed(ids)}\n    {advice}")


def _print_deep(deep: "DeepCheck") -> None:
    from casebook.reports.sentences import dollars

    judging = f"judged by {', '.join(deep.judges)}" if deep.judges else "with no judge"
    cost = f" for {dollars(deep.judge_cost_usd)}" if deep.judge_cost_usd else ""
    counts = f"{len(deep.sound):,} sound, {len(deep.broken):,} broken, {len(deep.not_tried):,} not tried"
    say(f"\nDeep check, {judging}{cost}: {counts}.", bold=True)
    if deep.broken:
        say(f"  Broken ({len(deep.broken):,}): {_listed(deep.broken)}")
    by_reason: dict[str, list[str]] = {}
    for each in deep.not_tried:
        by_reason.setdefault(each.reason, []).append(each.id)
    for reason, ids in by_reason.items():
        say(f"  Not tried ({len(ids):,}): {_listed(ids)}\n    {reason}")


def _listed(ids: Sequence[str], shown: int = 20) -> str:
    more = f" and {len(ids) - shown:,} more, which --json lists" if len(ids) > shown else ""
    return ", ".join(ids[:shown]) + more


def _print_shares(title: str, shares: "Sequence[Share]") -> None:
    from casebook.text import excerpt

    if any(share.name and share.cases for share in shares):
        parts = [
            f"{share.name or 'none'} {share.cases:,} ({share.share:.0%}"
            + (")" if share.target is None else f", target {share.target:.0%})")
            for share in shares
        ]
        say(f"{title}: {excerpt(', '.join(parts), 600)}")
