"""Keys that a program gives for one address each. No child process inherits them, as it does a variable."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

KeyFinder = Callable[[str, str], str | None]  # from a variable's name and the address that is to get it

_finder: ContextVar[KeyFinder | None] = ContextVar("key_finder", default=None)


@contextmanager
def keys_from(find: KeyFinder) -> Iterator[None]:
    token = _finder.set(find)
    try:
        yield
    finally:
        _finder.reset(token)


def given_key(variable: str, address: str) -> str | None:
    find = _finder.get()
    return find(variable, address) if find else None
