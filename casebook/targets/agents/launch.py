"""Starting an external agent in its box."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from casebook.errors import Fault
from casebook.sandbox.layout import WORK, WRITABLE
from casebook.sandbox.protocol import Box, BoxSpec, Command, Execution, Limits
from casebook.targets.agents.installation import Installation
from casebook.targets.agents.spec import AgentSpec
from casebook.targets.agents.tools import MAX_ARGUMENT_BYTES
from casebook.targets.agents.work_tree import NOTES, TASK_FILE, WorkTree

_MOVED = "/opt/casebook-agent"


class AgentLaunch(Struct, frozen=True):
    spec: AgentSpec
    installation: Installation
    job: WorkTree
    task: str
    model: str

    @property
    def box_spec(self) -> BoxSpec:
        box = self.job.box
        if not self.spec.confined:
            return replace(box, image=None, mounts={}, network=True)
        mounts = {**box.mounts, **{_place(path): path.resolve() for path in self.installation.mounts}}
        return replace(box, image=self.spec.image or box.image, mounts=mounts, network=self.spec.network)

    def run(self, box: Box, seconds: float, secrets: Mapping[str, str]) -> Execution:
        box.write({TASK_FILE: self.task.encode()})
        env = self._settle_in(box) | {name: self._filled(value) for name, value in self.spec.set_env.items()}
        argv = [self.installation.program, *map(self._filled, self.spec.command[1:])]
        wall_ms = int(seconds * 1000)
        limits = Limits(wall_ms * (os.cpu_count() or 1), wall_ms, self.spec.memory_mb, processes=512)
        return box.run(Command(argv, limits, env=env | dict(secrets)))

    def _filled(self, text: str) -> str:
        task = self.task
        if len(task.encode()) > MAX_ARGUMENT_BYTES or "\0" in task:
            task = f"Do the task in the file {TASK_FILE}."
        # With a space in front, a task that starts with a dash is not taken for an option.
        values = {"task": " " * task.startswith("-") + task, "task_file": TASK_FILE, "model": self.model}
        return re.sub(r"\{(task|task_file|model)\}", lambda found: values[found[1]], text)

    def _settle_in(self, box: Box) -> dict[str, str]:
        """Link the installation to its own path, and return the variables that the agent starts with."""
        env = dict(self.job.env)
        import_paths = env.pop("PYTHONPATH", None)
        if not self.spec.confined:
            env |= {"HOME": str(Path.home()), "PATH": os.environ.get("PATH", os.defpath)}
        links = [
            shlex.join(words)
            for path in self.installation.mounts
            if _place(path) != str(path)
            for words in (["mkdir", "-p", str(path.parent)], ["ln", "-s", _place(path), str(path)])
        ]
        script = " && ".join([*links, "pwd", 'echo "$PATH"', "command -v python3"])
        ran = box.run(Command(["sh", "-c", script], Limits(10_000, 60_000, 256), env=env))
        if ran.exit_code or ran.exceeded:
            raise Fault(f"The agent's box cannot be set up: {ran.stderr.decode(errors='replace').strip()}")
        work, search_path, python = ran.stdout.decode(errors="replace").splitlines()
        folders = [*self.installation.search_path, search_path]
        if import_paths:
            self._wrap_python(box, python, import_paths, work)
            folders.insert(0, f"{work}/{NOTES}/bin")
        return env | {"PATH": ":".join(folders)}

    def _wrap_python(self, box: Box, python: str, import_paths: str, work: str) -> None:
        """The task's modules are for the Python that the agent starts. They could break its own."""
        moved = {} if self.spec.confined else self.job.box.mounts
        paths = [
            str(moved.get(path, re.sub(f"^{WORK}", lambda _: work, path))) for path in import_paths.split(":")
        ]
        start = f"#!/bin/sh\nPYTHONPATH={shlex.quote(':'.join(paths))} exec {shlex.quote(python)}"
        wrappers = {"python": "", "python3": "", "pytest": " -m pytest"}
        box.write(
            {f"{NOTES}/bin/{name}": f'{start}{more} "$@"\n'.encode() for name, more in wrappers.items()},
            executable=True,
        )


def _place(path: Path) -> str:
    """Where a folder of this machine is mounted: at its own path, unless the box writes there."""
    return f"{_MOVED}{path}" if any(map(path.is_relative_to, WRITABLE)) else str(path)
