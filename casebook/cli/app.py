"""`casebook app`."""

import threading

import click

from casebook.cli.flags import bank_argument
from casebook.cli.render.terminal import _, say
from casebook.exit_codes import DONE


@click.command("app")
@bank_argument
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any free port.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--shortcut", is_flag=True, help="Leave a launcher to double-click, and serve nothing.")
def command(bank: str | None, port: int, no_browser: bool, shortcut: bool) -> int:
    """Open the web app: check the bank, run, review and add cases in a browser.

    It serves on 127.0.0.1 alone. The first line of output is its address, with the token that lets you in.
    """
    if shortcut:
        from casebook.web.shortcut import leave_shortcut

        say(
            _(
                "To start casebook, double-click {launcher}",
                launcher=leave_shortcut(bank, port)[0],
            )
        )
        return DONE
    import webbrowser

    from casebook.web.server import serve

    def announce(address: str) -> None:
        click.echo(address)
        say(_("casebook is running. To end it, press Ctrl-C here, or Quit in the page."), err=True)
        if not no_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    serve(bank, port, announce)
    return DONE
