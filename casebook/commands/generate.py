"""`generate`: a stronger model's variants of cases."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from msgspec.structs import replace

from casebook.bank.writer.destination import Added
from casebook.cases.case import Case
from casebook.commands.new_rows import draft_each, jobs_for, open_destination
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.options import RunOptions, check_options, names
from casebook.planning.selection import select_cases
from casebook.text import counted, storable

if TYPE_CHECKING:
    from casebook.models.model import Model


def generate(
    context: Context,
    flags: RunOptions,
    *,
    model: str,
    count: int,
    tab: str | None,
    map: Mapping[str, str] | None,
    dry_run: bool,
) -> Added:
    from casebook.bank.model_drafts import draft_variants

    if count < 1:
        raise CasebookError("--count must be at least 1.")
    bank = context.accept(context.read_bank(check_options({"tab": tab, "map": map})))
    selection = flags | RunOptions(limit=len(bank.cases))  # --limit counts parents
    chosen = select_cases(bank.cases, selection, context.settings.suites)
    # A variant of a variant drifts from the real failure, so it has to be asked for by id.
    parents = [each for each in chosen if not each.coding and ("case" in flags or not each.synthetic)][
        : flags.get("limit")
    ]
    if not parents:
        raise CasebookError("Every chosen case is a coding case or a variant. Choose another with --case.")
    left_out = [
        f"{each.id}: left out, because a variant would need new tests." for each in chosen if each.coding
    ]
    own_tab = next((table.grid.name for table in bank.tables if parents[0].id in table.ids.values()), None)
    destination = open_destination(context, tab or own_tab, map)
    variants: dict[str | None, list[Case]] = {parent.id: [] for parent in parents}
    for each in destination.bank.cases + destination.bank.drafts:
        variants.get(each.parent, []).append(each)
    warnings = _writer_under_test(context, model)

    async def draft(parent: Case, writer: "Model") -> list[Case]:
        existing = variants[parent.id]
        drafts = await draft_variants(writer, parent, count - len(existing), existing, context.root)
        if len(existing) + len(drafts) < count:
            left_out.append(f"{parent.id}: the model gave only {counted(len(drafts), 'new variant')}.")
        ids = (f"{parent.id}-v{number}" for number in range(1, count + len(destination.bank.places)))
        free = (name for name in ids if name not in destination.bank.places)
        return [replace(each, id=next(free), metadata={"written_by": storable(model)}) for each in drafts]

    lacking = [parent for parent in parents if len(variants[parent.id]) < count]
    drafted, faults = draft_each(context, model, jobs_for(lacking, draft), flags)
    added = destination.write(destination.plan(drafted), dry_run=dry_run)
    held = [each.id for parent in parents for each in variants[parent.id]]
    return replace(
        added,
        already=list(dict.fromkeys(held + added.already)),
        left_out=left_out + faults + added.left_out,
        warnings=warnings,
        incomplete=bool(faults),
    )


def _writer_under_test(context: Context, writer: str) -> list[str]:
    def bare(model: str) -> str:
        return model.rpartition("/")[2].casefold()

    tested = [context.described(name).model for name in names(context.settings.run.get("model"))]
    tested += [summary.header.answering.target.model for summary in context.history.summaries()]
    if bare(context.described(writer).model) not in {bare(model) for model in tested}:
        return []
    warning = (
        f"{writer} is also a model under test, and a model does better on questions that it wrote. "
        "Have a stronger model write them."
    )
    context.notify(warning)
    return [warning]
