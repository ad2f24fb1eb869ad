import json

import jsonschema

from casebook import Workspace
from tests.support.banks import case_json, make_bank
from tests.support.command import REPOSITORY

WHOLE = {"run": 1, "model": "x", "prompt_version": None, "score": 50.5, "passed": False}
WHOLE |= {"failure_reason": "Facts", "tested_at": "2026-12-25T09:30:00Z", "own": [1]}


def test_brought_entries_fit_the_schema_and_nothing_is_lost(tmp_path):
    odd = {"run_id": 7, "sample": "2", "score": "80", "passed": "true", "tested_at": "2026-01-02", "mode": []}
    unfit = [{"model": "old"}, WHOLE | {"score": 900}]
    case = {"id": "A", "input": {"user_input": "Hi?"}, "expected": "Hello."}
    case |= {"execution_history": [WHOLE, WHOLE | odd, *unfit], "reviews": [{"sample": 1.5, "note": "Hm"}]}
    bank = tmp_path / "bank.json"
    bank.write_text(json.dumps([case]))
    Workspace(bank).sync()
    [warning] = Workspace(bank).sync().warnings
    assert "2 entries of execution_history" in warning

    written = case_json(tmp_path)["A"]
    jsonschema.validate([written], json.loads((REPOSITORY / "cases/case.schema.json").read_bytes()))
    whole, mended = written["execution_history"]
    assert whole == WHOLE and mended["as_given"] == odd
    assert (mended["run_id"], mended["sample"], mended["tested_at"]) == ("7", 2, "2026-01-02T00:00:00+00:00")
    assert written["reviews"] == [{"note": "Hm", "as_given": {"sample": 1.5}}]
    assert list(map(json.loads, written["metadata"].values())) == [unfit]
    assert [path.name for path in (tmp_path / "cases").iterdir()] == ["bank.json"]


def test_asserts_that_would_never_run_are_an_error(tmp_path):
    rows = [["Write f.", "def unused():\n    assert f() == 1"]]
    [error] = Workspace(make_bank(tmp_path, rows, ["question", "tests"])).check().errors
    assert "cell B2: no assert would run" in error
