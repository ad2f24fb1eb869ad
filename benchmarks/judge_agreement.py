"""How well a model that follows rubrics/judge.md agrees with people.

    python benchmarks/judge_agreement.py render LABELS requests.jsonl
    python benchmarks/judge_agreement.py score LABELS replies.jsonl

LABELS is a folder of files in the format of `casebook calibrate --labels`. A request is {"id", "messages"},
with no label and nothing that tells its file. A reply is {"id", "reply"}. `score` draws the same rows again.
"""

import argparse
import json
import random
from collections import defaultdict
from pathlib import Path

from casebook.analysis.agreement import kappa, table_of
from casebook.cases.case import Rule
from casebook.prompts import Message
from casebook.rubrics.judge import Submission
from casebook.rubrics.quotes import find_quote
from casebook.rubrics.request import load_instructions, render
from casebook.rubrics.verdict_parser import Unreadable, read_verdict
from casebook.text import digest

ROWS_PER_FILE = 25
SEED = 1
ROOT = Path(__file__).parent.parent


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().split(b"\n") if line.strip()]


def submission_of(row: dict) -> Submission:
    rule = Rule("N1" if row["kind"] == "must_not_include" else "I1", row["rule"])
    return Submission((Message("user", row["prompt"]),), row["answer"], "", (rule,))


def draw(labels: Path) -> dict[str, dict]:
    """Rows by opaque id, shuffled. The odd row of each file is a hit and a miss in turn."""
    chance = random.Random(SEED)
    drawn = []
    for number, path in enumerate(sorted(labels.glob("*.jsonl"))):
        rows = read_lines(path)
        hits = (ROWS_PER_FILE + number % 2) // 2
        for label, count in ((True, hits), (False, ROWS_PER_FILE - hits)):
            pool = [row | {"file": path.stem} for row in rows if row["human_hit"] == label]
            drawn += chance.sample(pool, count)
    chance.shuffle(drawn)
    return {digest(SEED, row["file"], row["id"])[:8]: row for row in drawn}


def write_requests(labels: Path, out: Path) -> None:
    instructions = load_instructions(ROOT)
    rows = draw(labels)
    with out.open("w", encoding="utf-8") as stream:
        for name, row in rows.items():
            prompt = render(instructions, submission_of(row))
            messages = [{"role": message.role, "content": message.content} for message in prompt.messages]
            print(json.dumps({"id": name, "messages": messages}, ensure_ascii=False), file=stream)
    print(f"{len(rows)} requests in {out}; instructions {digest(instructions)}")


def score(labels: Path, replies_file: Path) -> None:
    replies = {line["id"]: line["reply"] for line in read_lines(replies_file)}
    instructions = load_instructions(ROOT)
    pairs = defaultdict(list)
    quotes, unreadable = [], 0
    for name, row in draw(labels).items():
        try:
            shown = [instructions, row["answer"]]
            (finding,), _ = read_verdict(replies.get(name, ""), submission_of(row).rules, shown)
        except Unreadable:
            unreadable += 1
            continue
        pairs[row["file"]].append((finding.present, row["human_hit"]))
        if finding.quote:
            quotes.append(find_quote(finding.quote, row["answer"]) is not None)
    table = sorted(pairs.items())
    table += [("all", [pair for _, each in table for pair in each])] if table else []
    print(f"{'file':12} rows  agreement  kappa  only the judge saw it  only people saw it")
    for name, each in table:
        extra, missed = each.count((True, False)), each.count((False, True))
        agreement = 1 - (extra + missed) / len(each)
        beyond_chance = kappa(table_of(each))
        shown_kappa = "–" if beyond_chance is None else f"{beyond_chance:.2f}"
        print(f"{name:12} {len(each):4}  {agreement:9.2f}  {shown_kappa:>5}  {extra:21}  {missed:18}")
    print(f"Missing or unreadable replies: {unreadable}. Quotes found: {sum(quotes)} of {len(quotes)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["render", "score"])
    parser.add_argument("labels", type=Path)
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()
    (write_requests if arguments.step == "render" else score)(arguments.labels, arguments.file)


if __name__ == "__main__":
    main()
