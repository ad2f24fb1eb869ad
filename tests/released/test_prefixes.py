"""Release 0.1.0 wrote `format-1-prefixes`, whose rules start as today's prefixes do. It judged them all."""

import shutil

import pytest

from casebook import Workspace
from tests.support.command import REPOSITORY


@pytest.fixture
def stored(tmp_path, server):
    shutil.copytree(REPOSITORY / "tests/samples/format-1-prefixes", tmp_path, dirs_exist_ok=True)
    options = {"answers": tmp_path / "answers.jsonl", "judge": "openai/judge", "judge_api_base": server.url}
    return Workspace(tmp_path / "bank.csv"), options | {"no_tab": True}


def test_a_frozen_version_keeps_the_meaning_of_its_rules(stored, server):
    workspace, options = stored
    (run,) = workspace.run(frozen="v1", **options).runs
    assert (run.passed, len(server.judged), run.comparison.comparable, run.retrieval) == (4, 4, 4, None)
    assert workspace.verify().exit_code == 0


def test_a_rule_whose_meaning_changed_is_not_compared_with_its_stored_run(stored):
    workspace, options = stored
    (run,) = workspace.run(**options).runs
    assert run.comparison.not_comparable == dict.fromkeys("ABC", "rules edited")
    assert (run.comparison.comparable, workspace.report(1).runs[0].passed) == (1, 4)
