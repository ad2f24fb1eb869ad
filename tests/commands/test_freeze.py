import json
import shutil

import pytest

from casebook import Workspace
from casebook.errors import CasebookError
from casebook.problems.languages import load_languages
from tests.support.banks import case_json, edit, make_bank, score_table, write_answers
from tests.support.command import REPOSITORY
from tests.support.google_server import google_sheet
from tests.support.sandboxes import require

PROBLEM = REPOSITORY / "cases/problems/fair-split"


@pytest.fixture
def plain(tmp_path):
    """A bank that needs no judge, frozen as v1."""
    bank = make_bank(tmp_path, [["A", "Say yes.", "literal: yes"]], ["id", "question", "must_include"])
    Workspace(bank).freeze("v1")
    return bank


def run_frozen(bank):
    answers = write_answers(bank.parent / "answers.jsonl", [("A", "yes")])
    return Workspace(bank).run(frozen="v1", answers=str(answers))


def test_a_frozen_run_ignores_all_that_changed_since(casebook, server, bank, tmp_path):
    make_bank(tmp_path, Prompts=[["version", "system_prompt"], ["p1", "Be brief."]])
    rubrics = tmp_path / "rubrics"
    rubrics.mkdir()
    (rubrics / "style.toml").write_text('domains = "*"\nmust_not_include = ["Mentions Narnia"]')
    (rubrics / "judge.md").write_text("Judge as in spring.")
    assert "Froze 3 cases as v1" in casebook("freeze", "--name", "v1").stdout

    edit(bank, "Cases", B2="Capital of Spain?", C3="Names Milan")
    edit(bank, "Prompts", B2="Be long.")
    (rubrics / "style.toml").write_text('domains = "*"\nmust_not_include = ["Uses is"]')
    (rubrics / "judge.md").write_text("Judge as in autumn.")
    done = casebook("run", "--frozen", "v1", "--prompt-version", "p1", *server.flags(), "--json")
    assert done.statuses == {"FR": "pass", "IT": "pass", "PE": "pass"} and done.run["frozen"] == "v1"
    assert {request.system for request in server.asked} == {"Be brief."}
    assert all("spring" in request.raw and "Narnia" in request.raw for request in server.judged)
    assert case_json(tmp_path)["FR"]["input"]["user_input"] == "Capital of Spain?"
    assert "v1" in score_table(bank, done.run["tab"])[0]
    assert "frozen/bank/v1" in casebook("freeze", "--list").stdout


@pytest.mark.parametrize("remains", [None, b"", b"not a workbook"])
def test_with_the_bank_gone_or_broken_the_tab_goes_beside_it(plain, tmp_path, remains):
    (tmp_path / "runs/other").mkdir(parents=True)
    (tmp_path / "runs/other/ledger.jsonl").touch()
    plain.unlink() if remains is None else plain.write_bytes(remains)
    report = run_frozen(plain)
    assert (report.exit_code, report.runs[0].workbook) == (0, "bank.scores.xlsx")
    assert score_table(tmp_path / "bank.scores.xlsx", report.runs[0].tab)[1][0]["Case"] == "A"
    assert (plain.read_bytes() if plain.exists() else None) == remains
    assert not (tmp_path / "cases").exists()


def test_a_google_sheet_that_is_no_longer_shared_still_runs_frozen(casebook, tmp_path):
    answers = write_answers(tmp_path / "answers.jsonl", [("A", "yes")])
    rows = [["id", "question", "must_include"], ["A", "Say yes.", "literal: yes"]]
    with google_sheet({"Cases": rows}, credentials=False) as sheet:
        casebook("freeze", sheet.url, "--name", "v1", env=sheet.environment)
        sheet.is_public, sheet.role = False, None
        for number in (1, 2):
            flags = ["--frozen", "v1", "--answers", answers, "--json"]
            done = casebook("run", sheet.url, *flags, env=sheet.environment)
            assert (done.run["run"], done.statuses) == (number, {"A": "pass"})
            assert done.run["workbook"].endswith(".scores.xlsx") and "cannot be read" in done.stderr


def test_a_renamed_bank_keeps_its_versions_and_another_bank_does_not_get_them(plain, tmp_path):
    copy = shutil.copy(plain, tmp_path / "new.xlsx")
    with pytest.raises(CasebookError, match="no frozen version"):
        run_frozen(copy)
    plain.unlink()
    assert run_frozen(copy).runs[0].workbook == "new.xlsx"
    assert Workspace(copy).verify().changes == []


@pytest.mark.sandbox
def test_problems_zips_and_tasks_are_copied(casebook, tmp_path):
    require("bubblewrap")
    task = min((REPOSITORY / "cases/repositories").glob("*/task.toml")).parent
    shutil.copytree(PROBLEM, tmp_path / "own/folder")
    shutil.copytree(task, tmp_path / "own/task")
    shutil.make_archive(tmp_path / "own/packed", "zip", PROBLEM)
    rows = [["F", str(tmp_path / "own/folder")], ["Z", "./own/packed.zip"], ["T", "own/task"]]
    bank = make_bank(tmp_path, rows, ["id", "problem"])
    Workspace(bank).freeze("v1")
    shutil.rmtree(tmp_path / "own")
    right, wrong = (next(PROBLEM.glob(f"submissions/{kind}*/*.py")).read_text() for kind in ("acc", "wrong"))
    pairs = [("F", f"```python\n{right}```"), ("Z", f"```python\n{wrong}```")]
    pairs.append(("T", (task / "reference.patch").read_text()))
    answers = write_answers(tmp_path / "answers.jsonl", pairs)
    done = casebook("run", bank, "--frozen", "v1", "--answers", answers, "--json")
    assert {each["id"]: each["verdict"] for each in done.run["results"]} == {
        "F": "AC",
        "Z": "WA",
        "T": "PASS",
    }


def test_shipped_files_are_pinned_with_the_workspaces_own(plain, tmp_path):
    (tmp_path / "sandbox").mkdir()
    (tmp_path / "sandbox/testlib.h").write_text("// header")
    (tmp_path / "sandbox/languages.toml").write_text('[python]\nenv = { "A.B" = "é" }')
    folder = tmp_path / Workspace(plain).freeze("v2").path
    assert load_languages(folder) == load_languages(tmp_path)
    assert "g++" in (folder / "sandbox/languages.toml").read_text()
    assert (folder / "sandbox/testlib.h").read_text() == "// header"
    for name in ("rubrics/judge.md", "rubrics/peers.md", "sandbox/prompt.md"):
        assert (folder / name).read_bytes() == (REPOSITORY / name).read_bytes()


def test_a_name_never_changes_its_meaning(plain, tmp_path):
    assert not Workspace(plain).freeze("v1").created
    run_frozen(plain)
    assert not Workspace(plain).freeze("v1").created
    edit(plain, "Cases", C2="literal: no")
    for name in ("v1", "V1"):
        with pytest.raises(CasebookError, match=r"differs from it \(cases.json\)"):
            Workspace(plain).freeze(name)
    assert "literal: yes" in (tmp_path / "frozen/bank/v1/cases.json").read_text()
    assert Workspace(plain).verify().changes == []

    shutil.rmtree(tmp_path / "frozen/bank/v1")
    assert "is missing, and run 1 used it" in Workspace(plain).verify().changes[0]
    with pytest.raises(CasebookError, match="Run 1 used"):
        Workspace(plain).freeze("v1")
    (tmp_path / Workspace(plain).freeze("v2").path).rename(tmp_path / "frozen/bank/v1")
    assert "was replaced" in Workspace(plain).verify().changes[0]


@pytest.mark.parametrize(
    "name", ["", "..", "../x", "a/b", "a\\b", ".v", "v.", "NUL", "a b", "v\n", "x" * 65, "𠀀" * 64]
)
def test_unsafe_names_are_refused(bank, tmp_path, name):
    with pytest.raises(CasebookError, match="cannot name a version"):
        Workspace(bank).freeze(name)
    assert not (tmp_path / "frozen").exists()


def test_a_freeze_that_fails_leaves_nothing(bank, tmp_path, monkeypatch):
    def full_disk(*arguments, **keywords):
        raise OSError("No space left on device")

    monkeypatch.setattr("casebook.history.frozen.seal", full_disk)
    with pytest.raises(OSError, match="No space"):
        Workspace(bank).freeze("v1")
    assert Workspace(bank).frozen_versions().versions == [] and not list(tmp_path.rglob("judge.md"))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("cases.json", "{}", "was edited"),
        ("rubrics/judge.md", None, "is missing"),
        ("sandbox/testlib.h", "", "was added"),
        ("manifest.json", "[", "cannot be read"),
        ("manifest.json", '{"format": 2}', "newer casebook"),
    ],
)
def test_a_changed_file_is_named(plain, tmp_path, name, content, words):
    path = tmp_path / "frozen/bank/v1" / name
    (tmp_path / "frozen/bank/v1/.DS_Store").touch()
    path.unlink() if content is None else path.write_text(content)
    [change] = Workspace(plain).verify().changes
    assert change.startswith(str(path)) and words in change
    with pytest.raises(CasebookError, match=words):
        run_frozen(plain)


def test_an_edited_manifest_is_found(plain, tmp_path):
    path = tmp_path / "frozen/bank/v1/manifest.json"
    manifest = json.loads(path.read_text())
    del manifest["files"]["rubrics/judge.md"]
    path.write_text(json.dumps(manifest))
    assert "manifest.json was edited" in Workspace(plain).verify().changes[0]
