"""Accepts any split that is as fair as the answer's. Exit code 42 accepts, and 43 rejects."""

import sys
from pathlib import Path

input_path, answer_path, feedback = map(Path, sys.argv[1:4])
weights = list(map(int, input_path.read_text().split()))[1:]


def gap(vans):
    return abs(sum(weight if van == "A" else -weight for weight, van in zip(weights, vans)))


def reject(reason):
    (feedback / "judgemessage.txt").write_text(reason)
    sys.exit(43)


vans = sys.stdin.buffer.read().decode(errors="replace").strip()
if len(vans) != len(weights) or set(vans) - set("AB"):
    reject(f"The output must be one word of {len(weights)} letters, each A or B.")
best = gap(answer_path.read_text().strip())
if gap(vans) < best:
    sys.exit("The program's split is fairer than the answer's, so the answer is wrong.")
if gap(vans) > best:
    reject(f"The loads differ by {gap(vans)}, and they can differ by as little as {best}.")
sys.exit(42)
