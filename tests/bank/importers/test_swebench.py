import json
import shutil
import subprocess
from datetime import date

import pytest

from casebook.bank.importers import openbench, swebench
from casebook.bank.importers.detect import preview
from casebook.bank.importers.source import ImportRequest
from casebook.errors import CasebookError
from casebook.problems.repository.task import load_task
from casebook.programs.repository import patch_tester
from casebook.programs.repository.instructions import render_task
from tests.support.repository_tasks import BROKEN, FIXED, HIDDEN, SNAPSHOT, patch, write_files


@pytest.fixture
def instance(tmp_path):
    """An instance whose clone already holds the fix in a later commit."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    clone = tmp_path / "clones/example__calc"

    def git(*arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", *arguments]
        return subprocess.run(command, cwd=clone, capture_output=True, text=True, check=True).stdout.strip()

    extra = {".gitattributes": "tests export-ignore\n", "tests/runtests.py": ""}
    for files in (SNAPSHOT | extra, {"calc.py": FIXED}):
        write_files(clone, files)
        git("init")
        git("add", ".")
        git("commit", "-m", "Change")
    return {
        "instance_id": "example__calc-1",
        "repo": "example/calc",
        "base_commit": git("rev-parse", "HEAD~"),
        "problem_statement": "add subtracts",
        "hints_text": "KEY-MARKER",
        "created_at": "2026-03-04T18:36:21Z",
        "patch": patch({"calc.py": FIXED}),
        "test_patch": patch({"tests/test_secret.py": HIDDEN}),
        "FAIL_TO_PASS": json.dumps(["tests/test_secret.py::Secret::test_sum"]),
        "PASS_TO_PASS": ["tests/test_add.py::Shown::test_zero"],
    }


def imported(importer, source, root, **options):
    assert importer.recognises(preview(source))
    request = ImportRequest(source, root, **options)
    found = importer.read(request)
    with request.staging.placed(root, found.cases):
        request.staging.discard()
    return found


def from_swebench(root, *instances, **options):
    write_files(root, {"instances.jsonl": "\n".join(map(json.dumps, instances))})
    return imported(swebench, root / "instances.jsonl", root, **({"clone": root / "clones"} | options))


@pytest.mark.sandbox
def test_an_instance_becomes_a_sound_task_at_its_base_commit(tmp_path, instance, bubblewrap, offline_index):
    (case,) = from_swebench(tmp_path, instance).cases
    assert (case.id, case.published_at) == ("example__calc-1", date(2026, 3, 4))
    assert load_task(tmp_path / case.coding.problem).snapshot()["calc.py"] == BROKEN.encode()
    assert "KEY-MARKER" not in render_task(tmp_path, case)
    assert patch_tester.check_task(tmp_path, bubblewrap, case) == []


def test_an_image_and_djangos_runner_are_carried_over(tmp_path, instance):
    names = {
        "FAIL_TO_PASS": ["test_sum (test_secret.Secret)"],
        "PASS_TO_PASS": ["test_zero (test_add.Shown)"],
    }
    found = from_swebench(tmp_path, instance | names | {"image": "example/calc:1"})
    task = load_task(tmp_path / found.cases[0].coding.problem)
    assert task.tests.command[0] == "tests/runtests.py" and task.tests.command[-2:] == (
        "test_add",
        "test_secret",
    )
    assert (task.environment.image, found.left_out) == ("example/calc:1", [])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"base_commit": "0" * 40}, "lacks the commit"),
        ({"base_commit": "--output=x"}, "not a commit's hash"),
        ({"FAIL_TO_PASS": "[]"}, "no test in FAIL_TO_PASS"),
        ({"PASS_TO_PASS": "[oops"}, "not a list"),
        ({"problem_statement": None}, "no problem_statement"),
        ({"test_patch": patch({"calc.py": "x"}, {"calc.py": "y"})}, "does not apply"),
    ],
)
def test_an_unusable_instance_is_named_and_the_rest_are_read(tmp_path, instance, change, cause):
    found = from_swebench(tmp_path, instance, instance | {"instance_id": "second"} | change)
    assert len(found.cases) == 1
    assert "line 2" in found.left_out[0] and cause in found.left_out[0]


def test_instances_need_a_clone(tmp_path, instance):
    with pytest.raises(CasebookError, match="--clone"):
        from_swebench(tmp_path, instance, clone=None)


@pytest.mark.sandbox
def test_an_open_bench_task_is_gated_by_its_hidden_tests(tmp_path, bubblewrap, offline_index):
    task = {"PROMPT.md": "Write calc.py.", "SPEC.md": "add adds.", "JUDGE_RUBRIC.md": "KEY-MARKER"}
    write_files(tmp_path / "source/bench/tasks/calc", task | {"tests/test_calc.py": HIDDEN})
    write_files(tmp_path / "source/bench/tasks/essay", task | {"task.json": '{"task_kind": "prose"}'})
    found = imported(openbench, tmp_path / "source", tmp_path)
    (case,) = found.cases
    assert "JUDGE_RUBRIC.md" in found.left_out[0] and "essay" in found.left_out[1]
    shown = render_task(tmp_path, case)
    assert "add adds." in shown and "KEY-MARKER" not in shown
    answers = (patch({"calc.py": code}, {}) for code in (FIXED, BROKEN))
    assert [patch_tester.test_patch(tmp_path, bubblewrap, case, answer).verdict for answer in answers] == [
        "PASS",
        "FAIL",
    ]


@pytest.mark.parametrize(
    ("repo", "version", "python", "advice"),
    [
        ("django/django", "3.2", "3.6", "need Python 3.6"),
        ("pallets/flask", 2.3, "3.11", "need Python 3.11"),
        ("example/calc", "1.0", None, "set it in task.toml"),
    ],
)
def test_the_repo_and_version_choose_the_python(tmp_path, instance, repo, version, python, advice):
    record = instance | {"repo": repo, "version": version}
    found = from_swebench(tmp_path, record, clone=tmp_path / "clones/example__calc")
    assert load_task(tmp_path / found.cases[0].coding.problem).manifest.environment.python == python
    assert advice in found.left_out[0]
