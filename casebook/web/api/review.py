"""Review: the queue, one answer, and a mark."""

from aiohttp import web

from casebook.web.exchange import Body, plain, reply, said
from casebook.web.session import SESSION

routes = web.RouteTableDef()


class RunName(Body):
    run: int | None = None


class AnswerName(Body):
    run: int
    case: str
    sample: int | None = None


class NewMark(AnswerName):
    verdict: str | None = None
    category: str | None = None
    note: str | None = None
    reviewer: str | None = None


@routes.get("/api/runs")
async def runs(request: web.Request) -> web.Response:
    return reply(await request.app[SESSION].call(lambda bench: bench.history()))


@routes.get("/api/queue")
async def queue(request: web.Request) -> web.Response:
    run = (await RunName.of(request)).run
    found = plain(await request.app[SESSION].call(lambda bench: bench.review_queue(run)))
    for entry in found["entries"]:
        entry["reasons"] = said(request, entry["reasons"])
    return reply(found)


@routes.get("/api/answer")
async def answer(request: web.Request) -> web.Response:
    name = await AnswerName.of(request)
    found = plain(await request.app[SESSION].call(lambda bench: bench.answer_detail(**name.model_dump())))
    if fault := found["result"]["fault"]:
        (found["result"]["fault"],) = said(request, [fault])
    return reply(found)


@routes.post("/api/mark")
async def mark(request: web.Request) -> web.Response:
    session, new = request.app[SESSION], await NewMark.of(request)
    new.reviewer = new.reviewer or session.preferences.reviewer
    warnings: list[str] = []
    async with session.writing:
        marked = await session.call(lambda bench: bench.mark(**new.model_dump()), warnings)
    return reply({"status": marked.status, "warnings": said(request, warnings)})
