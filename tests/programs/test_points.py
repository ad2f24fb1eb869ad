"""Checkers' points and packages' subtasks, from the problem's files to the score."""

import pytest

from casebook import Workspace
from casebook.errors import Fault
from casebook.problems.loader import load_problem
from casebook.problems.scoring import Points
from tests.support.banks import make_bank, write_answers
from tests.support.problems import ADD, PACKAGE, PLAIN, PRO, problem_case, write_files
from tests.support.programs import fenced

# As testlib's quitp does. The points are whatever the program printed.
QUITP = "import sys\nprint('points', open(sys.argv[2]).read().strip(), 'fine', file=sys.stderr)\nsys.exit(7)"
BY_QUITP = PLAIN | {"problem.yaml": "checker: check.py\nchecker_style: testlib\n", "check.py": QUITP}
VALIDATOR = "import sys\nopen(sys.argv[3] + '{}', 'w').write(input())\nsys.exit(42)"
SCORING = "type: scoring\nlimits:\n  time_limit: 0.2\n"
CURRENT = f"problem_format_version: 2025-09\n{SCORING}"
GROUPS = {
    **PACKAGE,
    "data/secret/1.in": None,
    "data/secret/1.ans": None,
    **{
        f"data/secret/{group}/{n}.in": f"{n} {size}\n"
        for group, size in (("a", 9), ("b", 0))
        for n in range(4)
    },
    **{f"data/secret/{g}/{n}.ans": f"{n + size}\n" for g, size in (("a", 9), ("b", 0)) for n in range(4)},
}
LEGACY_GROUPS = GROUPS | {
    "problem.yaml": SCORING,
    "data/testdata.yaml": "on_reject: continue\nrange: 0 100\ngrader_flags: ignore_sample",
    "data/secret/testdata.yaml": "grader_flags: accept_if_any_accepted",
    "data/secret/a/testdata.yaml": "on_reject: break\naccept_score: 70\ngrader_flags: min",
    "data/secret/b/testdata.yaml": "on_reject: break\naccept_score: 30\ngrader_flags: min",
}
CURRENT_GROUPS = GROUPS | {
    "problem.yaml": CURRENT,
    "data/secret/a/test_group.yaml": "max_score: 70",
    "data/secret/b/test_group.yaml": "max_score: 30\nscore_aggregation: sum",
}


def percent(folder, files, failing=(), points=None):
    problem = load_problem(write_files(folder, files))
    names = [test.name for test in problem.tests]
    given = None if points is None else Points(points)
    score = problem.scoring.score(names, {name: given for name in names if name not in failing})
    return score and score.percent


@pytest.mark.parametrize(
    ("files", "failing", "points", "score"),
    [
        (LEGACY_GROUPS, ["sample/1"], None, 100),
        (LEGACY_GROUPS, ["secret/a/3"], None, 30),
        (CURRENT_GROUPS, ["secret/a/0"], None, 30),
        (CURRENT_GROUPS, ["secret/b/0"], None, 92.5),
        (
            CURRENT_GROUPS | {"data/secret/b/test_group.yaml": "max_score: 30\nrequire_pass: secret/a"},
            ["secret/a/0"],
            None,
            0,
        ),
        (GROUPS | {"problem.yaml": CURRENT}, ["secret/a/0", "secret/b/0"], None, 75),
        (PACKAGE | {"problem.yaml": CURRENT}, [], 0.5, 50),
        (PACKAGE | {"problem.yaml": CURRENT, "data/secret/test_group.yaml": "max_score: 40"}, [], 10, 25),
        (PACKAGE | {"problem.yaml": f"{SCORING}scoring:\n  objective: min"}, [], 10, None),
        (PACKAGE, [], 0.5, None),
        (PRO, ["1"], None, None),
        (PRO | {"config.yaml": "subtasks: [{n_cases: 2, score: 100}]"}, ["1"], 1, 50),
        (PRO | {"config.yaml": "subtasks: [{n_cases: 2, score: 100}]"}, [], 40, 40),
        (
            PRO | {"config.yaml": "subtasks: [{n_cases: 1, score: 20}, {n_cases: 1, score: 80}]"},
            ["1"],
            None,
            80,
        ),
        (PLAIN | {"problem.yaml": "tests: tests\nmax_points: 20"}, [], 5, 25),
    ],
)
def test_subtasks_add_up_as_each_format_says(tmp_path, files, failing, points, score):
    assert percent(tmp_path, files, failing, points) == score


@pytest.mark.sandbox
def test_points_give_the_score_and_the_case_passes_at_its_pass_score(tmp_path):
    write_files(tmp_path / "p", BY_QUITP)
    rows = [["full", "p", ""], ["half", "p", ""], ["enough", "p", 50], ["none", "p", 50]]
    bank = make_bank(tmp_path, rows, ["id", "problem", "pass_score"])
    half = "print(0.25 if input() == '1 2' else 0.75)"
    programs = {"full": "print(1.0)", "half": half, "enough": half, "none": "print(0)"}
    answers = write_answers(tmp_path / "a.jsonl", [(id, fenced(code)) for id, code in programs.items()])
    results = Workspace(bank).run(answers=answers, no_tab=True, stop_at_first_failure=True).runs[0].results
    assert [(one.status, one.score, one.verdict) for one in results] == [
        ("pass", 100, "AC"),
        ("fail", 50, "WA"),
        ("pass", 50, "WA"),
        ("fail", 0, "WA"),
    ]
    assert "Scored 50 of 100" in results[1].failure_reason


@pytest.mark.sandbox
@pytest.mark.parametrize("printed", ["37", "nan", "many"])
def test_points_that_fit_no_maximum_are_a_fault(judge, tmp_path, printed):
    with pytest.raises(Fault, match="points"):
        judge(problem_case(tmp_path, BY_QUITP), f"print('{printed}')")


@pytest.mark.sandbox
@pytest.mark.parametrize(("file", "printed"), [("score.txt", 10), ("score_multiplier.txt", 0.25)])
def test_an_icpc_validator_writes_its_points(judge, tmp_path, file, printed):
    files = {
        "problem.yaml": CURRENT,
        "data/secret/test_group.yaml": "max_score: 40",
        "output_validator/v.py": VALIDATOR.format(file),
    }
    assert judge(problem_case(tmp_path, PACKAGE | files), f"print({printed})").score == 25


@pytest.mark.sandbox
def test_timeouts_in_one_subtask_cost_no_points_in_the_next(judge, tmp_path):
    result = judge(
        problem_case(tmp_path, LEGACY_GROUPS),
        "a, b = map(int, input().split())\nwhile b == 9: pass\nprint(a + b)",
    )
    assert (result.verdict, result.score, result.skipped) == ("TLE", 30, 1)


@pytest.mark.parametrize(
    "files",
    [
        LEGACY_GROUPS | {"data/secret/a/testdata.yaml": "accept_score: 50\ngrader_flags: min"},
        PRO | {"chk.cc": "int main(int c, char **v) { registerTestlibCmd(c, v); quitp(0.5); /* _ok */ }"},
        PLAIN | {"problem.yaml": "output_limit_mb: 1", "tests/private/1.out": "1" * 2**21},
    ],
)
def test_check_finds_a_problem_that_no_answer_could_pass(tmp_path, files):
    write_files(tmp_path / "p", files)
    (error,) = Workspace(make_bank(tmp_path, [["a", "p"]], ["id", "problem"])).check().errors
    assert "no answer could pass" in error


@pytest.mark.sandbox
def test_a_deep_check_gives_the_checker_the_tests_own_answers(tmp_path):
    write_files(tmp_path / "p", BY_QUITP | {"tests/public/1.out": "0.9", "tests/private/1.out": "0.9"})
    write_files(tmp_path / "q", BY_QUITP | {"tests/public/1.out": "1", "tests/private/1.out": "1"})
    checked = Workspace(make_bank(tmp_path, [["p", "p"], ["q", "q"]], ["id", "problem"])).check(deep=True)
    assert (checked.deep.broken, checked.deep.sound) == (["p"], ["q"])
    assert "no answer could pass" in checked.errors[0]


@pytest.mark.sandbox
def test_a_deep_check_holds_each_submission_against_its_folder(tmp_path):
    submissions = {
        "accepted/several/main.py": "import add",
        "accepted/several/add.py": ADD,
        "accepted/add.hs": "",
        "accepted/add.go": "",
        "time_limit_exceeded/broken.py": "def (",
        "time_limit_exceeded/wrong.py": "print(0)",
        "wrong_answer/wrong.py": "print(0)",
    }
    write_files(tmp_path / "p", PACKAGE | {f"submissions/{name}": code for name, code in submissions.items()})
    write_files(tmp_path, {"sandbox/languages.toml": '[go]\ncompile = ["no-such-go"]'})
    checked = Workspace(make_bank(tmp_path, [["a", "p"]], ["id", "problem"])).check(deep=True)
    assert {one.submission: (one.verdict, one.agrees) for one in checked.deep.submissions} == {
        "accepted/add.go": (None, None),
        "accepted/add.hs": (None, None),
        "accepted/several": ("AC", True),
        "time_limit_exceeded/broken.py": ("CE", False),
        "time_limit_exceeded/wrong.py": ("WA", False),
        "wrong_answer/wrong.py": ("WA", True),
    }
    assert (checked.deep.sound, checked.exit_code) == ([], 0)
    warned = "\n".join(checked.warnings)
    assert all(
        part in warned for part in ("add.hs", "apt install golang-go", "broken.py", "wrong.py gets WA")
    )


def test_points_that_cannot_be_read_are_named_and_every_test_must_pass(tmp_path):
    write_files(tmp_path / "p", LEGACY_GROUPS | {"data/secret/testdata.yaml": "range: wide"})
    checked = Workspace(make_bank(tmp_path, [["a", "p"]], ["id", "problem"])).check()
    assert (checked.errors, "points are ignored" in checked.warnings[0]) == ([], True)
