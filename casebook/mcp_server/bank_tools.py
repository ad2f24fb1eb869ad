"""Keeping the bank: checking it, and adding a case."""

import json
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, ToolAnnotations
from pydantic import BaseModel, Field

from casebook.mcp_server.calls import Call, Calls, withheld
from casebook.mcp_server.parameters import Details

_MOST_MESSAGES = 50


class Message(BaseModel):
    role: Literal["system", "user", "assistant"]
    content: str


def add_tools(server: MCPServer, calls: Calls) -> None:
    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    async def check(details: Details = False) -> CallToolResult:
        """Count the bank's cases, say where its problems are, and list the models and suites for a run."""

        def work(call: Call) -> dict[str, Any]:
            checked, offered = call.bench.check(), call.bench.choices()
            if details:
                call.reveal()
            word = str if details else withheld
            return {
                "bank": checked.bank,
                "cases": checked.cases,
                "disabled": checked.disabled,
                "drafts": checked.drafts,
                "error_count": len(checked.errors),
                "warning_count": len(checked.warnings),
                "errors": [word(each) for each in checked.errors[:_MOST_MESSAGES]],
                "warnings": [word(each) for each in checked.warnings[:_MOST_MESSAGES]],
                "models": [each.name for each in offered.targets],
                "prompt_versions": offered.prompt_versions,
                "suites": offered.suites,
                "run_with_open_questions": call.bench.open_relay(),
            }

        return await calls.do(work)

    @server.tool()
    async def add_case(
        messages: Annotated[
            list[Message],
            Field(
                min_length=1, description="The conversation word for word, up to the reply that went wrong."
            ),
        ],
        wanted: Annotated[
            str, Field(min_length=1, description="How it should have answered, as the user said.")
        ],
        domain: Annotated[str | None, Field(description="Such as finance.")] = None,
        tags: Annotated[list[str] | None, Field(description="Labels for the new row.")] = None,
    ) -> CallToolResult:
        """Add a row to the bank from the conversation at hand, when an answer went wrong."""

        def work(call: Call) -> dict[str, Any]:
            # Always bytes: `capture` would read text as the path of a file.
            source = json.dumps({"messages": [each.model_dump() for each in messages]}).encode()
            added = call.bench.capture(source, wanted=wanted, domain=domain, tag=tags)
            if added.added:
                call.bench.note_key_shown()
            return {
                "added": added.added,
                "already_in_the_bank": added.already,
                "tab": added.tab,
                "row": added.first_row,
                "warnings": call.told([*added.left_out, *added.warnings]),
            }

        return await calls.do(work)
