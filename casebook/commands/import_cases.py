"""`import`: another tool's cases as rows."""

from collections.abc import Mapping
from datetime import date
from functools import partial

from msgspec.structs import replace

from casebook.bank.importers.detect import importer_for
from casebook.bank.writer.destination import Added
from casebook.commands.imported_apps import add_apps
from casebook.commands.new_rows import open_destination
from casebook.context import Context, Location, user_path
from casebook.errors import CasebookError
from casebook.options import SCENARIOS, check_options
from casebook.text import excerpt


def import_cases(
    context: Context,
    source: Location,
    *,
    format: str | None,
    since: date | None,
    until: date | None,
    clone: Location | None,
    limit: int | None,
    tab: str | None,
    map: Mapping[str, str] | None,
    dry_run: bool,
    scenario: str | None = None,
) -> Added:
    from casebook.attachments import incoming, paths
    from casebook.bank.importers.source import ImportRequest

    if not context.has_bank:
        raise CasebookError("Name the bank that gets the cases, as in --into bank.xlsx.")
    if since and until and since > until:
        raise CasebookError(f"--since {since} is after --until {until}. Swap them.")
    check_options({"limit": limit})
    name, importer = importer_for(user_path(source), format, mapped=bool(map))
    if scenario and scenario not in SCENARIOS:
        raise CasebookError(f'--scenario is "{scenario}". Choose from {", ".join(SCENARIOS)}.')
    if scenario and name != "livecodebench":
        raise CasebookError(f"--scenario is for LiveCodeBench, and {source} is read as {name}. Leave it out.")
    destination = open_destination(context, tab, map)
    request = ImportRequest(
        user_path(source),
        context.root,
        since,
        until,
        user_path(clone) if clone else None,
        limit,
        dry_run,
        mapping=map or {},
        scenario=scenario,
        bank_headers=tuple(header for table in destination.bank.tables for header in table.headers),
    )
    try:
        imported = request.select(importer.read(request))
        beside = partial(paths.read, request.source.parent, bank_name=request.source.name)
        imported.cases = [incoming.checked(case, beside, imported.left_out) for case in imported.cases]
        plan = destination.plan(imported.cases)
        refused = set(plan.refused)
        kept = [case for case in imported.cases if case.id not in refused]
        with request.staging.placed(context.root, [] if dry_run else kept):
            added = destination.write(plan, dry_run=dry_run)
    finally:
        request.staging.discard()
    if pictured := [case.id for case in plan.cases if case.coding and case.attachments]:
        context.notify(
            f"The figures of these problems are attached to their rows: {excerpt(', '.join(pictured))}. "
            "They need a model that takes pictures, and rule out agent mode. "
            "To do without, clear the attachments cell."
        )
    apps, lost = add_apps(context, imported.apps, dry_run) if imported.apps else ([], [])
    return replace(added, format=name, apps=apps, left_out=imported.left_out + added.left_out + lost)
