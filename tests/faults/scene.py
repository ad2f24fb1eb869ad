"""A workspace to do harm to, and the promises that must hold whatever was done."""

import itertools
import json
import os
import subprocess
import sys
import zipfile
from collections import Counter

from casebook import Workspace
from casebook.history.store import History
from tests.support.banks import case_json, journal, journal_path, make_bank
from tests.support.command import Casebook, Outcome
from tests.support.model_server import judge_by_last_word
from tests.support.workbooks import read_tab, tab_names, undated

LONG = os.environ.get("CASEBOOK_FAULTS") == "long"
SEED = int(os.environ.get("CASEBOOK_FAULTS_SEED", "1"))
CONCURRENCY = 4
NOTES = [["Mine", "=1+1"], ["Do not touch", 7]]


class Scene:
    """Even cases pass and odd ones fail. Every answer differs, so one that was asked for again shows."""

    def __init__(self, folder, server, cases=24, padding=""):
        self.folder, self.server, self.casebook = folder, server, Casebook(folder)
        self.truth = {f"c{number}": "fail" if number % 2 else "pass" for number in range(cases)}
        self.bank = make_bank(folder, [[id, id, "Says yes", ""] for id in self.truth], Notes=NOTES)
        (folder / "casebook.toml").write_text('bank = "bank.xlsx"\n')
        self._own_tabs = self._own_parts()
        self._calls, self._padding = itertools.count(), padding
        self._recorded = {}
        self.casebook.env["KEY"] = "first"
        self.run = ["run", *server.flags(), "--concurrency", CONCURRENCY, "--json"]
        self.run += ["--api-key-env", "KEY", "--judge-api-key-env", "KEY"]
        server.answer, server.judge = self.answer, judge_by_last_word
        server.requests.clear()

    def answer(self, request):
        word = "yes" if self.truth[request.question] == "pass" else "no"
        return f"{request.question} {word} #{next(self._calls)}{self._padding}"

    def launch(self, launcher, *arguments, env=None):
        """The command, through a Python module that first prepares its fate."""
        argv = [sys.executable, "-m", launcher, *map(str, arguments)]
        options = {"cwd": self.folder, "env": self.casebook.env | (env or {}), "timeout": 300}
        done = subprocess.run(argv, capture_output=True, encoding="utf-8", **options)
        assert "Traceback" not in done.stderr, done.stderr
        return Outcome(done.returncode, done.stdout, done.stderr)

    def calls(self, key=None):
        """How often each `(case, "answer" or "judged")` was asked for, by a command with that key."""
        return Counter(
            (request.judging[0].split()[0], "judged") if request.judging else (request.question, "answer")
            for request in list(self.server.requests)
            if key is None or request.headers["Authorization"] == f"Bearer {key}"
        )

    def records(self, run=1):
        return journal(self.folder, run) if journal_path(self.folder, run).exists() else []

    def paid(self, run=1):
        kinds = ("answer", "judged")
        return Counter((each["case"], each["type"]) for each in self.records(run) if each["type"] in kinds)

    def check_unharmed(self):
        """True at any moment, also straight after a kill."""
        assert self._own_parts() == self._own_tabs and read_tab(self.bank, "Notes") == NOTES
        assert Workspace(self.folder).verify().changes == []
        for run in History(self.folder, "bank", print).numbers():
            before, records = self._recorded.get(run, []), self.records(run)
            assert records[: len(before)] == before, "a record was lost"
            self._recorded[run] = records
            assert set(self.paid(run).values()) <= {1}
            grades = {
                each["case"]: each["assessment"]["status"] for each in journal(self.folder, run, "grade")
            }
            assert grades.items() <= self.truth.items(), "a fault became a verdict"
        if (self.folder / "cases/bank.json").exists():
            assert case_json(self.folder).keys() == self.truth.keys()

    def check_finished(self, outcome, runs=1):
        assert outcome.code == 0 and outcome.statuses == self.truth, outcome.output
        self.check_unharmed()
        tabs = tab_names(self.bank)
        assert undated(outcome.run["tab"]) in tabs and len(tabs) <= 3 + 2 * runs
        assert {len(case["execution_history"]) for case in case_json(self.folder).values()} == {runs}
        hidden = {path.name for path in self.folder.rglob(".*")}
        assert hidden <= {".casebook", ".gitignore"}, "temporary files were left"

    def _own_parts(self):
        with zipfile.ZipFile(self.bank) as archive:
            assert archive.testzip() is None
            return [archive.read(f"xl/worksheets/sheet{number}.xml") for number in (1, 2)]


def calls_by_stage(scene):
    """From a run that nothing happens to."""
    done = scene.launch("tests.faults.doomed", *scene.run)
    scene.check_finished(done)
    return json.loads(done.stderr.splitlines()[-1])
