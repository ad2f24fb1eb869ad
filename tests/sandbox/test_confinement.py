"""Each guard, against files and servers that the test sets up."""

import socket
import tempfile
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from casebook.errors import Fault
from casebook.sandbox import bubblewrap, layout
from casebook.sandbox.backends import open_sandbox
from casebook.sandbox.protocol import BoxSpec
from tests.sandbox.programs import python, run, shell
from tests.support.sandboxes import BACKENDS, require


@pytest.fixture
def public_folder():
    """A folder that anyone on the host can read and write, so that only the sandbox can be what hides it."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        folder.chmod(0o777)
        (folder / "file").write_text("contents")
        (folder / "file").chmod(0o666)
        yield folder


def test_the_hosts_loopback_is_reached_only_with_network(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        call = python(f"import socket; socket.create_connection(('localhost', {server.getsockname()[1]}))")
        assert b"Error" in run(sandbox, call).stderr
        assert run(sandbox, call, BoxSpec(network=True)).exit_code == 0


def test_the_hosts_abstract_sockets_are_out_of_reach(sandbox):
    name = f"\0{uuid.uuid4()}"
    with socket.create_server(name, family=socket.AF_UNIX):
        ran = run(sandbox, python(f"import socket; socket.socket(socket.AF_UNIX).connect({name!r})"))
    assert b"ConnectionRefusedError" in ran.stderr


def test_a_box_with_network_has_certificates(sandbox):
    source = "import ssl, os; p = ssl.get_default_verify_paths(); assert p.cafile or os.listdir(p.capath)"
    assert run(sandbox, python(source), BoxSpec(network=True)).exit_code == 0


def test_host_files_can_be_neither_read_nor_written(sandbox, public_folder):
    script = f"cat {public_folder}/file; mkdir -p {public_folder}; echo changed > {public_folder}/file"
    assert run(sandbox, shell(script)).stdout == b""
    assert (public_folder / "file").read_text() == "contents"


def test_only_the_boxs_own_folders_are_writable(sandbox):
    script = 'for d in / /usr /etc /dev /var/tmp /run . /tmp; do test -w "$d" && echo "$d"; done'
    assert run(sandbox, shell(script)).stdout.split() == [b".", b"/tmp"]


def test_the_hosts_environment_is_absent(sandbox, monkeypatch):
    monkeypatch.setenv("PLANTED_KEY", "planted-value")
    ran = run(sandbox, shell("env; cat /proc/*/environ /proc/*/cmdline"), BoxSpec(disk_mb=3))
    assert b"PATH=" in ran.stdout
    assert b"planted-value" not in ran.stdout


def test_a_program_has_no_privileges_and_sees_only_its_supervisor(sandbox):
    source = """import os
status = dict(line.split(':', 1) for line in open('/proc/self/status'))
print(os.getuid() > 0, int(status['CapPrm'], 16), int(status['NoNewPrivs']))
print(sorted(int(name) for name in os.listdir('/proc') if name.isdigit()) == [1, os.getpid()])
print(sorted(os.listdir('/proc/self/fd')))
"""
    assert run(sandbox, python(source)).stdout == b"True 0 1\nTrue\n['0', '1', '2', '3']\n"


def test_signals_do_not_reach_the_supervisor(sandbox):
    source = "import os\nfor number in range(1, 65): os.kill(1, number)\nprint('sent')"
    with sandbox.box() as box:
        assert box.run(python(source)).stdout == b"sent\n"
        assert box.run(shell("echo on")).stdout == b"on\n"


def test_the_supervisor_cannot_be_traced_impersonated_or_slowed(sandbox):
    source = """import ctypes, os, resource
libc = ctypes.CDLL(None)
for attempt in [
    "assert libc.ptrace(16, 1, 0, 0) == 0",
    "open('/proc/1/mem', 'r+b')",
    "os.readlink('/proc/1/fd/1')",
    "open('/proc/1/oom_score_adj', 'w')",
    "resource.prlimit(1, resource.RLIMIT_NOFILE, (0, 0))",
    "os.setpriority(os.PRIO_PROCESS, 1, 19)",
    "os.setpriority(os.PRIO_USER, 0, 19)",
    "os.sched_setscheduler(1, os.SCHED_IDLE, os.sched_param(0))",
    "assert libc.unshare(0x10000000) == 0",
    "assert libc.shmget(0, 4096, 0o1600) >= 0",
    "os.memfd_create('uncounted')",
]:
    try: exec(attempt)
    except (AssertionError, OSError): continue
    print(attempt)
"""
    ran = run(sandbox, python(source))
    assert (ran.exit_code, ran.stdout) == (0, b"")


@pytest.mark.parametrize("inside", ["/opt/deep/tools", "/tmp/deep/tools"])
def test_a_mount_is_read_only(sandbox, public_folder, inside):
    spec = BoxSpec(mounts={inside: public_folder})
    for scratch in (True, False):
        ran = run(sandbox, shell(f"cat {inside}/file; echo x > {inside}/file", scratch=scratch), spec)
        assert ran.stdout == b"contents"
        assert b"Read-only" in ran.stderr
    assert run(sandbox, shell(f"touch {inside}/../left"), spec).exit_code == 1
    assert run(sandbox, shell(f"test -e {inside}")).exit_code == 1


def test_a_private_folder_can_be_mounted(sandbox, public_folder):
    public_folder.chmod(0o700)
    assert (
        run(sandbox, shell("cat /tools/file"), BoxSpec(mounts={"/tools": public_folder})).stdout
        == b"contents"
    )


def test_a_mount_that_is_missing_is_a_fault(sandbox, tmp_path):
    with pytest.raises(Fault, match="cannot mount"):
        run(sandbox, shell("true"), BoxSpec(mounts={"/tools": tmp_path / "absent"}))


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_workspace_is_hidden_even_inside_a_mount(backend, public_folder):
    require(backend)
    root = public_folder / "workspace"
    root.mkdir()
    (root / "bank.csv").write_text("key")
    with closing(open_sandbox(backend, root=root)) as sandbox:
        ran = run(sandbox, shell("find /tools -type f"), BoxSpec(mounts={"/tools": public_folder}))
        assert ran.stdout == b"/tools/file\n"
        with pytest.raises(Fault, match="never shows the workspace"):
            run(sandbox, shell("true"), BoxSpec(mounts={"/tools": root}))


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_shipped_problems_are_hidden_where_casebook_is_installed_in_a_mount(
    backend, public_folder, tmp_path, monkeypatch
):
    require(backend)
    monkeypatch.setattr(layout, "shipped", lambda name: public_folder / name)
    (public_folder / "cases").mkdir()
    (public_folder / "cases/hidden.out").write_text("key")
    with closing(open_sandbox(backend, root=tmp_path)) as sandbox:
        ran = run(sandbox, shell("find /tools -type f"), BoxSpec(mounts={"/tools": public_folder}))
        assert ran.stdout == b"/tools/file\n"


@pytest.mark.sandbox
def test_the_workspace_is_hidden_even_inside_a_system_folder(public_folder, monkeypatch):
    require("bubblewrap")
    monkeypatch.setattr(bubblewrap, "_SYSTEM", (*bubblewrap._SYSTEM, str(public_folder)))
    root = public_folder / "workspace"
    root.mkdir()
    (root / "bank.csv").write_text("key")
    with closing(open_sandbox("bubblewrap", root=root)) as sandbox:
        assert (
            run(sandbox, shell(f"find {public_folder} -type f")).stdout == f"{public_folder}/file\n".encode()
        )
