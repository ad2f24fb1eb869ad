"""What the commands that add to a bank share: where the rows go, and a model that drafts them."""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from casebook.bank.bank import Bank
from casebook.bank.loader import read_bank
from casebook.bank.writer.destination import Destination
from casebook.cases.case import Case
from casebook.context import Context
from casebook.errors import CasebookError, Fault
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


def draft_each(
    context: Context,
    model: str,
    cases: Sequence[Case],
    draft: Callable[["Model", Case], Awaitable[list[Case]]],
    flags: RunOptions,
) -> tuple[list[Case], list[str]]:
    """The model's drafts, and a line for each case that got none. It is an error if no case got any."""
    import asyncio

    from casebook.event_loop import wait_for
    from casebook.models.pool import ModelPool

    limits = resolve(context.settings, flags, group=DraftOptions)
    spec = context.model_spec(model, flags.get("api_base"), flags.get("api_key_env"))

    async def attempt(writer: "Model", case: Case) -> list[Case] | Fault:
        try:
            return await draft(writer, case)
        except Fault as fault:
            return fault

    async def attempt_all() -> list[list[Case] | Fault]:
        async with ModelPool(limits["concurrency"], limits["timeout"], limits.get("max_cost")) as pool:
            writer = pool.open(spec)
            return await asyncio.gather(*(attempt(writer, case) for case in cases))

    outcomes = wait_for(attempt_all())
    drafted = [case for outcome in outcomes if isinstance(outcome, list) for case in outcome]
    failed = [(case, fault) for case, fault in zip(cases, outcomes, strict=True) if isinstance(fault, Fault)]
    if failed and not drafted:
        raise CasebookError(f"Nothing was added. {failed[0][1]}")
    return drafted, [
        f"{case.id or excerpt(case.user_input, 40)}: not drafted. {fault}" for case, fault in failed
    ]
