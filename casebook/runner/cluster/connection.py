"""Reaching a cluster. Whatever stands in the way is said before any call is paid for."""

import asyncio
import importlib.util
import logging
import warnings
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from casebook.errors import CasebookError
from casebook.history.records import GradingConfig
from casebook.runner.cluster.local import TLS_FIELDS, local_cluster
from casebook.runner.cluster.program_tester import ClusterTester
from casebook.runner.cluster.worker import VERSION_QUESTION, version_problem
from casebook.runner.program_tester import ProgramTester, cores
from casebook.sandbox.bubblewrap import is_always_mounted
from casebook.settings import ClusterSettings
from casebook.text import excerpt

_CONNECTING_SECONDS = 15
_WAITING_SECONDS = 60  # for a worker, when there is none
_CLOSING_SECONDS = 3


@asynccontextmanager
async def connected(
    root: Path, address: str, settings: ClusterSettings, timeout: float, warn: Callable[[str], None]
) -> AsyncIterator[Callable[[GradingConfig], ProgramTester]]:
    """Yields a maker of benches. `timeout` can shorten the waits for the scheduler and for workers."""
    if importlib.util.find_spec("distributed") is None:
        raise CasebookError(
            "--cluster needs the `cluster` extra. In casebook's folder, run: pip install '.[cluster]'"
        )
    async with AsyncExitStack() as stack:
        seconds = min(timeout, _CONNECTING_SECONDS)
        if address == "local":
            if is_always_mounted(root):
                raise CasebookError(
                    f"{root} is inside a system folder, so a local worker's programs could read the bank. "
                    "Move the workspace, or leave --cluster out."
                )
            address, tls = await stack.enter_async_context(local_cluster(settings.local_workers or cores()))
            seconds = _WAITING_SECONDS
        else:
            tls = _tls_files(address, settings)
        _quieten_dask(stack)
        client = await _connect(stack, address, tls, seconds)

        def tester(grading: GradingConfig) -> ProgramTester:
            made = ClusterTester(client, root, grading, min(timeout, _WAITING_SECONDS), warn)
            stack.push_async_callback(made.close)
            return made

        yield tester


def _tls_files(address: str, settings: ClusterSettings) -> dict[str, str]:
    given = {name: getattr(settings, name) for name in ("tls_ca_file", "tls_cert", "tls_key")}
    if not address.startswith("tls://"):
        if any(given.values()):
            raise CasebookError(
                f"casebook.toml names certificates under [cluster], but {address} would not use them. "
                "Start the address with tls://."
            )
        return {}
    for name, path in given.items():
        if not path or not Path(path).is_file():
            found = f"There is no file at {path}. " if path else ""
            raise CasebookError(
                f"{found}{address} needs {name} under [cluster] in casebook.toml. See docs/sandbox.md."
            )
    return dict(zip(TLS_FIELDS, given.values(), strict=True))


def _quieten_dask(stack: AsyncExitStack) -> None:
    """It logs tracebacks for the troubles that casebook reports in its own words."""
    from distributed.versions import VersionMismatchWarning

    for logger in map(logging.getLogger, ("distributed", "tornado")):
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL + 1)
    stack.enter_context(warnings.catch_warnings())
    warnings.simplefilter("ignore", VersionMismatchWarning)
    warnings.filterwarnings("ignore", "Sending large graph")


async def _connect(stack: AsyncExitStack, address: str, tls: dict[str, str], seconds: float) -> Any:
    from distributed import Client, Security

    try:
        client = Client(
            address, asynchronous=True, set_as_default=False, security=Security(**tls), timeout=seconds
        )
        stack.push_async_callback(_close, client)
        async with asyncio.timeout(2 * seconds):
            await client
            problem = await version_problem(client.run_on_scheduler(*VERSION_QUESTION))
    except Exception as error:
        cause = excerpt(str(error.__cause__ or error).rpartition(">: ")[2], 200) or "no answer"
        also = " and that its certificates and yours come from one authority" if tls else ""
        raise CasebookError(
            f"The cluster at {address} cannot be reached ({cause}). Check the address, such as "
            f"tls://host:8786, that `dask scheduler` is running there{also}. Or leave --cluster out."
        ) from error
    if problem:
        raise CasebookError(f"The scheduler at {address} cannot serve. {problem}")
    return client


async def _close(client: Any) -> None:
    with suppress(Exception):
        await asyncio.wait_for(client.close(), _CLOSING_SECONDS)
