"""What a sandbox adds to a problem's small Python tests, against bare subprocesses of the same Python.

    python benchmarks/sandbox_overhead.py [--tests 50] [--rounds 7] [bubblewrap] [docker]

A round's time includes getting the box, writing the program and giving the box back. A run starts a box once
for each worker and reuses it after that, so both figures are given.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from casebook.errors import Outage
from casebook.sandbox.backends import open_sandbox
from casebook.sandbox.protocol import BoxSpec, Command, Limits

PROGRAM = b"a, b = map(int, input().split())\nprint(a + b)\n"
LIMITS = Limits(cpu_ms=2000, wall_ms=6000, memory_mb=256)
TARGETS = {"bubblewrap": 1.5, "docker": 2.0}


def seconds_for(run_test, tests):
    started = time.perf_counter()
    for number in range(tests):
        assert run_test(b"%d 1\n" % number) == b"%d\n" % (number + 1)
    return time.perf_counter() - started


def bare(python, folder, tests):
    def run_test(stdin):
        argv, env = [python, "main.py"], {"LANG": "C.UTF-8", "HOME": str(folder)}
        return subprocess.run(argv, input=stdin, capture_output=True, cwd=folder, env=env).stdout

    (folder / "main.py").write_bytes(PROGRAM)
    return seconds_for(run_test, tests)


def boxed(sandbox, spec, tests):
    started = time.perf_counter()
    with sandbox.box(spec) as box:
        box.write({"main.py": PROGRAM})
        seconds_for(
            lambda stdin: box.run(Command(["python3", "main.py"], LIMITS, stdin, scratch=True)).stdout, tests
        )
    return time.perf_counter() - started


def measure(backend, folder, options):
    rounds = []
    for _ in range(options.rounds):
        with closing(open_sandbox(backend, root=folder)) as sandbox:
            # Opening leaves a usual box ready, which a box of another size cannot reuse.
            spec = BoxSpec(disk_mb=500)
            new = boxed(sandbox, spec, options.tests)
            baseline = bare(options.python, folder, options.tests)
            rounds.append((baseline, new / baseline, boxed(sandbox, spec, options.tests) / baseline))
    baseline, new, reused = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"{backend}: {new:.2f} times bare in a new box, {reused:.2f} in a reused one "
        f"(at most {TARGETS[backend]} wanted; a bare test took {baseline / options.tests * 1000:.1f} ms)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("backends", nargs="*", default=list(TARGETS))
    parser.add_argument("--tests", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--python", default="/usr/bin/python3", help="the same Python as in the boxes")
    options = parser.parse_args()
    for backend in options.backends:
        with tempfile.TemporaryDirectory() as folder:
            try:
                measure(backend, Path(folder), options)
            except Outage as outage:
                print(f"{backend}: not measured. {outage}")


if __name__ == "__main__":
    main()
