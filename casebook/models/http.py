"""One HTTP request, with no redirect followed, no cookie kept and a cap on the size of the reply."""

import functools
import ssl
from collections.abc import Mapping
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from msgspec import Struct
from yarl import URL

from casebook.models.failures import Failure, Kind
from casebook.version import __version__

LARGEST_REPLY = 8 * 2**20
_CONNECT_SECONDS = 15


class HttpResponse(Struct, frozen=True):
    status: int
    headers: Mapping[str, str]
    body: bytes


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
        try:
            address, proxy = self._route(url)
            async with self._session.request(
                method, address, data=body, headers=headers, allow_redirects=False, proxy=proxy
            ) as response:
                return HttpResponse(response.status, response.headers, await _read(response))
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


async def _read(response: aiohttp.ClientResponse) -> bytes:
    chunks: list[bytes] = []
    size = 0
    while chunk := await response.content.readany():
        size += len(chunk)
        if max(size, response.content_length or 0) > LARGEST_REPLY:
            raise Failure(Kind.REQUEST, f"a reply over the limit of {LARGEST_REPLY // 2**20} MiB")
        chunks.append(chunk)
    return b"".join(chunks)
