"""What counts in a coding case's hashes. Those written out here are the ones that release 0.1.0 gives."""

import pytest

from casebook import Workspace
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.problems.loader import problem_of
from tests.support.banks import make_bank, write_answers
from tests.support.problems import ADD, PACKAGE, PLAIN, PRO, write_files
from tests.support.programs import fenced

OWN_PYPY = {"sandbox/languages.toml": '[pypy]\nsource = "a.py"\nrun = ["pypy3", "{main}"]'}
SCORING = PACKAGE | {
    "problem.yaml": "problem_format_version: 2025-09\ntype: scoring\nlimits:\n  time_limit: 2",
    "data/secret/test_group.yaml": "max_score: 70",
}
CHECKED = PLAIN | {"problem.yaml": "checker: check.py", "check.py": "raise SystemExit(42)"}
LONE_SUBTASK = PRO | {"config.yaml": "subtasks:\n  - {n_cases: 2, score: 100}", "chk.cc": "quitf(_ok);"}


def bank_of(folder, files, language=""):
    write_files(folder / "p", files)
    return make_bank(folder, [["add", "p", language]], ["id", "problem", "language"])


def case_of(folder, files, language=""):
    (case,) = Context(bank_of(folder, files, language), notify=print).read_bank().cases
    return case


@pytest.mark.parametrize(
    ("files", "language", "question_hash"),
    [
        (PLAIN, "pypy", "d71c5765910babdd"),
        (PLAIN, "PyPy3", "d71c5765910babdd"),
        (PLAIN | {"problem.yaml": "time_limit_ms: 9\nlanguages: [java, python]"}, "", "d71c5765910babdd"),
        (PLAIN | {"problem.yaml": "time_limit_ms: 9\nlanguages: [pypy, cpp]"}, "", "d71c5765910babdd"),
    ],
)
def test_a_newly_shipped_language_changes_no_question(tmp_path, files, language, question_hash):
    assert case_of(tmp_path, files, language).question_hash == question_hash


def test_a_workspaces_own_pypy_keeps_its_hash_too(tmp_path):
    assert case_of(write_files(tmp_path, OWN_PYPY), PLAIN, "pypy").question_hash == "9bc9fd6a3b33c306"


@pytest.mark.sandbox
def test_pypy_shows_as_the_runs_language_and_a_regrade_keeps_to_the_answers(tmp_path):
    only_pypy = fenced(f"import __pypy__\n{ADD}")
    options = {"answers": write_answers(tmp_path / "answers.jsonl", [("add", only_pypy)]), "model": "m"}
    Workspace(bank_of(tmp_path, PLAIN, "python")).run(no_tab=True, **options)
    workspace = Workspace(bank_of(tmp_path, PLAIN, "pypy"))
    comparison = workspace.run(no_tab=True, **options).runs[0].comparison
    assert comparison.changed == ["language"]
    assert [(flip.change, flip.cause) for flip in comparison.flips] == [("fixed", "language")]
    assert workspace.regrade(run=1, no_tab=True).runs[0].results[0].verdict == "RE"


@pytest.mark.parametrize(
    ("files", "key_hash"),
    [
        (PLAIN, "1d9464db999e1f91"),
        (PACKAGE, "ed55fd695e36aaf1"),
        (CHECKED, "bafb7d1c539a2fa3"),
        (LONE_SUBTASK, "40fa987be3e4e152"),
    ],
)
def test_a_problem_with_no_points_keeps_its_key(tmp_path, files, key_hash):
    assert case_of(tmp_path, files).key_hash == key_hash


@pytest.mark.parametrize(
    ("files", "edit"),
    [
        (SCORING, {"data/secret/test_group.yaml": "max_score: 70\nscore_aggregation: min"}),
        (
            CHECKED | {"problem.yaml": "checker: check.py\nmax_points: 10"},
            {"problem.yaml": "checker: check.py\nmax_points: 20"},
        ),
        (LONE_SUBTASK | {"chk.cc": "quitp(50);"}, {"config.yaml": "subtasks:\n  - {n_cases: 2, score: 50}"}),
    ],
)
def test_other_points_are_another_key_and_stop_a_run_that_has_begun(tmp_path, files, edit):
    before, after = case_of(tmp_path, files), case_of(tmp_path, files | edit)
    assert before.key_hash != after.key_hash
    assert before.coding.problem_hash == after.coding.problem_hash  # which names its derived limit
    with pytest.raises(CasebookError, match="has changed since this run began"):
        problem_of(tmp_path, before.coding, unchanged=True)
