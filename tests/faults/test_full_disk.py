"""A disk that is really full. This file runs itself in a mount namespace of its own, on a small tmpfs."""

import os
import random
import resource
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from tests.faults.scene import CONCURRENCY, LONG, SEED, Scene
from tests.support.banks import journal_path
from tests.support.command import REPOSITORY
from tests.support.model_server import ModelServer

PAGE = resource.getpagesize()
PADDING = " and so on" * 100
_MOUNT = 'mount -t tmpfs -o size=4m tmpfs "$0" && exec "$@"'


def leave_free(disk, pages):
    with open(disk / "filler", "wb", buffering=0) as filler:
        with suppress(OSError):
            while True:
                filler.write(bytes(PAGE))
        filler.truncate(filler.tell() - pages * PAGE)


def check_and_finish(scene, full):
    """Once there is room again. Returns where the disk filled up."""
    scene.check_unharmed()
    recorded = scene.paid()
    assert scene.calls().total() - recorded.total() <= CONCURRENCY
    assert any(words in full.stderr for words in ("No space left", "disk is full", "too large")), full.output
    if full.code == 2:
        assert not scene.server.requests and not scene.records(), full.output
        scene.check_finished(scene.casebook(*scene.run))
        return "start"
    assert full.code == 3 or (full.code == 0 and full.run["tab"]), full.output
    scene.check_finished(scene.casebook("resume", "--json", env={"KEY": "second"}))
    assert not scene.calls("second").keys() & recorded.keys()
    return "calls" if full.run["ungraded"] else "json" if full.run["tab"] else "workbook"


def run_out_of_room(disk, server, pages):
    scene = Scene(disk / "work", server, padding=PADDING)
    leave_free(disk, pages)
    full = scene.casebook(*scene.run, code=None)
    (disk / "filler").unlink()
    place = "nowhere" if full.code == 0 and "Warning" not in full.stderr else check_and_finish(scene, full)
    journal_pages = -(-journal_path(scene.folder).stat().st_size // PAGE)
    shutil.rmtree(scene.folder)
    return place, journal_pages


def fill_everywhere(disk):
    with ModelServer() as server:
        start, journal_pages = run_out_of_room(disk, server, 0)
        middle = random.Random(SEED).randint(journal_pages // 2, journal_pages - 1)
        amounts = range(1, journal_pages + 24) if LONG else (middle, journal_pages + 2)
        places = Counter([start, *(run_out_of_room(disk, server, pages)[0] for pages in amounts)])
    assert {"start", "calls", "workbook"} <= places.keys(), places
    print("Full disk: " + ", ".join(f"{place} {count}" for place, count in places.items()) + ".")


def test_a_full_disk_at_the_start_midway_and_at_the_tab(tmp_path, figures):
    own_mounts = ["unshare", "--mount", *(["--map-root-user"] if os.getuid() else []), "sh", "-c", _MOUNT]
    if not shutil.which("unshare") or subprocess.run([*own_mounts, tmp_path, "true"]).returncode:
        pytest.skip("no mount namespace can be made here")
    inside = [sys.executable, "-m", "tests.faults.test_full_disk", tmp_path]
    done = subprocess.run([*own_mounts, tmp_path, *inside], cwd=REPOSITORY, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    figures(done.stdout.strip())


def test_a_limit_on_file_size_stops_the_calls(tmp_path, server):
    scene = Scene(tmp_path, server, padding=PADDING)
    full = scene.casebook(
        *scene.run, code=3, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))
    )
    assert check_and_finish(scene, full) == "calls"


if __name__ == "__main__":
    fill_everywhere(Path(sys.argv[1]))
