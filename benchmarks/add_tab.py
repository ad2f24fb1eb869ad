"""Add a 1,000-row tab to a workbook of 100 such tabs: casebook against openpyxl's load and save.

Usage: python benchmarks/add_tab.py [--tabs 100] [--rows 1000]
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import openpyxl

from casebook.sheets.locations import open_spreadsheet
from casebook.sheets.protocol import Cell, Style, Tab

HEADERS = ("Case", "Result", "Change", "Score", "Category", "Why", "Question", "Answer", "Rules", "Note")
WORDS_IN_PROSE = (12, 20, 60, 25)
TARGET = 20


def score_tab(number: int, rows: int) -> Tab:
    chance = random.Random(number)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(500)]
    body = Style(wrap=True, border=True)
    cells = [[Cell(f"[casebook run r{number}]")], [Cell(header, Style(bold=True)) for header in HEADERS]]
    for row in range(rows):
        prose = [" ".join(chance.choices(words, k=length)) for length in WORDS_IN_PROSE]
        values = [f"CASE-{row}", "Fail", None, chance.randrange(101), "Facts", *prose, None]
        cells.append([Cell(value, body) for value in values])
    return Tab(f"Run {number}", f"run r{number}", cells, header_row=1)


def measure(label: str, action: Callable[[], object]) -> float:
    clock, processor = time.perf_counter(), time.process_time()
    action()
    used = time.process_time() - processor
    print(f"{label:<44}{used:7.2f} s of CPU{time.perf_counter() - clock:8.2f} s elapsed", flush=True)
    return used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tabs", type=int, default=100)
    parser.add_argument("--rows", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "bank.xlsx"
        tabs = [score_tab(number, options.rows) for number in range(1, options.tabs + 2)]
        new = tabs.pop()
        open_spreadsheet(str(path)).publish(tabs)
        del tabs
        print(f"{options.tabs} tabs of {options.rows:,} rows, {path.stat().st_size / 1e6:.1f} MB")
        sheet = open_spreadsheet(str(path), backups=Path(folder) / "backups")
        measure("casebook: list the tabs", sheet.tabs)
        measure("casebook: read one tab", lambda: sheet.read(["Run 1"]))
        ours = measure("casebook: add a tab, check it and back up", lambda: sheet.publish([new]))
        copy = Path(folder) / "copy.xlsx"
        theirs = measure("openpyxl: load and save", lambda: openpyxl.load_workbook(path).save(copy))
    print(f"casebook takes 1/{theirs / ours:.0f} of openpyxl's CPU time; the target is under 1/{TARGET}.")


if __name__ == "__main__":
    main()
