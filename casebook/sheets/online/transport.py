"""HTTP to a spreadsheet service: whom to trust, how often to try, and how long to wait."""

import os
import ssl
from contextlib import suppress
from functools import cached_property
from typing import Any

import requests
import tenacity
from requests.adapters import HTTPAdapter

from casebook.certificates import TRUST_FIX, UNTRUSTED, named_authorities, trusting_context
from casebook.errors import CasebookError

Json = dict[str, Any]

CONNECT_SECONDS = 10.0
TRIES = 8  # over more than a minute, after which a quota is renewed
TRIES_WITH_NO_ANSWER = 3
_LONGEST_WAIT = 64


class _TrustingAdapter(HTTPAdapter):
    """requests alone reads only one of the variables that name certificates."""

    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **options)
        return host, {**pool, "ssl_context": self._context}

    @cached_property
    def _context(self) -> ssl.SSLContext:
        return trusting_context()


class TrustingSession(requests.Session):
    def __init__(self) -> None:
        super().__init__()
        self.auth = lambda request: request  # or a password from .netrc would replace the token
        if named_authorities():
            self.mount("https://", _TrustingAdapter())


def first_wait() -> float:
    with suppress(KeyError, ValueError):
        return max(0.0, float(os.environ["CASEBOOK_RETRY_SECONDS"]))
    return 0.5


def wait_before_retry(state: tenacity.RetryCallState, asked: str | None) -> float:
    """`asked` is the header in which the service says how many seconds to wait."""
    first, least = first_wait(), 0
    with suppress(ValueError):
        least = int(asked or 0)
    growing = tenacity.wait_exponential(first) + tenacity.wait_random(0, first)
    return min(_LONGEST_WAIT, max(least, growing(state)))


def refuse_bad_route(name: str, error: Exception) -> None:
    """Name the fix, if it is a certificate or a proxy that kept a request from arriving."""
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        raise CasebookError(f"{name}: the connection has {UNTRUSTED}. {TRUST_FIX}") from None
    if "SOCKS" in str(error):
        raise CasebookError(
            f"{name}: the proxy is a SOCKS one, and casebook speaks only to HTTP proxies. "
            "Set HTTPS_PROXY to your proxy's http:// address."
        ) from None
