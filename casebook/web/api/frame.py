"""What every screen needs: the state that the page polls, its language, its drafts and a way to quit."""

import asyncio
import os
from typing import Annotated, Any, Literal

from aiohttp import web
from pydantic import Field

from casebook.i18n import page_catalog
from casebook.web.exchange import Body, reply, said
from casebook.web.places import banks_folder
from casebook.web.session import SESSION

routes = web.RouteTableDef()


class PreferenceChange(Body):
    language: Literal["en", "zh"] | None = None
    reviewer: Annotated[str, Field(max_length=200)] | None = None


class Draft(Body):
    name: Annotated[str, Field(max_length=400)]
    value: Any


@routes.get("/api/state")
async def state(request: web.Request) -> web.Response:
    session = request.app[SESSION]
    bank, preferences = session.opened, session.preferences
    job = bank.job if bank else None
    return reply(
        {
            "language": session.language,
            "reviewer": preferences.reviewer,
            "recent": [each for each in preferences.recent if "://" in each or os.path.exists(each)],
            "banks_folder": banks_folder(),
            "bank": bank and {"id": bank.id, "stamp": bank.stamp, "info": bank.info},
            "job": job
            and {
                "phase": job.phase,
                "progress": job.progress,
                "warnings": said(request, list(job.warnings)),
                "errors": said(request, job.errors),
            },
        }
    )


@routes.get("/api/catalog")
async def catalog(request: web.Request) -> web.Response:
    language = request.app[SESSION].language
    return reply({"language": language, "texts": await asyncio.to_thread(page_catalog, language)})


@routes.post("/api/preferences")
async def change_preferences(request: web.Request) -> web.Response:
    session, change = request.app[SESSION], await PreferenceChange.of(request)
    session.preferences = session.preferences.model_copy(update=change.model_dump(exclude_none=True))
    session.preferences.save()
    return reply()


@routes.get("/api/drafts")
async def drafts(request: web.Request) -> web.Response:
    return reply(request.app[SESSION].bank.drafts)


@routes.post("/api/drafts")
async def keep_draft(request: web.Request) -> web.Response:
    """Not in the browser's storage, which the next program on this port could read."""
    draft = await Draft.of(request)
    request.app[SESSION].bank.drafts[draft.name] = draft.value
    return reply()


@routes.post("/api/quit")
async def quit_web_app(request: web.Request) -> web.Response:
    request.app[SESSION].quit.set()
    return reply()
