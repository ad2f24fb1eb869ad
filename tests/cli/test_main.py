"""What the command loads, and what it says when casebook itself is at fault."""

import os

import pytest

# Python imports this as it starts. Reading the settings is the first thing that `check` does.
DEFECT = """\
import tomllib

def defect(*arguments, **keywords):
    raise ZeroDivisionError("planted")

tomllib.load = tomllib.loads = defect
"""


@pytest.fixture
def defective(casebook, bank, tmp_path_factory):
    """The command, with an error planted in it that nothing expects."""
    folder = tmp_path_factory.mktemp("defect")
    (folder / "sitecustomize.py").write_text(DEFECT)
    casebook.env["PYTHONPATH"] += f"{os.pathsep}{folder}"
    del casebook.env["CASEBOOK_DEBUG"]
    return casebook


def test_a_crash_is_one_line_that_says_whose_fault_it_is(defective):
    done = defective("check", code=2)
    (line,) = done.stderr.splitlines()
    assert line.startswith("Error: casebook itself failed: ZeroDivisionError('planted')")
    assert "CASEBOOK_DEBUG=1" in line and done.stdout == ""


def test_a_crash_is_still_json_for_a_program(defective):
    (error,) = defective("check", "--json", code=2).json["errors"]
    assert error.startswith("casebook itself failed")


def test_casebook_debug_shows_where_it_crashed(defective):
    with defective.start("check", env={"CASEBOOK_DEBUG": "1"}) as process:
        _, stderr = process.communicate(timeout=60)
    assert process.returncode != 0 and "casebook itself failed" not in stderr
    assert "Traceback (most recent call last)" in stderr and "in defect" in stderr
    assert stderr.endswith("ZeroDivisionError: planted\n")


def test_a_run_on_a_compatible_endpoint_imports_nothing_heavy(casebook, server, bank):
    done = casebook("run", *server.flags(), env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "aiohttp" in imported
    assert not imported & {"litellm", "pandas", "openpyxl", "torch", "docker", "gspread", "rich", "jinja2"}
