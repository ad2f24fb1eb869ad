"""Ctrl-C ends a command without waiting for anything slow, and a dead engine gives no verdict."""

import os
import signal
import socket
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import pytest

from casebook.programs.code_extraction import fenced
from tests.support.banks import journal, make_bank, write_answers
from tests.support.sandboxes import BACKENDS, own_engine, require

RUN = ["run", "bank.xlsx", "--answers", "answers.jsonl", "--json"]
# Far longer than any exit takes, and far shorter than what the command would otherwise wait for.
PROMPTLY = 45


@contextmanager
def started(casebook, *arguments, **options):
    def hear_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with casebook.start(*arguments, preexec_fn=hear_interrupts, **options) as command:
        try:
            yield command
        finally:
            command.kill()


def interrupt(command):
    command.send_signal(signal.SIGINT)
    _, errors = command.communicate(timeout=PROMPTLY)
    assert command.returncode == 130 and "resume" in errors and "Traceback" not in errors, errors


class Sleeper:
    """A right answer that names its process, and first sleeps for as long as it is left to."""

    def __init__(self, folder):
        self._name = uuid4().hex[:12]
        code = (
            "import ctypes, signal, time\n"
            "signal.signal(signal.SIGUSR1, lambda *_: exit(print(3)))\n"
            f"ctypes.CDLL(None).prctl(15, b'{self._name}')\ntime.sleep(600)"
        )
        row = ["slow", "Print 3.", '[{"input": "", "output": "3"}]', 60_000]
        make_bank(folder, [row], ["id", "question", "tests", "time_limit_ms"])
        write_answers(folder / "answers.jsonl", [("slow", fenced(code, "python"))])

    def find(self):
        for path in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                if f"({self._name}) S" in path.read_text():
                    return int(path.parent.name)
        return None

    def wait_for_start(self, command):
        while not (found := self.find()):
            assert command.poll() is None, command.communicate()
            time.sleep(0.1)
        return found

    def check_that_it_ends(self):
        deadline = time.monotonic() + PROMPTLY
        while self.find():
            assert time.monotonic() < deadline, "the program outlived the command"
            time.sleep(0.1)


def test_ctrl_c_does_not_wait_for_a_model(scene, server):
    hanging = threading.Event()

    def answer(request):
        if request.question == "c9":
            hanging.set()
            server.closing.wait()
        return scene.answer(request)

    server.answer = answer
    with started(scene.casebook, *scene.run) as command:
        assert hanging.wait(300)
        interrupt(command)
    scene.check_unharmed()
    server.answer = scene.answer
    scene.check_finished(scene.casebook("resume", "--json"))


@pytest.mark.parametrize("backend", BACKENDS)
def test_ctrl_c_ends_a_program_under_test(casebook, tmp_path, backend):
    require(backend)
    sleeper = Sleeper(tmp_path)
    with started(casebook, *RUN, "--sandbox", backend) as command:
        sleeper.wait_for_start(command)
        interrupt(command)
    sleeper.check_that_it_ends()
    assert not journal(tmp_path, 1, "tested") and not journal(tmp_path, 1, "grade")


def test_ctrl_c_does_not_wait_for_an_engine_that_hangs(casebook, tmp_path):
    Sleeper(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(300)
        engine = {"DOCKER_HOST": f"tcp://127.0.0.1:{silent.getsockname()[1]}"}
        with started(casebook, *RUN, "--sandbox", "docker", env=engine) as command, silent.accept()[0]:
            interrupt(command)


@pytest.mark.sandbox
def test_an_engine_that_dies_gives_no_verdict_and_resume_finishes(casebook, tmp_path):
    sleeper = Sleeper(tmp_path)
    with own_engine() as engine:
        with started(casebook, *RUN, "--sandbox", "docker", env=engine.env) as command:
            sleeper.wait_for_start(command)
            engine.kill()
            _, errors = command.communicate(timeout=300)
        assert command.returncode == 3 and "Docker stopped answering" in errors, errors
        assert not journal(tmp_path, 1, "grade")
        engine.start()
        sleeper.check_that_it_ends()
        with started(casebook, "resume", "bank.xlsx", env=engine.env) as command:
            os.kill(sleeper.wait_for_start(command), signal.SIGUSR1)
            _, errors = command.communicate(timeout=300)
        assert command.returncode == 0, errors
    assert journal(tmp_path, 1, "tested")[0]["result"]["verdict"] == "AC"
    casebook("verify", "bank.xlsx")
