"""Builders of problem folders and coding cases."""

import zipfile

import pytest

from casebook.cases.case import Case, CodeTest, Coding
from casebook.errors import Outage
from casebook.problems.description import describe
from casebook.programs.code_extraction import fenced
from casebook.programs.tester import Tester
from casebook.sandbox.backends import open_sandbox
from tests.support.sandboxes import unavailable

ADD = "print(sum(map(int, input().split())))\n"
PLAIN = {
    "problem.yaml": "time_limit_ms: 2000\n",
    "problem.md": "Add two numbers.",
    "tests/public/1.in": "1 2\n",
    "tests/public/1.out": "3\n",
    "tests/private/1.in": "40000 2\n",
    "tests/private/1.out": "40002\n",
}
PACKAGE = {
    "problem.yaml": "name: Add\nlimits:\n  time_limit: 2\n",
    "problem_statement/problem.en.tex": "\\problemname{Add}\n% The trick is to add.\nAdd 100\\% of them.",
    "data/sample/1.in": "1 2\n",
    "data/sample/1.ans": "3\n",
    "data/secret/1.in": "40000 2\n",
    "data/secret/1.ans": "40002\n",
}
PRO = {
    "config.yaml": "type: default\ntime: 1500ms\nmemory: 1g\nsubtasks:\n  - n_cases: 1\n  - n_cases: 1\n",
    "statement.txt": "Add two numbers.",
    "testdata/1.in": "1 2\n",
    "testdata/1.ans": "3\n",
    "testdata/2.in": "40000 2\n",
    "testdata/2.out": "40002\n",
}


def write_files(folder, files):
    """A value of None leaves that file out."""
    for name, content in files.items():
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def write_zip(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def problem_case(root, files, **coding):
    found = describe(write_files(root / "problem", files))
    return Case("c", found.statement, coding=Coding(problem="problem", problem_hash=found.hash, **coding))


def cell_case(*tests, **coding):
    return Case("c", "Solve it.", coding=Coding(tests=tuple(CodeTest(*test) for test in tests), **coding))


@pytest.fixture(scope="module")
def any_sandbox(tmp_path_factory):
    """For behaviour that does not depend on the back end."""
    try:
        opened = open_sandbox("auto", root=tmp_path_factory.mktemp("workspace"))
    except Outage as outage:
        unavailable(str(outage))
    yield opened
    opened.close()


@pytest.fixture
def judge(tmp_path, any_sandbox):
    """`judge(case, code)` tests code, as a model would send it, in the workspace `tmp_path`."""
    tester = Tester(tmp_path, any_sandbox)
    return lambda case, code, **options: tester.test(case, fenced(code, case.coding.language), **options)
