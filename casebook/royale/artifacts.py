"""A round as plain files that can be committed: transcripts, diffs, judgments and scores."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from casebook.errors import CasebookError, Fault
from casebook.files import replacing
from casebook.history.hash_chain import FORMAT, Chain, read_chain
from casebook.history.records import JournalRecord, Judged, SampleKey
from casebook.history.run import Run
from casebook.history.store import History
from casebook.history.tournaments import FOLDER, Tournament
from casebook.prompts import Message, Turn
from casebook.royale.file_names import safe_name, safe_names
from casebook.rubrics.judge import Finding
from casebook.runner.peers import rules_by_id
from casebook.runner.prompt_builder import prompt_for
from casebook.text import printable

_Findings = dict[SampleKey, dict[str, list[Finding]]]


def round_folder(history: History, tournament: Tournament, number: int) -> Path:
    name = f"{tournament.number}-{safe_name(tournament.name)}" if tournament.name else str(tournament.number)
    return history.folder / FOLDER / name / f"round-{number}"


def write_answers(history: History, runs: Sequence[Run], folder: Path) -> dict[tuple[str, SampleKey], str]:
    """Returns each answer's folder within `folder`, by model and sample. A bad case may have no answer."""
    models, places = safe_names(run.header.model for run in runs), {}
    for run in runs:
        cases, findings = safe_names(run.cases), _findings(history, run)
        for key in filter(run.answers.__contains__, run.samples()):
            repeat = f"/{key[1]}" if run.cases[key[0]].samples > 1 else ""
            place = places[run.header.model, key] = (
                f"answers/{models[run.header.model]}/{cases[key[0]]}{repeat}"
            )
            (folder / place).mkdir(parents=True, exist_ok=True)
            files = {
                "transcript.txt": _transcript(run, key, history.root).encode(),
                "judgments.json": as_json(_judgments(run, key, findings)),
                **_code(run, key),
            }
            for name, data in files.items():
                (folder / place / name).write_bytes(data)
    return places


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as stream:
        stream.write(data)


def as_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n"


def _findings(history: History, run: Run) -> _Findings:
    """Read again, since a loaded run lets go of each judge's own findings once the sample has its grade."""
    decoder: msgspec.json.Decoder[JournalRecord] = msgspec.json.Decoder(JournalRecord)
    found: _Findings = {}
    for record in read_chain(history.path_of(run.header.number), decoder, Chain()):
        if isinstance(record, Judged):
            by_judge = found.setdefault((record.case, record.sample), {})
            by_judge.setdefault(record.opinion.judge, []).extend(record.opinion.findings)
    return found


def _judgments(run: Run, key: SampleKey, findings: _Findings) -> dict[str, object]:
    """A sample that a fault left ungraded, and that a colleague then marked, has no assessment."""
    case, program, grade = run.cases[key[0]].case, run.programs.get(key), run.grades.get(key)
    assessment = grade.assessment if grade else None
    rules = {rule.id: rule.text for rule in rules_by_id(case, run.header.grading).values()}
    return {
        "format": FORMAT,
        "case": case.id,
        "sample": key[1],
        "model": run.header.model,
        "status": assessment.status if assessment else "ungraded",
        "score": assessment and assessment.score,
        "failure_reason": assessment and assessment.failure_reason,
        "tests": program and {"verdict": program.verdict, "passed": program.passed, "total": program.total},
        "rules": rules,
        "judges": [
            {
                "judge": judge,
                "author": judge == run.header.model,
                "score": assessment and assessment.judge_scores.get(judge, assessment.score),
                "findings": sorted(found, key=lambda finding: list(rules).index(finding.id)),
            }
            for judge, found in sorted(findings.get(key, {}).items())
        ],
    }


def _code(run: Run, key: SampleKey) -> dict[str, bytes]:
    coding, program = run.cases[key[0]].case.coding, run.programs.get(key)
    if not (coding and program and program.code):
        return {}
    # A model's program must not get a name that a test runner or an editor would pick up and run.
    return {"answer.diff" if coding.repository else "program.txt": program.code.encode()}


def _transcript(run: Run, key: SampleKey, root: Path) -> str:
    attempt = run.answers[key].attempt
    parts: list[tuple[str, str]] = [(message.role, message.content) for message in _prompt(run, key, root)]
    if attempt.steps and attempt.steps[0].kind == "saw":
        parts.pop()  # the trace opens with the question, as the loop really put it
    parts += [(f"{step.kind} {step.tool or ''}".strip(), step.text) for step in attempt.steps]
    parts += [("reasoning", attempt.reasoning)] if attempt.reasoning else []
    for number, turn in enumerate(
        attempt.turns or [Turn("", attempt.text, attempt.sources, attempt.tool_calls)]
    ):
        parts += [("user", turn.question)] if number else []
        parts += [("source", source) for source in turn.sources or ()]
        parts += [(f"called {call.name}", call.arguments) for call in turn.tool_calls]
        parts += [("answer", turn.answer)]
    return printable("\n".join(f"======== {title} ========\n{text}\n" for title, text in parts))


def _prompt(run: Run, key: SampleKey, root: Path) -> Sequence[Message]:
    """A journal keeps only a prompt's hash. If the problem's files changed, the question stands in."""
    case, answering = run.cases[key[0]].case, run.header.answering
    with suppress(CasebookError, Fault, OSError):
        files = root / run.header.grading.files
        prompt = prompt_for(case, prompt_text=answering.prompt_text, template=answering.template, files=files)
        if prompt.hash == run.answers[key].prompt_hash:
            return prompt.messages
    return [*case.conversation, Message("user", case.user_input)]
