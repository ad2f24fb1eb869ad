"""`casebook connect`."""

import sys
from typing import TYPE_CHECKING, Any

import click

from casebook.cli.common import workspace
from casebook.cli.flags import json_flag
from casebook.cli.render.terminal import _, say, show, styled

if TYPE_CHECKING:
    from casebook.commands.connect import ConnectResult


@click.command("connect")
@click.argument("name")
@click.option("--curl", metavar="COMMAND", help="A curl command that asks the app. Default: standard input.")
@click.option("--question", metavar="TEXT", help="The question in that command, if casebook picks wrongly.")
@click.option("--kind", type=click.Choice(["dify", "coze", "fastgpt", "ragflow"]), help="The app's builder.")
@click.option("--url", metavar="URL", help="The builder's address.")
@click.option("--api-key-env", metavar="VARIABLE", help="What holds the builder's key. Default: NAME_KEY.")
@click.option("--bot-id", metavar="ID", help="Coze's bot.")
@click.option("--chat-id", metavar="ID", help="RAGFlow's chat assistant.")
@click.option("--input", metavar="NAME", help="A Dify workflow's input for the question. Default: query.")
@click.option("--output", metavar="NAME", help="A Dify workflow's output that is the answer.")
@click.option("--yes", is_flag=True, help="Send one harmless question without asking first.")
@click.option("--no-send", is_flag=True, help="Send nothing, and so propose no paths.")
@click.option("--replace", is_flag=True, help="Replace the table of that name.")
@click.option("--dry-run", is_flag=True, help="Show the table, and write nothing.")
@json_flag
def command(name: str, yes: bool, no_send: bool, dry_run: bool, as_json: bool, **options: Any) -> int:
    """Describe your own app in casebook.toml, from a curl command or a builder's address.

    Secrets are left out of the file, and named as environment variables.
    """
    from casebook.commands.connect import GREETING

    if options["curl"] == "-" or not (options["curl"] or options["kind"] or options["url"]):
        options["curl"] = _pasted()
    here, send = workspace(None), yes and not no_send
    if not (yes or no_send):
        address = here.connect(name, dry_run=True, **options).table["url"]
        send = _agrees(
            _('Send "{greeting}" to {address}, to see its reply?', greeting=GREETING, address=address)
        )
    return show(here.connect(name, send=send, dry_run=dry_run, **options), as_json, _print)


def _pasted() -> str:
    """Up to the command's end and no further, since the answer to the next question follows it."""
    from casebook.targets.apps.setup.curl import is_whole

    if sys.stdin.isatty():
        say(_("Paste a curl command that asks your app a question, then press Enter."), err=True)
    text = ""
    while not is_whole(text) and (line := sys.stdin.readline()):
        text += line
    return text


def _agrees(question: str) -> bool:
    """No answer at all, as in a script, is a no."""
    click.echo(styled(f"{question} [y/N] "), nl=False, err=True)
    answer = sys.stdin.readline()
    if not sys.stdin.isatty():
        say(err=True)
    return answer.strip().lower() in ("y", "yes", "是")


def _print(result: "ConnectResult") -> None:
    from casebook.commands.connect import as_toml

    if result.reply is not None:
        say(_("It replied:"), bold=True)
        say(f"{result.reply.strip()}\n")
        say(_("casebook takes this as the answer:"), bold=True)
        say(f"{result.answer}\n")
    say(_("Written to casebook.toml:") if result.written else _("Not written:"), bold=True)
    say(f"[apps.{result.name}]")
    for key, value in result.table.items():
        say(f"{key} = {as_toml(value).as_string()}")
    if result.variables:
        say("\n" + _("Secrets stay out of the file. Before a run, set:"), bold=True)
    for variable, holds in result.variables.items():
        say(f"  export {variable}=…  # {_.message(holds)}")
    if result.written:
        say("\n" + _("Then: casebook run --model {name}", name=result.name))
