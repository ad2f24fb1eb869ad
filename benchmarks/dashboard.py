"""Write the dashboard of 200 runs of 300 cases, every 2 KB answer different, and use it in Chromium.

Usage: python benchmarks/dashboard.py [--runs 200] [--cases 300] [--all]
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from msgspec.structs import replace
from playwright.sync_api import sync_playwright
from year_of_runs import prepare, repeat_run, timed_run

from casebook.context import Context

MOST_MIB, MOST_SECONDS, MOST_MEMORY_MIB = 15, 5, 200
# It ends when the frame after the action has been drawn.
DRAWN = """async () => {{
  const find = (selector) => document.querySelector(selector);
  {action};
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
}}"""
SEARCH = "find('#search').value = '{}'; find('#search').dispatchEvent(new Event('input'))"
ACTIONS = {
    "choose another run": "find('#trend .point').dispatchEvent(new Event('click'))",
    "open a trace": "find('.grid .cell').click()",
    "next page of the grid": "find('#trace').close(); find('[data-key=page1]').click()",
    "first search, of every text": SEARCH.format("nowhere"),
    "later search, of every text": SEARCH.format("absent"),
}


def make_history(folder: Path, cases: int, runs: int) -> Path:
    """Four models take turns, under a new prompt version each week."""
    bank, chance = prepare(folder, cases), random.Random(1)
    timed_run(bank)
    history = Context(bank).history
    first = history.load(1)
    words = sorted({word for answer in first.answers.values() for word in answer.attempt.text.split()})
    grades = list(first.grades.values())
    for run in range(1, runs):
        target = first.header.answering.stored_target | {"name": f"model-{run % 4}"}
        answering = replace(first.header.answering, stored_target=target, prompt_version=f"v{run // 4}")
        answers = [
            replace(each, attempt=replace(each.attempt, text=" ".join(chance.choices(words, k=340))[:2048]))
            for each in first.answers.values()
        ]
        drawn = [
            replace(each, assessment=chance.choice(grades).assessment) if chance.random() < 0.2 else each
            for each in grades
        ]
        repeat_run(history, replace(first.header, answering=answering), first, answers, drawn)
    return bank


def write(bank: Path, label: str, *flags: str) -> Path:
    """The whole command, start-up included."""
    path = bank.with_name(f"{label}.html")
    command = [sys.executable, "-m", "casebook", "report", str(bank), "--html", str(path), *flags]
    with subprocess.Popen(command) as child:
        _, status, used = os.wait4(child.pid, 0)
    assert status == 0
    print(
        f"{label}: {path.stat().st_size / 2**20:.1f} MiB, {used.ru_utime + used.ru_stime:.1f} s of CPU, "
        f"{used.ru_maxrss / 1024:.0f} MiB of memory"
    )
    return path


def use(path: Path) -> None:
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable")

        def seconds() -> float:
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return float(next(each["value"] for each in metrics if each["name"] == "ProcessTime"))

        page.goto(path.as_uri())
        page.wait_for_selector("#conclusion h1")
        spent = 0.0
        for label, action in ({"open the page": ""} | ACTIONS).items():
            page.evaluate(DRAWN.format(action=action))
            before, spent = spent, seconds()
            print(f"{label:<32}{spent - before:6.2f} s of the tab's CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=300)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--all", action="store_true", help="also write the page with every answer")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        bank = make_history(folder, options.cases, options.runs)
        print(f"Targets: {MOST_MIB} MiB, {MOST_SECONDS} s of CPU, {MOST_MEMORY_MIB} MiB of memory")
        path = write(bank, "default")
        if options.all:
            write(bank, "all", "--all")
        use(path)


if __name__ == "__main__":
    main()
