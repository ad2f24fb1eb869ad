"""Reading a request into its model, and writing a reply in the reader's language."""

import json
from collections.abc import Iterable
from typing import Any, Self

import msgspec
from aiohttp import web
from pydantic import BaseModel, ConfigDict

from casebook.i18n import translate
from casebook.web.failures import problems_of
from casebook.web.guard import Handler
from casebook.web.session import SESSION

MOST_MIB = 50


class Body(BaseModel):
    """A field that a request does not declare is refused, so no other option can be set from the page."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)

    @classmethod
    async def of(cls, request: web.Request) -> Self:
        if request.method == "GET":
            return cls.model_validate(
                {name: value for name, value in request.query.items() if name != "token"}
            )
        return cls.model_validate_json(await request.read())


def said(request: web.Request, messages: Iterable[str]) -> list[str]:
    language = request.app[SESSION].language
    return [translate(message, language) for message in dict.fromkeys(messages)]


def plain(result: object) -> Any:
    """A result of `Workspace` as dicts and lists."""
    return msgspec.to_builtins(result, enc_hook=str)


def reply(value: object = None, status: int = 200) -> web.Response:
    # Unlike msgspec, json writes a file's name that is not valid text.
    return web.Response(text=json.dumps(plain(value or {})), status=status, content_type="application/json")


@web.middleware
async def explain_failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    opened = request.app[SESSION].opened
    meant = request.headers.get("Casebook-Bank")
    try:
        # Run 2 of one bank must not get the mark that another window meant for run 2 of another.
        if meant and request.method != "GET" and opened and meant != opened.id:
            problems, status = ["Another bank was opened in another window. Nothing was changed."], 409
        else:
            return await handler(request)
    except web.HTTPRequestEntityTooLarge:
        problems, status = [f"That is over the limit of {MOST_MIB} MiB for an upload."], 413
    except web.HTTPException:
        raise
    except Exception as error:
        problems, status = problems_of(error), 400
    return reply({"errors": said(request, problems)}, status)
