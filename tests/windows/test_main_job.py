"""The main job in a folder with a Chinese name, printing to pipes that are not UTF-8."""

import json
import subprocess
import sys

import pytest

from casebook import Workspace
from tests.support.banks import ROWS, answers, make_bank, mark


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "我的 文档"
    path.mkdir()
    return path


def piped(casebook, folder, encoding):
    def command(*arguments):
        done = subprocess.run(
            [sys.executable, "-m", "casebook", *arguments],
            cwd=folder,
            env=casebook.env | {"PYTHONIOENCODING": encoding},
            input=b"",
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr.decode(encoding, "replace")
        return json.loads(done.stdout) if "--json" in arguments else done.stdout.decode(encoding)

    return command


def test_from_init_to_verify(casebook, server, folder):
    command = piped(casebook, folder, "gbk")
    command("init", "--lang", "zh")
    assert command("check", "--json")["errors"] == []
    bank = make_bank(folder, [*ROWS, ["中国", "中国的首都？", "提到 北京", ""]], name="题库.xlsx")
    server.answers = answers()
    assert "中国" in command("run", bank.name, *server.flags())
    server.answers = answers("PE")
    (run,) = command("run", bank.name, *server.flags(), "--json")["runs"]
    assert run["comparison"]["broke"] == ["PE"]
    mark(bank, run["tab"], "中国", verdict="Pass", note="可以")
    assert "可以" in command("triage", bank.name)
    command("report", bank.name, "--html", "看板.html")
    assert (folder / "看板.html").stat().st_size > 10_000
    assert "2 次运行" in command("verify", bank.name)


def test_signs_that_cp1252_lacks_stay_readable(casebook, server, folder):

    workspace = Workspace(make_bank(folder, name="题库.xlsx"))
    for wrong in ([], ["PE"]):
        server.answers = answers(*wrong)
        workspace.run(**server.options())
    said = piped(casebook, folder, "cp1252")("compare", "题库.xlsx")
    assert "->" in said and "\\u" not in said
