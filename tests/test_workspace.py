"""The Python API."""

import asyncio

import pytest

import casebook as package
from tests.support.banks import answers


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
