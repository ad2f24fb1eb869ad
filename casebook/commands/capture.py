"""Adding to a bank: saved conversations, other tools' cases, drafted variants, and ids."""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from msgspec import Struct
from msgspec.structs import replace

from casebook.bank.bank import Bank
from casebook.bank.loader import read_bank
from casebook.bank.writer.destination import Added, Destination
from casebook.bank.writer.new_cases import split_new
from casebook.cases.case import Case
from casebook.context import Context, Location
from casebook.errors import CasebookError, Fault
from casebook.settings import Names, check_options, names
from casebook.sheets.locations import is_url
from casebook.text import counted, excerpt, storable

if TYPE_CHECKING:
    from casebook.models.model import Model

_CONCURRENCY, _TIMEOUT = 8, 600


class ModelOptions(TypedDict, total=False):
    """How to reach the model that drafts, as for `run`."""

    api_base: str | None
    api_key_env: str | None
    concurrency: int | None
    timeout: float | None
    max_cost: float | None


class IdsToWrite(Struct):
    bank: str
    ids: dict[str, str]  # each id's place
    dry_run: bool = True


def capture(
    context: Context,
    source: Location | bytes,
    *,
    wanted: str = "",
    title: Names | None = None,
    turn: int | None = None,
    domain: str | None = None,
    tag: Names | None = None,
    model: str | None = None,
    tab: str | None = None,
    map: Mapping[str, str] | None = None,
    dry_run: bool = False,
    **options: Unpack[ModelOptions],
) -> Added:
    """Add a row for each conversation in a file or a folder, or in `source` itself if that is bytes."""
    from casebook.bank.capture.chat import cases_in, losses_in
    from casebook.bank.capture.sources import find_chats
    from casebook.bank.model_drafts import draft_rules

    found = find_chats(source if isinstance(source, bytes) else _path(source), tuple(names(title)))
    if wanted and len(found.chats) == 1:  # said of this very conversation, so it beats the file's own line
        found.chats[0].wanted = dict.fromkeys(list(found.chats[0].wanted)[-1:], storable(wanted))
    labels = {"domain": domain and storable(domain), "tags": tuple(storable(each) for each in names(tag))}
    cases = [
        replace(case, **labels) for chat in found.chats for case in cases_in(chat, storable(wanted), turn)
    ]
    found.left_out += [loss for chat in found.chats for loss in losses_in(chat)]
    destination = _destination(context, tab, map)
    faults: list[str] = []
    if model:
        new, held = split_new(destination.bank, cases)
        known = list(dict.fromkeys(case.domain for case in destination.bank.cases if case.domain))[:50]

        async def draft(writer: "Model", case: Case) -> list[Case]:
            return [await draft_rules(writer, case, known)]

        drafted, faults = _drafted(context, model, new, draft, options)
        cases = [case for case, _ in held] + drafted
    added = destination.write(destination.plan(cases), dry_run=dry_run)
    return replace(added, left_out=found.left_out + faults + added.left_out, incomplete=bool(faults))


def import_cases(
    context: Context,
    source: Location,
    *,
    format: str | None = None,
    since: date | None = None,
    until: date | None = None,
    clone: Location | None = None,
    limit: int | None = None,
    tab: str | None = None,
    map: Mapping[str, str] | None = None,
    dry_run: bool = False,
) -> Added:
    """Add the cases of another format, and make the bank if there is none."""
    from casebook.bank.importers.detect import importer_for
    from casebook.bank.importers.source import ImportRequest

    if since and until and since > until:
        raise CasebookError(f"--since {since} is after --until {until}. Swap them.")
    check_options({"limit": limit})
    name, importer = importer_for(_path(source), format, mapped=bool(map))
    destination = _destination(context, tab, map)
    request = ImportRequest(
        _path(source),
        context.root,
        since,
        until,
        _path(clone) if clone else None,
        limit,
        dry_run,
        mapping=map or {},
        bank_headers=tuple(header for table in destination.bank.tables for header in table.headers),
    )
    try:
        imported = request.select(importer.read(request))
        plan = destination.plan(imported.cases)
        refused = set(plan.refused)
        kept = [case for case in imported.cases if case.id not in refused]
        with request.staging.placed(context.root, [] if dry_run else kept):
            added = destination.write(plan, dry_run=dry_run)
    finally:
        request.staging.discard()
    return replace(added, format=name, left_out=imported.left_out + added.left_out)


def generate(
    context: Context,
    *,
    model: str,
    count: int = 3,
    case: Names | None = None,
    domain: Names | None = None,
    tag: Names | None = None,
    suite: str | None = None,
    limit: int | None = None,
    tab: str | None = None,
    map: Mapping[str, str] | None = None,
    dry_run: bool = False,
    **options: Unpack[ModelOptions],
) -> Added:
    """Have a model draft variants until each chosen case has `count` of them."""
    from casebook.bank.model_drafts import draft_variants
    from casebook.planning.selection import select_cases

    if count < 1:
        raise CasebookError("--count must be at least 1.")
    bank = context.accept(context.read_bank(names(tab), map))
    selection = check_options({"case": case, "domain": domain, "tag": tag, "suite": suite})
    chosen = select_cases(bank.cases, selection, context.settings.suites)
    # A variant of a variant drifts from the real failure, so it has to be asked for by id.
    parents = [each for each in chosen if not each.coding and (case or not each.synthetic)][:limit]
    if not parents:
        raise CasebookError("Every chosen case is a coding case or a variant. Choose another with --case.")
    left_out = [
        f"{each.id}: left out, because a variant would need new tests." for each in chosen if each.coding
    ]
    own_tab = next((table.grid.name for table in bank.tables if parents[0].id in table.ids.values()), None)
    destination = _destination(context, tab or own_tab, map)
    variants: dict[str | None, list[Case]] = {parent.id: [] for parent in parents}
    for each in destination.bank.cases + destination.bank.drafts:
        variants.get(each.parent, []).append(each)
    warnings = _writer_under_test(context, model)

    async def draft(writer: "Model", parent: Case) -> list[Case]:
        existing = variants[parent.id]
        drafts = await draft_variants(writer, parent, count - len(existing), existing)
        if len(existing) + len(drafts) < count:
            left_out.append(f"{parent.id}: the model gave only {counted(len(drafts), 'new variant')}.")
        ids = (f"{parent.id}-v{number}" for number in range(1, count + len(destination.bank.places)))
        free = (name for name in ids if name not in destination.bank.places)
        return [replace(each, id=next(free), metadata={"written_by": storable(model)}) for each in drafts]

    lacking = [parent for parent in parents if len(variants[parent.id]) < count]
    drafted, faults = _drafted(context, model, lacking, draft, options)
    added = destination.write(destination.plan(drafted), dry_run=dry_run)
    held = [each.id for parent in parents for each in variants[parent.id]]
    return replace(
        added,
        already=list(dict.fromkeys(held + added.already)),
        left_out=left_out + faults + added.left_out,
        warnings=warnings,
        incomplete=bool(faults),
    )


def write_ids(context: Context, *, tab: Names | None = None, map: Mapping[str, str] | None = None) -> int:
    """Write into the bank each id that only comes from its question. Returns how many."""
    bank = context.accept(context.read_bank(names(tab), map))
    return len(_destination_for(context, bank, None).pin_ids())


def ids_to_write(
    context: Context, *, tab: Names | None = None, map: Mapping[str, str] | None = None
) -> IdsToWrite:
    """The ids that `write_ids` would write. Nothing is changed."""
    bank = context.accept(context.read_bank(names(tab), map))
    ids = _destination_for(context, bank, None).pin_ids(dry_run=True)
    return IdsToWrite(bank.name, {case_id: bank.places[case_id] for case_id in ids})


def _path(location: Location) -> Path:
    return Path(os.path.expanduser(location))


def _destination(context: Context, tab: str | None, mapping: Mapping[str, str] | None) -> Destination:
    """Every tab is read, whichever gets the rows, since an id or a question may be on another."""
    if not is_url(context.location) and not os.path.lexists(context.location):
        return _destination_for(context, None, tab)
    source = Path(context.location) if context.is_json else context.spreadsheet()
    tab = tab or next(
        iter(names(context.settings.run.get("tab")) or names(getattr(source, "linked_tab", None))), None
    )
    mapping = {**context.settings.run.get("map", {}), **(mapping or {})}
    bank = read_bank(source, root=context.root, mapping=mapping)
    tabs = [table.grid.name for table in bank.tables]
    if tab and tab not in tabs and not context.is_json:  # a hidden tab is read only by name
        bank = read_bank(source, root=context.root, tabs=[*tabs, tab], mapping=mapping)
    return _destination_for(context, bank, tab)


def _destination_for(context: Context, bank: Bank | None, tab: str | None) -> Destination:
    sheet = None if context.is_json else context.spreadsheet()
    return Destination(context.location, sheet, bank, tab, context.root / ".casebook" / "backups")


def _writer_under_test(context: Context, writer: str) -> list[str]:
    def bare(model: str) -> str:
        return model.rpartition("/")[2].casefold()

    tested = [context.described(name).model for name in names(context.settings.run.get("model"))]
    tested += [summary.header.asking.model.model for summary in context.history.summaries()]
    if bare(context.described(writer).model) not in {bare(model) for model in tested}:
        return []
    warning = (
        f"{writer} is also a model under test, and a model does better on questions that it wrote. "
        "Have a stronger model write them."
    )
    context.notify(warning)
    return [warning]


def _drafted(
    context: Context,
    model: str,
    cases: Sequence[Case],
    draft: Callable[["Model", Case], Awaitable[list[Case]]],
    options: ModelOptions,
) -> tuple[list[Case], list[str]]:
    """The model's drafts, and a line for each case that got none. It is an error if no case got any."""
    import asyncio

    from casebook.event_loop import wait_for
    from casebook.models.pool import ModelPool

    if unknown := options.keys() - ModelOptions.__optional_keys__:
        raise CasebookError(f'The options: "{min(unknown)}" is not known.')
    limits = context.settings.run | check_options(options)
    spec = context.model_spec(model, options.get("api_base"), options.get("api_key_env"))

    async def attempt(writer: "Model", case: Case) -> list[Case] | Fault:
        try:
            return await draft(writer, case)
        except Fault as fault:
            return fault

    async def attempt_all() -> list[list[Case] | Fault]:
        concurrency, timeout = limits.get("concurrency", _CONCURRENCY), limits.get("timeout", _TIMEOUT)
        async with ModelPool(concurrency, timeout, limits.get("max_cost")) as pool:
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
