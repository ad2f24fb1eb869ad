"""What one job costs the driver, the scheduler and the workers: `python -m tests.runner.cluster.measure`."""

import resource
import shutil
import tempfile
from pathlib import Path

import psutil

from casebook.programs.code_extraction import fenced
from tests.runner.cluster.machines import Cluster
from tests.support.banks import make_bank, write_answers
from tests.support.command import REPOSITORY, Casebook

PROBLEM = REPOSITORY / "cases/problems/fair-split"
SAMPLES = 10


def cpu_seconds(machines):
    """Of the driver, which is the only child that has ended, and of each machine with its sandboxes."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    living = (sum(psutil.Process(machine.process.pid).cpu_times()[:4]) for machine in machines)
    return [ended.ru_utime + ended.ru_stime, *living]


def cost(folder, address, machines, problems):
    names = [f"p{number}" for number in range(problems)]
    for name in names:
        shutil.copytree(PROBLEM, folder / name)
    make_bank(folder, [[name, name, name] for name in names], ["id", "question", "problem"])
    answer = fenced(next(PROBLEM.glob("submissions/accepted/*")).read_text(), "python")
    write_answers(folder / "answers.jsonl", [(name, answer) for name in names * SAMPLES])
    before = cpu_seconds(machines)
    flags = ["--answers", "answers.jsonl", "--sandbox", "bubblewrap", "--cluster", address, "--json"]
    assert Casebook(folder)("run", "bank.xlsx", *flags, timeout=3600).run["passed"] == problems * SAMPLES
    return [after - earlier for earlier, after in zip(before, cpu_seconds(machines), strict=True)]


def main():
    with tempfile.TemporaryDirectory() as name, Cluster(folder := Path(name)) as cluster:
        machines = [cluster.scheduler, *cluster.add_workers({}, {})]
        # The first run warms the cluster up. The difference of the others leaves out what starting costs.
        _, few, many = (
            cost(folder / f"run{index}", cluster.address, machines, problems)
            for index, problems in enumerate((1, 1, 16))
        )
    driver, scheduler, *workers = (1000 * (b - a) / (15 * SAMPLES) for a, b in zip(few, many, strict=True))
    print(f"CPU ms a job: driver {driver:.1f}, scheduler {scheduler:.1f}, worker {sum(workers):.0f}")


if __name__ == "__main__":
    main()
