"""One HTTP request, with no redirect followed, no cookie kept and a cap on the size of the reply."""

import functools
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from msgspec import Struct
from yarl import URL

from casebook.models.event_stream import Event, EventReader
from casebook.models.failures import Failure, Kind
from casebook.version import __version__

LARGEST_REPLY = 8 * 2**20
LARGEST_STREAM = 128 * 2**20  # each token of a stream comes in some hundreds of bytes of wrapping
_CONNECT_SECONDS = 15


class HttpResponse(Struct, frozen=True):
    status: int
    headers: Mapping[str, str]
    body: bytes


class HttpStream:
    """A reply whose body is still to come. Read it once, by any one of these methods."""

    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self.status = response.status
        self.headers: Mapping[str, str] = response.headers
        self._response = response
        self._size = 0

    @property
    def is_event_stream(self) -> bool:
        return "text/event-stream" in self.headers.get("content-type", "").lower()

    async def read(self) -> bytes:
        chunks = []
        while chunk := await self.next_chunk(LARGEST_REPLY):
            chunks.append(chunk)
        return b"".join(chunks)

    async def events(self) -> AsyncIterator[Event]:
        reader = EventReader()
        while chunk := await self.next_chunk():
            for event in reader.feed(chunk):
                yield event
        for event in reader.close():
            yield event

    async def next_chunk(self, largest: int = LARGEST_STREAM) -> bytes:
        """Whatever has come since the last call, or no bytes at the end. `largest` bounds the whole body."""
        chunk = await self._response.content.readany()
        self._size += len(chunk)
        if max(self._size, self._response.content_length or 0) > largest:
            raise Failure(Kind.REQUEST, f"a reply over the limit of {largest // 2**20} MiB")
        return chunk


class HttpClient:
    """The connections that all of a pool's models share."""

    def __init__(self) -> None:
        self._route = functools.cache(_address_and_proxy)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=_fallback_certificates() or True),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS),
            headers={"User-Agent": f"casebook/{__version__}"},
        )

    async def close(self) -> None:
        await self._session.close()

    async def send(self, method: str, url: str, headers: Mapping[str, str], body: bytes) -> HttpResponse:
        async with self.stream(method, url, headers, body) as response:
            return HttpResponse(response.status, response.headers, await response.read())

    @asynccontextmanager
    async def stream(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes
    ) -> AsyncIterator[HttpStream]:
        """Use it with `async with`. A connection that fails, even part of the way, raises `Failure`."""
        try:
            address, proxy = self._route(url)
            async with self._session.request(
                method, address, data=body, headers=headers, allow_redirects=False, proxy=proxy
            ) as response:
                yield HttpStream(response)
        except aiohttp.ClientHttpProxyError as error:
            raise Failure(Kind.UNREACHABLE, f"the proxy answered HTTP {error.status}") from None
        except aiohttp.InvalidURL:
            raise Failure(Kind.UNREACHABLE, "its address, or the proxy's, is not valid") from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Failure(Kind.UNREACHABLE, "no connection", str(error)) from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            raise Failure(Kind.BROKEN, "a connection that broke", type(error).__name__) from None


def _fallback_certificates() -> ssl.SSLContext | None:
    """certifi's as well, where Python finds none of the system's, as with python.org's build for macOS."""
    paths = ssl.get_default_verify_paths()
    if paths.cafile or paths.capath:
        return None
    import certifi

    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def _address_and_proxy(url: str) -> tuple[URL, str | None]:
    """aiohttp's own `trust_env` costs a thread for each request, and would send passwords from .netrc."""
    address = URL(url, encoded=url.isascii())  # quoted afresh, a signed address would be refused
    proxies = getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(urlsplit(url).netloc):
        return address, None
    return address, proxy if "://" in proxy else f"http://{proxy}"
