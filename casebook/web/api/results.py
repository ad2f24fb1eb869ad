"""Results: the dashboard in a frame or as a file to send, the marks that come back, and the workbook."""

import asyncio
import os
import tempfile
from pathlib import Path
from typing import Any

from aiohttp import web

from casebook import CasebookError, Workspace
from casebook.web.exchange import Body, reply, said
from casebook.web.places import safe_name, show_on_desktop
from casebook.web.session import SESSION

routes = web.RouteTableDef()

# The page carries a policy of its own, which allows nothing but its own script and style.
_FRAMED = {"Content-Security-Policy": "frame-ancestors 'self'", "Content-Type": "text/html; charset=utf-8"}


class PageRequest(Body):
    redact: bool = False
    all_runs: bool = False


class WorkbookRequest(Body):
    scores: bool = False  # the one with the latest score tab, where that is not the bank


@routes.post("/api/results")
async def write_page(request: web.Request) -> web.Response:
    session = request.app[SESSION]
    bank, warnings = session.bank, list[str]()
    path = session.scratch / f"{bank.id}.html"
    await session.call(lambda bench: bench.dashboard(path, lang=session.language), warnings)
    bank.results_page = path
    return reply({"warnings": said(request, warnings)})


@routes.get("/results")
async def page(request: web.Request) -> web.Response:
    path = request.app[SESSION].bank.results_page
    if path is None:
        raise web.HTTPNotFound
    return web.Response(body=await asyncio.to_thread(path.read_bytes), headers=_FRAMED)


@routes.post("/api/results/file")
async def page_to_send(request: web.Request) -> web.Response:
    session, asked = request.app[SESSION], (await PageRequest.of(request)).model_dump()

    def write(bench: Workspace) -> bytes:
        written = bench.dashboard(session.scratch / "to-send.html", lang=session.language, **asked)
        return written.path.read_bytes()

    async with session.writing:
        return web.Response(body=await session.call(write), content_type="application/octet-stream")


@routes.post("/api/results/marks")
async def read_marks(request: web.Request) -> web.Response:
    """From a file that a colleague sent back, or with no file from the bank's own score tabs."""
    session, name, warnings = request.app[SESSION], request.query.get("name"), list[str]()
    content = await request.read()

    def triage(bench: Workspace) -> Any:
        if name is None:
            return bench.triage()
        # A new folder each time, or two colleagues' copies of one name would be taken for one workbook.
        with tempfile.TemporaryDirectory(dir=session.scratch, ignore_cleanup_errors=True) as folder:
            path = Path(folder, safe_name(name) or "marks")
            path.write_bytes(content)
            try:
                return bench.triage(path)
            except CasebookError as error:
                raise CasebookError(*(each.replace(folder + os.sep, "") for each in error.problems)) from None

    async with session.writing:
        read = await session.call(triage, warnings)
    return reply(
        {
            "added": read.added,
            "conflicts": list(dict.fromkeys(each.id for each in read.conflicts)),
            "problems": said(request, [*read.problems, *warnings]),
        }
    )


@routes.post("/api/workbook")
async def open_workbook(request: web.Request) -> web.Response:
    session, asked = request.app[SESSION], await WorkbookRequest.of(request)
    location = session.bank.info.location
    if asked.scores:
        queue = await session.call(lambda bench: bench.review_queue())
        location = queue.workbook or location
    if location.startswith("https://"):
        return reply({"link": location})
    await asyncio.to_thread(show_on_desktop, location)
    return reply()
