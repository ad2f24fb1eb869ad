"""What runs of a package with no time limit spend on that limit, and how often Java is compiled.

Run: python benchmarks/package_runs.py [--runs 3]
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

from casebook import Workspace
from casebook.sandbox.protocol import Command, Execution
from casebook.sandbox.supervised import SupervisedBox

TESTS, ANSWERS = 5, 2
REFERENCE = "import time\nwhile time.process_time() < 0.3: pass\nprint(2 * int(input()))\n"
ANSWER = """```java
public class Twice {
    public static void main(String[] args) {
        System.out.println(2 * new java.util.Scanner(System.in).nextInt());
    }
}
```"""
FILES = {
    "bank.csv": "id,problem,language\ntwice,twice,java\n",
    "answers.jsonl": (json.dumps({"id": "twice", "answer": ANSWER}) + "\n") * ANSWERS,
    "twice/problem.yaml": "name: Twice\n",
    "twice/problem_statement/problem.md": "Double a number.",
    "twice/submissions/accepted/slow.py": REFERENCE,
    **{f"twice/data/secret/{n}.in": f"{n}\n" for n in range(TESTS)},
    **{f"twice/data/secret/{n}.ans": f"{2 * n}\n" for n in range(TESTS)},
}

commands: list[tuple[str, int]] = []  # each program that ran in a box, and its CPU time
plain_run = SupervisedBox.run


def counted_run(box: SupervisedBox, command: Command) -> Execution:
    ran = plain_run(box, command)
    commands.append((command.argv[0], ran.cpu_ms))
    return ran


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    SupervisedBox.run = counted_run  # type: ignore[method-assign, assignment]
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name, text in FILES.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        workspace = Workspace(root / "bank.csv", on_warning=lambda message: None)
        print(f"{ANSWERS} Java answers, {TESTS} tests each; the reference is in Python")
        for number in range(1, options.runs + 1):
            commands.clear()
            results = workspace.run(answers=str(root / "answers.jsonl"), no_tab=True).runs[0].results
            counts = Counter(program for program, _ in commands)
            timing_ms = sum(cpu_ms for program, cpu_ms in commands if program == "python3")
            print(
                f"run {number}: {[(one.verdict, one.time_limit_ms) for one in results]}, "
                f"{counts['python3']} commands and {timing_ms} ms on the limit, javac {counts['javac']} times"
            )


if __name__ == "__main__":
    main()
