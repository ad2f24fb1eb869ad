import pytest

from casebook.errors import CasebookError
from casebook.problems.repository.manifest import is_requirement, read_manifest, write_manifest
from casebook.problems.repository.snapshots import pack
from casebook.problems.repository.task import is_task, load_task
from casebook.programs.repository.instructions import render_job, render_task
from casebook.programs.repository.trees import starting_files
from tests.support.repository_tasks import BROKEN, MANIFESTS, SNAPSHOT, make_task, write_files

MANIFEST = MANIFESTS["unittest"]


def test_a_folder_is_read(tmp_path):
    make_task(tmp_path)
    task = load_task(tmp_path / "task")
    assert is_task(tmp_path / "task") and not is_task(tmp_path)
    assert (task.title, list(task.hidden)) == ("add subtracts", ["tests/test_secret.py"])


@pytest.mark.parametrize(
    ("files", "changes"),
    [
        ({"repo/calc.py": "x"}, True),
        ({"hidden/tests/test_secret.py": "x"}, True),
        ({"task.toml": MANIFEST + "seconds = 9\n"}, True),
        ({"task.toml": "# a comment\n" + MANIFEST.replace("\n", "\r\n")}, False),
        ({"reference.patch": "x", "repo/__pycache__/calc.pyc": "x", "repo/.git/HEAD": "x"}, False),
    ],
)
def test_the_hash_follows_what_decides_a_verdict(tmp_path, files, changes):
    make_task(tmp_path)
    before = load_task(tmp_path / "task").hash
    write_files(tmp_path / "task", files)
    assert (load_task(tmp_path / "task").hash != before) == changes


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"task.toml": "version = 2"}, "Upgrade casebook"),
        ({"task.toml": "version = "}, "task.toml"),
        ({"task.toml": MANIFEST + "second = 1"}, "unknown field `second`"),
        ({"task.toml": MANIFEST.replace('"unittest"', '"make"')}, "starts with"),
        ({"task.toml": MANIFEST + '[environment]\nimport_paths = [".."]'}, "folders of the repository"),
        ({"issue.md": " "}, "has no issue"),
        ({"repo.tar.gz": "x"}, "Keep one"),
    ],
)
def test_a_mistake_in_a_folder_is_named(tmp_path, files, cause):
    make_task(tmp_path, files=files)
    with pytest.raises(CasebookError, match=cause):
        load_task(tmp_path / "task")


def test_a_requirement_is_only_a_name_and_versions():
    assert all(map(is_requirement, ["pytest", "a[b]>=1, <2", "tomli; python_version < '3.11'"]))
    refused = ["-e .", ".", "./x", "x @ file:///x", "--index-url=x", "x.tar.gz", "x.zip; os_name == 'posix'"]
    assert not any(map(is_requirement, refused))


def test_a_manifest_is_written_as_it_is_read(tmp_path):
    text = MANIFEST + 'protected = ["a\\"b\\\\é😀\\u007f"]\n[environment]\nvariables = { A = "1" }'
    write_files(tmp_path, {"first": text})
    write_files(tmp_path, {"second": write_manifest(read_manifest(tmp_path / "first"))})
    assert read_manifest(tmp_path / "second") == read_manifest(tmp_path / "first")


def test_neither_history_nor_a_link_leads_out_of_the_snapshot(tmp_path):
    case = make_task(tmp_path, files={"repo/.git/packed-refs": "later commits"})
    repository = tmp_path / "task/repo"
    (repository / "fix").symlink_to("../reference.patch")
    (repository / "more").symlink_to("../hidden")
    (repository / "same.py").symlink_to("calc.py")
    assert starting_files(tmp_path, case).keys() == {*SNAPSHOT, "same.py"}


def test_a_snapshot_cannot_be_a_link_to_elsewhere(tmp_path):
    case = make_task(tmp_path, files={f"repo/{name}": None for name in SNAPSHOT})
    (tmp_path / "task/repo").symlink_to("..")
    with pytest.raises(CasebookError, match="leads out"):
        starting_files(tmp_path, case)


def test_a_packed_snapshot_is_read_without_its_stray_paths(tmp_path):
    packed = pack({"calc.py": b"x", "../out": b"x", "/root": b"x", ".git/HEAD": b"x"})
    case = make_task(tmp_path, files={f"repo/{name}": None for name in SNAPSHOT} | {"repo.tar.gz": packed})
    assert starting_files(tmp_path, case) == {"calc.py": b"x"}
    write_files(tmp_path, {"task/repo.tar.gz": packed[:40]})
    with pytest.raises(CasebookError, match="not a whole tar"):
        starting_files(tmp_path, case)


@pytest.mark.parametrize("render", [render_task, render_job])
def test_what_a_model_is_told_holds_no_key(tmp_path, render):
    text = render(tmp_path, make_task(tmp_path))
    assert "gives 0" in text
    assert "KEY-MARKER" not in text and "secret" not in text.lower()


def test_a_large_repository_is_shown_by_relevance_within_the_budget(tmp_path):
    filler = {f"repo/aa/other{number}.py": "value = 1\n" * 40 for number in range(600)}
    text = render_task(tmp_path, make_task(tmp_path, files=filler | {"repo/logo": b"\0"}), max_chars=1000)
    assert text.index(f'<file path="calc.py">\n{BROKEN}') == text.index("<file")
    assert len(text) < 8000 and "\nlogo\n" in text
