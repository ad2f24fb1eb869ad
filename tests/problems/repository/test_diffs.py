import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casebook.problems.repository.diffs import PatchError
from casebook.problems.repository.patches import apply_diff
from casebook.problems.repository.snapshots import read_folder
from casebook.programs.repository.diff_extraction import extract_diff
from casebook.programs.repository.trees import diff_of
from tests.support.repository_tasks import write_files

LINES = [
    "a\n",
    "a\n",
    "b\n",
    "\n",
    "c\r\n",
    "-- x\n",
    "++ y\n",
    "@@ z\n",
    "```\n",
    "\\ w\n",
    "é\u2028",
    "end",
]
TEXTS = st.lists(st.sampled_from(LINES), max_size=14).map(lambda lines: "".join(lines).encode())
NAMES = st.sampled_from(["x.py", "a/b.py", "two words.md", 'q"uote', "中文.txt", "b/b"])
TREES = st.dictionaries(NAMES, TEXTS | st.binary(max_size=120), max_size=4)

OLD = {"x.py": b"one\ntwo\n\nthree\nfour\n"}
NEW = {"x.py": b"one\ntwo\n\n3\nfour\n"}
HEAD = "--- a/x.py\n+++ b/x.py\n"
EDIT = f"{HEAD}@@ -2,4 +2,4 @@\n two\n \n-three\n+3\n four\n"

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def git(folder, *arguments, stdin=b""):
    command = ["git", "-c", "core.autocrlf=false", *arguments]
    return subprocess.run(command, cwd=folder, input=stdin, capture_output=True, check=True).stdout


@given(TREES, TREES)
@settings(derandomize=True, deadline=None, max_examples=100)
def test_a_diff_survives_extraction_and_gives_the_tree_back(before, after):
    diff = diff_of(before, after)
    assert apply_diff(before, extract_diff(diff)) == after
    assert apply_diff(before, extract_diff(f"Here:\n```diff\n{diff}```\nThat is all.")) == after


@needs_git
@given(TREES, TREES)
@settings(derandomize=True, deadline=None, max_examples=25)
def test_git_and_casebook_apply_each_others_diffs(tmp_path_factory, before, after):
    folder = tmp_path_factory.mktemp("tree")
    write_files(folder, before)
    git(folder, "init", "--template=")
    git(folder, "add", ".")
    start = git(folder, "write-tree").decode().strip()
    if before != after:
        git(folder, "apply", stdin=diff_of(before, after).encode())
    assert read_folder(folder) == after
    git(folder, "add", ".")
    written = git(folder, "diff", "--cached", "--binary", "-M", start).decode(errors="surrogateescape")
    if "\ndelta " not in written:
        assert apply_diff(before, written) == after


@pytest.mark.parametrize(
    "answer",
    [
        EDIT.replace("-2,4 +2,4", "-40,9 +40,1"),
        EDIT.replace("-2,4 +2,4", "-2,1 +2,1"),
        EDIT.replace("@@ -2,4 +2,4 @@", "@@ ... @@"),
        EDIT.replace("\n \n", "\n\n"),
        EDIT.replace(" two", "two"),
        EDIT.replace(" two", " too"),
        EDIT.replace("three", "three  "),
        EDIT.replace("a/x", "x").replace("b/x", "x"),
        EDIT.replace("a/x.py", "x.py.orig\t2026-01-01"),
        EDIT.replace("\n", "\r\n"),
        EDIT.rstrip(),
        f"<patch>\n{EDIT}</patch>",
        f"The fix:\n{EDIT}\nThat is all.",
        f"```\n{EDIT}```\n- a point\n- another",
        f"```diff\n{EDIT}",
        "1. Apply:\n" + "".join(f"   {line}\n" for line in ["```diff", *EDIT.splitlines(), "```"]),
        f"```diff\n{EDIT.replace('+3', '+4')}```\nNo, rather:\n```diff\n{EDIT}```\n```text\nOK\n```",
    ],
)
def test_a_diff_as_models_write_it_applies(answer):
    assert apply_diff(OLD, extract_diff(answer)) == NEW


def test_blocks_for_different_files_are_joined():
    answer = f"```diff\n{EDIT}```\nand\n```diff\n--- /dev/null\n+++ b/y.py\n@@ -0,0 +1 @@\n+new\n```"
    assert apply_diff(OLD, extract_diff(answer)) == NEW | {"y.py": b"new\n"}


def test_a_file_keeps_its_windows_line_ends():
    old, new = ({"x.py": tree["x.py"].replace(b"\n", b"\r\n")} for tree in (OLD, NEW))
    assert apply_diff(old, EDIT) == new


@pytest.mark.parametrize(
    "diff",
    [
        *(
            f"--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+x\n"
            for path in ("b/../x", "/etc/x", "b/.git/hooks/x", "b/x.py/inner", '"b/\\377"', "/dev/null")
        ),
        "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+/etc\n",
        "diff --git a/x.py b/x.py\nGIT binary patch\nliteral 5\nnonsense\n",
        EDIT.replace("x.py", "y.py"),
        EDIT.replace("-three", "-five"),
    ],
)
def test_a_diff_that_cannot_apply_is_refused(diff):
    with pytest.raises(PatchError):
        apply_diff(OLD, diff)


@given(
    st.lists(
        st.sampled_from([*EDIT.splitlines(), *LINES, "diff --git ", "@@", "GIT binary patch", "literal 1"])
    )
)
@settings(derandomize=True, deadline=None, max_examples=100)
def test_no_jumble_of_diff_lines_raises_anything_else(lines):
    try:
        patched = apply_diff(OLD, extract_diff(HEAD + "\n".join(lines)))
    except PatchError as error:
        assert str(error)
    else:
        assert patched.keys() <= {"x.py"}
