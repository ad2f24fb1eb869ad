"""`compare`."""

from typing import Any

import click

from casebook.cli.common import bank_argument, json_option, open_context, print_json, run_option
from casebook.cli.options import COUNT, bound_options, cluster_option, gate_options
from casebook.cli.render.progress import progress_shown


@click.command("compare")
@bank_argument
@run_option
@gate_options
@click.option("--markdown", metavar="FILE", help="Write a summary for a pull request.")
@click.option("--junit", metavar="FILE", help="Write the run's results as JUnit XML.")
@click.option(
    "--confirm", type=COUNT, metavar="N", help="Ask each flipped case N more times under both runs' settings."
)
@bound_options
@cluster_option
@json_option
def compare_command(bank: str | None, as_json: bool, **options: Any) -> int:
    """Show what flipped between two runs, and why.

    Only --confirm makes calls. It keeps its samples, so the same command again asks only for what is missing.
    """
    from casebook.cli.render.comparison import print_comparison
    from casebook.commands.compare import compare_with_exit_code

    given = {name: value for name, value in options.items() if value is not None}
    with progress_shown() as watch:
        comparison, code = compare_with_exit_code(open_context(bank, watch), **given)
    (print_json if as_json else print_comparison)(comparison)
    return code
