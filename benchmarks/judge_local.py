"""Measures the local judge beside word overlap, and fits its weights.

    python benchmarks/judge_local.py LABELS [--cache FILE] [--fit]

LABELS is a folder of files in the format of `casebook calibrate --labels`. The model-labelled sets in
benchmarks/data are added to them. `--fit` writes casebook/rubrics/local/weights.py.
"""

import argparse
import json
import sqlite3
from pathlib import Path

import numpy as np
from judge_agreement import ROOT, read_lines, submission_of

from casebook.rubrics.local import models as small_models
from casebook.rubrics.local.claims import claim_of
from casebook.rubrics.local.evidence import Query, gather
from casebook.rubrics.local.judge import UNSURE_WITHIN, log_odds
from casebook.rubrics.local.sentences import overlap
from casebook.text import digest

FOLDS = 5
PENALTY = 0.3
WEIGHTS_FILE = ROOT / "casebook/rubrics/local/weights.py"


class CachedReaders:
    """Keeps the models' outputs on disk, so that only new texts cost time."""

    def __init__(self, path: str) -> None:
        self._store = sqlite3.connect(path, timeout=60)
        self._store.execute("create table if not exists outputs (key text primary key, value text)")
        self._models = None

    def embed(self, texts):
        return self._outputs("embed", small_models.EMBEDDER, texts)

    def entail(self, pairs):
        return self._outputs("entail", small_models.ENTAILER, pairs)

    def _outputs(self, method, model, items):
        def stored(item):
            query = "select value from outputs where key = ?"
            return self._store.execute(query, (json.dumps([model, item]),)).fetchone()

        # Texts of like length share a batch with little padding.
        missing = sorted({item for item in items if not stored(item)}, key=lambda item: len(str(item)))
        for start in range(0, len(missing), 16):
            batch = missing[start : start + 16]
            self._models = self._models or small_models.SmallModels()
            outputs = zip(batch, getattr(self._models, method)(batch), strict=True)
            rows = [(json.dumps([model, item]), json.dumps(output)) for item, output in outputs]
            with self._store:
                self._store.executemany("insert or replace into outputs values (?, ?)", rows)
        return [json.loads(stored(item)[0]) for item in items]


class Rows:
    """Every labelled row. `made` is whether the answer makes the rule's claim."""

    def __init__(self, paths: list[Path], readers: CachedReaders) -> None:
        rows = [row | {"file": path.stem} for path in paths for row in read_lines(path)]
        claims = [claim_of(submission_of(row).rules[0]) for row in rows]
        queries = [
            Query(row["prompt"], row["answer"], claim) for row, claim in zip(rows, claims, strict=True)
        ]
        self.signals = [evidence.signals for evidence in gather(queries, readers)]
        self.names = sorted({name for signals in self.signals for name in signals})
        self.matrix = np.array([[signals.get(name, 0) for name in self.names] for signals in self.signals])
        self.made = np.array([row["human_hit"] for row in rows]) != [claim.inverted for claim in claims]
        self.files = np.array([row["file"] for row in rows])
        # Rows that share a rule share a fold, so that no rule is both fitted and tested.
        self.folds = np.array([int(digest(row["rule"]), 16) % FOLDS for row in rows])
        self.overlap = np.array(
            [max(overlap(form, query.answer) for form in query.claim.forms) for query in queries]
        )


def fit(rows: Rows, chosen: np.ndarray) -> np.ndarray:
    """Logistic regression with a ridge penalty, by Newton's method."""
    matrix, made = rows.matrix[chosen], rows.made[chosen]
    weights = np.zeros(len(rows.names))
    for _ in range(25):
        chances = 1 / (1 + np.exp(-matrix @ weights))
        slope = matrix.T @ (chances - made) + PENALTY * weights
        curve = (matrix.T * chances * (1 - chances)) @ matrix + PENALTY * np.eye(len(weights))
        weights -= np.linalg.solve(curve, slope)
    return weights


def held_out(rows: Rows, groups: np.ndarray) -> np.ndarray:
    """Each row's log-odds, from weights fitted without its group."""
    odds = np.zeros(len(groups))
    for group in set(groups):
        odds[groups == group] = rows.matrix[groups == group] @ fit(rows, groups != group)
    return odds


def report(rows: Rows) -> None:
    crossed, unseen = held_out(rows, rows.folds), held_out(rows, rows.files)
    shipped = np.array([log_odds(signals) for signals in rows.signals])
    print(
        "file         rows  cross-validated  file unseen  shipped  unsure  right if sure  overlap (0.5, best)"
    )
    for name in dict.fromkeys(rows.files):
        here = rows.files == name
        sure = here & (abs(crossed) >= UNSURE_WITHIN)

        def accuracy(guesses: np.ndarray, among: np.ndarray = here) -> float:
            return (guesses == rows.made)[among].mean()

        best = max(accuracy(rows.overlap >= threshold) for threshold in set(rows.overlap))
        print(
            f"{name:12} {here.sum():4}  {accuracy(crossed > 0):15.3f}  {accuracy(unseen > 0):11.3f}  "
            f"{accuracy(shipped > 0):7.3f}  {1 - sure.sum() / here.sum():6.2f}  "
            f"{accuracy(crossed > 0, sure):13.3f}  {accuracy(rows.overlap >= 0.5):.3f}, {best:.3f}"
        )


def write_weights(rows: Rows) -> None:
    weights = fit(rows, np.full(len(rows.made), True))
    lines = "".join(
        f'    "{name}": {weight:.3f},\n' for name, weight in zip(rows.names, weights, strict=True)
    )
    WEIGHTS_FILE.write_text(
        '"""The local judge\'s weights, as written by `benchmarks/judge_local.py --fit`."""\n\n'
        f"WEIGHTS = {{\n{lines}}}\n"
    )
    print(f"Fitted on {len(rows.made)} rows, and written to {WEIGHTS_FILE}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--cache", default=":memory:", help="a file that keeps the models' outputs")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    own = [ROOT / "benchmarks/data" / name for name in ("must_not.jsonl", "everyday.jsonl")]
    rows = Rows([*sorted(arguments.labels.glob("*.jsonl")), *own], CachedReaders(arguments.cache))
    (write_weights if arguments.fit else report)(rows)


if __name__ == "__main__":
    main()
