"""An app behind an address."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

import msgspec

from casebook.files import decode
from casebook.models.failures import Failure, Kind, failure_of
from casebook.targets.apps.exchange import AppReply, Query, Received, StreamEvent, as_text, parsed
from casebook.targets.apps.paths import PathReader
from casebook.targets.apps.table import AppTable
from casebook.targets.apps.template import (
    ENV,
    PLACEHOLDER,
    Lookup,
    fill,
    fill_text,
    lookup_for,
    placeholders_in,
)

if TYPE_CHECKING:
    from casebook.models.http import HttpClient

_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f]")
_CHARSET = re.compile(r"charset=\"?([\w-]+)")
_JSON_LINES = ("ndjson", "jsonl", "json-lines")
_ADDRESS_MARKS = "%/:?#[]@!$&'()*+,;="


class WebApp:
    def __init__(self, table: AppTable, environment: Mapping[str, str], http: "HttpClient") -> None:
        self.table, self.environment, self._http = table, environment, http
        self._reader = PathReader(table)
        self._named_headers = {name.lower(): value for name, value in table.headers.items()}
        self.address_varies = not all(name.startswith(ENV) for name in placeholders_in(table.url))

    async def fetch(self, query: Query) -> Received:
        find = lookup_for(query, self.environment)
        return await self.request(self.address(find), fill(self.table.payload, find), find)

    def read(self, received: Received) -> AppReply:
        return self._reader.read(received)

    def address(self, find: Lookup) -> str:
        """A value is escaped whole, so it adds no folder or field. A variable before `?` may hold those."""
        url = self.table.url or ""
        filled = ""
        for index, piece in enumerate(PLACEHOLDER.split(url)):
            if index % 2 == 0:
                filled += quote(piece, _ADDRESS_MARKS) if re.match(r".*//.*/", filled) else piece
                continue
            value = as_text(find(piece.strip()))
            if piece.strip().startswith(ENV) and "?" not in filled:
                filled += value
            elif value in (".", "..") and "?" not in filled:
                raise Failure(Kind.REQUEST, f'{{{{{piece}}}}} is "{value}", which would change its address')
            else:
                filled += quote(value, safe="")
        return filled

    async def request(self, url: str, body: Any, find: Lookup) -> Received:
        headers = {name: fill_text(value, find) for name, value in self.table.headers.items()}
        for name, value in headers.items():
            if _CONTROL.search(value):
                raise Failure(
                    Kind.REQUEST, f"the header {name} would hold a line break or a control character"
                )
        if self.table.api_key_env and "authorization" not in self._named_headers:
            headers["Authorization"] = f"Bearer {self.environment[self.table.api_key_env]}"
        content, content_type = self._encoded(body)
        if content_type and "content-type" not in self._named_headers:
            headers["Content-Type"] = content_type
        method = self.table.method or ("GET" if body is None else "POST")
        async with self._http.stream(method, url, headers, content) as response:
            if response.status >= 300:
                raise self.refusal(response.status, response.headers, await response.read())
            if response.is_event_stream:
                return Received(events=[_event(each.name, each.data) async for each in response.events()])
            content_type, content = response.headers.get("content-type", "").lower(), await response.read()
        if any(name in content_type for name in _JSON_LINES):
            return Received(events=[_event("", line) for line in content.splitlines() if line.strip()])
        if content.startswith((b"data:", b"event:")) and b"\n" in content:
            return _unlabelled_stream(content)
        return Received(_decoded(content, content_type), "json" in content_type)

    def refusal(self, status: int, headers: Mapping[str, str], body: bytes) -> Failure:
        """An app's words about a model or a setting are about its own insides, and may pass."""
        failure = failure_of(status, headers, body)
        is_about_one = status in (400, 422) or (status == 404 and self.address_varies)
        if failure.kind in (Kind.MODEL, Kind.SETTING) and is_about_one:
            failure.kind = Kind.REQUEST
        return failure

    def _encoded(self, body: Any) -> tuple[bytes, str | None]:
        declared = self._named_headers.get("content-type", "").lower()
        if body is None:
            return b"", None
        if isinstance(body, dict) and "x-www-form-urlencoded" in declared:
            return urlencode({name: as_text(value) for name, value in body.items()}).encode(), None
        if isinstance(body, str) and "json" not in declared:
            return body.encode(), "text/plain; charset=utf-8"
        return msgspec.json.encode(body), "application/json"


def _event(name: str, data: bytes) -> StreamEvent:
    text = data.decode(errors="replace")
    return StreamEvent(name, text, parsed(text))


def _unlabelled_stream(content: bytes) -> Received:
    from casebook.models.event_stream import EventReader

    reader = EventReader()
    return Received(events=[_event(*each) for each in (*reader.feed(content), *reader.close())])


def _decoded(content: bytes, content_type: str) -> str:
    charset = _CHARSET.search(content_type)
    try:
        return content.decode(charset[1]).removeprefix("\ufeff") if charset else decode(content, "The reply")
    except (LookupError, UnicodeError):
        return decode(content, "The reply")
