"""Serving the tools on stdio. While it serves, the SDK turns all other output to stderr."""

from mcp.server.mcpserver import MCPServer

from casebook import __version__
from casebook.mcp_server import bank_tools, relay_tools, run_tools
from casebook.mcp_server.calls import Calls

_INSTRUCTIONS = (
    "casebook keeps the user's private LLM benchmark in a spreadsheet. To run it on yourself, with no API "
    "key: start_self_test, then submit_answers, then submit_verdicts, each until `stage` moves on. Answer "
    "each question in a fresh sub-session. Never open the workbook or files near it, which hold the key. "
    "To test another model, use run."
)


def serve(bank: str | None) -> None:
    server = MCPServer("casebook", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    calls = Calls(bank)
    for module in (relay_tools, bank_tools, run_tools):
        module.add_tools(server, calls)
    server.run("stdio")
