import shutil

import pytest

from casebook.cases.case import CodeTest
from casebook.cases.case_json import to_json
from casebook.package_data import shipped
from tests.support.bank_loader import read_file, read_json, read_rows, read_tabs

CASES = [["id", "question", "expected"], ["A", "Add two numbers.", "print(sum(map(int, input().split())))"]]
TEST_HEADERS = ["id", "input", "output", "visible"]


def test_the_tests_tab_makes_a_coding_case_and_keeps_its_spacing(tmp_path):
    tests = [TEST_HEADERS, ["A", " 1 2\n", 3, "yes"], [], ["A", "", "0"]]
    bank = read_tabs(tmp_path, {"Cases": CASES, "Tests": tests})
    [case] = bank.cases
    assert case.coding.tests == (CodeTest(" 1 2\n", "3", True), CodeTest("", "0", False))
    assert (case.coding.language, case.needs_judge, bank.errors) == ("python", False, [])


def test_no_test_is_lost_silently(tmp_path):
    tests = [TEST_HEADERS, ["B", "1", "1"], ["", "1", "1"], ["A", "1", "1", "perhaps"], ["A", "1", "#N/A"]]
    errors = read_tabs(tmp_path, {"Cases": CASES, "Tests": tests}).errors
    assert sorted(error.split("cell ")[1][:2] for error in errors) == ["A2", "A3", "C5", "D4"]
    [error] = read_tabs(tmp_path, {"Cases": CASES, "Tests": [["id", "input", "ouptut"]]}).errors
    assert "needs the headers" in error


def test_prompt_versions_are_not_cases(tmp_path):
    prompts = [["版本", "Prompt"], ["v1", ""], ["1.10", "Be brief."]]
    bank = read_tabs(tmp_path, {"Cases": CASES, "prompts": prompts})
    assert (bank.prompts, len(bank.cases), bank.drafts) == ({"v1": "", "1.10": "Be brief."}, 1, [])
    [error] = read_tabs(tmp_path, {"Cases": CASES, "Prompts": [*prompts, ["v1", "Again"]]}).errors
    assert "A4" in error and "A2" in error


def test_a_lone_tab_holds_cases_whatever_its_name(tmp_path):
    (tmp_path / "prompts.csv").write_text("prompt,expected\nWhy?,So\n")
    assert len(read_file(tmp_path / "prompts.csv").cases) == 1


def test_language_is_resolved_only_for_coding_cases(tmp_path):
    rows = [
        ["question", "expected", "tests", "language", "time_limit_ms"],
        ["Bonjour ?", "Salut", "", "French", ""],
        ["Echo.", "", '[{"input": 1, "output": "1"}]', "C++", "1,500"],
        ["Echo again.", "", '[{"input": 1, "output": "1"}]', "Cobol", ""],
    ]
    bank = read_rows(tmp_path, *rows, languages={"C++": "cpp"}.get)
    assert (bank.cases[0].coding, bank.cases[0].metadata) == (None, {"language": "French"})
    assert (bank.cases[1].coding.language, bank.cases[1].coding.time_limit_ms) == ("cpp", 1500)
    assert [error[:49] for error in bank.errors] == ['bank.xlsx, tab Cases, cell D4: language is "Cobol']


@pytest.mark.parametrize(
    ("tests", "language", "cause"),
    [
        ("assert f(“a”)", "", "not valid Python"),
        ("f(1) == 2", "", "no assert"),
        ('[{"input": "1"}]', "", "output"),
        ("[]", "", "no test"),
        ("assert f(1)", "cpp", "only test Python"),
    ],
)
def test_tests_that_cannot_decide_are_refused(tmp_path, tests, language, cause):
    [error] = read_rows(tmp_path, ["question", "tests", "language"], ["Write f.", tests, language]).errors
    assert "cell B2" in error and cause in error


def test_a_problem_gives_its_statement_and_its_tests_count_in_the_key(tmp_path):
    folder = shutil.copytree(shipped("cases/problems/fair-split"), tmp_path / "problems/split")
    [case] = read_rows(tmp_path, ["problem"], ["problems\\split"]).cases
    assert len(case.user_input) > 100 and case.coding.problem == "problems/split"
    assert read_json(tmp_path, [to_json(case)]).cases == [case]
    max(folder.rglob("*.in")).write_text("changed\n")
    assert read_json(tmp_path, [to_json(case)]).cases[0].key_hash != case.key_hash


@pytest.mark.parametrize(
    ("path", "cause"),
    [("../other", "outside"), ("link", "outside"), ("absent", "not a folder"), ("x" * 999, "--map")],
)
def test_a_problem_must_be_in_the_workspace(tmp_path, path, cause):
    (tmp_path / "other").mkdir()
    (tmp_path / "workspace").mkdir()
    (tmp_path / "workspace/link").symlink_to(tmp_path / "other")
    [error] = read_rows(tmp_path / "workspace", ["question", "problem"], ["Solve it.", path]).errors
    assert "cell B2" in error and cause in error
