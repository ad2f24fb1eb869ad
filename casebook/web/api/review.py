"""Review: the queue, one answer, and a mark."""

from aiohttp import web

from casebook.i18n import translate, translate_reason, translate_rule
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
    result, language = found["result"], request.app[SESSION].language
    result["fault"] = result["fault"] and translate(result["fault"], language)
    result["failure_reason"] = result["failure_reason"] and translate_reason(
        result["failure_reason"], language
    )
    found["test_output"] = translate_reason(found["test_output"], language)
    for rule in result["rules"]:
        rule["text"] = translate_rule(rule["text"], language)
        rule["reason"] = rule["reason"] and translate_reason(rule["reason"], language)
    return reply(found)


@routes.post("/api/mark")
async def mark(request: web.Request) -> web.Response:
    session, new = request.app[SESSION], await NewMark.of(request)
    new.reviewer = new.reviewer or session.preferences.reviewer
    warnings: list[str] = []
    async with session.writing:
        marked = await session.call(lambda bench: bench.mark(**new.model_dump()), warnings)
    return reply({"status": marked.status, "warnings": said(request, warnings)})
