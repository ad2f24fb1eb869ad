import pytest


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
