"""An assistant testing itself: blind questions, its answers, and only then the judge's requests."""

import base64
import json
import mimetypes
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, ImageContent, TextContent
from pydantic import BaseModel, Field

from casebook.mcp_server.calls import Call, Calls, ToolContext
from casebook.mcp_server.parameters import Cases, Count, Domains, PromptVersion, Run, Suite, Tags, given

_NEXT = {
    "questions": "Give each item's text, word for word, to a fresh sub-session of its own, with its files. "
    "Then call submit_answers with the answers unchanged.",
    "verdicts": "Judge each item on its own by `instructions`. Then call submit_verdicts.",
    "done": "Show the user `table` as it is, with the cautions under it.",
}


class Answer(BaseModel):
    id: str
    answer: Annotated[str, Field(description="The sub-session's reply, word for word.")]


class Verdict(BaseModel):
    id: str
    reply: Annotated[
        str | dict[str, Any], Field(description="The JSON object that the instructions ask for.")
    ]


def add_tools(server: MCPServer, calls: Calls) -> None:
    @server.tool()
    async def start_self_test(
        model: Annotated[str, Field(description="Your model's name. Keep it the same from run to run.")],
        case: Cases = None,
        domain: Domains = None,
        tag: Tags = None,
        suite: Suite = None,
        limit: Count = None,
        repeat: Count = None,
        prompt_version: PromptVersion = None,
    ) -> CallToolResult:
        """Start a run of the bank on yourself, and get the first blind questions. It needs no API key."""
        options = given(
            case=case,
            domain=domain,
            tag=tag,
            suite=suite,
            limit=limit,
            repeat=repeat,
            prompt_version=prompt_version,
        )
        return await calls.do(
            lambda call: _shown(call, call.bench.start_relay(model, assistant=True, **options))
        )

    @server.tool()
    async def submit_answers(
        answers: Annotated[list[Answer], Field(min_length=1)],
        batched: Annotated[
            bool, Field(description="False only if each was answered in a fresh sub-session of its own.")
        ],
        context: ToolContext,
    ) -> CallToolResult:
        """Hand in answers, which are final. Gives more questions, or at last the judge's requests."""

        def work(call: Call) -> dict[str, Any]:
            if not call.bench.open_relay():
                raise ToolError("No question is open. next_batch says what is due.")
            if not call.bench.relay(max_cost=0).assistant:
                raise ToolError(
                    "The open questions are the user's, for a chat window. Ask before you give_up."
                )
            return _relay(call, replies=_lines((each.id, each.answer) for each in answers), batched=batched)

        return await calls.do(work, context)

    @server.tool()
    async def submit_verdicts(
        verdicts: Annotated[list[Verdict], Field(min_length=1)],
        context: ToolContext,
        judge: Annotated[
            str | None,
            Field(
                description="The judging model's name. Leave it out if you answered this run and judged it."
            ),
        ] = None,
        run: Run = None,
    ) -> CallToolResult:
        """Hand in verdicts. Gives the next requests, or after the last the table of results."""

        def work(call: Call) -> dict[str, Any]:
            if number := call.bench.open_relay():
                raise ToolError(f"Run {number} still has open questions. next_batch gives them.")
            replies = _lines((each.id, each.reply) for each in verdicts)
            return _relay(call, run=run, replies=replies, judge_name=judge)

        return await calls.do(work, context)

    @server.tool()
    async def next_batch(context: ToolContext, run: Run = None) -> CallToolResult:
        """What is due now: questions, the requests of an external judge, or the table of results."""
        return await calls.do(lambda call: _relay(call, run=run), context)

    @server.tool()
    async def give_up(context: ToolContext, run: Run = None) -> CallToolResult:
        """Close the open questions for good. With none open, add the score tab as things stand."""
        return await calls.do(lambda call: _relay(call, run=run, give_up=True), context)


def _lines(replies: Iterable[tuple[str, object]]) -> str:
    return "\n".join(json.dumps({"id": name, "reply": reply}) for name, reply in replies)


def _relay(call: Call, **arguments: Any) -> dict[str, Any]:
    # A run from elsewhere may have a judge that costs money, and no cap was given here.
    return _shown(call, call.bench.relay(max_cost=0, on_progress=call.show, cancel=call.cancel, **arguments))


def _shown(call: Call, step: Any) -> dict[str, Any]:
    shown = {
        "runs": step.runs,
        "stage": step.stage,
        "taken": step.taken,
        "problems": call.told(step.problems),
    }
    shown["next"] = _NEXT[step.stage]
    if step.report:
        if any(run.ungraded for run in step.report.runs):
            shown["next"] += " If the ungraded were not given up on, resume finishes them."
        return shown | {"table": step.report.outline()}
    if step.stage == "verdicts":
        call.reveal()
        shown["instructions"] = step.instructions
    for item in step.items:
        for path in map(Path, item.files):
            if (kind := mimetypes.guess_type(path)[0] or "").startswith("image/"):
                data = base64.b64encode(path.read_bytes()).decode()
                call.pictures.append(TextContent(type="text", text=f"A picture of {item.id}:"))
                call.pictures.append(ImageContent(type="image", data=data, mime_type=kind))
    return shown | {"waiting": step.waiting, "items": step.items}
