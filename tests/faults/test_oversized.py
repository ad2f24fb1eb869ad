"""What is too large is refused by name, within a cap on memory and on CPU time."""

import gzip
import resource
import shutil
import sys
import zipfile

import pytest

from tests.support.banks import make_bank
from tests.support.model_server import Response

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")

MIB = 2**20
ANSWERS = ["run", "bank.xlsx", "--judge", "openai/judge", "--answers"]


class Packed(str):
    """A small body that unpacks to 2 GiB."""

    def encode(self):
        return gzip.compress(bytes(16 * MIB)) * 128


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (768 * MIB, 768 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))


def sparse(path):
    with open(path, "wb") as stream:
        stream.truncate(8 * 2**30)


def repeated(start, part, mebibytes):
    def write(path):
        with open(path, "wb") as stream:
            stream.writelines([start, *[part * (MIB // len(part))] * mebibytes])

    return write


def bomb(member):
    def write(path):
        with zipfile.ZipFile(path.with_name("bank.xlsx")) as bank, zipfile.ZipFile(path, "w", 8) as archive:
            for name in set(bank.namelist()) - {member}:
                archive.writestr(name, bank.read(name))
            with archive.open(member, "w") as stream:
                stream.writelines([b" " * MIB] * (80 if member.startswith("xl/") else 260))

    return write


INPUTS = {
    "huge.xlsx": (sparse, ["check"]),
    "huge.json": (sparse, ["check"]),
    "huge.jsonl": (sparse, ANSWERS),
    "endless.jsonl": (lambda path: path.symlink_to("/dev/zero"), ANSWERS),
    "one-cell.csv": (repeated(b"question,expected\nWhy?,", b"x", 150), ["check"]),
    "one-row.csv": (repeated(b"question,expected\n", b",", 100), ["check"]),
    "casebook.toml": (repeated(b"", b"# on and on\n", 2), ["check", "bank.xlsx", "--tab"]),
    "bomb.xlsx": (bomb("xl/worksheets/sheet1.xml"), ["check"]),
}


@pytest.mark.parametrize("name", INPUTS)
def test_an_oversized_input_is_refused(casebook, tmp_path, name):
    write, command = INPUTS[name]
    make_bank(tmp_path)
    write(tmp_path / name)
    done = casebook(*command, name, code=2, preexec_fn=capped)
    assert name in done.output and "over the limit" in done.output
    assert not (tmp_path / "runs").exists()
    shutil.rmtree(tmp_path)


def test_a_problem_that_is_a_zip_bomb_is_refused(casebook, tmp_path):
    make_bank(tmp_path, [["Add them.", "bomb.zip"]], ["question", "problem"])
    bomb("tests/1.in")(tmp_path / "bomb.zip")
    assert "would unpack to" in casebook("check", "bank.xlsx", code=2, preexec_fn=capped).output


def test_an_oversized_reply_is_ungraded_and_not_asked_for_again(scene, server):
    replies = {
        "c0": Response(200, "[" * 9 * MIB),
        "c1": Response(200, "{", {"Content-Length": 2**40}),
        "c2": Response(200, Packed(), {"Content-Encoding": "gzip"}),
    }
    server.answer = lambda request: replies.get(request.question) or scene.answer(request)
    done = scene.casebook(*scene.run, code=3, preexec_fn=capped)
    assert done.statuses == scene.truth | dict.fromkeys(replies, "ungraded")
    assert "over the limit" in done.stderr and set(scene.calls().values()) == {1}
    scene.check_unharmed()
