"""The external judge's side of a run: its requests going out, and its verdicts coming back."""

from collections.abc import Callable, Iterator, Sequence

from casebook.analysis.baselines import find_run
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history.records import FaultRecord, JournalRecord
from casebook.history.run import Run
from casebook.history.summary import RunSummary
from casebook.runner.executor import reopened
from casebook.runner.relay.intake import ASKED_AGAIN, Intake, match_replies, verdict_record
from casebook.runner.relay.pasted import Reply
from casebook.runner.relay.replies import Replies
from casebook.runner.relay.requests import JudgeRequest, Request, judge_requests
from casebook.text import excerpt, storable

_NO_REPLIES = (
    "No reply was found. Each starts with its id on a line of its own, such as [J-0123456789ab], or is a "
    'line of JSON like {"id": "…", "reply": "…"}.'
)


def runs_named(summaries: Sequence[RunSummary], run: int | str | None) -> list[RunSummary]:
    """That run, or by default all those of the latest command."""
    named = find_run(summaries, run)
    return [named] if run is not None else [s for s in summaries if s.header.command == named.header.command]


def open_run(context: Context) -> Run | None:
    """The run that has handed out questions, or is yet to, and still takes answers."""
    for summary in reversed(context.history.summaries()):
        if summary.header.answering.relay and summary.lacks_answers and not summary.damage:
            run = context.history.load(summary.number)
            if run.open_questions():
                return run
    return None


def refuse_while_open(context: Context, among: Sequence[int] | None = None) -> None:
    if (run := open_run(context)) and (among is None or run.header.number in among):
        number = run.header.number
        raise CasebookError(
            f"Run {number} still has open questions, which come first. Answer them with "
            f"`casebook relay --run {number}`, or add --give-up to leave them unanswered."
        )


def waiting_requests(runs: Sequence[Run]) -> list[JudgeRequest]:
    """Mixed, so that their order does not tell whose each answer is."""
    return sorted((each for run in runs for each in judge_requests(run)), key=lambda request: request.id)


def require_external(chosen: Sequence[RunSummary]) -> None:
    if not any(summary.header.grading.external for summary in chosen):
        number = chosen[-1].number
        raise CasebookError(
            f"Run {number} has no external judge. Name another with --run, or give its answers one with "
            f"`casebook regrade --run {number} --judge external`."
        )


def take_verdicts(
    context: Context,
    numbers: Sequence[int],
    replies: Replies,
    judge_name: str | None,
    handed_out: Callable[[Sequence[Request]], Sequence[Request]] = list,
) -> Intake:
    """`handed_out` picks, from all that wait, those whose reply is now due."""

    def record(request: Request, reply: Reply) -> JournalRecord:
        assert isinstance(request, JudgeRequest)
        judge = stated_name(judge_name) or _usual_judge(request.run)
        return verdict_record(request, reply, context.root, judge, pasted=replies.pasted)

    return take_replies(context, numbers, replies, waiting_requests, handed_out, record)


def take_replies(
    context: Context,
    numbers: Sequence[int],
    replies: Replies,
    waiting_in: Callable[[Sequence[Run]], Sequence[Request]],
    handed_out: Callable[[Sequence[Request]], Sequence[Request]],
    record_of: Callable[[Request, Reply], JournalRecord],
) -> Intake:
    """Raises if nothing in `replies` was meant for these runs."""

    def other_runs() -> Iterator[Run]:
        for summary in context.history.summaries():
            header = summary.header
            if header.number not in numbers and (header.grading.external or header.answering.relay):
                yield context.history.load(header.number)

    with reopened(context, context.history, numbers) as journals:
        runs = [journal.run for journal in journals]
        waiting = waiting_in(runs)
        usable, intake = match_replies(replies, waiting, handed_out(waiting), runs, other_runs)
        if not intake.recognised:
            raise CasebookError(*(intake.problems or [_NO_REPLIES]))
        for request, reply in usable:
            record = record_of(request, reply)
            journals[runs.index(request.run)].append(record)
            if isinstance(record, FaultRecord):
                intake.problems.append(record.message.removesuffix(ASKED_AGAIN).strip())
            else:
                intake.taken += 1
    return intake


def stated_name(name: str | None) -> str:
    return excerpt(storable(name or ""), 80)


def _usual_judge(run: Run) -> str:
    """The last that was stated. An assistant that names no other judge has judged itself."""
    stated = run.header.grading.stated_judges
    return stated[-1] if stated else run.header.model if run.header.answering.relay == "assistant" else ""
