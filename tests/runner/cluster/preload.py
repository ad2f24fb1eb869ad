"""Loaded by the tests' workers: it notes what reaches them, and makes the trouble that a test asks for."""

import json
import os
import signal

from casebook import version
from casebook.runner.cluster import sessions
from casebook.sandbox.supervised import SupervisedBox

version.__version__ = os.environ.get("PRETEND_VERSION", version.__version__)
_store, _perform, _follow = sessions.store, sessions.perform, SupervisedBox.follow
_jobs = []


def _note(kind, value):
    with open("seen.jsonl", "a") as log:
        log.write(json.dumps([kind, value]) + "\n")


async def store(visit, pieces):
    for digest, offset, data in pieces:
        _note("piece", [digest, offset, data[:2000].decode("latin-1")])
    return await _store(visit, pieces)


def perform(job):
    _jobs.append(job)
    _note("job", json.loads(job))
    return _perform(job)


def follow(box, *arguments):
    if str(len(_jobs)) == os.environ.get("DIE_IN_JOB"):
        os.kill(int(os.environ.get("VICTIM") or os.getpid()), signal.SIGKILL)
    return _follow(box, *arguments)


sessions.store, sessions.perform, SupervisedBox.follow = store, perform, follow
