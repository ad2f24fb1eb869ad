"""Results: the dashboard in a frame or as a file to send, and the workbook."""

import asyncio

from aiohttp import web

from casebook import Workspace
from casebook.web.exchange import Body, reply, said
from casebook.web.places import show_on_desktop
from casebook.web.session import SESSION

routes = web.RouteTableDef()

# The page carries a policy of its own, which allows nothing but its own script and style.
_FRAMED = {"Content-Security-Policy": "frame-ancestors 'self'", "Content-Type": "text/html; charset=utf-8"}


class PageRequest(Body):
    redact: bool = False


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
    session, redact = request.app[SESSION], (await PageRequest.of(request)).redact

    def write(bench: Workspace) -> bytes:
        written = bench.dashboard(session.scratch / "to-send.html", redact=redact, lang=session.language)
        return written.path.read_bytes()

    async with session.writing:
        return web.Response(body=await session.call(write), content_type="application/octet-stream")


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
