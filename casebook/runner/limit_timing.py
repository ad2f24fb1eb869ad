"""Deriving the time limits that packages leave out: once, by timing the jury's submissions."""

import asyncio
import math
import time
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, suppress

from msgspec.structs import replace

from casebook.cases.case import Case, Coding, Terms
from casebook.context import Context
from casebook.errors import CasebookError, Fault
from casebook.event_loop import wait_for
from casebook.history.hash_chain import now
from casebook.history.records import GradingConfig
from casebook.history.run import Run
from casebook.options import LimitOptions
from casebook.problems.jury import JurySubmission, language_for
from casebook.problems.languages import load_languages
from casebook.problems.loader import load_problem, problem_path
from casebook.problems.problem import DEFAULT_TIME_MS
from casebook.problems.time_limits import StoredLimit, store_limit, stored_limit_ms
from casebook.programs.builder import NOT_INSTALLED
from casebook.programs.terms import settled, with_derived_limit
from casebook.progress import Notice
from casebook.runner.program_tester import LocalTester, ProgramTester
from casebook.text import counted, excerpt

_ACCEPTED_MS = 60_000
# A rejected submission that needs so many times the accepted ones' limit has hung, and says nothing of it.
_HUNG = 3
_SECONDS_BETWEEN_NOTICES = 10


def measured(
    context: Context, cases: Sequence[Case], grading: GradingConfig, limits: LimitOptions
) -> list[Case]:
    """The cases, each with its derived limit, unless that cannot be measured now."""
    cases = [_with_terms(context, case, grading) for case in cases]
    waiting = {case.coding.problem_hash or "": case.coding for case in cases if case.coding and _waits(case)}
    found = {key: limit for key in waiting if (limit := stored_limit_ms(context.root, key))}
    if unknown := {key: coding for key, coding in waiting.items() if key not in found}:
        found |= wait_for(_measure(context, unknown, grading, limits))
    return [
        with_derived_limit(case, found[key])
        if case.coding and _waits(case) and (key := case.coding.problem_hash or "") in found
        else case
        for case in cases
    ]


def measure_for_resume(context: Context, run: Run, limits: LimitOptions) -> None:
    """For a run that began with no sandbox, or before limits were stored. Its journal stays as it is."""
    grading = run.header.grading
    cases = [run.cases[case_id].case for case_id in dict.fromkeys(key[0] for key in run.unfinished())]
    cases = [case for case in cases if case.coding and case.coding.problem and not case.coding.repository]
    used = {key[0]: result.time_limit_ms for key, result in run.programs.items() if result.time_limit_ms}
    cases = [_with_terms(context, case, grading, used.get(case.id)) for case in cases]
    for case in measured(context, cases, grading, limits):
        run.cases[case.id] = replace(run.cases[case.id], case=case)


def _with_terms(context: Context, case: Case, grading: GradingConfig, derived_ms: int | None = None) -> Case:
    """A case from an older journal has none."""
    if case.coding and case.coding.problem and not case.coding.terms:
        with suppress(CasebookError):  # testing it will say what is wrong, and leave it ungraded
            languages = load_languages(context.root / grading.files)
            return settled(case, Terms(derived_ms=derived_ms), languages, context.root, grading.files)
    return case


def _waits(case: Case) -> bool:
    return bool(case.coding and case.coding.terms and case.coding.terms.unmeasured)


async def _measure(
    context: Context, problems: Mapping[str, Coding], grading: GradingConfig, limits: LimitOptions
) -> dict[str, int]:
    found = {}
    async with AsyncExitStack() as stack:
        tester = await _open_tester(stack, context, grading, limits)
        for number, (key, coding) in enumerate(problems.items(), 1):
            try:
                timing = _Timing(context, grading.files, coding, tester)
                limit = await timing.watched(f" ({number} of {len(problems)})" * (len(problems) > 1))
            except (Fault, CasebookError) as error:
                context.notify(f"The time limit of {coding.problem} could not be measured. {error}")
                continue
            if limit is None:
                break
            path = store_limit(context.root, key, limit).relative_to(context.root).as_posix()
            left_out = f" Not timed: {excerpt(', '.join(limit.not_timed), 200)}." if limit.not_timed else ""
            context.notify(
                Notice(
                    f"{coding.problem} gets {limit.time_limit_ms / 1000:g} s: {limit.rule}.{left_out} "
                    f"This is kept in {path}."
                )
            )
            found[key] = limit.time_limit_ms
    return found


async def _open_tester(
    stack: AsyncExitStack, context: Context, grading: GradingConfig, limits: LimitOptions
) -> ProgramTester:
    """Submissions are timed where answers will be."""
    if "cluster" not in limits:
        local = LocalTester(context.root, grading, limits.get("jobs"))
        stack.callback(local.close)
        return local
    from casebook.runner.cluster.connection import connected

    cluster = connected(
        context.root, limits["cluster"], context.settings.cluster, limits["timeout"], context.notify
    )
    return (await stack.enter_async_context(cluster))(grading)


class _Timing:
    """Of one package, without what any row adds to it."""

    def __init__(self, context: Context, files: str, coding: Coding, tester: ProgramTester) -> None:
        self._context, self._tester, self._name = context, tester, coding.problem or ""
        self._coding = Coding(problem=coding.problem, problem_hash=coding.problem_hash)
        self._problem = load_problem(problem_path(context.root / files, self._name))
        self._languages = load_languages(context.root / files)
        self._timed = [submission for submission in self._problem.submissions if submission.sets_limit]
        self._cpu_ms: dict[str, int] = {}
        self._not_timed: dict[str, str] = {}
        self._sandbox = ""

    async def watched(self, position: str) -> StoredLimit | None:
        """None if the command is cancelled meanwhile."""
        context, count = self._context, counted(len(self._timed), "submission")
        if self._timed:
            context.notify(
                Notice(f"{self._name} states no time limit. Timing {count} of its jury, once{position}…")
            )
        task, started = asyncio.ensure_future(self._limit()), time.monotonic()
        due = _SECONDS_BETWEEN_NOTICES
        try:
            while not (await asyncio.wait([task], timeout=0.1))[0]:
                if context.cancelled:
                    return None
                if time.monotonic() - started > due:
                    done = len(self._cpu_ms) + len(self._not_timed)
                    context.notify(Notice(f"{self._name}: {done} of {count} timed after {due} s…"))
                    due += _SECONDS_BETWEEN_NOTICES
            return task.result()
        finally:
            task.cancel()

    async def _limit(self) -> StoredLimit:
        await self._time_all([one for one in self._timed if one.must_pass], _ACCEPTED_MS)
        if self._cpu_ms:
            await self._time_all(
                [one for one in self._timed if not one.must_pass], _HUNG * self._derived()[0]
            )
        limit, rule = self._derived()
        times, left_out = dict(sorted(self._cpu_ms.items())), dict(sorted(self._not_timed.items()))
        return StoredLimit(limit, self._name, rule, times, left_out, self._sandbox, now())

    def _derived(self) -> tuple[int, str]:
        derivation = self._problem.derivation
        if not self._cpu_ms or derivation is None:
            return DEFAULT_TIME_MS, "the default, as no accepted submission could be timed"
        slowest, cpu_ms = max(self._cpu_ms.items(), key=lambda timed: timed[1])
        steps = max(1, math.ceil(cpu_ms * derivation.multiplier / derivation.step_ms))
        rule = f"{derivation.multiplier:g} times the {cpu_ms / 1000:g} s of {slowest}, rounded up"
        return steps * derivation.step_ms, rule

    async def _time_all(self, submissions: Sequence[JurySubmission], limit_ms: int) -> None:
        ends = await asyncio.gather(
            *(self._time(one, limit_ms) for one in submissions), return_exceptions=True
        )
        for error in filter(None, ends):
            raise error

    async def _time(self, submission: JurySubmission, limit_ms: int) -> None:
        assert self._problem.contents is not None
        language, name = language_for(submission, self._problem.contents, self._languages), submission.name
        if isinstance(language, str):
            self._not_timed[name] = language
            return
        time_factor, memory_factor = language.time_factor, language.memory_factor
        terms = Terms(language.name, derived_ms=limit_ms, submission=name, stop_early=submission.must_pass)
        coding = replace(
            self._coding, terms=replace(terms, time_factor=time_factor, memory_factor=memory_factor)
        )
        try:
            result = await self._tester.test(Case(name, "", coding=coding), "")
        except Fault as fault:
            if NOT_INSTALLED not in str(fault):
                raise
            self._not_timed[name] = str(fault)
            return
        self._sandbox, cpu_ms = result.sandbox or "", round((result.cpu_ms or 0) / time_factor)
        # Less than full marks is still accepted, in a problem that gives points.
        fails = submission.must_pass and not result.accepted and not result.score
        if fails or result.cpu_ms is None or "TLE" in result.verdicts or cpu_ms >= limit_ms:
            self._not_timed[name] = f"it got {result.verdict}" if cpu_ms < limit_ms else "it did not end"
        else:
            self._cpu_ms[name] = cpu_ms
