"""casebook, promptfoo and Inspect AI side by side: python benchmarks/peers.py [WORK...]

The peers take part if `promptfoo` and `inspect` are on PATH. Everything runs on Linux, in a network namespace
that has only loopback. WORK is any of: help small instant streamed latency scale history.
The default is all.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path

import contenders

SetUp = Callable[[Path, int, str], list[str]]
LATENCY_MS = 200
ROUTES = {
    "OpenAI chat": "openai",
    "Responses": "openai/responses",
    "Anthropic": "anthropic",
    "Gemini": "gemini",
    "Ollama": "ollama",
}
CASEBOOK: dict[str, SetUp] = {
    **{f"casebook, {name}": partial(contenders.casebook, provider=prefix) for name, prefix in ROUTES.items()},
    "casebook, per-rule": lambda *work: contenders.casebook(*work, "--judge-calls", "per-rule"),
    "casebook, litellm route": partial(contenders.casebook, provider="hosted_vllm"),
}
PEERS: dict[str, SetUp] = {
    name: partial(set_up, program=program)
    for name, set_up in (("promptfoo", contenders.promptfoo), ("inspect", contenders.inspect))
    if (program := shutil.which(name))
}


@dataclass
class Measure:
    calls: float
    wall: float
    cpu: float
    mebibytes: float


class Track:
    def __init__(self, port: int, scratch: Path) -> None:
        self._address, self._scratch = f"http://127.0.0.1:{port}", scratch

    def prepare(self, set_up: SetUp, cases: int, delay_ms: int = 0) -> Callable[[], Measure]:
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        return partial(self.measure, set_up(folder, cases, f"{self._address}/{delay_ms}/v1"), folder)

    def measure(self, command: list[str], folder: Path) -> Measure:
        """CPU time and memory are the command's own, without the server's."""
        environment = os.environ | contenders.ENVIRONMENT
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        environment["PROMPTFOO_CONFIG_DIR"] = str(self._scratch / "promptfoo")
        with (folder / "output").open("w") as output:
            started = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
            _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        printed = (folder / "output").read_text()
        # promptfoo's logger sometimes crashes at exit, after all the work is done.
        if status and "Eval complete" not in printed:
            sys.exit(f"{command} failed:\n{printed[-2000:]}")
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"{self._address}/calls"
        ) as calls:
            return Measure(int(calls.read()), wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def median(measures: list[Measure]) -> Measure:
    return Measure(*map(statistics.median, zip(*map(astuple, measures), strict=True)))


def rows(track: Track, works: list[str]) -> Iterator[tuple[str, str, Measure]]:
    everyone = PEERS | CASEBOOK  # promptfoo comes first, as the others are measured against it
    if "help" in works:
        run = track.prepare(lambda *work: [contenders.casebook(*work)[0], "--help"], 0)
        yield "--help", "casebook", median([run() for _ in range(5)])
    if "small" in works:
        for name, set_up in everyone.items():
            track.prepare(set_up, 1)()  # compiles the tool's code, and makes its database
            yield "30 cases", name, median([track.prepare(set_up, 30)() for _ in range(3)])
    if "instant" in works:
        for name, set_up in everyone.items():
            yield "1,000 cases", name, track.prepare(set_up, 1000)()
    if "streamed" in works:
        for name, prefix in ROUTES.items():
            set_up = partial(contenders.casebook, provider=prefix, stream=True)
            yield "1,000 cases", f"casebook, {name}, streamed", track.prepare(set_up, 1000)()
    if "latency" in works:
        for name, set_up in everyone.items():
            measure = track.prepare(set_up, 1000, LATENCY_MS)()
            ideal = measure.calls * LATENCY_MS / 1000 / contenders.CONCURRENCY
            yield f"1,000 cases at {LATENCY_MS} ms", f"{name}: {measure.wall / ideal:.2f} × ideal", measure
    if "scale" in works:
        for cases in (10_000, 100_000):
            yield f"{cases:,} cases", "casebook", track.prepare(contenders.casebook, cases)()
    if "history" in works:
        run = track.prepare(contenders.casebook, 1000)
        measures = [run() for _ in range(101)]
        yield "1,000 cases, 1st run", "casebook", measures[0]
        yield "1,000 cases, 101st run", "casebook", measures[-1]


def main() -> None:
    if not os.environ.get("BENCHMARK_ISOLATED"):
        isolated = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        os.execvpe(
            "unshare", [*isolated, sys.executable, *sys.argv], os.environ | {"BENCHMARK_ISOLATED": "1"}
        )
    works = sys.argv[1:] or ["help", "small", "instant", "streamed", "latency", "scale", "history"]
    serve = [sys.executable, str(Path(__file__).with_name("loopback.py"))]
    with subprocess.Popen(serve, stdout=subprocess.PIPE) as server, tempfile.TemporaryDirectory() as scratch:
        try:
            assert server.stdout
            print("| Work | Tool | Calls | Wall, s | CPU, s | Peak, MiB | Of promptfoo's CPU |")
            print("|---|---|--:|--:|--:|--:|--:|")
            promptfoo: dict[str, float] = {}
            for work, tool, got in rows(Track(int(server.stdout.readline()), Path(scratch)), works):
                figures = f"{got.calls:,.0f} | {got.wall:.2f} | {got.cpu:.2f} | {got.mebibytes:.0f}"
                if tool.startswith("promptfoo"):
                    promptfoo[work] = got.cpu
                share = f"{got.cpu / promptfoo[work]:.3f}" if work in promptfoo else ""
                print(f"| {work} | {tool} | {figures} | {share} |", flush=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
