"""Short ways to run programs, for the sandbox's own tests."""

import time
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from casebook.sandbox.backends import open_sandbox
from casebook.sandbox.protocol import Command, Limits
from casebook.sandbox.unsupervised import PlainSandbox
from tests.support.sandboxes import BACKENDS, require

ROOMY = Limits(cpu_ms=20_000, wall_ms=20_000, memory_mb=512)


@pytest.fixture(scope="module", params=[*BACKENDS, "none", "plain"])
def any_sandbox(request, tmp_path_factory):
    """Both back ends, and both forms of `none`."""
    if request.param in ("bubblewrap", "docker"):
        require(request.param)
    root = tmp_path_factory.mktemp("workspace")
    with closing(
        PlainSandbox() if request.param == "plain" else open_sandbox(request.param, root=root)
    ) as opened:
        yield opened


def python(source, *, stdin=b"", env=None, scratch=False, **limits):
    return Command(["python3", "-S", "-c", source], replace(ROOMY, **limits), stdin, env or {}, scratch)


def shell(script, *, scratch=False, **limits):
    return Command(["sh", "-c", script], replace(ROOMY, **limits), scratch=scratch)


def run(sandbox, command, spec=None):
    with sandbox.box(spec) as box:
        return box.run(command)


def run_cpp(sandbox, source, **limits):
    with sandbox.box() as box:
        box.write({"main.cpp": source.encode()})
        built = box.run(Command(["g++", "-O0", "main.cpp"], ROOMY))
        assert built.exit_code == 0, built.stderr
        return box.run(Command(["./a.out"], replace(ROOMY, **limits)))


def sleeper():
    """A command that sleeps, and that can be found among the host's processes by its last word."""
    return f"sleep 600.{uuid.uuid4().int % 10**12}"


def is_running(command):
    wanted = command.replace(" ", "\0").encode() + b"\0"
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if path.read_bytes() == wanted:
                return True
        except OSError:
            continue
    return False


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
