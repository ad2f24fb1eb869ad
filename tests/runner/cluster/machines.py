"""A real Dask scheduler and workers on loopback, started as docs/sandbox.md starts them."""

import json
import subprocess
import sys
import time

from tests.support.command import Casebook

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Machine:
    """A process with a folder of its own."""

    def __init__(self, folder, role, arguments, env):
        folder.mkdir()
        self.folder = folder
        with open(folder / "log", "wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "dask", role, *LOOPBACK, *map(str, arguments)],
                cwd=folder,
                env=Casebook(folder).env | {"DASK_TEMPORARY_DIRECTORY": str(folder)} | env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def wait_to_say(self, words):
        """The rest of the line."""
        while words not in (said := (self.folder / "log").read_text()):
            assert self.process.poll() is None, said
            time.sleep(0.05)
        return said.partition(words)[2].partition("\n")[0].strip()

    def seen(self, kind):
        log = self.folder / "seen.jsonl"
        notes = map(json.loads, log.read_text().splitlines()) if log.exists() else ()
        return [value for noted, value in notes if noted == kind]


class Cluster:
    def __init__(self, folder, *flags):
        self._folder, self._flags = folder, flags
        self.scheduler = Machine(folder / "scheduler", "scheduler", ["--port", 0, *flags], {})
        self._machines = [self.scheduler]

    def __enter__(self):
        self.address = self.scheduler.wait_to_say("Scheduler at:")
        return self

    def __exit__(self, *error):
        for machine in self._machines:
            machine.process.kill()
            machine.process.wait()

    def add_workers(self, *environments):
        preload = "tests.runner.cluster.preload"
        arguments = [self.address, "--nthreads", 1, "--no-nanny", "--preload", preload, *self._flags]
        for env in environments:
            self._machines.append(Machine(self._folder / str(len(self._machines)), "worker", arguments, env))
        workers = self._machines[-len(environments) :]
        for worker in workers:
            worker.wait_to_say("Registered to:")
        return workers
