"""`casebook doctor`."""

from typing import TYPE_CHECKING, Any

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, flags, json_flag
from casebook.cli.render.terminal import _, columns_in, padded, show, styled
from casebook.options import EndpointOptions

if TYPE_CHECKING:
    from casebook.commands.doctor import Diagnosis


@click.command("doctor")
@bank_argument
@click.option("--model", multiple=True, metavar="NAME", help="Make one tiny call to this model. Repeatable.")
@flags(EndpointOptions)
@json_flag
def command(bank: str | None, as_json: bool, model: tuple[str, ...], **options: Any) -> int:
    """Show what works here, and how to mend the rest."""
    return show(workspace(bank).doctor(model=list(model) or None, **options), as_json, _print_diagnosis)


def _print_diagnosis(diagnosis: "Diagnosis") -> None:
    names = [_.message(check.name) for check in diagnosis.checks]
    width = max(map(columns_in, names))
    for name, check in zip(names, diagnosis.checks, strict=True):
        sign = styled(padded(_("yes") if check.ok else _("no"), 3), fg="green" if check.ok else "yellow")
        click.echo(f"{sign}  {styled(f'{padded(name, width)}  {_.message(check.detail)}')}")
