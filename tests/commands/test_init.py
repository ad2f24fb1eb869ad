import pytest

from casebook import Workspace


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_starter_workspace_checks_clean_and_runs(casebook, server, tmp_path, language):
    casebook("init", "mine", "--lang", language)
    folder = tmp_path / "mine"
    checked = casebook("check", "--json", cwd=folder / "rubrics").json
    assert checked["errors"] == checked["warnings"] == [] and checked["cases"] >= 20
    run = casebook(
        "run", *server.flags(), "--suite", "prose", "--prompt-version", "v2", "--json", cwd=folder
    ).run
    assert run["passed"] + run["failed"] >= 20


def test_init_never_overwrites(casebook, tmp_path):
    (tmp_path / "bank.xlsx").write_text("mine")
    assert casebook("init", "--json").json["kept"] == ["bank.xlsx"]
    assert (tmp_path / "bank.xlsx").read_text() == "mine"
    assert casebook("init", "--json").json["created"] == []


@pytest.mark.parametrize("language", ["en", "zh"])
def test_coding_files_come_only_on_request(tmp_path, language):
    assert len(Workspace.init(tmp_path / "plain", language).created) <= 12
    Workspace.init(tmp_path / "coding", language, coding=True)
    plain, coding = (Workspace(tmp_path / name).check() for name in ("plain", "coding"))
    assert coding.cases == plain.cases + 3 and coding.errors == coding.warnings == []
