"""Programs get the same verdicts on a cluster, and no trouble of the cluster's becomes one."""

import asyncio
import shutil
import socket
import subprocess
from collections import Counter
from types import SimpleNamespace

import pytest

from casebook import CasebookError, Workspace
from casebook.programs.code_extraction import fenced
from casebook.runner.cluster import sessions
from casebook.runner.cluster.payloads import shipments
from casebook.sandbox import bubblewrap
from tests.runner.cluster.machines import Cluster
from tests.support.banks import journal, make_bank, write_answers
from tests.support.command import REPOSITORY
from tests.support.problems import ADD, PLAIN, write_files, write_zip
from tests.support.sandboxes import require

pytest.importorskip("distributed", reason="the cluster extra is not installed")
psutil = pytest.importorskip("psutil")
pytestmark = pytest.mark.sandbox

RUN = ["run", "bank.xlsx", "--sandbox", "bubblewrap", "--no-tab", "--json"]
READY = [*RUN, "--answers", "answers.jsonl"]
HEADERS = ["id", "question", "problem", "tests", "language", "expected"]
ADDING = ["add", "Add them.", "", '[{"input": "1 2", "output": "3"}]', "", ""]
TLS = '[cluster]\ntls_ca_file = "{0}/ca.pem"\ntls_cert = "{0}/own.pem"\ntls_key = "{0}/own.key"\n'


@pytest.fixture(autouse=True)
def _sandbox():
    require("bubblewrap")


@pytest.fixture
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture
def sums(tmp_path, server):
    """One case with two supplied answers, right and wrong. The server answers it rightly."""
    make_bank(tmp_path, [ADDING], HEADERS)
    write_answers(tmp_path / "answers.jsonl", [("add", fenced(code, "python")) for code in (ADD, "print(0)")])
    server.answer = lambda request: fenced(ADD, "python")


def verdicts(outcome):
    return [result["verdict"] for result in outcome.run["results"]]


def make_every_kind_of_case(folder):
    for name in ("problems/fair-split", "repositories/split-bill"):
        shutil.copytree(REPOSITORY / "cases" / name, folder / name)
    write_zip(folder / "add.zip", PLAIN)
    write_files(folder, {"sandbox/languages.toml": '[shell]\nsource = "a.sh"\nrun = ["sh", "{main}"]\n'})
    rows = [
        [*ADDING[:-1], "print('the reference')"],
        ["zip", "", "add.zip"],
        ["shell", "Add them.", "", ADDING[3], "shell"],
        ["checker", "", "problems/fair-split"],
        ["patch", "", "repositories/split-bill"],
    ]
    make_bank(folder, rows, HEADERS)
    programs = [("add", ADD), ("add", "def"), ("zip", ADD), ("zip", "print(3)"), ("zip", "1 / 0")]
    programs += [("checker", path.read_text()) for path in sorted(folder.glob("problems/*/submissions/*/*"))]
    patch = (folder / "repositories/split-bill/reference.patch").read_text()
    answers = [(id, fenced(code, "python")) for id, code in programs]
    answers += [("shell", fenced("echo 3", "shell")), ("patch", fenced(patch, "diff")), ("patch", "Sorry.")]
    write_answers(folder / "answers.jsonl", answers)


def test_a_killed_worker_costs_only_its_job_and_verdicts_equal_one_machines(casebook, cluster, tmp_path):
    make_every_kind_of_case(tmp_path)
    doomed, survivor = cluster.add_workers({"DIE_IN_JOB": "1"}, {})
    alone = verdicts(casebook(*READY))
    assert alone == ["AC", "CE", "AC", "WA", "RE", "AC", "AC", "WA", "PASS", "FAIL"]
    assert verdicts(casebook(*READY, "--cluster", cluster.address)) == alone
    assert doomed.process.poll() == -9 and not journal(tmp_path, 2, "fault")
    assert len(doomed.seen("job")) + len(survivor.seen("job")) <= len(alone) + 2
    assert doomed.seen("job")[-1] in survivor.seen("job")

    pieces = survivor.seen("piece")
    assert set(Counter(digest for digest, _, _ in pieces).values()) == {1}
    assert not any("the reference" in text or "Add them" in text for _, _, text in pieces)
    assert not list(survivor.folder.rglob("casebook-*")), "hidden tests stayed on the worker"


def test_a_cluster_that_cannot_test_gives_no_verdict_and_resume_finishes(casebook, cluster, sums, tmp_path):
    on_cluster = ["--cluster", cluster.address, "--timeout", 3]
    done = casebook(*READY, *on_cluster, code=3)
    assert verdicts(done) == [None, None] and "no workers" in done.stderr

    cluster.add_workers({"PRETEND_VERSION": "0.0.1"}, {"PATH": str(tmp_path)})
    done = casebook("resume", "bank.xlsx", "--json", *on_cluster, code=3)
    assert verdicts(done) == [None, None]
    assert "has casebook 0.0.1" in done.stderr and "bubblewrap is not installed" in done.stderr

    cluster.add_workers({})
    assert verdicts(casebook("resume", "bank.xlsx", "--json", *on_cluster[:2])) == ["AC", "WA"]


def test_a_scheduler_that_dies_leaves_the_run_resumable(casebook, cluster, sums):
    cluster.add_workers({"DIE_IN_JOB": "1", "VICTIM": str(cluster.scheduler.process.pid)})
    done = casebook(*READY, "--cluster", cluster.address, code=3)
    assert verdicts(done) == [None, None] and "scheduler stopped answering" in done.stderr
    assert verdicts(casebook("resume", "bank.xlsx", "--json")) == ["AC", "WA"]


def test_a_cluster_that_is_out_of_reach_is_refused_before_any_call(casebook, server, sums, tmp_path):
    write_files(tmp_path, {"no-dask/sitecustomize.py": "import sys\nsys.modules['distributed'] = None\n"})
    without_dask = {"PYTHONPATH": f"{tmp_path}/no-dask:{REPOSITORY}"}
    asking = [*RUN, *server.flags(), "--timeout", 1, "--cluster"]
    assert "`cluster` extra" in casebook(*asking, "local", env=without_dask, code=2).stderr
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}"
        assert "dask scheduler" in casebook(*asking, f"tcp://{place}", code=2).stderr
        assert "needs tls_ca_file" in casebook(*asking, f"tls://{place}", code=2).stderr
    assert not server.requests and not list(tmp_path.glob("runs/*/*/journal.jsonl"))


def make_certificates(folder):
    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for command in (
        f"req -x509 {key} -subj /CN=authority -addext keyUsage=keyCertSign -keyout ca.key -out ca.pem",
        f"req -x509 {key} -subj /CN=own -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE "
        "-keyout own.key -out own.pem",
    ):
        subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_tls_lets_in_only_the_clusters_own_certificates(casebook, sums, tmp_path, tmp_path_factory):
    ours, theirs = (make_certificates(tmp_path_factory.mktemp("tls")) for _ in range(2))
    flags = ["--tls-ca-file", ours / "ca.pem", "--tls-cert", ours / "own.pem", "--tls-key", ours / "own.key"]
    with Cluster(ours, "--protocol", "tls", *flags) as cluster:
        cluster.add_workers({})
        (tmp_path / "casebook.toml").write_text(TLS.format(theirs))
        assert "certificate" in casebook(*READY, "--cluster", cluster.address, "--timeout", 2, code=2).stderr
        (tmp_path / "casebook.toml").write_text(TLS.format(ours))
        assert verdicts(casebook(*READY, "--cluster", cluster.address)) == ["AC", "WA"]


def test_a_local_cluster_has_no_keys_stays_on_loopback_and_ends(casebook, server, sums, tmp_path):
    (tmp_path / "casebook.toml").write_text("[cluster]\nlocal_workers = 1\n")
    processes, variables, addresses = [], [], set()

    def inspect_then_answer(request):
        processes.extend(psutil.Process(command.pid).children(recursive=True))
        for process in processes:
            variables.extend(process.environ().values())
            addresses.update(each.laddr.ip for each in process.net_connections() if each.status == "LISTEN")
        return fenced(ADD, "python")

    server.answer = inspect_then_answer
    flags = [*server.flags(), "--api-key-env", "PROVIDER", "--cluster", "local"]
    with casebook.start(*RUN, *flags, env={"PROVIDER": "sk-private"}) as command:
        _, errors = command.communicate()
    assert command.returncode == 0, errors
    assert journal(tmp_path, 1, "grade")[0]["assessment"]["status"] == "pass"
    assert len(processes) >= 2 and "sk-private" not in variables and addresses == {"127.0.0.1"}
    _, left = psutil.wait_procs(processes, timeout=1)
    while left := [each for each in left if each.is_running() and each.status() != "zombie"]:
        psutil.wait_procs(left, timeout=0.1)


def test_large_and_empty_files_travel_whole_in_bounded_lots(tmp_path):
    files = {"large": bytes(range(256)) * 80_000, "empty": b""}
    lots = list(shipments({name: write_files(tmp_path, files) / name for name in files}))
    arrived = {}
    for name, offset, data in (piece for lot in lots for piece in lot):
        assert offset == len(arrived.setdefault(name, b""))
        arrived[name] += data
    assert arrived == files and len(lots) == 3


def test_a_worker_forgets_a_driver_that_never_says_goodbye(tmp_path, monkeypatch):
    monkeypatch.setattr(sessions, "LEASE_SECONDS", 0.2)

    async def visit_and_vanish():
        worker = SimpleNamespace(local_directory=str(tmp_path))
        await sessions.begin("gone", "bubblewrap", None, {"testlib.h": b""}, worker)
        assert list(tmp_path.rglob("testlib.h"))
        while list(tmp_path.iterdir()):
            await asyncio.sleep(0.05)
        return await sessions.store("gone", [])

    assert b"stranger" in asyncio.run(asyncio.wait_for(visit_and_vanish(), 300))


def test_a_local_cluster_is_refused_where_its_boxes_would_show_the_workspace(
    server, sums, tmp_path, monkeypatch
):
    monkeypatch.setattr(bubblewrap, "_SYSTEM", (str(tmp_path.parent),))
    with pytest.raises(CasebookError, match="inside a system folder"):
        Workspace(tmp_path / "bank.xlsx").run(model="openai/x", api_base=server.url, cluster="local")
    assert not server.requests
