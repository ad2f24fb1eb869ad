"""The options that say how answers are got: one reply, a repair loop or an agent."""

import click

from casebook.cli.common import together
from casebook.cli.options import COUNT, POSITIVE

mode_options = together(
    click.option(
        "--mode",
        type=click.Choice(["model", "repair", "agent"]),
        help="One reply (the default), retries with feedback from visible tests, or a tool loop.",
    ),
    click.option("--attempts", type=COUNT, metavar="N", help="Replies to a case in repair mode. Default: 3."),
    click.option("--agent", metavar="NAME", help="An outside agent of casebook.toml. Implies agent mode."),
    click.option(
        "--budget-steps", type=COUNT, metavar="N", help="An agent's replies to a case. Default: 30."
    ),
    click.option("--budget-cost", type=POSITIVE, metavar="USD", help="What an agent may spend on a case."),
    click.option(
        "--budget-seconds", type=POSITIVE, metavar="SECONDS", help="An agent's time for a case. Default: 900."
    ),
    click.option(
        "--allow-unconfined",
        is_flag=True,
        default=None,
        help="Let an agent with confined = false run on this machine. The run is labelled unblinded.",
    ),
)
