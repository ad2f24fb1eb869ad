"""`triage --from` on the file that a dashboard saves. The page's own tests save a real one."""

import json

import pytest

from casebook import Workspace
from casebook.context import Context
from casebook.errors import CasebookError
from tests.support.banks import make_bank, write_answers


@pytest.fixture
def sent(tmp_path):
    """Reads a file with one mark on a failed answer, changed as given."""
    bank = make_bank(tmp_path, [["A", "Why?", "literal: yes"]], ["id", "question", "must_include"])
    workspace = Workspace(bank)
    workspace.run(model="m", answers=str(write_answers(tmp_path / "a.jsonl", [("A", "no")])), no_tab=True)
    (summary,) = Context(bank).history.summaries()
    tie = {name: getattr(summary.outcomes[0], name) for name in ("question_hash", "key_hash", "answer_hash")}

    def read(name="marks.json", **changes):
        mark = {"run": 1, "run_id": summary.header.id, "case": "A", "sample": 1, **tie}
        mark |= {"verdict": "pass", "at": "2025-01-01T10:00:00.500Z", **changes}
        (tmp_path / name).write_text(json.dumps({"casebook_marks": 1, "browser": "b", "marks": [mark]}))
        return Workspace(bank).triage(tmp_path / name)

    read.workspace = workspace
    return read


def test_reading_again_or_an_older_copy_undoes_no_later_decision(sent):
    assert sent().rates[0].after == 1
    changed = sent("marks (1).json", verdict="agree", at="2025-01-01T11:00:00Z")
    assert ([mark.verdict for mark in changed.marks], changed.conflicts) == (["fail"], [])
    sent.workspace.mark(case="A", verdict="bad case")
    assert (sent().added, sent(verdict="agree", at="2025-01-01T11:00:00Z").added) == (0, 0)
    assert sent.workspace.report().runs[0].excluded == 1


@pytest.mark.parametrize("at", ["9999-12-31T23:59:59-12:00", "0001-01-01T00:00:00+12:00"])
def test_a_wrong_clock_does_not_overrule_a_later_mark(sent, at):
    assert sent(at=at).rates[0].after == 1
    assert sent.workspace.mark(case="A", verdict="fail").status == "fail"
    assert sent(at=at).added == 0


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"run_id": "another"}, "run 1, case A: this bank has no such run"),
        ({"answer_hash": "other"}, "does not have the answer"),
        ({"key_hash": "other"}, "does not have the answer"),
        ({"answer_hash": None}, "no answer to pass or fail"),
        ({"sample": "first"}, "not a file of marks"),
        ({"name": "page.html"}, "Save marks to a file"),
    ],
)
def test_a_mark_that_does_not_fit_is_named_and_never_counts(sent, changes, problem):
    with pytest.raises(CasebookError, match=problem):
        sent(**changes)
    assert sent.workspace.report().runs[0].passed == 0


def test_the_command_counts_the_marks_and_knows_a_newer_file(sent, casebook, tmp_path):
    sent()
    assert casebook("triage", "bank.xlsx", "--from", "marks.json").stdout.startswith("Read 0 new marks.")
    (tmp_path / "marks.json").write_text('{"casebook_marks": 2}')
    assert "Upgrade casebook" in casebook("triage", "bank.xlsx", "--from", "marks.json", code=2).stderr


def test_an_unknown_category_is_named_and_read_once_it_is_known(sent, tmp_path):
    assert "Tone" in sent(verdict="fail", category="Tone").problems[0]
    (tmp_path / "casebook.toml").write_text('[categories]\nTone = "Meta"\n')
    assert [mark.own_category for mark in sent(verdict="fail", category="Tone").marks] == ["Tone"]
