"""What a run waits for: an answer to each open question, and the external judge's verdict on each answer."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from casebook.attachments.messages import with_attachments
from casebook.cases.case import Case
from casebook.errors import Fault
from casebook.history.records import SampleKey
from casebook.history.run import Run
from casebook.prompts import Message, Prompt
from casebook.rubrics.chosen_options import as_answered
from casebook.rubrics.judge import Submission
from casebook.rubrics.judge_spec import EXTERNAL
from casebook.rubrics.request import render
from casebook.rubrics.scoring import unanswered
from casebook.runner.grading import refuse_ungradable, submissions
from casebook.runner.prompt_builder import prompt_for
from casebook.text import digest

# An id is its kind, a hash of its place in one run, and a hash of its content.
QUESTION, VERDICT = "Q", "J"
PLACE_LENGTH = 10


class Question(Struct, frozen=True):
    """The next turn of one sample."""

    id: str
    run: Run
    key: SampleKey

    def prompt(self, root: Path) -> Prompt:
        case, answering = self.run.cases[self.key[0]].case, self.run.header.answering
        first = prompt_for(
            case,
            prompt_text=answering.prompt_text,
            template=answering.template,
            files=root / self.run.header.grading.files,
        )
        messages = list(first.messages)
        for reply, question in zip(self.run.turns.get(self.key, ()), case.next_turns, strict=False):
            messages += [Message("assistant", reply.attempt.text), Message("user", question)]
        return Prompt(tuple(messages))


class JudgeRequest(Struct, frozen=True):
    id: str
    run: Run
    key: SampleKey
    submission: Submission

    def prompt(self, root: Path) -> Prompt:
        case, grading = self.run.cases[self.key[0]].case, self.run.header.grading
        shown = with_attachments(self.submission.conversation, case, root / grading.files)
        return render(grading.instructions, replace(self.submission, conversation=shown))


Request = Question | JudgeRequest


def open_questions(run: Run) -> list[Question]:
    """All first samples before any second, so that the repeats of a case are asked far apart."""
    keys = sorted(run.open_questions(), key=lambda key: key[1])
    return [Question(_question_id(run, key, len(run.turns.get(key, ()))), run, key) for key in keys]


def questions_left(run: Run) -> int:
    """With the turns that are yet to follow."""
    return sum(
        1 + len(run.cases[key[0]].case.next_turns) - len(run.turns.get(key, ()))
        for key in run.open_questions()
    )


def judge_requests(run: Run) -> list[JudgeRequest]:
    """Those without a verdict, in an order that says nothing of the bank's."""
    found = []
    for key in run.unfinished() if run.header.grading.external else ():
        given = [opinion for opinion in run.opinions.get(key, ()) if opinion.judge == EXTERNAL]
        decided = {finding.id for opinion in given for finding in opinion.findings}
        found += [each for each in _requests_for(run, key) if each.submission.rules[0].id not in decided]
    return sorted(found, key=lambda request: request.id)


def all_ids(run: Run) -> Iterator[str]:
    """Of all that the run has asked, whether or not the reply has come."""
    for key in run.samples():
        if run.header.answering.relay:
            turns = range(1 + len(run.cases[key[0]].case.next_turns))
            yield from (_question_id(run, key, turn) for turn in turns)
        if run.header.grading.external:
            yield from (request.id for request in _requests_for(run, key))


def _question_id(run: Run, key: SampleKey, turn: int) -> str:
    return _id(QUESTION, run, (key, turn), run.cases[key[0]].question_hash)


def _requests_for(run: Run, key: SampleKey) -> list[JudgeRequest]:
    case, grading = _case_to_judge(run, key), run.header.grading
    if case is None:
        return []
    requests = []
    for submission in submissions(case, run.answers[key].attempt, grading.judge_calls):
        content = render(grading.instructions, submission).hash, [each.sha256 for each in case.attachments]
        place = key, [rule.id for rule in submission.rules]
        requests.append(JudgeRequest(_id(VERDICT, run, place, content), run, key, submission))
    return requests


def _case_to_judge(run: Run, key: SampleKey) -> Case | None:
    """None where code settles the answer, or where no judge could."""
    if key not in run.answers or unanswered(attempt := run.answers[key].attempt):
        return None
    case, program = as_answered(run.cases[key[0]].case, attempt.text), run.programs.get(key)
    try:
        refuse_ungradable(case, attempt, run.header.answering)
    except Fault:
        return None
    return None if case.coding and not (program and program.reaches(case.pass_score)) else case


def _id(kind: str, run: Run, place: object, content: object) -> str:
    """The run's id is random, so nobody who lacks the journal can tell whose an id is."""
    return f"{kind}-{digest(run.header.id, place)[: PLACE_LENGTH - 2]}{digest(run.header.id, content)[:4]}"
