"""One run's missing work, in three stages that overlap: answer, test, judge.

Each result is on disk before anything is done with it, so a kill loses only the calls in flight.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

from msgspec.structs import replace

from casebook.attachments.messages import with_attachments
from casebook.errors import CasebookError, Fault, Outage, Refused, Waiting
from casebook.history.hash_chain import now
from casebook.history.journal import Journal
from casebook.history.records import (
    Answer,
    FaultRecord,
    Grade,
    JournalRecord,
    Judged,
    SampleKey,
    Stage,
    Stopped,
    Tested,
)
from casebook.programs.result import ProgramResult
from casebook.rubrics.chosen_options import UNCLEAR, as_answered
from casebook.rubrics.judge import Assessment, Judge, Submission
from casebook.rubrics.scoring import unanswered
from casebook.runner.grading import (
    failed_program,
    final_assessment,
    refuse_ungradable,
    shown_to_judges,
    submissions,
)
from casebook.runner.peers import as_judged, judge_instructions
from casebook.runner.prompt_builder import prompt_for
from casebook.runner.self_repair import answer_under_terms
from casebook.runner.services import Services
from casebook.runner.targets import open_target
from casebook.runner.workbench import CaseWorkbench
from casebook.targets.protocol import TargetInput
from casebook.text import storable

_LONGEST_KEPT_REPLY = 100_000


class CannotRecord(Exception):
    """The journal takes no more, so nothing more may be paid for."""


class Pipeline:
    def __init__(self, journal: Journal, services: Services, *, asking: bool) -> None:
        self._journal, self._run, self._services = journal, journal.run, services
        self._header = header = journal.run.header
        self._files = services.root / header.grading.files
        self._tester = services.tester(header.grading)
        instructions = judge_instructions(header.grading)
        self._judges = [services.judge(spec, instructions) for spec in header.grading.judges]
        self._to_test: asyncio.Queue[SampleKey] = asyncio.Queue()
        self._to_judge: asyncio.Queue[SampleKey] = asyncio.Queue()
        self._stopped = False
        self._unfinished = self._run.unfinished()
        if header.answering.relay or not asking:  # a relay's answers are brought, and never asked for
            self._unfinished = [key for key in self._unfinished if key in self._run.answers]
        self._unasked = [key for key in self._unfinished if key not in self._run.answers]
        self._target = open_target(header.answering, services) if self._unasked else None
        services.progress.total += len(self._unfinished)
        services.progress.answered += len(self._unfinished) - len(self._unasked)

    async def finish(self) -> None:
        for key in self._unfinished:
            if key in self._run.answers:
                await self._guarded("judge", self._route, key)
        width = min(self._services.concurrency, len(self._unfinished))
        unasked = iter(self._unasked)
        async with asyncio.TaskGroup() as group:
            testers = (self._serve("test", self._test, self._to_test) for _ in range(self._tester.capacity))
            judges = (self._serve("judge", self._judge, self._to_judge) for _ in range(width))
            graders = [group.create_task(grader) for grader in (*testers, *judges)]
            await asyncio.gather(*(group.create_task(self._ask_each(unasked)) for _ in range(width)))
            await self._to_test.join()
            await self._to_judge.join()
            for grader in graders:
                grader.cancel()

    async def _ask_each(self, keys: Iterator[SampleKey]) -> None:
        for key in keys:
            if self._stopped:
                return
            if await self._guarded("answer", self._ask, key):
                await self._guarded("judge", self._route, key)

    async def _serve(
        self, stage: Stage, step: Callable[[SampleKey], Awaitable[None]], queue: asyncio.Queue[SampleKey]
    ) -> None:
        while True:
            await self._guarded(stage, step, await queue.get())
            queue.task_done()

    async def _ask(self, key: SampleKey) -> None:
        assert self._target
        case, answering = self._run.cases[key[0]].case, self._header.answering
        if case.attachments and (answering.agent or (case.coding and answering.mode == "agent")):
            raise Fault("An agent cannot be given this case's attachments. Ask a model with --mode model.")
        build = partial(
            prompt_for,
            case,
            prompt_text=answering.prompt_text,
            template=answering.template,
            files=self._files,
        )
        prompt = await asyncio.to_thread(build) if case.attachments else build()
        workbench = CaseWorkbench(case, self._header, self._services)
        asked = TargetInput(
            *key, prompt, workbench, case.next_turns, case.variables, {t.name: t.result for t in case.tools}
        )
        attempt = await answer_under_terms(self._target, asked, case, self._header, self._services)
        self._services.progress.answered += 1
        self._record(Answer(*key, now(), attempt, prompt.hash))

    async def _route(self, key: SampleKey) -> None:
        """Send an answered sample to its next stage, or grade it if none is left."""
        case, attempt = self._run.cases[key[0]].case, self._run.answers[key].attempt
        case, program = as_answered(case, attempt.text), self._run.programs.get(key)
        if not (empty := unanswered(attempt)):
            refuse_ungradable(case, attempt, self._header.answering)
        if empty:
            if case.coding and not program:
                self._record(
                    Tested(*key, now(), ProgramResult("FAIL" if case.coding.repository else "NO_CODE"))
                )
            self._grade(key, empty)
        elif case.coding and not program:
            self._to_test.put_nowait(key)
        elif program and not program.reaches(case.pass_score):
            self._grade(key, failed_program(case, program, self._header))
        elif as_judged(case, self._header.grading).needs_judge:
            self._to_judge.put_nowait(key)
        else:
            self._grade(key, final_assessment(case, attempt, program, (), self._header))

    async def _test(self, key: SampleKey) -> None:
        result = await self._tester.test(self._run.cases[key[0]].case, self._run.answers[key].attempt.text)
        self._record(Tested(*key, now(), result))
        await self._route(key)

    async def _judge(self, key: SampleKey) -> None:
        case, answer = self._run.cases[key[0]].case, self._run.answers[key].attempt
        case = as_answered(case, answer.text)
        if not self._judges and self._run.cases[key[0]].case.choice:
            raise Fault(UNCLEAR)
        given, calls = self._run.opinions.get(key, ()), self._header.grading.judge_calls
        program, judged = self._run.programs.get(key), as_judged(case, self._header.grading)
        shown = shown_to_judges(case, answer, program, self._header)
        asks = [
            self._consult(key, judge, submission)
            for judge in self._judges
            for submission in submissions(judged, shown, calls, [o for o in given if o.judge == judge.name])
        ]
        if len(asks) == 1:
            await asks[0]
        # Every call ends and is recorded before a fault in one of them is raised.
        elif errors := [end for end in await asyncio.gather(*asks, return_exceptions=True) if end]:
            raise min(errors, key=lambda error: (isinstance(error, Fault), isinstance(error, Waiting)))
        self._grade(
            key, final_assessment(case, answer, program, self._run.opinions.get(key, ()), self._header)
        )

    async def _consult(self, key: SampleKey, judge: Judge, submission: Submission) -> None:
        if (case := self._run.cases[key[0]].case).attachments:
            shown = await asyncio.to_thread(with_attachments, submission.conversation, case, self._files)
            submission = replace(submission, conversation=shown)
        opinion = await judge.judge(submission)
        self._record(Judged(*key, now(), opinion))

    def _grade(self, key: SampleKey, assessment: Assessment) -> None:
        progress = self._services.progress
        progress.passed += assessment.status == "pass"
        progress.failed += assessment.status == "fail"
        progress.unsettled += assessment.status == "undecided"
        self._record(Grade(*key, now(), assessment))

    async def _guarded(
        self, stage: Stage, step: Callable[[SampleKey], Awaitable[None]], key: SampleKey
    ) -> bool:
        """Do a step. Whatever goes wrong in it leaves the sample ungraded, and is never a verdict."""
        try:
            await step(key)
        except CannotRecord:
            raise
        except Fault as fault:
            self._note_fault(stage, key, fault)
        except CasebookError as error:
            self._note_fault(stage, key, Fault(str(error)))
        except Exception as error:
            self._note_fault(stage, key, Fault(f"casebook itself failed here: {error!r}"))
        else:
            return True
        return False

    def _note_fault(self, stage: Stage, key: SampleKey, fault: Fault) -> None:
        message = storable(str(fault))
        reply = fault.reply and storable(fault.reply[:_LONGEST_KEPT_REPLY])
        self._services.progress.unsettled += 1
        if (
            isinstance(fault, Waiting)
            and key in self._run.faults
            and self._run.faults[key].message == message
        ):
            return
        self._record(FaultRecord(*key, now(), stage, message, reply, fault.usage))
        if isinstance(fault, Refused):
            self._services.refusals.append(fault)
        # While only a judge is down, answers are still worth getting. A refused set-up must be mended first.
        stops = isinstance(fault, Refused) or (isinstance(fault, Outage) and stage == "answer")
        if stops and not self._stopped:
            self._stopped = True
            self._record(Stopped(now(), message))

    def _record(self, record: JournalRecord) -> None:
        try:
            self._journal.append(record)
        except OSError as error:
            raise CannotRecord(
                f"{self._journal.path} cannot be written: {error.strerror}. All that it holds is safe."
            ) from error
        self._services.recorded_work |= not isinstance(record, FaultRecord | Stopped)
        self._services.show_progress()
