"""Old bubblewraps, failing credential helpers, emulated CPUs, and images that lack a language."""

import errno
import os
import shutil
from contextlib import closing

import pytest

from casebook.errors import Fault
from casebook.programs.code_extraction import fenced
from casebook.programs.tester import Tester
from casebook.sandbox.backends import open_sandbox
from casebook.sandbox.protocol import Command, Limits
from casebook.sandbox.supervisor import kernel
from tests.support.problems import cell_case, write_files
from tests.support.sandboxes import require

OLD_BWRAP = """#!/bin/sh
[ "$1" = --help ] && exec echo usage
for word; do case $word in --perms|--size) echo "bwrap: Unknown option $word" >&2; exit 1;; esac; done
exec {} "$@"
"""
# The tests have no network, so this apt-get makes its one package by itself.
DOCKERFILE = r"""ARG BASE=debian:bookworm-slim
FROM ${BASE}
RUN mkdir -p /usr/local/bin && cd /usr/local/bin && printf '%s\n' '#!/bin/sh' 'case "$*" in update) ;;' \
    '*" echo-lang") cp /bin/cat /usr/bin/echo-lang;;' '*) echo "E: offline"; exit 100;; esac' > apt-get \
    && chmod +x apt-get
"""
TABLE = "[{0}]\nsource = 'a.{0}'\nrun = ['{0}-lang', '{{main}}']\npackages = ['{0}-lang']\n"


def put_on_path(folder, monkeypatch, name, script):
    write_files(folder, {name: script})
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


@pytest.mark.sandbox
def test_a_bubblewrap_before_0_5_works(tmp_path, monkeypatch):
    require("bubblewrap")
    put_on_path(tmp_path / "bin", monkeypatch, "bwrap", OLD_BWRAP.format(shutil.which("bwrap")))
    with closing(open_sandbox("bubblewrap", root=tmp_path)) as sandbox, sandbox.box() as box:
        assert box.run(Command(["touch", "a", "/tmp/a", "/dev/shm/a"], Limits(2000, 6000, 64))).exit_code == 0


@pytest.mark.sandbox
def test_docker_adds_a_language_when_needed_though_its_credential_helper_fails(tmp_path, monkeypatch):
    require("docker")
    put_on_path(tmp_path / "bin", monkeypatch, "docker-credential-old", "#!/bin/sh\necho expired\nexit 1")
    monkeypatch.setenv("DOCKER_CONFIG", str(write_files(tmp_path, {"config.json": '{"credsStore": "old"}'})))
    table = TABLE.format("echo") + TABLE.format("absent")
    write_files(tmp_path, {"sandbox/Dockerfile": DOCKERFILE, "sandbox/languages.toml": table})
    with closing(open_sandbox("docker", root=tmp_path)) as sandbox:
        tester = Tester(tmp_path, sandbox)
        assert tester.test(cell_case(("", "hello"), language="echo"), fenced("hello", "echo")).accepted
        with sandbox.box() as box, pytest.raises(Fault, match="not installed"):
            box.run(Command(["echo-lang"], Limits(2000, 6000, 64)))
        with pytest.raises(Fault, match=r"apt install absent-lang.*E: offline"):
            tester.test(cell_case(("", ""), language="absent"), fenced("hello", "absent"))


def test_an_emulated_cpu_is_named_as_the_cause(monkeypatch):
    def refuse(function, *arguments):
        if function == "syscall":
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(kernel, "_call", refuse)
    with pytest.raises(SystemExit, match="emulated on another kind of CPU"):
        kernel.harden()
