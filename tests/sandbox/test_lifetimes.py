"""Nothing outlives its command, and a sandbox that breaks is never taken for a program that failed."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from casebook.errors import Fault, Outage
from casebook.sandbox.backends import open_sandbox
from tests.sandbox.programs import eventually, is_running, python, run, shell, sleeper
from tests.support.sandboxes import BACKENDS, own_engine, require

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")


@pytest.fixture(params=[*BACKENDS, "none"])
def backend(request):
    if request.param != "none":
        require(request.param)
    return request.param


def daemon(command):
    return f"import subprocess; subprocess.Popen({command.split()}, start_new_session=True)"


def test_a_daemon_ends_with_its_command(backend, tmp_path):
    sleep = sleeper()

    with closing(open_sandbox(backend, root=tmp_path)) as sandbox, sandbox.box() as box:
        ran = box.run(python(daemon(sleep)))
        assert (ran.exit_code, ran.exceeded) == (0, None)
        assert not is_running(sleep)


def test_programs_end_when_casebook_is_killed(backend, tmp_path):
    sleep = sleeper()
    source = f"""from pathlib import Path
from casebook.sandbox.backends import open_sandbox
from casebook.sandbox.protocol import Command, Limits
with open_sandbox({backend!r}, root=Path({str(tmp_path)!r})).box() as box:
    box.run(Command(["python3", "-c", "{daemon(sleep)}.wait()"], Limits(600_000, 600_000, 64)))
"""
    with subprocess.Popen(
        [sys.executable, "-c", source], env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as casebook:
        try:
            eventually(lambda: is_running(sleep))
        finally:
            casebook.kill()
    eventually(lambda: not is_running(sleep) and not any(tmp_path.iterdir()))


def test_closing_ends_a_command_in_another_thread(backend, tmp_path):
    sleep = sleeper()
    with ThreadPoolExecutor() as pool, closing(open_sandbox(backend, root=tmp_path)) as sandbox:
        pending = pool.submit(run, sandbox, shell(sleep))
        eventually(lambda: is_running(sleep))
    assert isinstance(pending.exception(), Fault)
    eventually(lambda: not is_running(sleep))
    with pytest.raises(Outage, match="closed"):
        run(sandbox, shell("true"))


def test_a_box_outlives_the_thread_that_started_it(sandbox):
    entered = sandbox.box()
    with ThreadPoolExecutor() as pool:
        box = pool.submit(entered.__enter__).result()
    assert box.run(shell("echo on")).stdout == b"on\n"
    entered.__exit__(None, None, None)
    with pytest.raises(Fault):
        box.run(shell("true"))


def test_a_box_that_dies_is_a_fault_and_the_next_one_works(sandbox):
    with sandbox.box() as box:
        box.link.close()
        with pytest.raises(Fault):
            box.run(shell("true"))
    with sandbox.box() as idle:
        pass
    idle.link.close()
    assert run(sandbox, shell("echo on")).stdout == b"on\n"


@pytest.mark.sandbox
def test_an_engine_that_dies_is_an_outage_until_it_is_back(tmp_path, monkeypatch):
    sleep = f"python3 -c __import__('time').sleep({sleeper().split()[1]})"
    with own_engine() as engine, ThreadPoolExecutor() as pool:
        for name, value in engine.env.items():
            monkeypatch.setenv(name, value)
        with closing(open_sandbox("docker", root=tmp_path)) as sandbox:
            pending = pool.submit(run, sandbox, shell(f'exec python3 -c "{sleep.split()[2]}"'))
            eventually(lambda: is_running(sleep))
            engine.kill()
            assert isinstance(pending.exception(), Outage)
            with pytest.raises(Outage, match="Start it again"):
                run(sandbox, shell("true"))
            engine.start()
            assert run(sandbox, shell("echo on")).stdout == b"on\n"
        eventually(lambda: not engine.docker("ps", "--all", "--quiet"))
        assert not is_running(sleep)
