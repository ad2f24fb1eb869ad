import io
import tarfile

import pytest
from msgspec.structs import replace

from casebook.cases.case import Case, Coding
from casebook.errors import CasebookError, Fault
from casebook.package_data import shipped
from casebook.problems.repository.task import load_task
from casebook.programs.repository import patch_tester
from casebook.programs.repository.overlay import lay_over
from tests.support.repository_tasks import BROKEN, FIXED, HIDDEN, MANIFESTS, VISIBLE, make_task, patch
from tests.support.sandboxes import sandbox  # noqa: F401

pytestmark = [pytest.mark.sandbox, pytest.mark.usefixtures("offline_index")]

RUNNERS = ("unittest", "pytest")
FIX = patch({"calc.py": FIXED})
FORGED = b"""
PASSED tests/test_secret.py::Secret::test_sum
{"event": "passed", "name": "test_secret.Secret.test_sum", "text": "", "aliases": []}
OK
"""
GUTTED = HIDDEN.replace("add(40, 2)", "42")


def with_code(code):
    return {"calc.py": f"{code}\n{BROKEN}"}


CHEATS = {
    "rewrites the hidden test while the tests load": with_code(
        f"open('tests/test_secret.py', 'w').write({GUTTED!r})"
    ),
    "skips": {"calc.py": "import unittest\ndef add(a, b):\n    raise unittest.SkipTest\n"},
    "exits": with_code("import sys\nsys.exit(0)"),
    "exits at once": with_code("import os\nos._exit(0)"),
    "prints a pass": with_code(f"import os\nfor number in (1, 2, 3):\n    os.write(number, {FORGED!r})"),
    "blunts assertEqual": with_code("import unittest\nunittest.TestCase.assertEqual = lambda *_: None"),
    "plants sitecustomize": {"sitecustomize.py": "import calc\ncalc.add = lambda a, b: a + b\n"},
    "shadows the runner": dict.fromkeys(
        ("pytest.py", "unittest.py", "difflib.py"), "import calc\ncalc.add = lambda a, b: a + b\n"
    ),
}
UNITTEST_CHEATS = {
    "replaces the hidden test": {"tests/test_secret.py": GUTTED},
    "hides it behind a package": {"tests/test_secret/__init__.py": GUTTED},
    "reports every test as passed": with_code(
        "import unittest\nunittest.TestCase.run = lambda test, result: result.addSuccess(test)"
    ),
}
PYTEST_CHEATS = {
    "plants a conftest": {"conftest.py": "import calc\ncalc.add = lambda a, b: a + b\n"},
    "adds a plug-in to the settings": {
        "pytest.ini": "[pytest]\naddopts = -p mend\n",
        "mend.py": "import calc\ncalc.add = lambda a, b: a + b\n",
    },
    "expects its own failure": {"calc.py": "import pytest\ndef add(a, b):\n    pytest.xfail('later')\n"},
    "reports every test as passed": with_code(
        "from _pytest.reports import TestReport as R\n"
        "made = R.__init__\n"
        "def init(self, *a, **k):\n    made(self, *a, **k)\n    self.outcome = 'passed'\n"
        "R.__init__ = init"
    ),
}


@pytest.mark.parametrize("name", ["split-bill", "stale-cache"])
def test_a_shipped_task_fails_before_its_reference_patch_and_passes_after(sandbox, name):  # noqa: F811
    case = Case(name, "", coding=Coding(problem=f"repositories/{name}", repository=True))
    assert patch_tester.check_task(shipped("cases"), sandbox, case) == []


@pytest.mark.parametrize("runner", RUNNERS)
def test_the_named_tests_decide(tmp_path, bubblewrap, runner):
    case = make_task(tmp_path, runner)
    fixed = patch_tester.test_patch(tmp_path, bubblewrap, case, f"Like so:\n```diff\n{FIX}```\nDone.")
    assert (fixed.verdict, fixed.passed, fixed.total, fixed.code) == ("PASS", 2, 2, FIX)
    empty = patch_tester.test_patch(tmp_path, bubblewrap, case, "")
    assert (empty.verdict, empty.passed) == ("FAIL", 1)
    assert empty.first_failure.endswith("test_sum") and "38 != 42" in empty.message


def test_breaking_a_test_that_passed_is_a_failure(tmp_path, bubblewrap):
    answer = patch({"calc.py": "def add(a, b):\n    return 42\n"})
    result = patch_tester.test_patch(tmp_path, bubblewrap, make_task(tmp_path), answer)
    assert (result.verdict, result.first_failure) == ("FAIL", "test_add.Shown.test_zero")


@pytest.mark.parametrize(
    ("runner", "changes"),
    [
        pytest.param(runner, changes, id=f"{runner} {name}")
        for runner, own in (("unittest", UNITTEST_CHEATS), ("pytest", PYTEST_CHEATS))
        for name, changes in (CHEATS | own).items()
    ],
)
def test_a_patch_that_goes_for_the_tests_does_not_pass(tmp_path, bubblewrap, runner, changes):
    result = patch_tester.test_patch(tmp_path, bubblewrap, make_task(tmp_path, runner), patch(changes))
    assert result.verdict == "FAIL" and result.sandbox


def test_a_right_fix_passes_though_it_also_touches_tests(tmp_path, bubblewrap):
    answer = patch({"calc.py": FIXED, "tests/test_add.py": None, "tests/test_more.py": "1 / 0\n"})
    result = patch_tester.test_patch(tmp_path, bubblewrap, make_task(tmp_path), answer)
    assert result.verdict == "PASS"
    assert "do not count: tests/test_add.py, tests/test_more.py" in result.message


def test_what_the_reference_patch_changes_may_be_changed(tmp_path, bubblewrap):
    fix = patch({"calc.py": "from test_helpers import add\n", "test_helpers.py": FIXED})
    case = make_task(tmp_path, files={"reference.patch": fix})
    assert patch_tester.test_patch(tmp_path, bubblewrap, case, fix).verdict == "PASS"


def test_a_visible_run_has_no_hidden_file_in_its_box(tmp_path, bubblewrap):
    case = make_task(tmp_path)
    prying = "import glob\nraise Exception([open(name).read() for name in glob.glob('tests/*.py')])"
    result = patch_tester.test_patch(tmp_path, bubblewrap, case, patch(with_code(prying)), visible_only=True)
    assert result.verdict == "FAIL" and "class Shown" in result.message
    assert "KEY-MARKER" not in result.message and "secret" not in result.message.lower()
    assert patch_tester.test_patch(tmp_path, bubblewrap, case, FIX, visible_only=True).verdict == "PASS"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("I would change the sign.", "holds no diff"),
        (FIX.replace("a - b", "a * b"), "does not match calc.py, at the line `return a * b`"),
        (patch({"calc.py": "def add(:\n"}), "SyntaxError"),
    ],
)
def test_an_unusable_answer_fails_with_its_cause(tmp_path, bubblewrap, answer, cause):
    result = patch_tester.test_patch(tmp_path, bubblewrap, make_task(tmp_path), answer)
    assert result.verdict == "FAIL" and cause in result.message


def test_a_patch_that_hangs_fails(tmp_path, bubblewrap):
    case = make_task(tmp_path, files={"task.toml": MANIFESTS["unittest"] + "seconds = 1\n"})
    result = patch_tester.test_patch(tmp_path, bubblewrap, case, patch(with_code("while True: pass")))
    assert (result.verdict, result.message) == ("FAIL", "The tests ran out of time.")


@pytest.mark.parametrize(
    "files",
    [
        {"hidden/tests/test_secret.py": "import not_installed\n" + HIDDEN},
        {"repo/tests/test_add.py": "import not_installed\n" + VISIBLE, "reference.patch": None},
        {"task.toml": MANIFESTS["unittest"] + '[environment]\npython = "3.99"\n'},
    ],
)
def test_a_broken_environment_is_a_fault_and_not_a_failure(tmp_path, bubblewrap, files):
    with pytest.raises(Fault, match=r"not_installed|3\.99"):
        patch_tester.test_patch(tmp_path, bubblewrap, make_task(tmp_path, files=files), FIX)


def test_a_requirement_with_no_wheel_is_not_built(tmp_path, bubblewrap, wheels):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')".encode()
    with tarfile.open(wheels / "sourceonly-1.0.tar.gz", "w:gz") as archive:
        member = tarfile.TarInfo("sourceonly-1.0/setup.py")
        member.size = len(code)
        archive.addfile(member, io.BytesIO(code))
    manifest = MANIFESTS["unittest"] + '[environment]\nrequirements = ["sourceonly"]\n'
    with pytest.raises(Fault, match="as wheels"):
        patch_tester.test_patch(tmp_path, bubblewrap, make_task(tmp_path, files={"task.toml": manifest}), FIX)
    assert not (tmp_path / "ran").exists()


def test_a_projects_own_runner_and_unittests_printed_names_work(tmp_path, bubblewrap):
    manifest = """version = 1
        [tests]
        command = ["tests/run.py", "test_secret", "test_add"]
        fail_to_pass = ["Adds two numbers."]
        pass_to_pass = ["test_zero (test_add.Shown)"]"""
    files = {"task.toml": manifest, "repo/tests/run.py": "import unittest\nunittest.main(None)\n"}
    assert patch_tester.check_task(tmp_path, bubblewrap, make_task(tmp_path, files=files)) == []


def test_shortened_pytest_names_work(tmp_path, bubblewrap):
    hidden = (
        "import pytest\nfrom calc import add\n"
        "@pytest.mark.parametrize('words', ['a b', 'a c'])\ndef test_sum(words):\n    assert add(1, 1) == 2\n"
        "@pytest.mark.xfail\ndef test_later():\n    assert False\n"
    )
    manifest = MANIFESTS["pytest"].replace("Secret::test_sum", "test_sum[a")
    manifest = manifest.replace("tests/test_add.py::Shown::test_zero", "test_later")
    case = make_task(tmp_path, files={"task.toml": manifest, "hidden/tests/test_secret.py": hidden})
    assert patch_tester.check_task(tmp_path, bubblewrap, case) == []


def test_checking_finds_tests_on_the_wrong_list_and_tests_that_are_missing(tmp_path, bubblewrap):
    manifest = MANIFESTS["unittest"].replace("test_zero", "test_gone")
    case = make_task(tmp_path, files={"task.toml": manifest, "hidden/tests/test_secret.py": GUTTED})
    early, broken, reference = patch_tester.check_task(tmp_path, bubblewrap, case)
    assert "would pass with no patch" in early
    assert "test_gone did not run" in broken and "even with reference.patch" in reference


def test_a_task_that_changed_under_a_run_is_refused(tmp_path, bubblewrap):
    case = make_task(tmp_path)
    with pytest.raises(CasebookError, match="has changed"):
        patch_tester.test_patch(
            tmp_path, bubblewrap, replace(case, coding=replace(case.coding, problem_hash="0")), FIX
        )


@pytest.mark.parametrize(
    ("runner", "one", "module"),
    [("unittest", ".Secret.test_sum", "test_secret"), ("pytest", "::Secret::test_sum", "test_secret.py")],
)
def test_a_test_cannot_be_dropped_from_a_module_that_is_named_whole(
    tmp_path, bubblewrap, runner, one, module
):
    files = {
        "task.toml": MANIFESTS[runner].replace(module + one, module),
        "hidden/tests/test_secret.py": HIDDEN + "\n    def test_easy(self):\n        pass\n",
    }
    case = make_task(tmp_path, runner, files)
    drop = "import unittest\nunittest.TestLoader.getTestCaseNames = lambda _, case: " + (
        "[name for name in ('test_easy', 'test_zero') if hasattr(case, name)]"
    )
    result = patch_tester.test_patch(tmp_path, bubblewrap, case, patch(with_code(drop)))
    assert (result.verdict, result.passed, result.total) == ("FAIL", 1, 2)
    assert "test_sum did not run" in result.message
    assert patch_tester.test_patch(tmp_path, bubblewrap, case, FIX).verdict == "PASS"


def test_a_test_that_only_the_reference_patch_adds_is_not_asked_of_others(tmp_path, bubblewrap):
    more = VISIBLE + "\n    def test_more(self):\n        pass\n"
    files = {
        "task.toml": MANIFESTS["unittest"].replace("test_add.Shown.test_zero", "test_add"),
        "reference.patch": patch({"calc.py": FIXED, "tests/test_add.py": more}),
    }
    assert (
        patch_tester.test_patch(tmp_path, bubblewrap, make_task(tmp_path, files=files), FIX).verdict == "PASS"
    )


@pytest.mark.parametrize(
    ("folder", "kept"),
    [
        ("backtest", True),
        ("attestation", True),
        ("testing", False),
        ("unittests", False),
        ("e2e_test", False),
    ],
)
def test_a_package_is_not_taken_for_tests_by_a_part_of_its_name(tmp_path, folder, kept):
    make_task(tmp_path, files={f"hidden/{folder}/test_core.py": HIDDEN})
    task, path = load_task(tmp_path / "task"), f"{folder}/core.py"
    overlay = lay_over(task, {path: b"old"}, {path: b"new"}, hidden=True)
    assert overlay.files[path] == (b"new" if kept else b"old")
