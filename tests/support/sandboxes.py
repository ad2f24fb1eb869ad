"""Real sandboxes for tests. Import the `sandbox` fixture to run a test in both back ends."""

import io
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import pytest

from casebook.sandbox.backends import open_sandbox, probe

BACKENDS = [pytest.param(backend, marks=pytest.mark.sandbox) for backend in ("bubblewrap", "docker")]


def unavailable(reason):
    """Skip, unless this machine is meant to run every sandbox test."""
    if os.environ.get("CASEBOOK_REQUIRE_SANDBOXES") == "1":
        pytest.fail(f"CASEBOOK_REQUIRE_SANDBOXES is set, but: {reason}", pytrace=False)
    pytest.skip(reason)


@cache
def _probed(backend):
    return probe([backend])[0]


def require(backend):
    if backend == "docker" and not os.environ.get("DOCKER_HOST"):
        unavailable(
            "tests use only a Docker engine named in DOCKER_HOST, such as the one that .ci/docker starts"
        )
    _, works, detail = _probed(backend)
    if not works:
        unavailable(detail)


@pytest.fixture(scope="module", params=BACKENDS)
def sandbox(request, tmp_path_factory):
    require(request.param)
    with closing(open_sandbox(request.param, root=tmp_path_factory.mktemp("workspace"))) as opened:
        yield opened


class Engine:
    """A Docker engine that a test may kill. `env` points casebook at it and at an image with only Python."""

    def __init__(self, home):
        self._home = home
        self._host = f"unix://{home}/sock"
        self._process = None
        self.env = {"DOCKER_HOST": self._host, "CASEBOOK_SANDBOX_IMAGE": "python-only"}

    def start(self):
        home = self._home
        # A killed engine's processes linger until they are reaped, and would be taken for living ones.
        for stale in ("pid", "exec/containerd/containerd.pid"):
            (home / stale).unlink(missing_ok=True)
        argv = ["dockerd", f"--data-root={home}/data", f"--exec-root={home}/exec", f"--pidfile={home}/pid"]
        argv += [f"--host={self._host}", f"--containerd-namespace={home.name}", "--bridge=none"]
        argv += ["--iptables=false", "--ip-forward=false", "--ip-masq=false"]
        with open(home / "log", "ab") as log:
            self._process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        while self._process.poll() is None:
            with suppress(subprocess.CalledProcessError):
                return self.docker("version")
            time.sleep(0.1)
        raise AssertionError((home / "log").read_text()[-2000:])

    def docker(self, *arguments, stdin=b""):
        argv = ["docker", "--host", self._host, *arguments]
        return subprocess.run(argv, input=stdin, capture_output=True, check=True).stdout.decode()

    def kill(self):
        self._process.kill()
        self._process.wait()

    def stop(self):
        # Only an engine that runs can clear away the containers and mounts of one that was killed.
        if self._process.poll() is not None:
            self.start()
        for container in self.docker("ps", "--all", "--quiet").split():
            with suppress(subprocess.CalledProcessError):
                self.docker("rm", "--force", container)
        self._process.terminate()
        self._process.wait()
        # An engine undoes this mount only if it was the one to make it.
        subprocess.run(["umount", self._home / "data"], capture_output=True)


@contextmanager
def own_engine():
    require("docker")
    if not shutil.which("dockerd") or os.getuid() or not Path("/usr/bin/python3").exists():
        unavailable("starting a Docker engine needs root, dockerd and /usr/bin/python3")
    # Not pytest's folder, whose path is too long for a socket.
    with tempfile.TemporaryDirectory(prefix="engine", dir="/tmp", ignore_cleanup_errors=True) as home:
        engine = Engine(Path(home))
        engine.start()
        try:
            engine.docker("import", "-", engine.env["CASEBOOK_SANDBOX_IMAGE"], stdin=_python_only_image())
            yield engine
        finally:
            engine.stop()


def _python_only_image():
    library = Path("/usr/lib", Path("/usr/bin/python3").resolve().name)
    programs = ["/usr/bin/python3", "/bin/sh", *map(str, library.glob("lib-dynload/*.so"))]
    linked = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=True).stdout
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
        for path in {*programs[:2], *re.findall(r"(/\S+) \(0x", linked)}:
            tar.add(path)
        tar.add(library, filter=lambda member: None if "/config-" in member.name else member)
    return archive.getvalue()
