"""Who may be served: only the browser that got the launch token, and only from the web app's own page."""

import secrets
from collections.abc import Awaitable, Callable

from aiohttp import web

from casebook.i18n import translate
from casebook.web.session import SESSION

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "frame-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NO_TOKEN = (
    "This address lacks casebook's token. Start casebook again from its launcher, or open the whole address "
    "that `casebook app` printed."
)


class Guard:
    def __init__(self, port: int) -> None:
        self._token, self._pass = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self._cookie = f"casebook-{port}"  # browsers keep one set of cookies for all of a host's ports
        self.address = f"http://{self._hosts[0]}/?token={self._token}"

    @web.middleware
    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host, has_token = request.headers.get("Host"), self._has_token(request)
        own = f"http://{host}"
        # A page on another port is of the same site, so the browser sends the cookie with its requests.
        elsewhere = request.headers.get("Sec-Fetch-Site") in ("same-site", "cross-site") and not has_token
        if host not in self._hosts or request.headers.get("Origin", own) != own or elsewhere:
            raise web.HTTPForbidden(text=_said(request, "casebook answers only its own page."))
        if not has_token and not _same(request.cookies.get(self._cookie), self._pass):
            raise web.HTTPUnauthorized(text=_said(request, _NO_TOKEN))
        response = await handler(request)
        if has_token:
            response.set_cookie(self._cookie, self._pass, httponly=True, samesite="Strict")
        return response

    def _has_token(self, request: web.Request) -> bool:
        return _same(request.query.get("token"), self._token)


async def add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)


def _said(request: web.Request, refusal: str) -> str:
    return translate(refusal, request.app[SESSION].language)


def _same(given: str | None, wanted: str) -> bool:
    return given is not None and given.isascii() and secrets.compare_digest(given, wanted)
