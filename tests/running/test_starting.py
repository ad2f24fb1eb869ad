"""`init`, `doctor` and the Python API."""

import asyncio

import pytest

import casebook as package
from tests.support.banks import answers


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


def test_doctor_names_what_is_missing_and_never_shows_a_key(casebook, bank):
    done = casebook("doctor", "--json", env={"OPENAI_API_KEY": "sk-secret"})
    checks = {check["name"]: check for check in done.json["checks"]}
    assert checks["Bank"]["ok"] and checks["Key: openai"]["ok"]
    assert not checks["Key: anthropic"]["ok"] and "ANTHROPIC_API_KEY" in checks["Key: anthropic"]["detail"]
    assert "sk-secret" not in done.output


def test_the_python_api_mirrors_the_commands_also_in_a_notebook(server, bank):
    workspace = package.Workspace(bank)
    options = {"model": "openai/x", "api_base": server.url, "judge": "openai/j", "judge_api_base": server.url}
    assert workspace.run(**options).runs[0].pass_rate == 1

    async def cell():
        return workspace.run(**options, min_pass_rate=0.9)

    server.answers = answers("IT")
    report = asyncio.run(cell())
    assert isinstance(report, package.Report) and report.exit_code == 1
    frame = report.to_dataframe()
    assert frame.set_index("id")["status"].to_dict() == {"FR": "pass", "IT": "fail", "PE": "pass"}
    assert workspace.compare().broke == ["IT"] and workspace.verify().ok
    with pytest.raises(package.CasebookError, match='Did you mean "model"'):
        workspace.run(models=["x"])


def test_a_run_on_a_compatible_endpoint_imports_nothing_heavy(casebook, server, bank):
    done = casebook("run", *server.flags(), env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "aiohttp" in imported
    assert not imported & {"litellm", "pandas", "openpyxl", "torch", "docker", "gspread", "rich", "jinja2"}
