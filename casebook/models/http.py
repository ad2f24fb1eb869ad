"""One HTTP request, with no redirect followed, no cookie kept and a cap on the size of the reply."""

import functools
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from ipaddress import ip_address
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from msgspec import Struct
from yarl import URL

from casebook.certificates import TRUST_FIX, UNTRUSTED, named_authorities, trusting_context
from casebook.errors import CasebookError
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
        self._certificates = functools.cache(_certificates)  # slow to load, and plain HTTP needs none
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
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
            trusted = self._certificates() if "https" in (address.scheme, (proxy or "")[:5]) else True
            async with self._session.request(
                method, address, data=body, headers=headers, allow_redirects=False, proxy=proxy, ssl=trusted
            ) as response:
                yield HttpStream(response)
        except aiohttp.ClientHttpProxyError as error:
            raise Failure(Kind.UNREACHABLE, f"the proxy answered HTTP {error.status}") from None
        except aiohttp.InvalidURL:
            raise Failure(Kind.UNREACHABLE, "its address, or the proxy's, is not valid") from None
        except aiohttp.ClientConnectorCertificateError as error:
            raise Failure(Kind.UNREACHABLE, UNTRUSTED, str(error.certificate_error), fix=TRUST_FIX) from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Failure(Kind.UNREACHABLE, "no connection", str(error)) from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            raise Failure(Kind.BROKEN, "a connection that broke", type(error).__name__) from None


def _certificates() -> ssl.SSLContext | bool:
    """aiohttp's own context is ready made. It will do, unless Python finds no authorities at all."""
    paths = ssl.get_default_verify_paths()
    try:
        return trusting_context() if named_authorities() or not (paths.cafile or paths.capath) else True
    except CasebookError as error:
        raise Failure(Kind.UNREACHABLE, "its certificate cannot be checked", fix=str(error)) from None


def _address_and_proxy(url: str) -> tuple[URL, str | None]:
    """aiohttp's own `trust_env` costs a thread for each request, and would send passwords from .netrc."""
    address = URL(url, encoded=url.isascii())  # quoted afresh, a signed address would be refused
    proxies = getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or _is_this_machine(address.host or "") or proxy_bypass(urlsplit(url).netloc):
        return address, None
    scheme, has_scheme, _ = proxy.partition("://")
    if has_scheme and scheme.lower() not in ("http", "https"):
        variable = f"{address.scheme if proxies.get(address.scheme) else 'all'}_proxy".upper()
        raise Failure(
            Kind.UNREACHABLE,
            f"{variable} names a {scheme}:// proxy, and casebook speaks only to HTTP proxies",
            fix=f"Set {address.scheme.upper()}_PROXY to your proxy's http:// address.",
        )
    return address, proxy if has_scheme else f"http://{proxy}"


def _is_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
