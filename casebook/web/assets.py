"""The page's own files, and the two parts that it takes from the dashboard's."""

import re
from importlib.resources import files
from pathlib import Path

from aiohttp import web

routes = web.RouteTableDef()

_STATIC = Path(__file__).with_name("static")
_DASHBOARD = files("casebook") / "reports" / "dashboard" / "assets"
# Python would ask Windows' registry, which on some machines calls a script plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_ROOT_RULE = re.compile(r"^:root[^{]*\{[^}]*\}", re.MULTILINE)


@routes.get("/")
async def page(_request: web.Request) -> web.Response:
    return _text((_STATIC / "index.html").read_text(encoding="utf-8"), ".html")


@routes.get(r"/static/{name:(?:screens/)?[a-z0-9_]+\.(?:css|js|svg)}")
async def own_file(request: web.Request) -> web.Response:
    path = _STATIC / request.match_info["name"]
    if not path.is_file():
        raise web.HTTPNotFound
    return _text(path.read_text(encoding="utf-8"), path.suffix)


@routes.get("/dashboard/colours.css")
async def colours(_request: web.Request) -> web.Response:
    """The dashboard's tokens without its layout."""
    styles = (each.read_text(encoding="utf-8") for each in _DASHBOARD.iterdir() if each.name.endswith(".css"))
    return _text("\n".join(rule for style in styles for rule in _ROOT_RULE.findall(style)), ".css")


@routes.get("/dashboard/highlights.js")
async def highlights(_request: web.Request) -> web.Response:
    """The dashboard's scripts share one scope, so this one is given its neighbours' names as a module."""
    lines = (
        'import { _, el, joined, text } from "/static/dashboard_scope.js";',
        (_DASHBOARD / "highlights.js").read_text(encoding="utf-8"),
        "export { differences, markedAnswer };",
    )
    return _text("\n".join(lines), ".js")


def _text(content: str, suffix: str) -> web.Response:
    return web.Response(text=content, content_type=_TYPES[suffix])
