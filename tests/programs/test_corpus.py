from pathlib import Path

import pytest

from casebook.cases.case import Case, Coding, Terms
from casebook.package_data import shipped
from casebook.problems.description import describe
from casebook.problems.languages import BASIC
from casebook.problems.loader import load_problem
from casebook.programs.terms import with_terms
from casebook.programs.tester import Tester
from tests.support.problems import cell_case, problem_case

CORPUS = sorted((Path(__file__).parents[1] / "corpus").glob("*/*_*.*"))
# For a language that the image adds on demand, these show that it is there and that its memory is counted.
IN_DOCKER = [path for path in CORPUS if path.parent.name in BASIC or path.name.startswith(("AC", "MLE"))]


@pytest.fixture(scope="module")
def tester(sandbox, tmp_path_factory):
    return Tester(tmp_path_factory.mktemp("workspace"), sandbox)


def name_of(path):
    return f"{path.parent.name}/{path.name}"


@pytest.mark.sandbox
@pytest.mark.parametrize("path", CORPUS, ids=name_of)
@pytest.mark.parametrize("sandbox", ["bubblewrap"], indirect=True)
def test_each_program_gets_its_known_verdict(sandbox, tester, path):
    check_verdict(sandbox, tester, path)


@pytest.mark.sandbox
@pytest.mark.parametrize("path", IN_DOCKER, ids=name_of)
@pytest.mark.parametrize("sandbox", ["docker"], indirect=True)
def test_docker_gives_the_same_verdicts(sandbox, tester, path):
    check_verdict(sandbox, tester, path)


def check_verdict(sandbox, tester, path):
    verdict = path.name.partition("_")[0]
    case = cell_case(
        ("2000000000\n2000000001", "4000000001"),
        language=path.parent.name,
        time_limit_ms=200 if verdict == "TLE" else 5000,
        memory_limit_mb=64,
    )
    result = tester.test(case, path.read_text())
    assert (result.verdict, result.passed, result.total) == (verdict, verdict == "AC", 1), result.message
    assert result.code == path.read_text()
    assert result.sandbox == sandbox.description
    assert bool(result.message) == (verdict != "AC")


def test_asserts_and_interaction_work_in_each_back_end(sandbox, tmp_path):
    tester = Tester(tmp_path, sandbox)
    assert tester.test(cell_case(asserts="assert twice(2) == 4"), "def twice(n): return 2 * n").accepted
    interactor = "print(21, flush=True)\nraise SystemExit(42 if input() == '42' else 43)"
    files = {"problem.yaml": "interactor: ask.py", "ask.py": interactor, "tests/1.in": ""}
    assert tester.test(problem_case(tmp_path, files), "print(2 * int(input()))").accepted


@pytest.mark.sandbox
@pytest.mark.parametrize("name", ["merge-bookings", "longest-calm-stretch", "fair-split"])
def test_the_starter_problems_tell_right_from_wrong(any_sandbox, name):
    root = shipped("cases")
    found = describe(root / "problems" / name)
    coding = Coding(problem=f"problems/{name}", problem_hash=found.hash)
    case = Case(name, found.statement, coding=coding)
    submissions = load_problem(root / "problems" / name).submissions
    assert {one.must_pass for one in submissions} == {True, False}
    tester = Tester(root, any_sandbox)
    for one in submissions:
        result = tester.test(with_terms(case, Terms(submission=one.name)), "")
        assert result.verdict in (one.required or ["AC"]), one.name
