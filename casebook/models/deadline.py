"""The time limit of the request in hand. A stream that is still bringing its reply may put it off."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import TypeVar

Sent = TypeVar("Sent")

_SLACK = 0.05  # of the limit. Moving a timer for every token would cost more than reading the token

_current: ContextVar[tuple[asyncio.Timeout, float]] = ContextVar("deadline")


async def before_deadline(seconds: float, send: Callable[[], Awaitable[Sent]]) -> Sent:
    async with asyncio.timeout(seconds) as timeout:
        token = _current.set((timeout, seconds))
        try:
            return await send()
        finally:
            _current.reset(token)


def renew_deadline() -> None:
    """Give the request its whole time again, from now."""
    timeout, seconds = _current.get()
    wanted = asyncio.get_running_loop().time() + seconds
    if wanted > (timeout.when() or 0) and not timeout.expired():
        timeout.reschedule(wanted + seconds * _SLACK)


def is_overdue() -> bool:
    return _current.get()[0].expired()
