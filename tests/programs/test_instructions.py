import pytest

from casebook.errors import CasebookError
from casebook.problems.languages import find_language, load_languages
from casebook.programs.explanations import explain
from casebook.programs.instructions import load_template, render_task
from casebook.programs.result import ProgramResult
from casebook.programs.starter_files import starter_files
from tests.support.problems import PACKAGE, PLAIN, cell_case, problem_case, write_files


def render(root, case):
    return render_task(root, case, load_template(root))


@pytest.mark.parametrize("files", [PLAIN, PACKAGE])
def test_the_task_shows_limits_and_examples_and_nothing_hidden(tmp_path, files):
    case = problem_case(tmp_path, files, language="cpp", memory_limit_mb=99)
    task = render(tmp_path, case)
    assert all(part in task for part in ("C++17", "2 s", "99 MB", "1 2", "```cpp"))
    assert not any(part in task for part in ("40000", "trick", "\n\n\n"))
    _, files = starter_files(tmp_path, case.coding)
    assert list(files) == ["solution.cpp", "examples/1.in", "examples/1.out"]


def test_asserts_give_their_names_and_none_of_their_values(tmp_path):
    asserts = "secret = 'sesame'\nassert math.isclose(area(77, unit=secret), len(Shape().sides))"
    task = render(tmp_path, cell_case(asserts=asserts))
    assert "must define `Shape()`, `area(arg1, unit=...)`." in task
    assert not any(part in task for part in ("sesame", "77", "secret"))


def test_an_interactive_problem_never_shows_its_input(tmp_path):
    files = {
        "problem.yaml": "validation: custom interactive",
        "output_validators/v.py": "",
        "data/sample/1.in": "sesame",
        "data/sample/1.interaction": ">5\n<lower",
    }
    task = render(tmp_path, problem_case(tmp_path, PACKAGE | files))
    assert "<lower" in task
    assert "sesame" not in task


def test_a_workspace_edits_the_template_and_a_statement_stays_text(tmp_path):
    write_files(tmp_path, {"sandbox/prompt.md": "In {{language}}: {{ statement }}"})
    case = problem_case(tmp_path, PLAIN | {"problem.md": "Print {{ limits }} and \\1."})
    assert render(tmp_path, case) == "In Python 3: Print {{ limits }} and \\1."


@pytest.mark.parametrize("template", ["{{ statement }} {{ tests }}", "Solve it."])
def test_a_broken_template_is_refused(tmp_path, template):
    with pytest.raises(CasebookError, match=r"prompt\.md"):
        load_template(write_files(tmp_path, {"sandbox/prompt.md": template}))


def test_languages_are_found_by_alias_and_changed_key_by_key(tmp_path):
    languages = load_languages(write_files(tmp_path, {"sandbox/languages.toml": '[cpp]\ntitle = "C++23"'}))
    assert [find_language(languages, text).name for text in ("C++", " Python 3", "c++23")] == [
        "cpp",
        "python",
        "cpp",
    ]
    assert languages["cpp"].compile[0] == "g++"
    assert find_language(languages, "cobol") is None


@pytest.mark.parametrize(
    "table", ["[go", "[kotlin]\nsource = 'a.kt'", "[cpp]\nrnu = []", "[cpp]\nsource = '../a.cc'"]
)
def test_a_broken_language_table_names_its_file(tmp_path, table):
    with pytest.raises(CasebookError, match=r"languages\.toml"):
        load_languages(write_files(tmp_path, {"sandbox/languages.toml": table}))


def test_results_are_put_in_plain_words():
    slow = ProgramResult("TLE", 2, 9, "secret/3", "It needed more than 2 s of CPU time.", skipped=4)
    assert explain(slow) == (
        "Too slow (TLE) on test secret/3. Passed 2 of 9 tests; 4 not run.\n"
        "It needed more than 2 s of CPU time."
    )
    assert explain(slow, "zh").startswith(
        "运行超时（TLE），首个未通过的测试：secret/3。共 9 个测试，通过 2 个"
    )
    assert (
        explain(ProgramResult("CE", total=9, message="line 1")) == "The code does not compile (CE).\nline 1"
    )
