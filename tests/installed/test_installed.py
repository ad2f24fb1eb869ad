"""The product as a user first meets it: from a wheel, and with no key and no server."""

import subprocess
import sys
import zipfile

import pytest

from tests.support.banks import make_bank, score_table
from tests.support.command import REPOSITORY


def test_a_wheel_carries_all_that_init_run_and_the_dashboard_need(casebook, server, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"]
    subprocess.run(build, cwd=REPOSITORY, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name.partition("/")[0] for name in wheel.namelist() if "dist-info" not in name} == {
            "casebook"
        }
        wheel.extractall(tmp_path / "site")
    casebook.env["PYTHONPATH"] = str(tmp_path / "site")
    # A sign that only the wheel's copy has.
    (tmp_path / "site/casebook/data/rubrics/judge.md").write_text("Instructions from the wheel.")

    casebook("init", "mine")
    assert casebook("run", "mine/bank.xlsx", *server.flags(), "--suite", "prose", "--json").run["tab"]
    assert server.judged[0].system == "Instructions from the wheel."
    casebook("report", "mine/bank.xlsx", "--html", "page.html")


@pytest.mark.real_model
def test_a_real_small_model_answers_and_the_local_judge_screens(casebook, tmp_path):
    pytest.importorskip("transformers")
    question = "What is the capital of France?"
    rows = [
        ["right", question, "Says that the capital is Paris", ""],
        ["wrong", question, "Mentions Tokyo", ""],
    ]
    bank = make_bank(tmp_path, rows)
    model = "local/HuggingFaceTB/SmolLM2-135M-Instruct"
    done = casebook("run", bank, "--model", model, "--judge", "local", "--json", timeout=900)
    assert done.statuses == {"right": "pass", "wrong": "fail"}
    assert done.run["cost_usd"] == 0 and not done.run["results"][1]["cut_off"]
    assert "screening only" in done.stderr and "screening only" in score_table(bank, done.run["tab"])[0]
