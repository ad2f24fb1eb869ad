"""CPU time and memory of `casebook check` on a large bank: python benchmarks/check_rows.py [ROWS]"""

import csv
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import openpyxl

HEADERS = ["id", "question", "expected", "must_include", "must_not_include", "weights", "pass_score"]
HEADERS += ["bloom", "domain", "tags"]
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def rows(count: int) -> Iterator[list[str]]:
    """Cases with three rules, in words that are as unevenly common as a real language's."""
    chance = random.Random(1)
    words = ["".join(chance.choices(SYLLABLES, k=3)) for _ in range(20_000)]
    commonness = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def text(length: int) -> str:
        return " ".join(chance.choices(words, cum_weights=commonness, k=length))

    yield HEADERS
    for number in range(count):
        key = [text(12), f"- Says that {text(6)}\n- Mentions {text(4)}", f"Claims that {text(5)}"]
        labels = [chance.choice(["Facts", "Meta"]), chance.choice(words[:9]), text(1)]
        yield [f"CASE-{number}", f"{text(20)}?", *key, "3, 1", "75%", *labels]


def save(path: Path, count: int) -> None:
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows(rows(count))
        return
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Cases")
    for row in rows(count):
        sheet.append(row)
    book.save(path)


def measure(path: Path) -> str:
    command = [str(Path(sys.executable).with_name("casebook")), "check", str(path)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"casebook check failed on {path.name}")
    mebibytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{usage.ru_utime + usage.ru_stime:.2f} s of CPU, {mebibytes:.0f} MiB"


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    with tempfile.TemporaryDirectory() as folder:
        for name in ("bank.xlsx", "bank.csv"):
            save(Path(folder, name), count)
            print(f"check, {count:,} rows, {name}: {measure(Path(folder, name))}")


if __name__ == "__main__":
    main()
