import asyncio
import socket
import venv

import msgspec
import pytest

from casebook.errors import CasebookError, Fault
from casebook.sandbox.backends import open_sandbox
from casebook.sandbox.layout import WORK
from casebook.targets.agents.external import run_external
from casebook.targets.agents.installation import find_installation
from casebook.targets.agents.spec import AgentBudget, AgentSpec
from casebook.targets.agents.work_tree import WorkTree
from tests.targets.scripts import PROMPT, texts

pytestmark = pytest.mark.sandbox

JOB = WorkTree("Mend $(it) {model}", {"a.txt": b"old\n"})


@pytest.fixture
def root(tmp_path):
    (tmp_path / "workspace/runs").mkdir(parents=True)
    (tmp_path / "workspace/bank.csv").write_text("KEY-MARKER")
    return tmp_path / "workspace"


@pytest.fixture
def run(bubblewrap, root):
    def running(*command, job=JOB, seconds=60, sandbox=bubblewrap, **settings):
        spec, budget = AgentSpec(command, **settings), AgentBudget(seconds=seconds)
        return asyncio.run(run_external(spec, PROMPT, job, sandbox, budget, model="openai/x", root=root))

    return running


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def test_the_task_reaches_the_agent_as_text_and_its_work_comes_back(run):
    script = 'printf %s "$1" > a.txt; cp "$2" copy; touch notes.log; echo "$3 $M cost 0.1, cost 0.25."'
    settings = {"cost_pattern": r"cost ([0-9.]+)", "ignore": ("*.log",), "set_env": {"M": "{model}"}}
    attempt, files = run("sh", "-c", script, "sh", "{task}", "{task_file}", "{model}", **settings)
    assert files == dict.fromkeys(["a.txt", "copy"], b"Be brief.\n\nMend $(it) {model}")
    assert attempt.text.startswith("openai/x openai/x")
    assert (attempt.usage.cost_usd, attempt.finish_reason) == (0.25, "done")
    assert attempt.usage.latency_ms is not None and texts(attempt, "changed") == [
        "edited a.txt",
        "added copy",
    ]


def test_a_cost_is_read_from_a_file_or_else_is_unknown(run):
    settings = {"cost_pattern": "=(.+)", "cost_file": "bill"}
    attempt, files = run("sh", "-c", "echo usd=2 > bill", **settings)
    assert (attempt.usage.cost_usd, files) == (2, JOB.files)
    assert run("true", **settings)[0].usage.cost_usd is None


def test_it_gets_only_its_own_variables_and_their_values_are_never_kept(run, root, monkeypatch):
    monkeypatch.setenv("GIVEN", "made-up-value-1")
    monkeypatch.setenv("WITHHELD", "made-up-value-2")
    attempt, files = run("sh", "-c", f"env | tee dump; cat {root}/bank.csv; true", env=("GIVEN",))
    kept = msgspec.json.encode(attempt) + files["dump"]
    assert kept.count(b"GIVEN=[GIVEN]") == 3
    assert not any(word in kept for word in (b"made-up", b"WITHHELD", b"KEY-MARKER"))


def test_it_has_the_network_only_when_given_it(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.create_connection({server.getsockname()})"
        assert run("/usr/bin/env", "python3", "-c", code, network=True)[0].finish_reason == "done"
        with pytest.raises(Fault, match="network = true"):
            run("/usr/bin/env", "python3", "-c", code)


def test_a_crash_is_a_fault_even_after_some_work_unless_its_code_is_listed(run):
    with pytest.raises(Fault, match=r"(?s)exit code 4.*no key"):
        run("sh", "-c", "echo half > a.txt; echo no key >&2; exit 4")
    attempt, files = run("sh", "-c", "echo new > a.txt; exit 4", exit_codes=(4,))
    assert (attempt.finish_reason, files) == ("done", {"a.txt": b"new\n"})


def test_an_outage_that_the_agent_only_prints_is_a_fault(run):
    with pytest.raises(Fault, match="RateLimitError"):
        run("echo", "RateLimitError", fault_pattern=r"\w+Error")


def test_work_is_kept_when_time_runs_out(run):
    attempt, files = run("sh", "-c", "echo new > a.txt; sleep 600", seconds=0.5)
    assert (attempt.finish_reason, files) == ("time_budget", {"a.txt": b"new\n"})


def test_an_agent_in_a_virtual_environment_is_found_and_kept_apart_from_the_tasks_modules(run, tmp_path):
    home = tmp_path / "pipx/agent"
    venv.create(home, symlinks=True)
    (next(home.glob("lib/*/site-packages")) / "library.py").write_text("WHOSE = 'its own'")
    code = "import library, os\nprint(library.WHOSE, flush=True)\nos.system('python3 -c \"import library\"')"
    link = tmp_path / "agent"
    link.symlink_to(program(home / "bin/agent", f"#!{home}/bin/python\n{code}"))
    job = WorkTree("", {"src/library.py": b"print('the task')"}, env={"PYTHONPATH": f"{WORK}/src"})
    for confined in (True, False):
        assert texts(run(str(link), job=job, confined=confined)[0], "got") == ["its own\nthe task"]


def test_an_npm_package_is_found_with_its_interpreter(tmp_path, root, monkeypatch):
    node = program(tmp_path / "nvm/bin/node", "")
    script = program(tmp_path / "nvm/lib/node_modules/agent/cli.js", "#!/usr/bin/env node\n")
    (node.parent / "agent").symlink_to("../lib/node_modules/agent/cli.js")
    monkeypatch.setenv("PATH", str(node.parent))
    found = find_installation(AgentSpec(("agent",)), root)
    assert (found.program, found.search_path) == (str(script), (str(node.parent),))
    assert found.mounts == (node, tmp_path / "nvm/lib/node_modules")


@pytest.mark.parametrize("mount", [".", "..", "runs", "bank.csv", "../link"])
def test_a_mount_that_shows_the_workspace_is_refused(run, root, mount):
    (root.parent / "link").symlink_to(root)
    with pytest.raises(CasebookError, match="could read keys"):
        run("true", mounts=(mount,))


def test_a_set_up_that_cannot_work_is_named(run, root):
    with pytest.raises(CasebookError, match="was not found"):
        run("no-such-agent")
    with pytest.raises(CasebookError, match="NO_SUCH_KEY"):
        run("true", env=("NO_SUCH_KEY",))
    with pytest.raises(CasebookError, match="confined = false"):
        run("true", sandbox=open_sandbox("none", root=root))


@pytest.mark.parametrize(
    "table",
    [
        {"command": "aider --yes"},
        {"command": []},
        {"command": ["x"], "env": ["KEY=made-up"]},
        {"command": ["x"], "cost_pattern": "no group"},
        {"command": ["x"], "fault_pattern": "("},
        {"command": ["x"], "netwrok": True},
    ],
)
def test_a_mistaken_table_is_refused(table):
    with pytest.raises(msgspec.ValidationError) as raised:
        msgspec.convert(table, AgentSpec)
    assert "made-up" not in str(raised.value)
