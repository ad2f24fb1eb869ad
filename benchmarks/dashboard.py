"""Write the dashboard of 1,000 cases by 20 runs, every answer different, and use it in Chromium.

Usage: python benchmarks/dashboard.py [--cases 1000] [--runs 20]
"""

import argparse
import json
import random
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from casebook import Workspace

WORDS_IN_ANSWER = 120
# The time until the frame after an action has been drawn.
TIMED = """async () => {{
  const start = performance.now();
  const find = (selector) => document.querySelector(selector);
  {action};
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - {since};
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
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(2000)]

    def prose(length: int) -> str:
        return " ".join(chance.choices(words, k=length))

    bank, answers = folder / "bank.csv", folder / "answers.jsonl"
    rows = [f"C{n},{prose(30)}?,literal: YES,max_words: 900,domain {n % 12}" for n in range(cases)]
    bank.write_text("\n".join(["id,question,must_include,must_include,domain", *rows]))
    for run in range(runs):
        lines = (
            {"id": f"C{n}", "answer": prose(WORDS_IN_ANSWER) + " YES" * (chance.random() < 0.8)}
            for n in range(cases)
        )
        answers.write_text("\n".join(map(json.dumps, lines)))
        Workspace(bank).run(
            model=f"model-{run % 4}", prompt_version=f"v{run // 4}", answers=str(answers), no_tab=True
        )
    return bank


def use(path: Path) -> None:
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(path.as_uri())
        print(f"{'open the page':<32}{page.evaluate(TIMED.format(action='', since='0')):8.0f} ms")
        for label, action in ACTIONS.items():
            print(f"{label:<32}{page.evaluate(TIMED.format(action=action, since='start')):8.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        bank = make_history(folder, options.cases, options.runs)
        print(f"{options.cases:,} cases by {options.runs} runs, {WORDS_IN_ANSWER} words an answer")
        for label, redact in (("redacted", True), ("full", False)):
            start = time.process_time()
            path = Workspace(bank).dashboard(folder / f"{label}.html", redact=redact).path
            used, size = time.process_time() - start, path.stat().st_size / 1e6
            print(f"{f'write the {label} page':<32}{used:8.2f} s of CPU{size:8.1f} MB")
        use(path)


if __name__ == "__main__":
    main()
