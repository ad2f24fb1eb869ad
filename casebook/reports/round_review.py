"""A round's ranked review, in Markdown."""

import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import quote

from casebook.history.records import SampleKey
from casebook.history.run import Run
from casebook.history.summary import Outcome
from casebook.reports.rounds import (
    PlayedRound,
    RoundTable,
    result_of,
    setting_of,
    shown,
    tables_of,
    verdict_of,
)
from casebook.reports.sentences import Sentences
from casebook.runner.peers import rules_by_id
from casebook.text import excerpt, printable

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#@]|:(?=//)|(?<=www)\.|^[-+=](?=\D)", re.IGNORECASE)
_LONGEST_REASON = 300


def round_review(played: PlayedRound, places: Mapping[tuple[str, SampleKey], str]) -> str:
    """`places` are the answers' folders, from the review's own."""
    say = played.say
    blocks = [
        f"# {_text(played.title)}",
        f"**{_text(verdict_of(played.decision, say))}**",
        _text(setting_of(played)),
    ]
    for table in tables_of(played):
        blocks += [f"## {table.title}", _table(table), _text(table.note)]
    for row in played.samples():
        opening = played.runs[0].cases[row[0].id].case.user_input.lstrip("# \n").partition("\n")[0]
        blocks += [f"### {_text(played.label(row[0]))}", f"> {_text(excerpt(opening, _LONGEST_REASON))}"]
        lines = [
            line
            for run, outcome in zip(played.runs, row, strict=True)
            for line in _answer(run, outcome, places.get((run.header.model, outcome.key)), say)
        ]
        blocks.append("\n".join(lines))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _answer(run: Run, outcome: Outcome, place: str | None, say: Sentences) -> Iterator[str]:
    """A sample that a colleague marked after a fault has no grade, and with no answer it has no `place`."""
    result = f"- **{_text(run.header.model)}**: {result_of(outcome, say)}"
    yield f"{result} ({_links(run, outcome, place, say)})" if place else result
    if outcome.key in run.grades:
        yield from (
            f"  - {_text(excerpt(each, 2 * _LONGEST_REASON))}" for each in _details(run, outcome, say)
        )


def _links(run: Run, outcome: Outcome, place: str, say: Sentences) -> str:
    case, program = run.cases[outcome.id].case, run.programs.get(outcome.key)
    files = {say("transcript"): "transcript.txt", say("judgments"): "judgments.json"}
    if case.coding and program and program.code:
        files |= {"diff": "answer.diff"} if case.coding.repository else {say("program"): "program.txt"}
    return ", ".join(f"[{name}]({quote(place)}/{file})" for name, file in files.items())


def _details(run: Run, outcome: Outcome, say: Sentences) -> list[str]:
    case, assessment = run.cases[outcome.id].case, run.grades[outcome.key].assessment
    program = run.programs.get(outcome.key)
    details = []
    if program and program.total:
        counts = f"{program.passed}/{program.total}"
        details.append(say("Tests passed: {counts}", counts=counts))
    if outcome.failure_reason:
        details.append(excerpt(say.reason(outcome.failure_reason.partition("\n")[0]), _LONGEST_REASON))
    if assessment.judge_scores:
        own = {run.header.model: " " + say("(its own)")} if run.header.grading.peers else {}
        scores = [
            f"{judge} {score:g}{own.get(judge, '')}" for judge, score in assessment.judge_scores.items()
        ]
        details.append(say("Scores: {scores}", scores=say.listed(scores)))
    rules = rules_by_id(case, run.header.grading)
    for each in assessment.rules:
        rule = rules[each.id]
        if each.present in (None, rule.forbids):
            sign = say("Judges split") if each.present is None else say("Not met")
            text = say("must not: {text}", text=rule.text) if rule.forbids else say.rule(rule.text)
            details.append(f"{sign}: {text}" + (f" ({each.reason})" if each.reason else ""))
    return details


def _table(table: RoundTable) -> str:
    rows: list[Sequence[str]] = [list(map(_text, table.headers))]
    rows += [[":--", *[":-:"] * (len(table.headers) - 1)]]
    rows += [[_text(shown(cell)) for cell in row] for row in table.rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _text(text: str) -> str:
    """On one line, with nothing that Markdown would take for a link, an image, HTML or a table's edge."""
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split())))
