import json
import shutil

import pytest

from casebook import Workspace
from casebook.errors import CasebookError
from tests.support.banks import make_bank
from tests.support.code_bank import RIGHT, RIGHT_DIFF, attempts, leaks
from tests.support.repository_tasks import FIXED


@pytest.fixture
def trees(coding_bank, tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere") / "by-hand"
    assert Workspace(coding_bank).export("worktrees", folder, prompt_version="v2").records == 3
    return folder


def test_filled_trees_are_graded_in_agent_mode(casebook, trees, tmp_path):
    written = b"".join(path.read_bytes() for path in trees.rglob("*") if path.is_file())
    assert b"Double the number" in written and not leaks(written.decode("latin-1"))
    (trees / "add" / "calc.py").write_text(FIXED)
    (trees / "double" / "solution.py").write_text(RIGHT, "utf-8-sig")
    outcome = casebook("run", "--work-trees", trees, "--json")
    assert outcome.statuses == {"double": "pass", "add": "pass", "prose": "fail"}
    assert [outcome.run[key] for key in ("model", "mode", "prompt_version")] == ["by-hand", "agent", "v2"]
    assert "No answer is in the work trees of 1 case (prose)" in outcome.stderr
    assert attempts(tmp_path)["add"]["text"] == RIGHT_DIFF


def test_removed_and_outdated_trees_are_left_out(trees, tmp_path):
    (trees / "add" / "calc.py").write_text(FIXED)
    (trees / "prose" / "answer.md").write_text("Paris")
    shutil.rmtree(trees / "double")
    (tmp_path / "task" / "repo" / "new.py").write_text("added = True\n")
    told = []
    (estimate,) = Workspace(tmp_path, on_warning=told.append).dry_run(work_trees=trees).estimates
    assert (estimate.cases, estimate.model_calls) == (1, 0)
    assert "changed since the export: 1 case (add)" in told[0] and "(double, add)" in told[1]


def test_nobodys_work_is_overwritten(trees, tmp_path):
    (trees / "prose" / "answer.md").write_text("Mine")
    for used in (trees, tmp_path, tmp_path / "bank.xlsx", tmp_path / "runs" / "new"):
        with pytest.raises(CasebookError):
            Workspace(tmp_path).export("worktrees", used)
    assert (trees / "prose" / "answer.md").read_text() == "Mine"


def test_folders_without_answers_or_a_sound_index_are_refused(trees, tmp_path):
    def refusal(folder):
        with pytest.raises(CasebookError) as raised:
            Workspace(tmp_path).dry_run(work_trees=folder)
        return str(raised.value)

    assert "holds an answer yet" in refusal(trees)
    assert "has no worktrees.json" in refusal(trees / "add")
    index = trees / "worktrees.json"
    index.write_text(index.read_text().replace('"folder": "add"', '"folder": "../add"'))
    assert "leads out" in refusal(trees)
    index.write_text("{")
    assert "cannot be read" in refusal(trees)


def test_any_id_gets_a_folder_of_its_own(tmp_path):
    ids = ["../up", "a/b", "a_b", "A_B", "..", "worktrees.json", "用例"]
    bank = make_bank(tmp_path, [[id, f"Question {id}", "literal: x", None] for id in ids])
    Workspace(bank).export("worktrees", tmp_path / "out")
    trees = json.loads((tmp_path / "out" / "worktrees.json").read_bytes())["trees"]
    folders = {path.name for path in (tmp_path / "out").iterdir() if path.is_dir()}
    assert {tree["folder"] for tree in trees.values()} == folders
    assert len({name.casefold() for name in folders}) == len(ids)
