import pytest

from casebook import Workspace
from tests.support.banks import answers, journal_path


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def workspace(bank, server, warnings):
    workspace = Workspace(bank, on_warning=warnings.append)
    workspace.run(**server.options())
    server.answers = answers("PE")
    workspace.run(**server.options())
    return workspace


@pytest.mark.parametrize("run", [1, 2])
def test_a_deleted_answer_flags_its_run_and_crashes_nothing(workspace, tmp_path, run):
    path = journal_path(tmp_path, run)
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(line for line in lines if not line.startswith(b'{"type":"answer","case":"PE"')))
    report = workspace.report(run).runs[0]
    assert "unsound" in report.warnings[0] and report.ungraded == 1
    workspace.dashboard(tmp_path / "page.html")
    workspace.export("csv", tmp_path / "results.csv", run)
    workspace.history("PE")
    assert f"run {run} is left out" in " ".join(workspace.leaderboard().warnings).lower()
    assert f"the journal of run {run}" in workspace.compare(1, 2, min_pass_rate=0.1).gate_failures[-1]


@pytest.mark.parametrize("edited", [lambda log: log.replace(b'"fail"', b'"pass"'), lambda log: b""])
def test_edited_marks_are_flagged_wherever_they_are_read(workspace, server, warnings, tmp_path, edited):
    workspace.mark(case="PE", verdict="Fail")
    log = tmp_path / "runs/bank/marks.jsonl"
    log.write_bytes(edited(log.read_bytes()))
    for name in ("report", "history", "leaderboard", "check", "sync", "triage"):
        warnings.clear()
        getattr(workspace, name)()
        assert any("marks.jsonl" in warning for warning in warnings), name
    assert "marks was edited" in workspace.report().runs[0].warnings[0]
    assert workspace.compare(min_pass_rate=0.1).exit_code == 1
    assert workspace.run(**server.options(), min_pass_rate=0.1).exit_code == 1
