"""Running the real command, in a process of its own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
_PERSONAL = ("_API_KEY", "_BASE_URL", "_API_BASE", "GOOGLE_APPLICATION_CREDENTIALS")
# Without cached bytecode, each of hundreds of commands would compile the package again.
_UNWANTED = ("CASEBOOK_GOOGLE", "CASEBOOK_LARK", "PYTHONDONTWRITEBYTECODE")


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def run(self):
        """The only run of a `--json` report."""
        (run,) = self.json["runs"]
        return run

    @property
    def statuses(self):
        return {result["id"]: result["status"] for result in self.run["results"]}


class Casebook:
    """`casebook("run", …)` runs in `folder` and asserts the exit `code`, which None leaves unchecked."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.endswith(_PERSONAL) and not name.startswith(_UNWANTED)
        } | {"PYTHONPATH": str(REPOSITORY), "CASEBOOK_RETRY_SECONDS": "0.005", "CASEBOOK_DEBUG": "1"}

    def __call__(self, *arguments, code=0, input=None, timeout=300, **options):
        with self.start(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate(input or "", timeout=timeout)
            finally:
                process.kill()
        outcome = Outcome(process.returncode, stdout, stderr)
        assert "Traceback (most recent call last)" not in stderr, stderr
        assert code is None or outcome.code == code, outcome.output
        return outcome

    def start(self, *arguments, env=None, cwd=None, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "casebook", *map(str, arguments)],
            cwd=cwd or self.folder,
            env=self.env | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            **options,
        )
