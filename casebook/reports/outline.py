"""A run in one small Markdown table. It quotes no rule, reason or answer, so anyone may be shown it."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from casebook.reports.results import RunReport
from casebook.reports.sentences import Sentences
from casebook.text import excerpt

_MOST_IDS = 30


def outline(run: RunReport, language: str) -> str:
    say, comparison = Sentences(language), run.comparison
    failed = list(dict.fromkeys(result.id for result in run.results if result.status == "fail"))
    titled = replace(run, judges=[say("itself")]) if run.self_judged and len(run.judges) == 1 else run
    rows = [
        (say("Pass rate"), say.sentences(say.pass_rate(run), *say.left_out(run), *say.overruled(run))),
        (say("Failures"), say.clusters(run)),
        (say("Failed"), _ids(failed)),
        (say("Flips"), say.sentences(say.flips(comparison), say.noise(comparison) if comparison else "")),
    ]
    if comparison:
        rows += [(say("Fail → pass"), _ids(comparison.fixed)), (say("Pass → fail"), _ids(comparison.broke))]
    if run.tab or run.stand_in:
        rows.append((say("Score tab"), " · ".join(filter(None, [run.tab, run.workbook or run.stand_in]))))
    lines = [
        f"| {_cell(say.title(titled))} | |",
        "|---|---|",
        *(f"| {name} | {_cell(text)} |" for name, text in rows),
    ]
    notes = [*say.doubts(run), *(say("Gate failed: {failure}", failure=each) for each in run.gate_failures)]
    return "\n".join([*lines, *[""] * bool(notes), *(f"- {note}" for note in notes)])


def _ids(ids: Sequence[str]) -> str:
    shown = [excerpt(name, 40) for name in ids[:_MOST_IDS]]
    return ", ".join([*shown, *["…"] * (len(ids) > _MOST_IDS)]) or "–"


def _cell(text: str) -> str:
    return re.sub(r"[\\|<\[`*]", r"\\\g<0>", " ".join(text.split()))
