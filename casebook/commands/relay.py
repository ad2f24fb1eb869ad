"""`relay`: questions go out and answers come back; only then the judge's requests, and their verdicts.

The journal is the only state, so any command or server can take up where another stopped.
"""

import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from casebook.commands.resume import limits_for, resume_runs
from casebook.commands.run import numbers_taken
from casebook.commands.verdicts import (
    open_run,
    refuse_while_open,
    require_external,
    runs_named,
    stated_name,
    take_replies,
    take_verdicts,
    waiting_requests,
)
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.exit_codes import INCOMPLETE, CommandResult
from casebook.history.hash_chain import now
from casebook.history.records import GIVEN_UP, JournalRecord, Stopped
from casebook.history.run import Run
from casebook.options import RelayOptions, RunOptions, only
from casebook.planning.option_precedence import resolve
from casebook.planning.relay_plan import plan_relay
from casebook.reports.results import Report
from casebook.rubrics.judge_spec import EXTERNAL
from casebook.runner.executor import execute, execute_missing, reopened
from casebook.runner.relay.batches import batch_text, first_batch, text_of
from casebook.runner.relay.intake import Intake, answer_record
from casebook.runner.relay.pasted import Reply
from casebook.runner.relay.replies import Replies, read_replies
from casebook.runner.relay.requests import Question, Request, open_questions, questions_left
from casebook.targets.spec import SuppliedSpec
from casebook.text import excerpt

BATCH = 10
_KEY_SHOWN = "key-shown"
_SECONDS_REMEMBERED = 12 * 3600


class RelayItem(Struct):
    id: str
    text: str
    files: list[str]  # the paths of its pictures and documents


class Relay(CommandResult, kw_only=True):
    """Where a relay stands, with the next batch to carry."""

    runs: list[int]
    model: str
    assistant: bool
    judge_name: str | None  # the last that was stated
    stage: Literal["questions", "verdicts", "done"]
    waiting: int = 0  # the replies that this stage still needs
    taken: int = 0  # of the replies that were just given
    problems: list[str] = field(default_factory=list)
    items: list[RelayItem] = field(default_factory=list)
    instructions: str = ""  # the judge's, for every item
    text: str = ""  # the whole batch, as one message
    report: Report | None = None

    @property
    def exit_code(self) -> int:
        return self.report.exit_code if self.report else INCOMPLETE


def start(context: Context, model: str, flags: RunOptions, *, assistant: bool, batch: int | None) -> Relay:
    if not (name := stated_name(model)):
        raise CasebookError("Say who answers, with --model and the assistant's name.")
    described = context.described(name)
    target = SuppliedSpec(
        name,
        described.model,
        described.cutoff,
        relay="assistant" if assistant else "chat",
        batch=_checked(batch),
        key_seen=assistant and _was_key_shown(context),
    )
    # The judge of casebook.toml is not taken, as a relay is to need no key and cost nothing.
    options = resolve(
        context.settings, RunOptions(judge=EXTERNAL) | only(flags, RelayOptions), group=RelayOptions
    )
    options["mode"] = "model"
    refuse_while_open(context)
    plan = plan_relay(context, target, options)
    if assistant:
        _recall_names(context, name)
    (run,) = execute(context, context.history, [plan], options, numbers_taken(context, plan.header.controls))
    return _next(context, [run.header.number], flags, batch, Intake())


def relay(
    context: Context,
    run: int | str | None,
    text: str | None,
    flags: RunOptions,
    *,
    judge_name: str | None,
    batch: int | None,
    batched: bool,
    give_up: bool,
) -> Relay:
    _checked(batch)
    if not (summaries := context.history.summaries()):
        raise CasebookError("This bank has no runs yet. Start a relay with --model and the assistant's name.")
    asking = open_run(context)
    chosen = runs_named(summaries, asking.header.number if asking and run is None else run)
    numbers, intake = [summary.number for summary in chosen], Intake()
    if not chosen[0].header.answering.relay:
        require_external(chosen)
    is_asking = asking is not None and asking.header.number in numbers
    if asking and is_asking:
        if text is not None:
            intake = _take_answers(context, asking, read_replies(text), batch, batched)
    elif text is not None:
        runs = [context.history.load(number) for number in numbers]
        intake = take_verdicts(
            context,
            numbers,
            read_replies(text),
            judge_name,
            lambda waiting: _batch(context, runs[0], waiting, batch),
        )
    if give_up:
        _give_up(context, numbers)
    # What was answered before the questions closed is still to be judged.
    return _next(context, numbers, flags, batch, intake, give_up=give_up and not is_asking)


def note_key_shown(context: Context) -> None:
    context.history.scratch(_KEY_SHOWN).touch()


def _recall_names(context: Context, name: str) -> None:
    """An assistant is seldom sure of its own name, and a run is compared with that name's last."""
    headers = [summary.header for summary in reversed(context.history.summaries())]
    used = dict.fromkeys(header.model for header in headers if header.answering.relay == "assistant")
    if used and name not in used:
        context.notify(
            f'"{name}" is a new name. Earlier self-tests were named {excerpt(", ".join(used))}. If one is '
            "the same model, then before you answer, run `casebook relay --give-up` and start again with it."
        )


def _was_key_shown(context: Context) -> bool:
    with suppress(OSError):
        return time.time() - context.history.scratch(_KEY_SHOWN).stat().st_mtime < _SECONDS_REMEMBERED
    return False


def _checked(batch: int | None) -> int | None:
    if batch is not None and batch < 1:
        raise CasebookError("A batch holds at least one request. Give --batch a number from 1.")
    return batch


def _take_answers(context: Context, run: Run, replies: Replies, size: int | None, batched: bool) -> Intake:
    if run.header.answering.relay == "chat":
        together = max(
            len(_batch(context, run, open_questions(run), size)), len(replies.found) * replies.pasted
        )
        batched |= together > 1

    def record(request: Request, reply: Reply) -> JournalRecord:
        assert isinstance(request, Question)
        return answer_record(request, reply, context.root, batched=batched)

    return take_replies(
        context,
        [run.header.number],
        replies,
        lambda runs: open_questions(runs[0]),
        lambda waiting: _batch(context, run, waiting, size),
        record,
    )


def _give_up(context: Context, numbers: Sequence[int]) -> None:
    with reopened(context, context.history, numbers) as journals:
        for journal in journals:
            if journal.run.unfinished() and journal.run.stop_reason != GIVEN_UP:
                journal.append(Stopped(now(), GIVEN_UP))


def _next(
    context: Context,
    numbers: Sequence[int],
    flags: RunOptions,
    size: int | None,
    intake: Intake,
    *,
    give_up: bool = False,
) -> Relay:
    runs = [context.history.load(number) for number in numbers]
    header, stated = runs[0].header, runs[0].header.grading.stated_judges
    step = Relay(
        runs=list(numbers),
        model=", ".join(dict.fromkeys(run.header.model for run in runs)),
        assistant=header.answering.relay == "assistant",
        judge_name=stated[-1] if stated else None,
        stage="done",
        taken=intake.taken,
        problems=intake.problems,
    )
    if questions := open_questions(runs[0]):
        step.stage, step.waiting = "questions", questions_left(runs[0])
        return _with_batch(context, step, _batch(context, runs[0], questions, size))
    # Programs are tested, and code's rules decided, before a judge is troubled.
    if any(run.answers.keys() - run.grades.keys() - run.faults.keys() for run in runs):
        limits = limits_for(context, header, flags)
        runs = execute_missing(context, context.history, numbers, limits, asking=False)
    if not (give_up or context.cancelled) and (requests := waiting_requests(runs)):
        refuse_while_open(context)
        if step.assistant:
            note_key_shown(context)
        step.stage, step.waiting = "verdicts", len(requests)
        return _with_batch(context, step, _batch(context, runs[0], requests, size))
    shutil.rmtree(context.history.scratch("relay"), ignore_errors=True)
    step.report = resume_runs(context, header, numbers, flags, asking=False)
    return step


def _batch(context: Context, run: Run, waiting: Sequence[Request], size: int | None) -> list[Request]:
    target = run.header.answering.target
    usual = target.batch if isinstance(target, SuppliedSpec) and run.open_questions() else None

    def length_of(request: Request) -> int:
        return len(text_of(request, request.prompt(context.root), (), "en"))

    return first_batch(waiting, size or usual or BATCH, length_of)


def _with_batch(context: Context, step: Relay, batch: Sequence[Request]) -> Relay:
    language = batch[0].run.header.language
    for request in batch:
        prompt, paths = request.prompt(context.root), []
        for number, media in enumerate((each for message in prompt.messages for each in message.media), 1):
            paths.append(context.history.scratch("relay") / f"{request.id}-{number}-{Path(media.name).name}")
            paths[-1].parent.mkdir(exist_ok=True)
            paths[-1].write_bytes(media.data)
        names = [str(path) if step.assistant else path.name for path in paths]
        step.items.append(
            RelayItem(request.id, text_of(request, prompt, names, language), list(map(str, paths)))
        )
        if step.stage == "verdicts":
            step.instructions = prompt.messages[0].content
    texts = [(item.id, item.text) for item in step.items]
    step.text = batch_text(texts, step.instructions, language, afresh=step.assistant)
    return step
