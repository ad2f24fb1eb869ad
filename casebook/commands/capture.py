"""`capture`: saved conversations as rows."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from casebook.bank.writer.destination import Added
from casebook.bank.writer.new_cases import split_new
from casebook.cases.case import Case
from casebook.commands.new_rows import draft_each, open_destination
from casebook.context import Context, Location, user_path
from casebook.options import Names, RunOptions, names
from casebook.text import storable

if TYPE_CHECKING:
    from casebook.models.model import Model


def capture(
    context: Context,
    source: Location | bytes,
    flags: RunOptions,
    *,
    wanted: str,
    title: Names | None,
    turn: int | None,
    domain: str | None,
    tag: Names | None,
    model: str | None,
    tab: str | None,
    map: Mapping[str, str] | None,
    dry_run: bool,
) -> Added:
    from casebook.attachments.incoming import checked
    from casebook.bank.capture.chat import cases_in, losses_in
    from casebook.bank.capture.saved_files import SCREENSHOT_QUESTIONS, saved_file
    from casebook.bank.capture.sources import find_chats
    from casebook.bank.headers import is_chinese
    from casebook.bank.model_drafts import draft_rules

    source = source if isinstance(source, bytes) else user_path(source)
    found = find_chats(source, tuple(names(title)))
    if wanted and len(found.chats) == 1:  # said of this very conversation, so it beats the file's own line
        found.chats[0].wanted = dict.fromkeys(list(found.chats[0].wanted)[-1:], storable(wanted))
    labels = {"domain": domain and storable(domain), "tags": tuple(storable(each) for each in names(tag))}
    cases = []
    for chat in found.chats:
        own = cases_in(chat, storable(wanted), turn)
        found.left_out += losses_in(chat, own)
        cases += [
            checked(replace(case, **labels), partial(saved_file, source), found.left_out) for case in own
        ]
    destination = open_destination(context, tab, map)
    if cases[0].user_input == SCREENSHOT_QUESTIONS["en"] and (
        destination.bank.language == "zh" or is_chinese(wanted)
    ):
        cases[0] = replace(cases[0], user_input=SCREENSHOT_QUESTIONS["zh"])
    faults: list[str] = []
    if model:
        new, held = split_new(destination.bank, cases)
        known = list(dict.fromkeys(case.domain for case in destination.bank.cases if case.domain))[:50]

        async def draft(writer: "Model", case: Case) -> list[Case]:
            return [await draft_rules(writer, case, known)]

        drafted, faults = draft_each(context, model, new, draft, flags)
        cases = [case for case, _ in held] + drafted
    added = destination.write(destination.plan(cases), dry_run=dry_run)
    return replace(added, left_out=found.left_out + faults + added.left_out, incomplete=bool(faults))
