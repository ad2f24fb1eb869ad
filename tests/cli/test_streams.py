"""Output that goes nowhere."""

import os
import subprocess
import sys

import pytest

from tests.support.banks import answers


def ended(casebook, stdout, *arguments):
    command = [sys.executable, "-m", "casebook", *arguments]
    return subprocess.run(
        command, cwd=casebook.folder, env=casebook.env, stdout=stdout, stderr=subprocess.PIPE, text=True
    )


@pytest.mark.parametrize(("flags", "code"), [([], 0), (["--json"], 0), (["--min-pass-rate", "90"], 1)])
def test_a_closed_pipe_leaves_a_run_its_own_exit_code(casebook, server, bank, flags, code):
    server.answers = answers("IT")
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = ended(casebook, pipe, "run", *server.flags(), *flags)
    assert done.returncode == code and "Error" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_fails_only_a_command_that_does_nothing_but_print(casebook, server, bank):
    with open("/dev/full", "wb") as full:
        run, report = ended(casebook, full, "run", *server.flags()), ended(casebook, full, "report", "--json")
    assert (run.returncode, report.returncode) == (0, 2)
    assert "could not be written" in run.stderr and "could not be written" in report.stderr
