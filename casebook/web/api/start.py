"""Start: opening a bank, its columns' roles and its problems."""

import asyncio
import re
from pathlib import Path
from typing import Literal

from aiohttp import web

from casebook import Workspace
from casebook.web import places
from casebook.web.exchange import Body, plain, reply, said
from casebook.web.session import SESSION

routes = web.RouteTableDef()

_PLACE = re.compile(
    r".*?(?:, tab (?P<tab>.{1,100}?))?, (?:cell (?P<cell>[A-Z]+\d+)|row (?P<row>\d+))(?: \(.*?\))?: "
)


class Folder(Body):
    path: Path | None = None


class Location(Body):
    location: str


class Starter(Body):
    language: Literal["en", "zh"]


class ColumnChange(Body):
    name: str
    column: str


@routes.get("/api/folder")
async def folder(request: web.Request) -> web.Response:
    return reply(await asyncio.to_thread(places.listing, (await Folder.of(request)).path))


@routes.post("/api/open/file")
async def open_file(request: web.Request) -> web.Response:
    location = (await Location.of(request)).location
    if "://" in location:
        location = places.workspace_for_link(location)
    elif not Path(location).is_dir():
        places.require_workbook(location)
    return _opened(request, location)


@routes.post("/api/open/link")
async def open_link(request: web.Request) -> web.Response:
    return _opened(request, places.workspace_for_link((await Location.of(request)).location))


@routes.post("/api/open/upload")
async def open_upload(request: web.Request) -> web.Response:
    request.app[SESSION].require_idle()
    path = await asyncio.to_thread(places.keep_upload, request.query.get("name", ""), await request.read())
    return _opened(request, str(path))


@routes.post("/api/open/starter")
async def open_starter(request: web.Request) -> web.Response:
    request.app[SESSION].require_idle()
    language = (await Starter.of(request)).language
    made = await asyncio.to_thread(Workspace.init, places.new_folder("starter"), language)
    return _opened(request, str(Path(made.folder, "bank.xlsx")))


@routes.get("/api/bank")
async def bank(request: web.Request) -> web.Response:
    warnings: list[str] = []
    checked, listed, history = await request.app[SESSION].call(
        lambda bench: (bench.check(), bench.columns(), bench.history()), warnings
    )
    columns = plain(listed.columns)
    # The page settles a doubt with a menu, so the warning that names flags would only mislead.
    doubts = tuple(column.doubt for column in listed.columns if column.doubt)
    warnings = [each for each in dict.fromkeys(checked.warnings + warnings) if not each.startswith(doubts)]
    for column in columns:
        column["doubt"] = column["doubt"] and _problem(request, column["doubt"])["text"]
    return reply(
        {
            "cases": checked.cases,
            "disabled": checked.disabled,
            "drafts": checked.drafts,
            "runs": len(history.runs),
            "columns": columns,
            "errors": [_problem(request, each) for each in checked.errors],
            "warnings": [_problem(request, each) for each in warnings],
        }
    )


@routes.post("/api/column")
async def change_column(request: web.Request) -> web.Response:
    session, change = request.app[SESSION], await ColumnChange.of(request)
    async with session.writing:
        await session.call(lambda bench: bench.set_columns({change.name: change.column}))
    return reply()


def _opened(request: web.Request, location: str) -> web.Response:
    request.app[SESSION].open(location)
    return reply()


def _problem(request: web.Request, message: str) -> dict[str, str | None]:
    """With its tab and its cell or row apart, where it starts with them."""
    (text,), place = said(request, [message]), _PLACE.match(message)
    if place is None:
        return {"text": text}
    return {"text": text.removeprefix(place[0]), **place.groupdict()}
