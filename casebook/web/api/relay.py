"""A run through a chat window: batches to copy, and the replies that are pasted back."""

import base64
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from aiohttp import web
from pydantic import Field

from casebook import Workspace
from casebook.web.exchange import Body, plain, reply, said
from casebook.web.session import SESSION

routes = web.RouteTableDef()


class Start(Body):
    model: Annotated[str, Field(min_length=1, max_length=80)]
    batch: Annotated[int, Field(ge=1, le=100)]
    prompt_version: str | None = None
    suite: str | None = None


class Step(Body):
    run: int
    replies: str | None = None
    judge_name: Annotated[str, Field(max_length=80)] | None = None
    give_up: bool = False


@routes.post("/api/relay/start")
async def start(request: web.Request) -> web.Response:
    options = (await Start.of(request)).model_dump(exclude_none=True)
    return await _step(request, lambda bench: bench.start_relay(**options))


@routes.post("/api/relay")
async def go_on(request: web.Request) -> web.Response:
    asked = (await Step.of(request)).model_dump()
    # This screen shows no cost, so it may not spend.
    return await _step(request, lambda bench: bench.relay(**asked, max_cost=0))


async def _step(request: web.Request, work: Callable[[Workspace], Any]) -> web.Response:
    session = request.app[SESSION]
    warnings: list[str] = []
    session.require_idle()
    async with session.writing:
        step = await session.call(work, warnings)
    report, step.report = step.report, None
    files = [Path(path) for item in step.items for path in item.files]
    shown = {
        "problems": said(request, [*step.problems, *warnings]),
        "files": [
            {"name": path.name, "data": base64.b64encode(path.read_bytes()).decode()} for path in files
        ],
    }
    if report:
        (run,) = report.runs
        shown |= {name: getattr(run, name) for name in ("passed", "failed", "ungraded", "tab")}
        shown["cautions"] = said(request, run.warnings)
        shown["flips"] = run.comparison and {"fixed": run.comparison.fixed, "broke": run.comparison.broke}
    return reply(plain(step) | shown)
