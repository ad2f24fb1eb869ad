import shutil
import subprocess

import pytest

from casebook.errors import CasebookError
from casebook.targets.agents.work_tree import MAX_CHANGED_FILES, WorkTree, read_back, write_out
from tests.targets.scripts import PROMPT

FILES = {"a.py": b"old\r\n", "run.sh": b"#!/bin/sh\n", ".gitignore": b"a.py\n", "node_modules/kept.js": b""}
JOB = WorkTree("The task", FILES, executable=frozenset({"run.sh"}))


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_a_written_tree_is_a_clean_repository_of_one_commit(tmp_path):
    write_out(PROMPT, WorkTree(JOB.task, FILES, git=True, executable=JOB.executable), tmp_path)
    script = "git status --short; git rev-list --all --count; git ls-files"
    shown = subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True, text=True).stdout
    assert shown.split() == ["1", *sorted(FILES)]
    assert (tmp_path / ".casebook/task.md").read_text() == "Be brief.\n\nThe task"
    assert read_back(JOB, tmp_path) == (FILES, [])


def test_a_persons_changes_are_read_back_without_following_links(tmp_path):
    tree = tmp_path / "tree"
    write_out(PROMPT, JOB, tree)
    (tmp_path / "private").write_text("KEY-MARKER")
    (tree / "a.py").write_text("new")
    (tree / ".gitignore").unlink()
    (tree / "run.sh").unlink()
    (tree / "run.sh").symlink_to("../private")
    (tree / "up").symlink_to("..")
    assert read_back(JOB, tree)[0] == {"a.py": b"new", "node_modules/kept.js": b""}


def test_a_heap_of_new_files_does_not_crowd_out_the_answer(tmp_path):
    many = {f"old/{number}": b"same" for number in range(MAX_CHANGED_FILES + 1)}
    job = WorkTree("", many | {"z/z/z.py": b"old"})
    write_out(PROMPT, job, tmp_path)
    for number in range(MAX_CHANGED_FILES + 1):
        (tmp_path / str(number)).touch()
    (tmp_path / "z/z/z.py").write_text("new")
    files, _ = read_back(job, tmp_path)
    assert files["z/z/z.py"] == b"new" and len(files) == len(many) + MAX_CHANGED_FILES


def test_a_folder_with_work_in_it_is_never_overwritten(tmp_path):
    (tmp_path / "a.py").write_text("mine")
    with pytest.raises(CasebookError, match="not empty"):
        write_out(PROMPT, JOB, tmp_path)
    assert (tmp_path / "a.py").read_text() == "mine"
