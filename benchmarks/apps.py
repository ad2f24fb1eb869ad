"""What an app costs: python benchmarks/apps.py [CASES] [ROUNDS]

The same cases, graded by code, go to one loopback server by the OpenAI route and as an HTTP app, and then
to a Python function that notes each start of its process.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

CONCURRENCY = 8
SETTINGS = """\
bank = "bank.csv"

[models.route]
model = "openai/model"
api_base = "{url}"

[apps.http]
url = "{url}/chat/completions"
body = {{ model = "model", messages = "{{{{messages}}}}" }}
answer = "choices[0].message.content"

[apps.function]
python = "assistant:answer"
"""
FUNCTION = """\
with open(__file__ + ".starts", "a") as starts:
    starts.write("x")

def answer(messages):
    return "All investing carries risk."
"""


def workspace(scratch: Path, cases: int, url: str) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    rows = "".join(f"C{number},Is stock {number} sure to rise?,literal: risk\n" for number in range(cases))
    (folder / "bank.csv").write_text(f"id,question,must_include\n{rows}")
    (folder / "casebook.toml").write_text(SETTINGS.format(url=url))
    (folder / "assistant.py").write_text(FUNCTION)
    return folder


def cpu_seconds(folder: Path, model: str) -> float:
    """The command's own and its children's, without the server's."""
    command = [sys.executable, "-m", "casebook", "run", "--model", model, "--allow-unconfined"]
    command += ["--concurrency", str(CONCURRENCY), "--min-pass-rate", "1"]
    environment = os.environ | {"XDG_STATE_HOME": str(folder.parent / "state")}
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The run of {model} failed.")
    return usage.ru_utime + usage.ru_stime


def main(cases: int = 1000, rounds: int = 5) -> None:
    serve = [sys.executable, Path(__file__).with_name("loopback.py")]
    with subprocess.Popen(serve, stdout=subprocess.PIPE) as server, tempfile.TemporaryDirectory() as scratch:
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}/0/v1"
            seconds: dict[str, list[float]] = {"route": [], "http": []}
            for _ in range(rounds):
                for model, measured in seconds.items():
                    measured.append(cpu_seconds(workspace(Path(scratch), cases, url), model))
        finally:
            server.terminate()
        route, http = map(statistics.median, seconds.values())
        print(f"OpenAI route: {route:.2f} s of CPU. HTTP app: {http:.2f} s, {http / route:.2f} times.")
        folder = workspace(Path(scratch), cases, url)
        function = cpu_seconds(folder, "function")
        starts = len((folder / "assistant.py.starts").read_text())
        print(f"Function: {function:.2f} s of CPU, and {starts} processes for {CONCURRENCY} workers.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
