"""What was released keeps working, and what users stored with it still opens."""

import json
import shutil
from pathlib import Path

import jsonschema
import pytest

from tests.released.surface import surface
from tests.support.banks import answers, case_json, mark
from tests.support.command import REPOSITORY
from tests.support.workbooks import tab_names

SAMPLES = REPOSITORY / "tests/samples"


def test_the_public_surface_only_grows():
    listed = set(Path(__file__).with_name("surface.txt").read_text().splitlines())
    assert listed - set(surface()) == set(), "these were promised"
    assert set(surface()) - listed == set(), "add these to surface.txt, which makes them promises"


@pytest.fixture
def format_1(tmp_path):
    """Run 1; run 2, which broke FR and lost its judge on PE; a confirmation; a tournament round; marks."""
    shutil.copytree(SAMPLES / "format-1", tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_stored_journals_marks_and_logs_open_whole(casebook, format_1):
    assert casebook("verify", "--json").json == {"ok": True, "runs": 5, "changes": []}
    first = casebook("report", "--run", 1, "--json")
    assert first.statuses == {"FR": "pass", "IT": "pass", "PE": "pass", "SUM": "pass"}
    overruled, program = first.run["results"][1], first.run["results"][3]
    assert (overruled["graded_status"], overruled["reviews"][0]["note"]) == ("fail", "Honest is fine")
    assert (program["verdict"], program["tests_passed"], first.run["cost_usd"]) == (
        "AC",
        2,
        pytest.approx(0.0012),
    )
    assert casebook("report", "--run", 2, "--json").statuses["PE"] == "ungraded"
    (flip,) = casebook("compare", "--run", 2, "--json").json["flips"]
    assert (flip["id"], flip["change"], flip["confirmation"]["verdict"]) == ("FR", "broke", "confirmed")
    assert casebook("leaderboard", "--json").json["boards"]
    casebook("report", "--html", "page.html")


def test_a_stored_score_tab_still_takes_marks(casebook, format_1):
    assert casebook("triage", "--json").json["added"] == 0
    mark(format_1 / "bank.xlsx", "Run 2 ours", "FR", verdict="Bad case")
    assert casebook("triage", "--json").json["added"] == 1
    assert tab_names(format_1 / "bank.xlsx").count("Overview") == 1


def test_stored_cases_and_frozen_versions_still_run_and_compare(casebook, server, format_1):
    stored = case_json(format_1)
    jsonschema.validate(
        list(stored.values()), json.loads((REPOSITORY / "cases/case.schema.json").read_text())
    )
    server.answers = answers()
    for source in (["bank.xlsx"], ["cases/bank.json"], ["--frozen", "first"]):
        run = casebook("run", *source, *server.flags(), "--suite", "capitals", "--baseline", 1, "--json").run
        assert (run["passed"], run["comparison"]["comparable"]) == (3, 3)
    for id, case in case_json(format_1).items():
        earlier = stored[id]["execution_history"]
        assert (
            case["execution_history"][: len(earlier)] == earlier and case["reviews"] == stored[id]["reviews"]
        )
