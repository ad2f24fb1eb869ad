"""`compare`."""

from typing import Any

import click

from casebook.cli.common import bank_argument, json_option, open_home, print_json, run_option
from casebook.cli.options import gate_options


@click.command("compare")
@bank_argument
@run_option
@gate_options
@json_option
def compare_command(bank: str | None, as_json: bool, **options: Any) -> int:
    """Show what flipped between two runs, and why."""
    from casebook.cli.flips import print_comparison
    from casebook.workspace import comparing

    given = {name: value for name, value in options.items() if value is not None}
    comparison = comparing.compare(open_home(bank), **given)
    (print_json if as_json else print_comparison)(comparison)
    return 1 if comparison.gate_failures else 0
