"""Requests to Google through gspread: bounded in time and tries, and failing in words that name the fix."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
import requests
import tenacity
from google.auth.exceptions import GoogleAuthError, RefreshError, TransportError
from google.auth.transport.requests import Request
from gspread.exceptions import APIError
from gspread.http_client import HTTPClient
from gspread.urls import SPREADSHEET_BATCH_UPDATE_URL

from casebook.errors import CasebookError
from casebook.sheets.google.access import SET_UP_PAGE, CredentialsFile
from casebook.sheets.google.signin import credentials_of, explain_refusal
from casebook.sheets.online.transport import (
    CONNECT_SECONDS,
    TRIES,
    TRIES_WITH_NO_ANSWER,
    Json,
    TrustingSession,
    refuse_bad_route,
    wait_before_retry,
)
from casebook.text import excerpt, printable

_Result = TypeVar("_Result")

TIMEOUT_SECONDS = 120.0
_LONGEST_QUERY = 6000
_HOSTS = re.compile(r"https://(sheets\.googleapis\.com|docs\.google\.com)")
_OUT_OF_DATE = re.compile(
    r"already exists|no (grid|sheet|chart|embedded object) with|unable to parse range", re.I
)


class OutOfDate(CasebookError):
    """The spreadsheet is not as the request took it to be, maybe because an earlier try did arrive."""


class Session(TrustingSession):
    def __init__(self, endpoint: str | None) -> None:
        super().__init__()
        self._endpoint = endpoint

    def prepare_request(self, request: requests.Request) -> requests.PreparedRequest:
        if self._endpoint and (host := _HOSTS.match(request.url)):
            request.url = self._endpoint + request.url[host.end() :]
        return super().prepare_request(request)


class Connection:
    """One spreadsheet's API. Whatever goes wrong is raised as a `CasebookError`."""

    def __init__(self, sheet_id: str, identity: CredentialsFile | None, endpoint: str | None) -> None:
        self.title: str | None = None
        self._id = sheet_id
        self._identity = identity
        self._credentials: Any = None
        self._token_session = Session(None)
        self._client = HTTPClient(None, Session(endpoint))  # type: ignore[arg-type]
        self._client.set_timeout((CONNECT_SECONDS, TIMEOUT_SECONDS))

    @property
    def name(self) -> str:
        return f'Google sheet "{printable(self.title)}"' if self.title else f"Google sheet {self._id}"

    def sheets(self, fields: str, ranges: Sequence[str] = ()) -> list[Json]:
        """The given fields of every tab, or of those that the ranges are on."""
        found: list[Json] = []
        for group in _short_groups(ranges) if ranges else [[]]:
            query: Json = {"fields": f"properties(title),sheets({fields})", "ranges": group}
            reply = self._call(partial(self._client.fetch_sheet_metadata, self._id, query))
            self.title = reply.get("properties", {}).get("title")
            found += reply.get("sheets", [])
        return found

    def values(self, ranges: Sequence[str]) -> list[list[list[str]]]:
        """The rows of each range, as they show."""
        replies = [
            self._call(partial(self._client.values_batch_get, self._id, group))
            for group in _short_groups(ranges)
        ]
        return [found.get("values", []) for reply in replies for found in reply["valueRanges"]]

    def change(self, changes: Sequence[bytes]) -> None:
        """Apply encoded requests, all or none. Repeating them must be harmless, or refused by Google."""
        # gspread's own encoding would double the size of Chinese text.
        body = msgspec.json.encode({"requests": [msgspec.Raw(change) for change in changes]})
        url, headers = SPREADSHEET_BATCH_UPDATE_URL % self._id, {"Content-Type": "application/json"}
        self._call(lambda: self._client.request("post", url, data=body, headers=headers).json(), writing=True)

    def export(self, **query: str | int) -> requests.Response:
        """Download a public sheet."""
        url = f"https://docs.google.com/spreadsheets/d/{self._id}/export"
        response = self._call(lambda: self._client.request("get", url, params=dict(query)))
        if "html" in response.headers.get("Content-Type", ""):  # the login page
            raise CasebookError(self._no_access(writing=False))
        return response

    def _call(self, request: Callable[[], _Result], writing: bool = False) -> _Result:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass), wait=_wait, stop=_has_tried_enough, reraise=True
        )
        try:
            return retrying(lambda: self._signed(request))
        except APIError as error:
            raise self._explain(error, writing, retrying.statistics["attempt_number"] > 1) from None
        except RefreshError as error:
            if self._identity and not error.retryable:
                raise CasebookError(explain_refusal(self._identity)) from None
        except (requests.RequestException, TransportError) as error:
            refuse_bad_route(self.name, error)
        except GoogleAuthError:  # a workload identity's exchange of tokens has errors of its own
            if self._identity:
                raise CasebookError(explain_refusal(self._identity)) from None
        raise CasebookError(
            f"{self.name}: Google did not answer. Check the connection and any proxy, then try again."
        )

    def _signed(self, request: Callable[[], _Result]) -> _Result:
        if self._identity:
            self._credentials = self._credentials or credentials_of(self._identity)
            if not self._credentials.valid:
                self._credentials.refresh(partial(Request(self._token_session), timeout=CONNECT_SECONDS * 3))
            self._credentials.apply(self._client.session.headers)  # the token, and any project to bill
        try:
            return request()
        except APIError as error:
            if error.response.status_code == 401 and self._credentials:
                self._credentials.token = None
            raise

    def _explain(self, error: APIError, writing: bool, was_repeated: bool) -> CasebookError:
        status = error.response.status_code
        said = printable(excerpt(str(error.error.get("message", "")), 300)) if error.code > 0 else ""
        if fix := _known_fix(status, said):
            return CasebookError(f"{self.name} {fix}")
        if status in (401, 403):
            return CasebookError(self._no_access(writing))
        # An export's errors are web pages, which give no reason.
        is_stale = status == 400 and (was_repeated or not said or _OUT_OF_DATE.search(said))
        kind = OutOfDate if is_stale else CasebookError
        return kind(f"{self.name}: Google refused a request (HTTP {status}). {said} Run the command again.")

    def _no_access(self, writing: bool) -> str:
        if self._identity is None:
            return (
                f"{self.name} is not public, and casebook has no Google credentials. Set them up as "
                f'{SET_UP_PAGE} shows, or click Share and choose "Anyone with the link".'
            )
        who = self._identity.address or "the Google account that you signed in with"
        if writing:
            return (
                f"{self.name} can be read but not changed by {who}. Click Share and make it an Editor, "
                "or send scores to a workbook with --scores."
            )
        return f"{self.name} is not shared with {who}. Open the sheet, click Share, and add it as an Editor."


def _known_fix(status: int, said: str) -> str | None:
    if status in (404, 410):
        return "was not found. Check that the link is whole, and that the sheet is not in the bin."
    if status == 429:
        return "is still over Google's limit of 60 requests a minute. Wait a minute and try again."
    if status >= 500:
        return f"cannot be reached, since Google keeps failing (HTTP {status}). Try again later."
    if "not supported for this document" in said:
        return (
            "is an Excel file (.xlsx) kept in Drive, not a Google sheet. Open it, choose "
            "File > Save as Google Sheets, and use the new link."
        )
    if "protected" in said:
        return (
            "is protected. Ask its owner to let casebook's account edit it, "
            "under Data > Protect sheets and ranges."
        )
    if status == 413 or "above the limit" in said or "too large" in said:
        return (
            "would be too large: Google allows 10 million cells, empty ones included. Delete old score "
            "tabs or empty rows and columns, or send scores to a workbook with --scores."
        )
    if status == 403 and ("insufficient authentication scopes" in said or "quota project" in said):
        return (
            "needs a sign-in that allows spreadsheets and names a Cloud project, and gcloud's usual one does "
            f"not. Sign in again, as {SET_UP_PAGE} shows."
        )
    if status == 403 and ("has not been used" in said or "is disabled" in said):
        return f"needs the Google Sheets API in your Cloud project. Enable it, as {SET_UP_PAGE} shows."
    return None


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, APIError):
        status = error.response.status_code
        is_stale_token = status == 401 and "Authorization" in error.response.request.headers
        return is_stale_token or status in (408, 429) or status >= 500
    if isinstance(error, RefreshError):
        return bool(error.retryable)
    return isinstance(error, requests.RequestException | TransportError)


def _response(state: tenacity.RetryCallState) -> requests.Response | None:
    error = state.outcome.exception() if state.outcome else None
    return error.response if isinstance(error, APIError) else None


def _has_tried_enough(state: tenacity.RetryCallState) -> bool:
    response = _response(state)
    is_busy = response is not None and response.status_code != 401
    return state.attempt_number >= (TRIES if is_busy else TRIES_WITH_NO_ANSWER)


def _wait(state: tenacity.RetryCallState) -> float:
    response = _response(state)
    return wait_before_retry(state, None if response is None else response.headers.get("Retry-After"))


def _short_groups(ranges: Sequence[str]) -> Iterator[list[str]]:
    """Ranges travel in the address, whose length is limited."""
    group: list[str] = []
    length = 0
    for each in ranges:
        if length > _LONGEST_QUERY:
            yield group
            group, length = [], 0
        group.append(each)
        length += len(f"&ranges={quote(each)}")
    if group:
        yield group
