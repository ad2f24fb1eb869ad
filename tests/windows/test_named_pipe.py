"""The Docker SDK's own client of a named pipe, against a pipe that the test serves."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from casebook.sandbox import connection

win32pipe = pytest.importorskip("win32pipe", reason="needs Windows")
win32file = pytest.importorskip("win32file", reason="needs Windows")


@pytest.fixture
def ends(monkeypatch):
    from docker.transport.npipesocket import NpipeSocket

    monkeypatch.setattr(connection, "_SILENCE_SECONDS", 2)
    name = rf"\\.\pipe\casebook-test-{os.getpid()}-{os.urandom(3).hex()}"
    engine = win32pipe.CreateNamedPipe(name, win32pipe.PIPE_ACCESS_DUPLEX, 0, 1, 2**16, 2**16, 0, None)
    client = NpipeSocket()
    client.connect(name)
    shared = connection.SharedSocket(client)
    yield engine, shared
    engine.Close()
    shared.close()


def test_one_thread_writes_while_another_waits_to_read(ends):
    engine, shared = ends
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(shared.receive)
        shared.send(b"question")
        assert win32file.ReadFile(engine, 100)[1] == b"question"
        win32file.WriteFile(engine, b"answer")
        assert reading.result() == b"answer"


def test_an_engine_that_hangs_up_is_the_end_of_the_stream(ends):
    engine, shared = ends
    engine.Close()
    assert shared.receive() == b""


def test_a_silent_engine_is_not_waited_for_for_ever(ends):
    with pytest.raises(OSError):
        ends[1].receive()
