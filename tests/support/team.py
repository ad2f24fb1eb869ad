"""Copies of one workspace that people work in apart, and what must be true of them after a merge."""

import os
import shutil
import subprocess

import pytest

from casebook import Workspace
from tests.support.banks import answers, make_bank, mark


class Copy:
    def __init__(self, folder, server):
        self.folder, self.server, self.warnings = folder, server, []
        self.bank = folder / "bank.xlsx"
        self.workspace = Workspace(folder, on_warning=self.warnings.append)

    @classmethod
    def new(cls, folder, server):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "casebook.toml").write_text('bank = "bank.xlsx"\n')
        make_bank(folder)
        return cls(folder, server)

    def clone(self, name):
        target = self.folder.parent / name
        shutil.copytree(self.folder, target, ignore=shutil.ignore_patterns(".casebook"))
        return Copy(target, self.server)

    def run(self, *wrong, model="openai/model", **options):
        self.server.answers = answers(*wrong)
        return self.workspace.run(**self.server.options(model), **options).runs[0]

    def regrade(self, run=None):
        return self.workspace.regrade(run, judge="openai/other", judge_api_base=self.server.url).runs[0]

    def report(self, run=None):
        return self.workspace.report(run).runs[0]

    def mark_tab(self, run, case, **cells):
        mark(self.bank, self.report(run).tab, case, **cells)

    def merge(self, other=None):
        return self.workspace.merge(other.folder if isinstance(other, Copy) else other)

    def reports(self):
        timeline = self.workspace.history().runs if (self.folder / "runs").is_dir() else []
        return [self.report(line.run) for line in timeline]

    def story(self):
        """What each run found and what it refers to, in terms that are the same in every copy."""
        reports = self.reports()
        digests = {None: None} | {report.run: report.digest for report in reports}
        return {
            report.digest: (
                [(result.id, result.answer, result.graded_status) for result in report.results],
                digests[report.regrade_of],
                digests[report.comparison and report.comparison.baseline],
            )
            for report in reports
        }

    def notes(self):
        results = (result for report in self.reports() for result in report.results)
        return {(result.id, result.answer, review.note) for result in results for review in result.reviews}

    def files(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in paths if not {".casebook", ".git"} & set(path.parts)}

    def check_settled(self, source=None):
        """It verifies, every run has its tab, and merging again changes nothing."""
        self.warnings.clear()
        assert self.workspace.verify().changes == []
        assert not any(report.tab_pending for report in self.reports())
        before = self.files()
        again = self.merge(source)
        assert (again.runs, again.marks, again.exit_code) == ([], 0, 0)
        assert self.files() == before and self.warnings == []

    def git(self, *arguments, code=0):
        if not shutil.which("git"):
            pytest.skip("git is not installed")
        identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com", "-c", "core.editor=true"]
        alone = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(
            ["git", *identity, *map(str, arguments)], cwd=self.folder, env=alone, capture_output=True
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout.decode()

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Work")


def sync(base, ours, theirs, ending=" (conflicted copy 2026-03-01)", theirs_wins=lambda path: False):
    """What a sync service makes of `ours`: a file that both changed since `base` is kept twice."""
    for source, content in theirs.files().items():
        path = ours.folder / source.relative_to(theirs.folder)
        own = path.read_bytes() if path.exists() else None
        path.parent.mkdir(parents=True, exist_ok=True)
        if content in (own, base.get(path)):
            continue
        if own == base.get(path):
            path.write_bytes(content)
            continue
        winner, loser = (content, own) if theirs_wins(path) else (own, content)
        path.write_bytes(winner)
        path.with_name(f"{path.stem}{ending}{path.suffix}").write_bytes(loser)
