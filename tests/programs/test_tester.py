from concurrent.futures import ThreadPoolExecutor

import pytest

from casebook.errors import Fault
from casebook.problems.languages import Language
from casebook.programs.outcomes import ending
from casebook.programs.tester import Tester
from casebook.sandbox.protocol import Execution, Limits
from tests.support.problems import ADD, PACKAGE, PLAIN, PRO, cell_case, problem_case, write_files

pytestmark = pytest.mark.sandbox

ICPC_CHECKER = """
import sys
wanted = open(sys.argv[2]).read().split()
if [word.lstrip('0') for word in sys.stdin.read().split()] == wanted and sys.argv[4:] == ['zeros']:
    sys.exit(42)
open(sys.argv[3] + 'judgemessage.txt', 'w').write('Not the sum.')
sys.exit(43)
"""
TESTLIB_CHECKER = """#include "testlib.h"
int main(int, char **argv) { return number(argv[2]) == number(argv[3]) ? 0 : (fputs("differ", stderr), 1); }
"""
TESTLIB = """#include <cstdio>
inline int number(const char *path) { int n = -1; fscanf(fopen(path, "r"), "%d", &n); return n; }
"""
GUESSING = {
    "problem.yaml": "interactor: host.py\ntime_limit_ms: 400\n",
    "host.py": "import sys\nsecret = int(open(sys.argv[1]).read())\nfor _ in range(3):\n"
    "    line = sys.stdin.readline()\n    if not line.strip().isdigit(): sys.exit(43)\n"
    "    print('yes' if int(line) == secret else 'no', flush=True)\n"
    "    if int(line) == secret: sys.exit(42)\nsys.exit(43)\n",
    "tests/1.in": "2\n",
}
GUESS = "for n in range(3):\n    print(n, flush=True)\n    if input() == 'yes': break\n"
CALLS = {
    "problem.yaml": "function: pair\n",
    "tests/1.in": '[1, 2]\n"a"\n',
    "tests/1.out": '[[1, 2], "a"]\n',
}


def test_all_tests_run_and_the_first_failure_is_named(judge):
    result = judge(cell_case(("1 1", "2"), ("1 2", "4"), ("2 2", "4"), ("x", "0")), ADD)
    assert (result.verdict, result.passed, result.total, result.first_failure) == ("WA", 2, 4, "2")
    assert result.message == "Input: 1 2\nExpected: 4\nPrinted: 3"
    assert result.cpu_ms is not None
    assert 1000 < result.memory_kb < 64_000


def test_testing_stops_after_three_timeouts(judge):
    result = judge(cell_case(*[("", "")] * 5, time_limit_ms=100), "while True: pass")
    assert (result.verdict, result.skipped, result.total) == ("TLE", 2, 5)


def test_one_test_leaves_nothing_for_the_next(judge):
    code = "import os\nprint(os.path.exists('note'))\nopen('note', 'w')"
    assert judge(cell_case(("", "False"), ("", "False")), code).accepted


def test_an_answer_without_code_is_told_apart(any_sandbox, tmp_path):
    result = Tester(tmp_path, any_sandbox).test(cell_case(("", "")), "I would add the numbers.")
    assert (result.verdict, result.total) == ("NO_CODE", 1)


def test_visible_only_runs_nothing_hidden_and_still_compiles(judge, tmp_path):
    result = judge(problem_case(tmp_path, PLAIN), "print(3)", visible_only=True)
    assert (result.verdict, result.total) == ("AC", 1)
    hidden = cell_case(asserts="assert f() == 1")
    assert judge(hidden, "def f(): return 2", visible_only=True).total == 0
    assert judge(hidden, "def f(: return 2", visible_only=True).verdict == "CE"


def test_a_problem_that_changed_under_a_run_is_a_fault(judge, tmp_path):
    case = problem_case(tmp_path, PLAIN)
    write_files(tmp_path / "problem", {"tests/private/1.out": "40003\n"})
    with pytest.raises(Fault, match="has changed"):
        judge(case, ADD)


def test_threads_share_a_tester(judge):
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: judge(cell_case(("", "1")), f"print({n % 2})").verdict, range(6))
    assert list(results) == ["WA", "AC"] * 3


def test_an_icpc_checker_gets_its_flags_and_gives_its_reason(judge, tmp_path):
    files = {"output_validators/v/v.py": ICPC_CHECKER, "data/testdata.yaml": "output_validator_flags: zeros"}
    case = problem_case(tmp_path, PACKAGE | files)
    assert judge(case, "print('00' + str(sum(map(int, input().split()))))").accepted
    result = judge(case, "print(3)")
    assert (result.verdict, result.first_failure) == ("WA", "secret/1")
    assert result.message.endswith("The checker says: Not the sum.")


def test_a_testlib_checker_needs_the_users_header(judge, tmp_path):
    case = problem_case(tmp_path, PRO | {"chk.cc": TESTLIB_CHECKER})
    with pytest.raises(Fault, match=r"sandbox/testlib\.h"):
        judge(case, ADD)
    write_files(tmp_path, {"sandbox/testlib.h": TESTLIB})
    assert judge(case, ADD).accepted
    assert judge(case, "print(3)").message.endswith("The checker says: differ")


@pytest.mark.parametrize(
    ("style", "checker"),
    [("icpc", "pass"), ("icpc", "1 / 0"), ("icpc", "def ("), ("testlib", "1 / 0"), ("testlib", "exit(3)")],
)
def test_a_broken_checker_is_a_fault_and_never_a_wrong_answer(judge, tmp_path, style, checker):
    files = {"problem.yaml": f"checker: check.py\nchecker_style: {style}", "check.py": checker}
    with pytest.raises(Fault, match="checker"):
        judge(problem_case(tmp_path, PLAIN | files), ADD)


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        (GUESS, "AC"),
        ("print(0)", "WA"),
        ("print('what', flush=True)\nwhile True: pass", "WA"),
        ("input()", "TLE"),
        ("print(1 / 0)", "RE"),
        (f"{GUESS}exit(1)", "RE"),
    ],
)
def test_interaction(judge, tmp_path, code, verdict):
    assert judge(problem_case(tmp_path, GUESSING), code).verdict == verdict


def test_an_interactor_that_crashes_is_a_fault(judge, tmp_path):
    with pytest.raises(Fault, match="ZeroDivisionError"):
        judge(problem_case(tmp_path, GUESSING | {"host.py": "1 / 0"}), GUESS)


def test_an_interactor_that_spins_is_a_fault_and_not_the_programs_timeout(judge, tmp_path, monkeypatch):
    monkeypatch.setattr("casebook.programs.checkers._CHECKING_MS", 2000)
    with pytest.raises(Fault, match="cpu limit"):
        judge(problem_case(tmp_path, GUESSING | {"host.py": "while True: pass"}), GUESS)


def test_filling_the_disk_is_not_called_printing():
    ran = Execution(-25, b"", b"", 1, 1, 1, "output")
    verdict, message = ending(ran, Limits(1000, 3000, 256), Language("c", "a.c", ("./a",)))
    assert verdict == "OLE" and "files" in message


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        ("def pair(a, b):\n    print('noise')\n    return tuple(a), b", "AC"),
        ("class Solution:\n    def pair(self, a, b): return [a, b]", "AC"),
        ("def pair(a, b): return [b, a]", "WA"),
        ("from unittest.mock import ANY\ndef pair(a, b): return ANY", "WA"),
        ("import datetime\ndef pair(a, b): return datetime.date.today()", "WA"),
        ("print('[[1, 2], \"a\"]')\nexit()", "RE"),
    ],
)
def test_function_calls(judge, tmp_path, code, verdict):
    assert judge(problem_case(tmp_path, CALLS), code).verdict == verdict


def test_a_call_that_is_not_json_is_a_fault(judge, tmp_path):
    with pytest.raises(Fault, match="not JSON"):
        judge(problem_case(tmp_path, CALLS | {"tests/1.in": "[1, 2"}), "def pair(a, b): return 0")


def test_livecodebench_rules_import_the_usual_modules_and_compare_decimals(judge, tmp_path):
    case = problem_case(tmp_path, PLAIN | {"problem.yaml": "rules: livecodebench"})
    code = "print(float(reduce(add, map(int, stdin.read().split()))))\nexit(1)"
    assert judge(case, code).accepted


def test_included_files_may_drive_the_answer(judge, tmp_path):
    driver = "from solution import add\nprint(add(*map(int, input().split())))"
    case = problem_case(tmp_path, PACKAGE | {"include/python3/main.py": driver})
    assert judge(case, "def add(a, b): return a + b").accepted


def test_a_workspace_adds_a_language(judge, tmp_path):
    table = '[shell]\nsource = "main.sh"\nrun = ["sh", "{main}"]'
    write_files(tmp_path, {"sandbox/languages.toml": table})
    assert judge(cell_case(("1 2", "3"), language="shell"), "read a b; echo $((a + b))").accepted


@pytest.mark.parametrize(
    "table", ['[python]\nrun = ["no-such-python"]', '[python]\ncompile = ["no-such-cc"]']
)
def test_a_missing_compiler_is_a_fault_and_never_the_answers(judge, tmp_path, table):
    write_files(tmp_path, {"sandbox/languages.toml": table})
    with pytest.raises(Fault, match="no-such"):
        judge(cell_case(("1 2", "3")), ADD)


def test_a_precompiled_header_is_cached_and_a_damaged_one_fails_nobody(judge, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write_files(tmp_path, {"sandbox/languages.toml": '[cpp]\nprecompile = ["cstdio"]'})
    case, code = cell_case(("", "1"), language="cpp"), '#include <cstdio>\nint main() { puts("1"); }'
    assert judge(case, code).accepted
    (cached,) = tmp_path.glob("cache/casebook/headers/*/all.h.gch")
    cached.write_bytes(cached.read_bytes()[:4096])
    assert judge(case, code).accepted
    assert judge(case, code.replace("#include <cstdio>", "// #include <cstdio>")).verdict == "CE"


def test_headers_that_answers_keep_opening_with_are_precompiled_too(judge, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    case, code = (
        cell_case(("", "1"), language="cpp"),
        '#include <cstdio>\n#include <climits>\nint main() { puts("1"); }',
    )
    for cached in (0, 1):
        assert judge(case, code).accepted
        assert len(list(tmp_path.glob("cache/casebook/headers/*/all.h.gch"))) == cached
