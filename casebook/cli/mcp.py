"""`casebook mcp`."""

from importlib.util import find_spec

import click

from casebook.cli.flags import bank_argument
from casebook.errors import CasebookError
from casebook.exit_codes import DONE


@click.command("mcp")
@bank_argument
def command(bank: str | None) -> int:
    """Serve the bank to an AI assistant, by the Model Context Protocol on stdio."""
    if not find_spec("mcp") or not find_spec("mcp.server.mcpserver"):
        raise CasebookError(
            "`casebook mcp` needs the `mcp` extra. In casebook's folder, run `pip install '.[mcp]'`. "
            "An assistant that has a shell can use `casebook relay` instead."
        )
    from casebook.mcp_server.server import serve

    serve(bank)
    return DONE
