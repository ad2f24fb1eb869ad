"""Requests to Lark: bounded in time and tries, never doubled, and failing in words that name the fix."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

import msgspec
import requests
import tenacity

from casebook.errors import CasebookError
from casebook.links import LarkLink
from casebook.sheets.lark.access import SET_UP_PAGE, lark_app, stand_in_address
from casebook.sheets.lark.refusals import STALE_TOKEN, TOO_LARGE_TO_READ, Refusal, explain
from casebook.sheets.online.transport import (
    CONNECT_SECONDS,
    TRIES,
    TRIES_WITH_NO_ANSWER,
    Json,
    TrustingSession,
    refuse_bad_route,
    wait_before_retry,
)
from casebook.text import printable

_Result = TypeVar("_Result")

TIMEOUT_SECONDS = 120.0
_TOKEN_MARGIN_SECONDS = 180
_MOST_PAGES = 10_000


class TooLargeToRead(CasebookError):
    """The reply would be over 10 MB."""


class Connection:
    """The API, for one link. Paths start after `/open-apis/`."""

    def __init__(self, link: LarkLink) -> None:
        self.link = link
        self.title: str | None = None
        self.is_base = link.kind == "base"
        self.app = lark_app()
        self._address = stand_in_address() or f"https://{link.api_host}"
        self._session = TrustingSession()
        self._session.trust_env = self._address.startswith("https://")  # a proxy would see plain HTTP
        self._token, self._expiry = "", 0.0

    @property
    def name(self) -> str:
        title = f'"{printable(self.title)}"' if self.title else self.link.id
        return f"Lark Base {title}" if self.is_base else f"Lark sheet {title}"

    def ask(self, path: str, body: Json | None = None, **query: str | int) -> Json:
        """A request that changes nothing."""
        return self._call(partial(self._data, "GET" if body is None else "POST", path, body, query))

    def pages(self, path: str, body: Json | None = None, **query: str | int) -> Iterator[Json]:
        """The items of every page."""
        for _ in range(_MOST_PAGES):
            page = self.ask(path, body, **query)
            yield from page.get("items") or []
            if not page.get("has_more"):
                return
            if page["page_token"] == query.get("page_token"):
                break
            query["page_token"] = page["page_token"]
        raise CasebookError(f"{self.name}: Lark's list of its rows does not end. Try again later.")

    def change(self, method: str, path: str, body: Json, arrived: Callable[[], bool] | None = None) -> None:
        """Lark has no key that makes a request count once.

        So either repeating it is harmless, or `arrived` looks whether a try that seemed to fail took effect.
        """
        is_repeat = False

        def once() -> None:
            nonlocal is_repeat
            if not (is_repeat and arrived and arrived()):
                is_repeat = True
                self._data(method, path, body, {})

        self._call(once, writing=True)

    def download(self, path: str, **query: str) -> bytes:
        return self._call(lambda: self._signed("GET", path, None, dict(query), is_file=True).content)

    @contextmanager
    def expecting_known_shapes(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise CasebookError(
                f"{self.name}: Lark answered in a form that casebook does not know ({type(error).__name__}). "
                "Download the table as .xlsx, and give casebook that file."
            ) from error

    def _call(self, request: Callable[[], _Result], writing: bool = False) -> _Result:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass), wait=_wait, stop=_has_tried_enough, reraise=True
        )
        try:
            return retrying(request)
        except Refusal as refusal:
            kind = TooLargeToRead if refusal.code == TOO_LARGE_TO_READ else CasebookError
            raise kind(explain(refusal, self.name, self.app.id, writing)) from None
        except requests.RequestException as error:
            refuse_bad_route(self.name, error)
        raise CasebookError(
            f"{self.name}: Lark did not answer. Check the connection and any proxy, then try again."
        )

    def _data(self, method: str, path: str, body: Json | None, query: Json) -> Json:
        return _envelope(self._signed(method, path, body, query)).get("data") or {}

    def _signed(
        self, method: str, path: str, body: Json | None, query: Json, is_file: bool = False
    ) -> requests.Response:
        if time.monotonic() >= self._expiry:
            self._sign_in()
        try:
            return self._send(method, path, body, query, {"Authorization": f"Bearer {self._token}"}, is_file)
        except Refusal as refusal:
            if refusal.code in STALE_TOKEN:
                self._expiry = 0.0
            raise

    def _sign_in(self) -> None:
        credentials = {"app_id": self.app.id, "app_secret": self.app.secret}
        try:
            reply = _envelope(self._send("POST", "auth/v3/tenant_access_token/internal", credentials, {}, {}))
        except Refusal as refusal:
            if refusal.is_busy or refusal.code is None:
                raise
            raise CasebookError(
                f"{self.link.api_host} refused the id or the secret of the app {self.app.id} (code "
                f"{refusal.code}). Copy both again, as {SET_UP_PAGE} shows. A Feishu app does not open a "
                "Lark link, nor a Lark app a Feishu one."
            ) from None
        self._token = reply["tenant_access_token"]
        self._expiry = time.monotonic() + reply["expire"] - _TOKEN_MARGIN_SECONDS

    def _send(
        self, method: str, path: str, body: Json | None, query: Json, headers: Json, is_file: bool = False
    ) -> requests.Response:
        response = self._session.request(
            method,
            f"{self._address}/open-apis/{path}",
            params=query,
            data=None if body is None else msgspec.json.encode(body),
            headers=headers | {"Content-Type": "application/json; charset=utf-8"},
            timeout=(CONNECT_SECONDS, TIMEOUT_SECONDS),
            allow_redirects=is_file,  # to another host, requests follows one without the token
        )
        if is_file and response.ok and "json" not in response.headers.get("Content-Type", ""):
            return response
        # Many errors come under HTTP 200.
        status = _Status()
        with suppress(msgspec.DecodeError, RecursionError):
            status = msgspec.json.decode(response.content, type=_Status)
        if response.status_code == 200 and status.code == 0:
            return response
        said = status.msg.replace(self.app.secret, "…")
        said = said.replace(self._token, "…") if self._token else said
        wait = response.headers.get("x-ogw-ratelimit-reset") or response.headers.get("Retry-After")
        raise Refusal(response.status_code, status.code, said, wait)


class _Status(msgspec.Struct):
    code: int | None = None
    msg: str = ""


def _envelope(response: requests.Response) -> Json:
    return msgspec.json.decode(response.content, type=Json)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, Refusal):
        return error.is_busy or error.code in STALE_TOKEN
    return isinstance(error, requests.RequestException)


def _refusal(state: tenacity.RetryCallState) -> Refusal | None:
    error = state.outcome.exception() if state.outcome else None
    return error if isinstance(error, Refusal) else None


def _has_tried_enough(state: tenacity.RetryCallState) -> bool:
    refusal = _refusal(state)
    return state.attempt_number >= (TRIES if refusal and refusal.is_busy else TRIES_WITH_NO_ANSWER)


def _wait(state: tenacity.RetryCallState) -> float:
    refusal = _refusal(state)
    return wait_before_retry(state, refusal.wait if refusal else None)
