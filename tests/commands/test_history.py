"""History only grows, is found again, and shows any edit."""

import json
import shutil

import pytest

from tests.support.banks import ROWS, answers, case_json, edit, journal_path, make_bank, mark
from tests.support.workbooks import tab_names


def test_execution_history_outlives_a_case_being_removed_and_the_file_being_lost(
    casebook, server, bank, tmp_path
):
    casebook("run", *server.flags())
    first_journal, first = journal_path(tmp_path).read_bytes(), case_json(tmp_path)["PE"]["execution_history"]
    make_bank(tmp_path, ROWS[:2])
    casebook("run", *server.flags())
    make_bank(tmp_path)
    casebook("run", *server.flags())
    cases = case_json(tmp_path)
    assert [entry["run"] for entry in cases["PE"]["execution_history"]] == [1, 3]
    assert (
        cases["PE"]["execution_history"][:1] == first and journal_path(tmp_path).read_bytes() == first_journal
    )

    shutil.rmtree(tmp_path / ".casebook")
    (tmp_path / "cases/bank.json").write_text("<<<<<<< a merge went wrong")
    assert "written again" in casebook("sync").stderr
    assert case_json(tmp_path) == cases


def test_a_json_bank_runs_and_keeps_the_entries_that_it_brings(casebook, server, bank, tmp_path):
    casebook("sync", "--out", "other.json")
    cases = json.loads((tmp_path / "other.json").read_text())
    old = {"run": 9, "model": "m", "prompt_version": None, "score": 0, "passed": False, "failure_reason": "x"}
    cases[0]["execution_history"] = [old | {"tested_at": "2025-01-01T00:00:00Z"}]
    (tmp_path / "other.json").write_text(json.dumps(cases))
    casebook("run", "other.json", *server.flags())
    casebook("run", "cases/other.json", *server.flags())
    assert [entry["run"] for entry in case_json(tmp_path, "other")["FR"]["execution_history"]] == [9, 1, 2]
    casebook("verify", "other.json")


def test_run_numbers_skip_those_that_tabs_use(casebook, server, tmp_path):
    bank = make_bank(tmp_path, **{"Run 1": [["my notes"]], "run 2 old": [["more"]], "Run 2025": [["plans"]]})
    assert casebook("run", bank, *server.flags(), "--json").run["run"] == 3


def test_a_renamed_workbook_finds_its_history(casebook, server, bank, tmp_path):
    casebook("run", *server.flags())
    renamed = bank.rename(tmp_path / "final v2.xlsx")
    server.answers = answers("PE")
    assert casebook("run", renamed, *server.flags(), "--json").run["comparison"]["broke"] == ["PE"]
    assert tab_names(renamed).count("Overview") == 1
    assert len(case_json(tmp_path, "final v2")["PE"]["execution_history"]) == 2


def test_a_workbook_that_only_held_another_banks_scores_has_its_own_history(casebook, server, bank, tmp_path):
    other = make_bank(tmp_path, name="other.xlsx")
    casebook("run", *server.flags(), "--scores", other)
    assert casebook("run", other, *server.flags(), "--json").run["comparison"] is None
    casebook("verify", other)
    casebook("verify")


def test_a_csv_can_become_a_workbook(casebook, server, tmp_path):
    (tmp_path / "bank.csv").write_text("id,question,must_include,must_not_include\n" + ",".join(ROWS[0]))
    casebook("run", "bank.csv", *server.flags())
    comparison = casebook("run", make_bank(tmp_path), *server.flags(), "--json").run["comparison"]
    assert (comparison["baseline"], comparison["comparable"]) == (1, 1)


def test_verify_finds_each_kind_of_change(casebook, server, bank, tmp_path):
    server.answers = answers("FR")
    casebook("run", *server.flags())
    mark(bank, "Run 1 model", "IT", verdict="Fail")
    casebook("triage")
    run, folder = journal_path(tmp_path), tmp_path / "runs/bank"
    changes = [
        (run, lambda data: data.replace(b'"status":"fail"', b'"status":"pass"')),
        (run, lambda data: data[: data.rindex(b"\n", 0, -1) + 1]),
        (run, lambda data: b"\n".join(data.split(b"\n")[:5] + data.split(b"\n")[6:])),
        (run, lambda data: b"\xff" + data),
        (run, lambda data: None),
        (folder / "marks.jsonl", lambda data: data.replace(b'"fail"', b'"pass"')),
        (folder / "marks.jsonl", lambda data: None),
        (folder / "ledger.jsonl", lambda data: data.replace(b"Run 1", b"Run 7")),
        (tmp_path / "cases/bank.json", lambda data: data.replace(b'"passed": false', b'"passed": true')),
    ]
    for path, change in changes:
        data = path.read_bytes()
        path.unlink() if change(data) is None else path.write_bytes(change(data))
        assert path.name in casebook("verify", code=1).stdout
        path.write_bytes(data)

    run.write_bytes(run.read_bytes().replace(b"\n", b"\r\n") + b'{"type":"answer","ca')
    assert casebook("verify", "--json").json == {"ok": True, "runs": 1, "changes": []}


def test_the_tab_vouches_for_a_journal_when_the_ledger_is_gone(casebook, server, bank, tmp_path):
    casebook("run", *server.flags())
    (tmp_path / "runs/bank/ledger.jsonl").unlink()
    data = journal_path(tmp_path).read_bytes()
    journal_path(tmp_path).write_bytes(data[: data.rindex(b"\n", 0, -1) + 1])
    assert "tab Run 1 model" in casebook("verify", code=1).stdout


@pytest.mark.parametrize("command", ["resume", "regrade"])
def test_an_edited_journal_is_not_built_on(casebook, server, bank, tmp_path, command):
    casebook("run", *server.flags())
    path = journal_path(tmp_path)
    path.write_bytes(path.read_bytes().replace(b"It is Paris", b"It is Lyon"))
    assert "was edited" in casebook(command, code=2).stderr
    edit(bank, "Cases", H1="anything")
    done = casebook("run", *server.flags(), "--json")
    assert done.run["comparison"] is None and "was edited" in done.stderr


def test_a_journal_from_a_newer_casebook_is_refused_with_the_fix(casebook, server, bank, tmp_path):
    casebook("run", *server.flags())
    path = journal_path(tmp_path)
    path.write_bytes(path.read_bytes().replace(b'"format":1', b'"format":2', 1))
    assert "Upgrade casebook" in casebook("report", code=2).stderr
