"""Journals that are torn or edited, and commands that want the same one."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from casebook.files import replacing
from tests.faults.scene import LONG, SEED, Scene
from tests.support.banks import journal_path
from tests.support.workbooks import tab_names

TRIES = range(10 if LONG else 1)


def killed_before_closing(scene):
    assert scene.launch("tests.faults.doomed", *scene.run, env={"FATE": "SIGKILL closing 1"}).code < 0
    return journal_path(scene.folder)


@pytest.mark.parametrize("attempt", TRIES)
def test_a_torn_journal_loses_only_what_was_torn_off(scene, attempt):
    chance, path = random.Random(SEED + attempt), killed_before_closing(scene)
    data = path.read_bytes()
    # A power cut can leave zeros where the end of a file was.
    cut = chance.randrange(data.index(b'{"type":"answer"'), len(data))
    path.write_bytes(data[:cut] + bytes(chance.choice([0, len(data) - cut])))
    scene.check_unharmed()
    kept = scene.paid()
    scene.check_finished(scene.casebook("resume", "--json", env={"KEY": "second"}))
    assert scene.calls("second") + kept == scene.paid()


@pytest.mark.parametrize("attempt", TRIES)
def test_an_edited_journal_is_named_and_not_built_on(scene, attempt):
    path = killed_before_closing(scene)
    data = bytearray(sound := path.read_bytes())
    data[random.Random(SEED + attempt).randrange(len(data) - 1)] ^= 1
    path.write_bytes(data)
    assert path.name in scene.casebook("verify", code=1).stdout
    assert "Restore" in scene.casebook("resume", env={"KEY": "second"}, code=2).stderr
    assert path.read_bytes() == data and not scene.calls("second")
    path.write_bytes(sound)
    scene.check_finished(scene.casebook("resume", "--json"))


@pytest.mark.parametrize("attempt", TRIES)
def test_two_runs_at_once_each_get_their_number_and_their_tab(tmp_path, server, attempt):
    scene, both = Scene(tmp_path, server, cases=6), threading.Barrier(2, timeout=300)

    def answer_last_together(request):
        if request.question == "c5":
            both.wait()
        return scene.answer(request)

    server.answer = answer_last_together
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(lambda _: scene.casebook(*scene.run), range(2))
    for done in (first, second):
        scene.check_finished(done, runs=2)
    assert sorted(tab_names(scene.bank)) == ["Cases", "Notes", "Overview", "Run 1 model", "Run 2 model"]
    assert set(scene.calls().values()) == {2}


def test_of_two_resumes_one_does_the_work_and_the_other_is_told(scene, server):
    scene.launch("tests.faults.doomed", *scene.run, env={"FATE": "SIGKILL calls 1"})
    working, told = threading.Event(), threading.Event()

    def answer_once_the_other_is_told(request):
        working.set()
        told.wait(300)
        return scene.answer(request)

    server.answer = answer_once_the_other_is_told
    with ThreadPoolExecutor(1) as thread:
        first = thread.submit(scene.casebook, "resume", "--json")
        assert working.wait(300)
        second = scene.casebook("resume", env={"KEY": "second"}, code=None)
        told.set()
    assert second.code == 2 and "Another casebook command" in second.stderr and not scene.calls("second")
    scene.check_finished(first.result())


def test_clearing_up_spares_a_file_that_another_command_is_writing(casebook, bank, tmp_path):
    with replacing(tmp_path / "slow.json") as stream:
        (abandoned := tmp_path / ".casebook-0123456789ab.part").write_text("half")
        casebook("sync", "--out", "quick.json")
        stream.write(b"whole")
    assert (tmp_path / "slow.json").read_text() == "whole" and not abandoned.exists()
