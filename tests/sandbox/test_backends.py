import os
import re
import subprocess
import sys
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from casebook.errors import Fault, Outage
from casebook.sandbox import bubblewrap
from casebook.sandbox.backends import open_sandbox, probe
from casebook.sandbox.protocol import BoxSpec
from tests.sandbox.programs import python, run, shell
from tests.support.sandboxes import require


@pytest.fixture
def no_docker(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent")


@pytest.fixture
def own_image(tmp_path, monkeypatch):
    """A workspace whose Dockerfile adds a variable to casebook's image: the image's digest, and the value."""
    require("docker")
    with closing(open_sandbox("docker", root=tmp_path)) as usual:
        base = usual.description.split()[-1]
    monkeypatch.delenv("CASEBOOK_SANDBOX_IMAGE", raising=False)
    value = uuid.uuid4().hex
    (tmp_path / "sandbox").mkdir()
    (tmp_path / "sandbox/Dockerfile").write_text(f"FROM {base}\nENV MARK={value}\n")
    with closing(open_sandbox("docker", root=tmp_path)) as own:
        digest = own.description.split()[-1]
    yield digest, value.encode()
    subprocess.run(["docker", "rmi", "--force", digest], capture_output=True)


@pytest.mark.sandbox
def test_auto_takes_bubblewrap_then_docker(tmp_path, monkeypatch):
    require("bubblewrap")
    require("docker")
    with closing(open_sandbox("auto", root=tmp_path)) as sandbox:
        assert re.fullmatch(r"bubblewrap [\d.]+", sandbox.description)
    monkeypatch.setenv("PATH", str(tmp_path))
    with closing(open_sandbox("auto", root=tmp_path)) as sandbox:
        assert re.fullmatch(r"Docker .+, image sha256:\w{64}", sandbox.description)


def test_with_neither_auto_gives_the_install_lines_and_runs_nothing(tmp_path, monkeypatch, no_docker):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Outage, match=r"no sandbox.*bubblewrap.*get-docker"):
        open_sandbox("auto", root=tmp_path)
    assert [(backend, works) for backend, works, _ in probe()] == [("bubblewrap", False), ("docker", False)]


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap runs only on Linux")
def test_a_bubblewrap_that_is_refused_says_why(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text(
        "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1"
    )
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Outage, match=r"uid map: Permission denied.*user namespaces"):
        open_sandbox("bubblewrap", root=tmp_path)


@pytest.mark.sandbox
def test_with_no_system_python_casebooks_own_is_used(tmp_path, monkeypatch):
    require("bubblewrap")
    monkeypatch.setattr(bubblewrap, "_OLDEST_PYTHON", (4, 0))
    with closing(open_sandbox("bubblewrap", root=tmp_path)) as sandbox:
        assert run(sandbox, python("import sys; print(sys.version)")).stdout.decode().strip() == sys.version


@pytest.mark.sandbox
def test_the_workspaces_dockerfile_is_built_and_any_box_may_name_an_image(tmp_path, own_image):
    require("bubblewrap")
    digest, value = own_image
    mark = shell("printf $MARK")
    elsewhere = tmp_path / "other"
    for backend, root, image, spec in [
        ("docker", tmp_path, None, None),
        ("docker", elsewhere, digest, None),
        ("docker", elsewhere, None, BoxSpec(image=digest)),
        ("bubblewrap", elsewhere, None, BoxSpec(image=digest)),
    ]:
        with closing(open_sandbox(backend, root=root, image=image)) as sandbox:
            assert run(sandbox, mark, spec).stdout == value


@pytest.mark.sandbox
def test_without_docker_an_image_fails_only_its_own_box(tmp_path, no_docker):
    require("bubblewrap")
    with closing(open_sandbox("bubblewrap", root=tmp_path)) as sandbox:
        with pytest.raises(Fault, match="needs Docker") as raised:
            run(sandbox, shell("true"), BoxSpec(image="some-image"))
        assert not isinstance(raised.value, Outage)


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("recipe", "words"),
    [("FROM scratch\nWRONG x\n", "Dockerfile"), ("FROM scratch\nENV A=b\n", "needs sh, and python3")],
)
def test_a_dockerfile_that_does_not_work_is_explained(tmp_path, monkeypatch, recipe, words):
    require("docker")
    monkeypatch.delenv("CASEBOOK_SANDBOX_IMAGE", raising=False)
    (tmp_path / "sandbox").mkdir()
    (tmp_path / "sandbox/Dockerfile").write_text(recipe)
    with pytest.raises(Outage, match=words):
        open_sandbox("docker", root=tmp_path)


@pytest.mark.sandbox
def test_the_guards_hold_for_a_user_who_is_not_root():
    """Anyone else runs the whole suite as themselves. Root runs part of it again as nobody."""
    require("bubblewrap")
    if os.getuid():
        with closing(open_sandbox("bubblewrap", root=Path.cwd())) as sandbox:
            assert run(sandbox, shell("id -u")).stdout == b"%d\n" % os.getuid()
        return
    again = (
        "bubblewrap and (test_confinement or processes or bomb or disk or scratch or in_the_way or in_turn)"
    )
    arguments = [str(Path(__file__).parent), "-k", again]
    ran = subprocess.run(
        [sys.executable, "-m", "tests.sandbox.as_nobody", *arguments],
        capture_output=True,
        text=True,
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTEST_ADDOPTS": ""},  # nobody could not write the reports that they ask for
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert re.search(r"\d\d passed", ran.stdout)
