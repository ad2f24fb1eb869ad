"""What the builders' protocols share: finding the route from an address that was pasted."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import jmespath

from casebook.models.failures import Failure, Kind
from casebook.targets.apps.exchange import AppReply, Query, Received, parsed
from casebook.targets.apps.shapes import shape_of
from casebook.targets.apps.template import Lookup, fill, lookup_for
from casebook.targets.apps.web import WebApp
from casebook.text import excerpt


class BuilderApp(WebApp, ABC):
    _route: str | None = None  # the one that has answered

    @abstractmethod
    def routes(self, path: str) -> Sequence[str]:
        """The paths to try, from that of the table's address, which may be the host's, the API's or whole."""

    @abstractmethod
    def body(self, query: Query, inputs: dict[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    def read(self, received: Received) -> AppReply: ...

    def check(self, reply: dict[str, Any]) -> None:
        """Raise the error that a whole reply holds under HTTP 200."""

    def fields(self, query: Query) -> str:
        """What follows `?`."""
        return ""

    async def fetch(self, query: Query) -> Received:
        find = lookup_for(query, self.environment)
        *first, last = (
            [self._route] if self._route else self.routes(urlsplit(self.address(find)).path.rstrip("/"))
        )
        for route in first:
            try:
                return await self._fetch_at(route, query, find)
            except Failure as failure:
                if failure.kind is not Kind.MODEL:
                    raise
        return await self._fetch_at(last, query, find)

    async def _fetch_at(self, route: str, query: Query, find: Lookup) -> Received:
        address = urlsplit(self.address(find))
        fields = "&".join(filter(None, [address.query, self.fields(query)]))
        url = address._replace(path=route, query=fields).geturl()
        received = await self.request(url, self.body(query, fill(self.table.inputs, find)), find)
        if isinstance(reply := parsed(received.text), dict):
            self.check(reply)
        self._route = None if self.address_varies else route
        return received

    def unexpected(self, received: Received) -> Failure:
        reply = parsed(received.text)
        shown = excerpt(received.text) if reply is None else shape_of(reply)
        return Failure(
            Kind.REQUEST, f"its reply is not what {self.table.kind} sends. Check url and kind", shown
        )


def at(path: str, value: Any) -> Any:
    """None wherever the value is not as the builder's documents say."""
    return jmespath.search(path, value)


def count(value: object) -> int | None:
    return value if type(value) is int else None
