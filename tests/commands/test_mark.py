"""A mark that is given without a spreadsheet counts as a row of the score tab does."""

import json
import shutil

import pytest

from casebook import Workspace
from casebook.errors import CasebookError
from tests.support import banks
from tests.support.model_server import error
from tests.support.workbooks import read_tab

TAB = "Run 1 model"


@pytest.fixture
def failed_once(casebook, server, bank):
    server.answers = banks.answers("FR")
    casebook("run", *server.flags())
    return bank


def marked(bank, verdict, **others):
    result = Workspace(bank).mark(**{"run": 1, "case": "FR", "verdict": verdict} | others)
    return result.added, result.status


def test_a_mark_reaches_history_the_case_file_and_the_overview_once(casebook, failed_once, tmp_path):
    for added in (1, 0):
        assert marked(failed_once, " 通过 ", note="=Honest", reviewer="R1") == (added, "pass")
    (review,) = banks.case_json(tmp_path)["FR"]["reviews"]
    assert (review["verdict"], review["note"], review["reviewer"]) == ("pass", "=Honest", "R1")
    assert next(row for row in read_tab(failed_once, "Overview") if row[0] == "1 · model")[1] == 1
    assert casebook("report", "--json").statuses["FR"] == "pass"
    casebook("verify")


def test_the_later_mark_wins_whether_it_is_on_the_tab_or_not(failed_once, tmp_path):
    banks.mark(failed_once, TAB, "FR", verdict="Bad case")  # not yet read
    assert marked(failed_once, "pass") == (1, "pass")
    shutil.rmtree(tmp_path / ".casebook")
    assert Workspace(failed_once).triage().added == 0
    assert marked(failed_once, "fail", category="meta") == (1, "fail")

    banks.mark(failed_once, TAB, "FR", verdict="Pass")
    assert Workspace(failed_once).triage().rates[0].after == 1
    assert marked(failed_once, "fail", category="meta") == (1, "fail")
    assert Workspace(failed_once).triage().added == 0


def test_a_mark_that_cannot_be_understood_is_refused_whole(failed_once):
    for wrong, fix in [
        ({"run": 7}, 'no run "7". Give a number'),
        ({"case": "fr"}, 'no case "fr". Give an id'),
        ({"sample": 2}, "no sample 2. Leave --sample out"),
        ({"verdict": "pass?"}, "Write Pass, Fail, Bad case or Agree"),
        ({"category": "Luck"}, "Write Facts, Relations"),
        ({"verdict": " ", "reviewer": "R1"}, "Give a verdict, a category or a note"),
    ]:
        with pytest.raises(CasebookError, match=fix):
            marked(failed_once, **{"verdict": "pass"} | wrong)
    assert not any(result.reviews for result in Workspace(failed_once).report().runs[0].results)


def test_with_repeats_a_mark_names_its_sample(casebook, server, bank):
    casebook("run", *server.flags(), "--repeat", 2)
    with pytest.raises(CasebookError, match="--sample, from 1 to 2"):
        marked(bank, "fail")
    assert marked(bank, "fail", sample=2) == (1, "fail")
    assert [
        json.loads(line)["sample"]
        for line in (bank.parent / "runs/bank/marks.jsonl").read_bytes().splitlines()
    ] == [2]


def test_a_fault_cannot_be_marked_as_a_pass(casebook, server, bank):
    server.answers["Capital of France?"] = error(400)
    casebook("run", *server.flags(), code=None)
    with pytest.raises(CasebookError, match="no answer to pass or fail"):
        marked(bank, "pass")
    assert marked(bank, "bad case") == (1, "excluded")


def test_the_command_says_how_the_answer_now_counts(casebook, failed_once):
    flags = ["mark", "--run", 1, "--case", "FR", "--verdict", "Pass", "--note", "Honest"]
    assert "FR counts as: pass" in casebook(*flags).stdout
    assert casebook(*flags, "--json").json == {
        "run": 1,
        "id": "FR",
        "sample": 1,
        "added": 0,
        "status": "pass",
    }
