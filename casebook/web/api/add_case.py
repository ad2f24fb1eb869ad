"""Add a case: a pasted conversation or a screenshot, as a row."""

from aiohttp import web
from pydantic import Base64Bytes

from casebook import CasebookError
from casebook.web.exchange import Body, plain, reply, said
from casebook.web.session import SESSION

routes = web.RouteTableDef()


class NewCase(Body):
    text: str = ""
    picture: Base64Bytes | None = None
    wanted: str = ""
    domain: str = ""
    dry_run: bool = False


@routes.post("/api/case")
async def add_case(request: web.Request) -> web.Response:
    session, new = request.app[SESSION], await NewCase.of(request)
    if bool(new.text) == bool(new.picture):
        raise CasebookError("Paste either a conversation or a screenshot.")
    # Always bytes: `capture` would read text as the path of a file.
    source = new.picture or new.text.encode()
    warnings: list[str] = []
    async with session.writing:
        added = await session.call(
            lambda bench: bench.capture(
                source,
                wanted=new.wanted,
                domain=new.domain or None,
                dry_run=new.dry_run,
                read_as="conversation",
            ),
            warnings,
        )
    return reply(plain(added) | {"warnings": said(request, [*added.left_out, *added.warnings, *warnings])})
