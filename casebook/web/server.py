"""Serving the web app on the loopback address, until it is told to quit."""

import asyncio
import signal
import socket
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from aiohttp import web

from casebook.errors import CasebookError
from casebook.web import assets
from casebook.web.api import add_case, frame, models, relay, results, review, run, start
from casebook.web.exchange import MOST_MIB, explain_failures
from casebook.web.guard import Guard, add_headers
from casebook.web.session import SESSION, Session


def serve(bank: str | None, port: int, on_ready: Callable[[str], None]) -> None:
    """`on_ready` gets the address, with its token. Port 0 takes any that is free."""
    with tempfile.TemporaryDirectory(prefix="casebook-web-", ignore_cleanup_errors=True) as scratch:
        session = Session(Path(scratch))
        try:
            session.open(bank)
        except CasebookError:
            if bank is not None:
                raise
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise CasebookError(
                f"Port {port} cannot be used. Give another with --port, or leave that out."
            ) from error
        try:
            with listener, suppress(KeyboardInterrupt):
                asyncio.run(_serve(session, listener, on_ready))
        finally:
            if session.opened and session.opened.job:
                session.opened.job.stop_and_wait()


async def _serve(session: Session, listener: socket.socket, on_ready: Callable[[str], None]) -> None:
    guard = Guard(listener.getsockname()[1])
    application = web.Application(
        middlewares=[guard.admit, explain_failures], client_max_size=MOST_MIB * 2**20
    )
    application[SESSION] = session
    application.on_response_prepare.append(add_headers)
    for module in (assets, frame, start, models, run, relay, review, add_case, results):
        application.add_routes(module.routes)
    # An access log would hold the token.
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=2)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        with suppress(NotImplementedError, RuntimeError):  # on Windows, or off the main thread
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, session.quit.set)
        on_ready(guard.address)
        await session.quit.wait()
    finally:
        await runner.cleanup()
