import base64
import gzip
import hashlib
import json
import pickle
import zlib
from datetime import date
from pathlib import Path

import pytest

from casebook.bank.importers import humaneval, livecodebench, mbpp, packages
from casebook.bank.importers.detect import preview
from casebook.bank.importers.source import ImportRequest
from casebook.problems.description import describe
from casebook.programs.instructions import load_template, render_task
from tests.support.problems import ADD, PACKAGE, PLAIN, PRO, write_files, write_zip

HALVE = {
    "task_id": "HumanEval/7",
    "prompt": 'import math\n\n\ndef double(n):\n    return 2 * n\n\n\ndef halve(n):\n    """Undo it."""\n',
    "canonical_solution": "    return math.floor(n / 2)\n",
    "test": "def check(candidate):\n    assert True\n    assert candidate(double(8)) == 8\n"
    "    assert candidate(double(9)) == 9\n",
    "entry_point": "halve",
}


class Harmful:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def packed(value, protocol=4):
    return base64.b64encode(zlib.compress(pickle.dumps(value, protocol))).decode()


def contest_problem(question_id, **changes):
    return {
        "question_id": question_id,
        "question_title": "Add",
        "question_content": "Add two numbers.",
        "platform": "atcoder",
        "difficulty": "easy",
        "contest_date": "2025-03-01T00:00:00",
        "starter_code": "",
        "public_test_cases": json.dumps([{"input": "1 2", "output": "3", "testtype": "stdin"}]),
        "private_test_cases": packed(json.dumps([{"input": "40000 2", "output": "40002"}])),
        "metadata": "{}",
    } | changes


def lines(path, *records):
    data = "".join(json.dumps(record) + "\n" for record in records).encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def run_import(importer, source, root, **options):
    assert importer.recognises(preview(source))
    request = ImportRequest(source, root, **options)
    imported = importer.read(request)
    with request.staging.placed(root, imported.cases):
        request.staging.discard()
    return imported


def test_livecodebench_keeps_to_the_window_and_records_the_file_and_its_errata(tmp_path):
    early = contest_problem("early", contest_date="2024-01-01T00:00:00")
    peaks = contest_problem("3221", question_title="find-the-peaks")
    source = lines(tmp_path / "test.jsonl", early, contest_problem("abc1_a"), peaks)
    plain, flawed = run_import(livecodebench, source, tmp_path, since=date(2025, 3, 1)).cases
    assert (plain.id, plain.published_at, plain.difficulty) == ("abc1_a", date(2025, 3, 1), "easy")
    assert plain.metadata["question_id"] == "abc1_a"
    assert plain.metadata["source_sha256"] == hashlib.sha256(source.read_bytes()).hexdigest()
    assert ("errata" in plain.tags, "errata" in flawed.tags) == (False, True)
    assert describe(tmp_path / plain.coding.problem).hash == plain.coding.problem_hash
    assert "40000" not in render_task(tmp_path, plain, load_template(tmp_path))


@pytest.mark.parametrize("protocol", range(6))
def test_private_tests_are_read_but_never_unpickled(tmp_path, protocol):
    good = contest_problem("good", private_test_cases=packed('[{"input": "é", "output": "1"}]', protocol))
    bad = contest_problem("bad", private_test_cases=packed(Harmful(tmp_path / "ran"), protocol))
    cut = contest_problem("cut", private_test_cases=good["private_test_cases"][:20])
    imported = run_import(livecodebench, lines(tmp_path / "test.jsonl", good, bad, cut), tmp_path)
    assert [case.id for case in imported.cases] == ["good"]
    assert (tmp_path / "problems/livecodebench/good/tests/private/1.in").read_bytes() == "é".encode()
    assert ["line 2" in imported.left_out[0], "line 3" in imported.left_out[1]] == [True, True]
    assert not (tmp_path / "ran").exists()


def test_an_id_cannot_escape_or_take_another_problems_folder(tmp_path):
    def folder(**changes):
        source = lines(tmp_path / "test.jsonl", contest_problem("../../x", **changes))
        return run_import(livecodebench, source, tmp_path).cases[0].coding.problem

    assert folder() == folder() == "problems/livecodebench/x"
    assert folder(private_test_cases="[]").startswith("problems/livecodebench/x-")


@pytest.mark.sandbox
def test_livecodebench_cases_run_both_ways(tmp_path, judge):
    called = contest_problem(
        "1",
        starter_code="class Solution:\n    def add(self, a: List[int], b: int) -> int:\n        ",
        public_test_cases=json.dumps([{"input": "[1]\n2", "output": "3", "testtype": "functional"}]),
        private_test_cases="[]",
        metadata=json.dumps({"func_name": "add"}),
    )
    source = lines(tmp_path / "test.jsonl", contest_problem("a"), called)
    script, function = run_import(livecodebench, source, tmp_path).cases
    assert (judge(script, ADD).passed, judge(script, "print(3)").verdict) == (2, "WA")
    assert "def add(self" in render_task(tmp_path, function, load_template(tmp_path))
    assert judge(function, called["starter_code"] + "return a[0] + b").accepted


@pytest.mark.sandbox
def test_humaneval_takes_a_body_or_a_whole_function_but_not_a_bent_helper(tmp_path, judge):
    (case,) = run_import(humaneval, lines(tmp_path / "HumanEval.jsonl.gz", HALVE), tmp_path).cases
    whole = "from __future__ import annotations\ndef halve(n): return math.floor(n / 2)"
    for code in (case.expected, HALVE["canonical_solution"], whole):
        result = judge(case, code)
        assert (result.verdict, result.total) == ("AC", 2), result.message
    assert judge(case, "def double(n): return n\ndef halve(n): return n").verdict == "WA"
    assert judge(case, "x = 1").verdict == "WA"


@pytest.mark.sandbox
@pytest.mark.parametrize(
    "form", [{"text": "Add.", "test_setup_code": "two = 2"}, {"prompt": "Add.", "test_imports": ["two = 2"]}]
)
def test_mbpp_shows_the_signature_and_hides_the_tests(tmp_path, judge, form):
    record = {
        "task_id": 11,
        "code": "def add(a, b):\r\n\treturn a + b",
        "test_list": ["assert add(40000, two) == 40002"],
    }
    (tmp_path / "mbpp.json").write_text(json.dumps([record | form]))
    (case,) = run_import(mbpp, tmp_path / "mbpp.json", tmp_path).cases
    assert (case.id, case.user_input) == ("Mbpp/11", "Add.\n\n```python\ndef add(a, b): ...\n```")
    assert judge(case, case.expected).accepted


def test_a_folder_of_problems_is_copied_in_and_a_broken_one_is_named(tmp_path):
    source, root = tmp_path / "set", tmp_path / "workspace"
    write_files(source / "round/add", PACKAGE)
    write_files(source / "own", PLAIN)
    write_files(source / "broken", {"problem.yaml": "title: x"})
    write_zip(source / "2045C.zip", PRO)
    write_files(root / "problems/own", PLAIN | {"problem.md": "The user's own."})
    imported = run_import(packages, source, root)
    places = {case.id: case.coding.problem for case in imported.cases}
    assert places == {"2045C": "problems/2045C/2045C.zip", "own": "problems/own-2", "add": "problems/add"}
    assert all(
        describe(root / case.coding.problem).hash == case.coding.problem_hash for case in imported.cases
    )
    assert ["broken has no tests" in line for line in imported.left_out] == [True]
    assert run_import(packages, source, root).cases == imported.cases


def test_a_problem_in_the_workspace_stays_where_it_is(tmp_path):
    (case,) = run_import(packages, write_files(tmp_path / "mine/add", PLAIN), tmp_path).cases
    assert case.coding.problem == "mine/add"
    assert not (tmp_path / "problems").exists()


def test_a_problem_without_a_statement_is_a_disabled_row_and_a_link_is_named(tmp_path):
    unstated = {name: text for name, text in PRO.items() if name != "statement.txt"}
    (tmp_path / "set/2045B.zip").symlink_to(write_zip(tmp_path / "set/2045A.zip", unstated))
    imported = run_import(packages, tmp_path / "set", tmp_path / "workspace")
    assert [(case.id, case.enabled) for case in imported.cases] == [("2045A", False)]
    assert "2045B.zip is a link" in imported.left_out[0] and "user_input" in imported.left_out[1]
