"""Finish the open journals of one command, side by side."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, closing
from pathlib import Path

from msgspec import Struct

from casebook.event_loop import wait_for
from casebook.history.journal import Journal
from casebook.history.run import Run
from casebook.models.pool import ModelPool
from casebook.runner.pipeline import CannotRecord, Pipeline
from casebook.runner.services import Progress, Services
from casebook.settings import ClusterSettings


class CallLimits(Struct, frozen=True):
    """On all the calls of a command together."""

    concurrency: int
    timeout: float
    max_cost: float | None = None
    cluster: str | None = None
    cluster_settings: ClusterSettings = ClusterSettings()


class ExecutionResult(Struct, frozen=True):
    refusals: list[str]  # set-ups that a provider turned down
    recorded_work: bool
    cannot_record: str | None
    spent: float


def execute(
    root: Path,
    journals: Sequence[Journal],
    bounds: CallLimits,
    watch: Callable[[Progress], None],
    warn: Callable[[str], None] = lambda message: None,
) -> ExecutionResult:
    return wait_for(_execute(root, journals, bounds, watch, warn))


async def _execute(
    root: Path,
    journals: Sequence[Journal],
    bounds: CallLimits,
    watch: Callable[[Progress], None],
    warn: Callable[[str], None],
) -> ExecutionResult:
    cannot_record = cluster = None
    async with AsyncExitStack() as stack:
        if bounds.cluster and any(_has_programs_to_test(journal.run) for journal in journals):
            from casebook.runner.cluster.connection import connected

            connection = connected(root, bounds.cluster, bounds.cluster_settings, bounds.timeout, warn)
            cluster = await stack.enter_async_context(connection)
        pool = await stack.enter_async_context(ModelPool(bounds.concurrency, bounds.timeout, bounds.max_cost))
        for journal in journals:
            # Cancelling the pipelines takes a few turns of the loop, in which more calls would be paid for.
            journal.when_unwritable = lambda: pool.halt("The run's journal could not be written.")
        with closing(Services(root, pool, bounds.concurrency, watch, cluster)) as services:
            pipelines = [Pipeline(journal, services) for journal in journals if journal.run.unfinished()]
            services.show_progress()
            try:
                async with asyncio.TaskGroup() as group:
                    tasks = [group.create_task(pipeline.finish()) for pipeline in pipelines]
                    await _halting_if_cancelled(tasks, pool)
            except* CannotRecord as errors:
                cannot_record = _first_message(errors)
    refusals = list(dict.fromkeys(map(str, services.refusals)))
    return ExecutionResult(refusals, services.recorded_work, cannot_record, pool.spent)


async def _halting_if_cancelled(tasks: Sequence[asyncio.Task[None]], pool: ModelPool) -> None:
    """Or the first calls to be cancelled would hand their turns to others, which would be paid for."""
    try:
        if tasks:
            await asyncio.wait(tasks)
    except asyncio.CancelledError:
        pool.halt("The run was interrupted.")
        raise


def _has_programs_to_test(run: Run) -> bool:
    return any(run.cases[key[0]].case.coding and key not in run.programs for key in run.unfinished())


def _first_message(error: BaseException) -> str:
    return _first_message(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else str(error)
