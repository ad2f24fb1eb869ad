"""200 runs of 300 cases with 2 KB answers and `keep_tabs = 20`: the workbook's size, and what a run costs.

Usage: python benchmarks/year_of_runs.py [--runs 200] [--cases 300]

The answers are supplied and graded by code, so the time is all casebook's own. The runs between the timed
ones repeat the first one's journal, and get their tabs in batches.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import openpyxl
from msgspec.structs import replace

from casebook import Workspace
from casebook.context import Context
from casebook.history.records import Answer, Grade, RunHeader
from casebook.history.run import Run
from casebook.history.store import History, RunPlan
from casebook.planning.run_plan import new_id
from casebook.reports.publisher import add_score_tabs
from casebook.reports.reporter import Reporter

KEEP, MOST_MIB, MOST_RATIO = 20, 8, 1.5


def prepare(folder: Path, cases: int) -> Path:
    chance, book = random.Random(1), openpyxl.Workbook()
    words = ["".join(chance.choices("etaoinshrdlucmfw", k=chance.randint(2, 9))) for _ in range(3000)]
    sheet = book.worksheets[0]
    sheet.append(["id", "question", "must_include"])
    lines = []
    for number in range(cases):
        sheet.append([f"C{number}", " ".join(chance.choices(words, k=20)), "literal: RIGHT"])
        answer = "RIGHT " * (number % 4 > 0) + " ".join(chance.choices(words, k=400))
        lines.append(json.dumps({"id": f"C{number}", "answer": answer[:2048]}))
    (folder / "answers.jsonl").write_text("\n".join(lines))
    (folder / "casebook.toml").write_text(f"keep_tabs = {KEEP}\n")
    book.save(folder / "bank.xlsx")
    return folder / "bank.xlsx"


def timed_run(bank: Path) -> float:
    """Seconds of CPU time, start-up included."""
    command = [sys.executable, "-m", "casebook", "run", bank, "--answers", bank.with_name("answers.jsonl")]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def repeat_run(
    history: History, header: RunHeader, source: Run, answers: Iterable[Answer], grades: Iterable[Grade]
) -> Run:
    """Record a run of the source's cases, without the cost of grading it."""
    header = replace(header, id=new_id(), command=new_id())
    journal = history.begin(RunPlan(header, list(source.cases.values()), list(answers)))
    for grade in grades:
        journal.append(grade)
    history.close(journal)
    return journal.run


def fill_history(bank: Path, last: int) -> None:
    context = Context(bank)
    history = context.history
    first, runs = history.load(1), []
    for _ in range(last - len(history.numbers())):
        runs.append(repeat_run(history, first.header, first, first.answers.values(), first.grades.values()))
    reporter = Reporter(history, runs)
    add_score_tabs(context, reporter, [reporter.report(each) for each in reporter.summaries[-len(runs) :]])
    Workspace(bank).archive(KEEP)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--cases", type=int, default=300)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bank, seconds = prepare(Path(folder), options.cases), []
        timed_run(bank)
        for last in (KEEP, options.runs):
            fill_history(bank, last - 2)
            timed_run(bank)  # brings the caches and cases/bank.json up to date, as every run does
            seconds.append(timed_run(bank))
            size = bank.stat().st_size / 2**20
            print(
                f"Run {last}: {seconds[-1]:.2f} s of CPU, workbook {size:.1f} MiB (target: under {MOST_MIB})"
            )
            if last == KEEP:
                print(f"Run {KEEP + 1}, the first to archive a tab: {timed_run(bank):.2f} s of CPU")
        archives = len(list(bank.parent.glob("*.archive-*.xlsx")))
        print(f"{seconds[1] / seconds[0]:.2f} times run {KEEP} (target: {MOST_RATIO}); {archives} archives")


if __name__ == "__main__":
    main()
