"""Putting off the loading of certificates, which aiohttp does twice on import, at a tenth of a second."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

_load_defaults = ssl.SSLContext.set_default_verify_paths
_USES = ("wrap_bio", "wrap_socket")


@contextmanager
def loaded_on_first_use() -> Iterator[None]:
    """TLS contexts that are made in this block load their certificates just before their first handshake."""
    ssl.SSLContext.set_default_verify_paths = _defer  # type: ignore[method-assign, assignment]
    try:
        yield
    finally:
        ssl.SSLContext.set_default_verify_paths = _load_defaults  # type: ignore[method-assign]


def _defer(context: ssl.SSLContext) -> None:
    for use in _USES:
        setattr(context, use, partial(_load_and_use, context, use))


def _load_and_use(context: ssl.SSLContext, use: str, *arguments: Any, **options: Any) -> Any:
    _load_defaults(context)
    paths = ssl.get_default_verify_paths()
    if not (paths.cafile or paths.capath):  # as with python.org's build for macOS
        import certifi

        context.load_verify_locations(certifi.where())
    for name in _USES:
        vars(context).pop(name, None)
    return getattr(context, use)(*arguments, **options)
