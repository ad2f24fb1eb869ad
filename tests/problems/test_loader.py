import os
import shutil
import stat
import zipfile
from datetime import date

import pytest
from msgspec.structs import replace

from casebook.cases.case import Coding
from casebook.errors import CasebookError
from casebook.problems import problem_files
from casebook.problems.description import describe, has_hidden_tests
from casebook.problems.jury import language_for
from casebook.problems.languages import load_languages
from casebook.problems.loader import load_problem, problem_of
from casebook.problems.problem import Derivation, OutputComparison
from tests.support.problems import ADD, PACKAGE, PLAIN, PRO, cell_case, problem_case, write_files, write_zip

FULL_YAML = """id: 007
source: own
published_at: 2026-08-17
difficulty: hard
topics:
  - strings
languages: [C++, python]
time_limit_ms: 1500
memory_limit_mb: 128
prompt: problem.md
tests: private
"""


@pytest.mark.parametrize("folder", ["private", "tests/private", "tests"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_plain_problem_is_read_as_people_lay_it_out(tmp_path, folder, encoding):
    files = {"problem.yaml": FULL_YAML, "problem.md": "求和", "samples/a.in": "0\n", "samples/a.out": "0\n"}
    files |= {f"{folder}/{n}.{suffix}": f"{n}\n" for n in (10, 2) for suffix in ("in", "ans")}
    write_files(tmp_path, {name: text.replace("\n", "\r\n").encode(encoding) for name, text in files.items()})
    found, problem = describe(tmp_path), load_problem(tmp_path)
    assert (found.id, found.statement, found.language, found.tags) == ("007", "求和", "cpp", ("strings",))
    assert (found.published_at, problem.time_ms, problem.memory_mb) == (date(2026, 8, 17), 1500, 128)
    read = [(problem.data(test.input), test.visible) for test in problem.tests]
    assert read == [(b"0\n", True), (b"2\n", False), (b"10\n", False)]


def test_a_package_passes_flags_down_its_groups(tmp_path):
    files = {
        "problem.yaml": "validator_flags: case_sensitive\nlimits:\n  memory: 512",
        "data/secret/testdata.yaml": "output_validator_flags: float_tolerance 1e-4",
        "data/secret/g/test_group.yaml": "output_validator_args: [float_absolute_tolerance, '0.5']",
        "data/secret/g/1.in": "",
        "data/secret/g/1.ans": "",
    }
    problem = load_problem(write_files(tmp_path, PACKAGE | files))
    strict = OutputComparison(exact_integers=False)
    assert {test.name: test.comparison for test in problem.tests} == {
        "sample/1": strict,
        "secret/1": replace(strict, absolute=1e-4, relative=1e-4),
        "secret/g/1": replace(strict, absolute=0.5),
    }
    assert (problem.derivation, problem.memory_mb, problem.title) == (Derivation(5, 1000), 512, "Add")
    assert problem.statement == "# Add\nAdd 100\\% of them."


def test_a_current_package_has_constants_and_names_by_language(tmp_path):
    files = {
        "problem.yaml": "problem_format_version: 2025-09\nname: {sv: Addera, en: Add}\nconstants: {most: 9}",
        "problem_statement/problem.en.tex": None,
        "statement/problem.de.md": "Höchstens",
        "statement/problem.en.md": "At most {{most}}.",
    }
    problem = load_problem(write_files(tmp_path, PACKAGE | files))
    assert (problem.title, problem.statement, problem.derivation) == (
        "Add",
        "At most 9.",
        Derivation(2, 1000),
    )


def test_a_pro_zip_is_read_in_place(tmp_path):
    path = write_zip(
        tmp_path / "2045C.zip", {f"2045C/{name}": text for name, text in PRO.items()} | {"__MACOSX/x": ""}
    )
    problem = load_problem(path)
    assert (problem.time_ms, problem.memory_mb, describe(path).language) == (1500, 1024, "cpp")
    assert [problem.data(test.answer) for test in problem.tests] == [b"3\n", b"40002\n"]
    assert describe(path).hash == describe(write_files(tmp_path / "unzipped", PRO)).hash


@pytest.mark.parametrize(
    ("change", "same"),
    [
        ({"problem.md": "Reworded.", "notes.txt": "", "submissions/accepted/a.py": ADD}, True),
        ({"problem.yaml": "title: New\ntime_limit_ms: 2000"}, True),
        ({"tests/private/1.out": "40003\n"}, False),
        ({"problem.yaml": "time_limit_ms: 2001"}, False),
        ({"problem.yaml": "time_limit_ms: 2000\ntolerance: 1e-6"}, False),
        ({"problem.yaml": "time_limit_ms: 2000\nchecker: c.py", "c.py": ""}, False),
    ],
)
def test_the_hash_covers_what_decides_a_verdict(tmp_path, change, same):
    before = describe(write_files(tmp_path / "a", PLAIN)).hash
    assert (describe(write_files(tmp_path / "b", PLAIN | change)).hash == before) == same


def test_large_tests_are_hashed_once_and_again_when_touched(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(problem_files, "_CLOCK_TICK_NS", -(10**12))
    folder = write_files(tmp_path / "a", PLAIN | {"tests/private/1.in": "1" * 2**21})
    first = describe(folder).hash
    with monkeypatch.context() as patch:
        patch.setattr(problem_files.Contents, "_hash", None)
        assert describe(folder).hash == first
    assert describe(shutil.copytree(folder, tmp_path / "copy")).hash == first
    write_files(folder, {"tests/private/1.in": "2" * 2**21})
    assert describe(folder).hash != first


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"readme.txt": ""}, "has no problem.yaml"),
        ({"problem.yaml": "title: x"}, "has no tests"),
        (PLAIN | {"tests/private/1.out": None}, "1.in has no answer"),
        (PLAIN | {"problem.yaml": "a: b\n  c: [d"}, "line 2 is not valid YAML"),
        (PLAIN | {"problem.yaml": "- a"}, "key: value"),
        (PLAIN | {"problem.yaml": "time_limit_ms: soon"}, 'time_limit_ms is "soon"'),
        (PLAIN | {"problem.yaml": "time_limit_ms: 0"}, "time_limit_ms"),
        (PLAIN | {"problem.yaml": "time_limit: 5"}, "Write time_limit_ms"),
        (PLAIN | {"problem.yaml": "tolerance: nan"}, "tolerance"),
        (PLAIN | {"problem.yaml": "published_at: 17/08/2026"}, "Write a date"),
        (PLAIN | {"problem.yaml": "prompt: ../../secret.md"}, "Name a file"),
        (PLAIN | {"problem.yaml": "tests: ../other"}, "Name a folder"),
        (PLAIN | {"problem.yaml": "asserts: t.py", "t.py": "print(1)"}, "no assert would run"),
        (PACKAGE | {"problem.yaml": "validation: custom"}, "its own validator"),
        (PACKAGE | {"problem.yaml": "type: multi-pass"}, "cannot judge"),
        (PACKAGE | {"problem.yaml": "validator_flags: float_tolerance"}, "lacks its number"),
        (PRO | {"config.yaml": "subtasks: [{n_cases: 99999999}]"}, "testdata/3.ans"),
        (PRO | {"config.yaml": "checker: gone.cc\nsubtasks: [{n_cases: 1}]"}, "gone.cc"),
    ],
)
def test_a_broken_problem_is_refused_with_its_cause(tmp_path, files, words):
    with pytest.raises(CasebookError, match=words):
        describe(write_files(tmp_path, files))


@pytest.mark.parametrize("name", ["../escape", "/absolute", "a\\..\\..\\b", "C:/drive"])
def test_a_zip_path_may_not_escape(tmp_path, name):
    with pytest.raises(CasebookError, match="leads out"):
        describe(write_zip(tmp_path / "a.zip", PRO | {name: "x"}))


def test_a_zip_may_not_hold_links_or_be_cut_short(tmp_path):
    link = zipfile.ZipInfo("testdata/9.in")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with pytest.raises(CasebookError, match="is a link"):
        describe(write_zip(tmp_path / "a.zip", PRO | {link: "../../outside"}))
    os.truncate(tmp_path / "a.zip", 200)
    with pytest.raises(CasebookError, match="whole zip"):
        describe(tmp_path / "a.zip")


def test_a_zip_that_would_explode_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(problem_files, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(CasebookError, match="would unpack to 4 MiB"):
        describe(write_zip(tmp_path / "a.zip", PRO | {"testdata/1.in": bytes(2**22)}))


def test_a_zip_that_understates_a_size_is_refused(tmp_path):
    path = tmp_path / "a.zip"
    with zipfile.ZipFile(write_zip(path, PRO), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("chk.cc", bytes(2**20))
        archive.getinfo("chk.cc").file_size = 10
    with pytest.raises(CasebookError, match="cannot be read"):
        describe(path)


def test_a_link_must_stay_in_the_problem(tmp_path):
    folder = write_files(tmp_path / "problem", PLAIN | {"tests/private/2.out": "3"})
    link = folder / "tests/private/2.in"
    link.symlink_to("../public/1.in")
    assert len(load_problem(folder).tests) == 3
    for target in (write_files(tmp_path, {"outside": "x"}) / "outside", "..", "2.in", "nowhere"):
        link.unlink()
        link.symlink_to(target)
        with pytest.raises(CasebookError, match="is a link"):
            describe(folder)


def test_a_problem_must_be_in_the_workspace(tmp_path):
    write_files(tmp_path / "outside", PLAIN)
    with pytest.raises(CasebookError, match="outside the workspace"):
        problem_of(tmp_path / "workspace", Coding(problem="../outside"))


def test_each_jury_submission_has_a_language_or_a_reason(tmp_path):
    files = {
        "submissions/accepted/a.cc": "int main() {}",
        "submissions/accepted/a.hs": "",
        "submissions/accepted/old.py": "#!/usr/bin/env python2\n",
        "submissions/accepted/several/Main.java": "",
        "submissions/accepted/README.md": "",
        "submissions/wrong_answer/w.py": ADD,
    }
    problem, languages = load_problem(write_files(tmp_path, PACKAGE | files)), load_languages(tmp_path)
    found = {one: language_for(one, problem.contents, languages) for one in problem.submissions}
    assert [(one.name, getattr(what, "name", what), one.must_pass) for one, what in found.items()] == [
        ("accepted/a.cc", "cpp", True),
        ("accepted/a.hs", "sandbox/languages.toml has no language for .hs", True),
        ("accepted/old.py", "it is in Python 2", True),
        ("accepted/several", "java", True),
        ("wrong_answer/w.py", "python", False),
    ]


def test_only_visible_tests_are_no_hidden_tests(tmp_path):
    assert not has_hidden_tests(tmp_path, cell_case(("1", "1", True)))
    assert has_hidden_tests(tmp_path, cell_case(asserts="assert f()"))
    assert has_hidden_tests(tmp_path, problem_case(tmp_path, PLAIN))


@pytest.mark.parametrize("folder", ["private", "hidden_tests", "tests/secret-2"])
def test_nothing_in_a_hidden_folder_is_shown_whatever_its_name(tmp_path, folder):
    files = {"problem.yaml": "id: a", f"{folder}/example_1.in": "1", f"{folder}/example_1.out": "1"}
    assert load_problem(write_files(tmp_path, files)).examples == ()
