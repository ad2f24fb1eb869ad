"""What the commands that add to a bank share: where the rows go, and a model that drafts them."""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from casebook.bank.bank import Bank
from casebook.bank.loader import read_bank
from casebook.bank.writer.destination import Destination
from casebook.cases.case import Case
from casebook.context import Context
from casebook.errors import CasebookError, CostCapReached, Fault
from casebook.options import DraftOptions, RunOptions, check_options
from casebook.planning.option_precedence import resolve
from casebook.sheets.locations import is_url
from casebook.text import excerpt

if TYPE_CHECKING:
    from casebook.models.model import Model


def open_destination(context: Context, tab: str | None, mapping: Mapping[str, str] | None) -> Destination:
    """Every tab is read, whichever gets the rows, since an id or a question may be on another."""
    if not is_url(context.location) and not os.path.lexists(context.location):
        return destination_for(context, None, tab)
    named, mapping = context.layout(check_options({"tab": tab, "map": mapping}))
    source, tab = context.source(), next(iter(named), None)
    bank = read_bank(source, root=context.root, mapping=mapping, categories=context.settings.categories)
    tabs = [table.grid.name for table in bank.tables]
    if tab and tab not in tabs and not context.is_json:  # a hidden tab is read only by name
        bank = read_bank(
            source,
            root=context.root,
            tabs=[*tabs, tab],
            mapping=mapping,
            categories=context.settings.categories,
        )
    return destination_for(context, bank, tab)


def destination_for(context: Context, bank: Bank | None, tab: str | None = None) -> Destination:
    sheet = None if context.is_json else context.spreadsheet()
    return Destination(
        context.location, sheet, bank, tab, context.root / ".casebook" / "backups", context.root
    )


class Job(NamedTuple):
    """One thing for a model to draft, and what a message calls it."""

    name: str
    draft: Callable[["Model"], Awaitable[list[Case]]]


def jobs_for(cases: Sequence[Case], draft: Callable[[Case, "Model"], Awaitable[list[Case]]]) -> list[Job]:
    return [Job(case.id or excerpt(case.user_input, 40), partial(draft, case)) for case in cases]


def draft_each(
    context: Context, model: str, jobs: Sequence[Job], flags: RunOptions, *, some_done: bool = False
) -> tuple[list[Case], list[str]]:
    """The model's drafts, and a line for each job that met a fault.

    It is an error if every job did, unless `some_done` says that an earlier command did others.
    """
    import asyncio

    from casebook.event_loop import wait_for
    from casebook.models.pool import ModelPool

    if jobs and is_url(context.location) and not (sheet := context.spreadsheet()).writable:
        raise CasebookError(
            f"casebook can only read {sheet.name}, so nothing was drafted. Name a workbook to take the rows."
        )
    limits = resolve(context.settings, flags, group=DraftOptions)
    spec = context.model_spec(model, flags.get("api_base"), flags.get("api_key_env"))

    async def attempt(writer: "Model", job: Job) -> list[Case] | Fault:
        try:
            return await job.draft(writer)
        except CostCapReached:  # its own advice is for a run
            return Fault(f"The next call could pass the cap of ${limits['max_cost']:g}. Raise --max-cost.")
        except Fault as fault:
            return fault

    async def attempt_all() -> list[list[Case] | Fault]:
        async with ModelPool(limits["concurrency"], limits["timeout"], limits.get("max_cost")) as pool:
            writer = pool.open(spec)
            return await asyncio.gather(*(attempt(writer, job) for job in jobs))

    outcomes = wait_for(attempt_all())
    drafted = [case for outcome in outcomes if isinstance(outcome, list) for case in outcome]
    failed = [(job, fault) for job, fault in zip(jobs, outcomes, strict=True) if isinstance(fault, Fault)]
    if failed and len(failed) == len(jobs) and not some_done:
        raise CasebookError(f"Nothing was added. {failed[0][1]}")
    return drafted, [f"{job.name}: not drafted. {fault}" for job, fault in failed]
