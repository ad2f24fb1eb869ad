"""Doing the missing work of one command's open journals, side by side."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, closing

from msgspec import Struct

from casebook.context import Context
from casebook.history.journal import Journal
from casebook.history.run import Run
from casebook.models.pool import ModelPool
from casebook.options import LimitOptions
from casebook.runner.pipeline import CannotRecord, Pipeline
from casebook.runner.services import Services

_SECONDS_BETWEEN_LOOKS = 0.05


class WorkDone(Struct, frozen=True):
    refusals: list[str]  # set-ups that a provider turned down
    recorded_work: bool


async def work_through(
    context: Context, journals: Sequence[Journal], limits: LimitOptions, *, asking: bool = True
) -> WorkDone:
    cluster = None
    async with AsyncExitStack() as stack:
        if "cluster" in limits and any(_has_programs_to_test(journal.run) for journal in journals):
            from casebook.runner.cluster.connection import connected

            cluster = await stack.enter_async_context(
                connected(
                    context.root,
                    limits["cluster"],
                    context.settings.cluster,
                    limits["timeout"],
                    context.notify,
                )
            )
        pool = await stack.enter_async_context(
            ModelPool(limits["concurrency"], limits["timeout"], limits.get("max_cost"))
        )
        for journal in journals:
            # Cancelling the pipelines takes a few turns of the loop, in which more calls would be paid for.
            journal.when_unwritable = lambda: pool.halt("The run's journal could not be written.")
        numbers = [journal.run.header.number for journal in journals]
        allowed = limits.get("allow_unconfined", False)
        with closing(
            Services(
                context,
                pool,
                limits["concurrency"],
                numbers,
                cluster,
                allow_unconfined=allowed,
                jobs=limits.get("jobs"),
            )
        ) as services:
            pipelines = [
                Pipeline(each, services, asking=asking) for each in journals if each.run.unfinished()
            ]
            services.show_progress()
            try:
                async with asyncio.TaskGroup() as group:
                    tasks = [group.create_task(pipeline.finish()) for pipeline in pipelines]
                    await _until_done_or_cancelled(context, tasks, pool)
            except* CannotRecord as errors:
                context.notify(_first_message(errors))
    return WorkDone(list(dict.fromkeys(map(str, services.refusals))), services.recorded_work)


async def _until_done_or_cancelled(
    context: Context, tasks: Sequence[asyncio.Task[None]], pool: ModelPool
) -> None:
    pending = set(tasks)
    try:
        while pending and not context.cancelled:
            _, pending = await asyncio.wait(
                pending, timeout=_SECONDS_BETWEEN_LOOKS if context.cancel else None
            )
    finally:
        if pending:
            # Or the first calls to be cancelled would hand their turns to others, which would be paid for.
            pool.halt("The run was interrupted.")
            for task in pending:
                task.cancel()


def _has_programs_to_test(run: Run) -> bool:
    return any(run.cases[key[0]].case.coding and key not in run.programs for key in run.unfinished())


def _first_message(error: BaseException) -> str:
    return _first_message(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else str(error)
