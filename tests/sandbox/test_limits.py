import signal
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from casebook.sandbox.protocol import BoxSpec
from casebook.sandbox.supervisor.clock import FairClock
from tests.sandbox.programs import python, run, run_cpp, shell

BURN = "import time\ndef burn(seconds):\n while time.process_time() < seconds: pass\n"


def test_an_endless_loop_passes_the_cpu_limit(sandbox):
    ran = run(sandbox, shell("while :; do :; done", cpu_ms=100))
    assert ran.exceeded == "cpu"
    assert ran.cpu_ms >= 100


@pytest.mark.parametrize("reaping", ["SIG_DFL", "SIG_IGN"])
def test_the_time_of_children_counts(sandbox, reaping):
    source = f"""{BURN}import os, signal
signal.signal(signal.SIGCHLD, signal.{reaping})
for _ in range(30):
    if not os.fork():
        burn(0.08)
        os._exit(0)
    try: os.wait()
    except ChildProcessError: pass
"""
    assert run(sandbox, python(source, cpu_ms=200)).exceeded == "cpu"


def test_sleep_is_not_cpu_time(sandbox):
    ran = run(sandbox, shell("sleep 0.3", cpu_ms=200))
    assert ran.exceeded is None
    assert ran.wall_ms >= 290


@pytest.mark.parametrize("script", ["kill -STOP $$", "mkfifo p; cat p", "exec >&- 2>&-; sleep 600"])
def test_a_program_that_is_stuck_passes_the_wall_limit(sandbox, script):
    assert run(sandbox, shell(script, wall_ms=150)).exceeded == "wall"


def test_time_in_the_queue_for_a_cpu_does_not_count(sandbox):
    # Eight boxes share one CPU, so each takes far longer than its wall limit.
    source = f"{BURN}import os\nos.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\nburn(0.15)"
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda _: run(sandbox, python(source, wall_ms=400)), range(8)))
    assert [(ran.exit_code, ran.exceeded) for ran in runs] == [(0, None)] * 8


def test_the_clock_leaves_out_queueing_relaying_and_the_other_sides_losses(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("casebook.sandbox.supervisor.clock.time", SimpleNamespace(monotonic=lambda: now[0]))
    clock = FairClock()

    def spend(samples, runnable, cpu_seconds):
        lost = 0
        for _ in range(samples):
            now[0] += 0.01
            lost += clock.sample(runnable, cpu_seconds)
        return lost

    assert spend(100, True, 0.2) == pytest.approx(0.8)
    assert clock.counted(0.2) == pytest.approx(0.2)
    spend(50, False, 0.2)
    assert clock.counted(0.2) == pytest.approx(0.7)
    clock.excuse(0.3)
    clock.asked()
    spend(10, False, 0.2)
    clock.answered()
    assert clock.counted(0.2) == pytest.approx(0.4)


def test_memory_is_the_programs_own(sandbox):
    assert run_cpp(sandbox, "int main() {}").memory_kb < 4_000
    with sandbox.box() as box:
        assert 50_000 < box.run(python("x = b'x' * 50 * 2**20")).memory_kb < 70_000
        assert box.run(shell("true")).memory_kb < 4_000


@pytest.mark.parametrize(
    "source",
    [
        "x = []\nwhile True: x.append(b'x' * 10**6)",
        "x = b'x' * 70 * 2**20",
        "x = [0] * 10**13",
        "x = [0] * 2**62",
        "import sys; sys.setrecursionlimit(10**9)\ndef f(): f()\nf()",
        "import os, time\nos.fork(); os.fork()\nx = b'x' * 25 * 2**20\ntime.sleep(60)",
        "import mmap\nm = mmap.mmap(-1, 2**28)\nfor i in range(0, 2**28, 4096): m[i] = 1",
    ],
    ids=["growing", "briefly", "huge", "impossible", "recursion", "many processes", "shared pages"],
)
def test_python_passes_the_memory_limit(sandbox, source):
    assert run(sandbox, python(source, memory_mb=64)).exceeded == "memory"


@pytest.mark.parametrize(
    "source",
    [
        "int main() { for (;;) *new long[100] = 1; }",
        "int main() { *new char[1L << 45] = 1; }",
        "int main() { *(char*)__builtin_malloc(1L << 45) = 1; }",
        "char a[200 << 20]; int main() { __builtin_memset(a, 1, sizeof a); }",
        "char a[1L << 42]; int main() { a[0] = 1; }",
        "int f(int n) { return f(n + 1) + 1; } int main() { return f(0); }",
    ],
    ids=["growing", "huge new", "huge malloc", "static", "static beyond the machine", "recursion"],
)
def test_cpp_passes_the_memory_limit(sandbox, source):
    assert run_cpp(sandbox, source, memory_mb=64).exceeded == "memory"


@pytest.mark.parametrize(
    ("source", "exit_code"),
    [
        ("int main() { *(int*)0 = 1; }", -signal.SIGSEGV),
        ("char a[500 << 20]; int main() { a[0] = 1; *(int*)0 = 1; }", -signal.SIGSEGV),
        ("int main() { throw 1; }", -signal.SIGABRT),
        ("char a[500 << 20]; int main() { a[0] = 1; }", 0),
        ("int f(int n) { return n ? f(n - 1) : 0; } int main() { return f(1000000); }", 0),
    ],
    ids=["null", "null beside an unused array", "throw", "unused array", "deep recursion"],
)
def test_cpp_within_the_memory_limit(sandbox, source, exit_code):
    ran = run_cpp(sandbox, source, memory_mb=64)
    assert (ran.exit_code, ran.exceeded) == (exit_code, None)


@pytest.mark.parametrize(
    "source",
    [
        "import os, time\nx = b'x' * 30 * 2**20\nos.fork(); os.fork()\ntime.sleep(0.2)",
        "import threading\nthreading.stack_size(2**30)\nthreading.Thread(target=print).start()",
    ],
    ids=["pages shared by a fork", "a large unused stack"],
)
def test_python_within_the_memory_limit(sandbox, source):
    ran = run(sandbox, python(source, memory_mb=64))
    assert (ran.exit_code, ran.exceeded) == (0, None)


def test_a_command_may_have_more_memory_than_usual(sandbox):
    assert run(sandbox, shell("true", memory_mb=16_000)).exit_code == 0


def test_processes_are_limited(sandbox):
    source = """import os, time
for made in range(100):
    try:
        if not os.fork(): time.sleep(600)
    except BlockingIOError: break
print(made)
"""
    assert run(sandbox, python(source, processes=10)).stdout == b"9\n"


def test_a_fork_bomb_ends_and_the_box_goes_on(sandbox):
    source = "import os\nwhile True:\n try: os.fork()\n except OSError: pass"
    with sandbox.box() as box:
        assert box.run(python(source, cpu_ms=300, processes=16)).exceeded == "cpu"
        assert box.run(shell("echo /proc/[0-9]* | wc -w")).stdout.strip() in (b"3", b"4")


def test_the_disk_is_limited(sandbox):
    with sandbox.box(BoxSpec(disk_mb=2)) as box:
        for folder in (".", "/tmp", "/dev/shm"):
            script = f"for n in 1 2 3; do head -c 1000000 /dev/zero > {folder}/$n || exit 9; done"
            ran = box.run(shell(script, scratch=True))
            assert ran.exit_code == 9 or ran.exceeded == "output"
        assert box.run(python("for n in range(10**7): open(str(n), 'w').close()")).exceeded == "output"
        assert box.run(shell("rm *")).exceeded is None


def test_folders_nested_without_end_are_cleared(sandbox):
    source = "import os\nfor _ in range(5000): os.mkdir('d'); os.chdir('d')"
    with sandbox.box() as box:
        assert box.run(python(source, scratch=True)).exit_code == 0
        assert box.run(shell("ls")).stdout == b""
