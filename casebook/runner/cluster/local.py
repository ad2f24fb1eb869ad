"""`--cluster local`: a scheduler and workers on this machine, which end when the command does."""

import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from casebook.errors import CasebookError
from casebook.text import excerpt

_INHERITED = re.compile(
    r"PATH|HOME|USER|LANG|LC_\w+|TMPDIR|TE?MP|XDG_\w+|PYTHON\w+|PYENV_ROOT|LD_LIBRARY_PATH|DOCKER_\w+"
    r"|CASEBOOK_SANDBOX_\w+|PIP_\w+|UV_\w+|SSL_CERT_\w+|\w+_PROXY|SYSTEMROOT|USERPROFILE|(LOCAL)?APPDATA",
    re.IGNORECASE,
)
_SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_STARTING_SECONDS = 300
_STOPPING_SECONDS = 3
TLS_FIELDS = ("tls_ca_file", "tls_client_cert", "tls_client_key")


@asynccontextmanager
async def local_cluster(workers: int) -> AsyncIterator[tuple[str, dict[str, str]]]:
    """Its address, and the certificates that let this command in and keep other programs out."""
    env = {
        name: value
        for name, value in os.environ.items()
        if _INHERITED.fullmatch(name) and not _SECRET.search(name)
    }
    with tempfile.TemporaryFile() as errors:
        # -P keeps the workspace's files off the import path, and a session of its own keeps Ctrl-C ours.
        host = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(workers)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=env,
            start_new_session=True,
        )
        assert host.stdin and host.stdout
        greeting = b""
        try:
            with suppress(TimeoutError):
                greeting = await asyncio.wait_for(asyncio.to_thread(host.stdout.readline), _STARTING_SECONDS)
            if not greeting:
                errors.seek(0)
                said = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise CasebookError(
                    f"The local cluster did not start ({excerpt(said, 300)}). Leave --cluster out: "
                    "casebook uses every core of this machine without it."
                )
            yield tuple(json.loads(greeting))
        finally:
            if not greeting:
                host.kill()
            host.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                host.wait(_STOPPING_SECONDS)
            host.stdout.close()


async def _host(workers: int) -> None:
    """Serve until standard input closes, as it does however the command ends."""
    import dask
    from distributed import LocalCluster, Security

    # Dask always opens a port for its web pages. With no routes, it serves none.
    dask.config.set({"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []})
    security = Security.temporary()
    loopback: dict[str, Any] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with tempfile.TemporaryDirectory(prefix="casebook-cluster-", ignore_cleanup_errors=True) as folder:
        dask.config.set({"temporary-directory": folder})
        async with LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            protocol="tls://",
            security=security,
            dashboard_address=None,
            scheduler_kwargs=loopback,
            memory_limit=0,
            asynchronous=True,
        ) as cluster:
            certificates = {field: getattr(security, field) for field in TLS_FIELDS}
            print(json.dumps([cluster.scheduler_address, certificates]), flush=True)
            await asyncio.to_thread(sys.stdin.buffer.read)


if __name__ == "__main__":
    asyncio.run(_host(int(sys.argv[1])))
