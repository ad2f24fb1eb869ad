"""`capture`: saved conversations as rows, and a model's drafts from documents."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from casebook.bank.writer.destination import Added
from casebook.bank.writer.new_cases import split_new
from casebook.cases.case import Case
from casebook.commands.new_rows import draft_each, jobs_for, open_destination
from casebook.context import Context, Location, user_path
from casebook.errors import CasebookError
from casebook.i18n import translate
from casebook.options import Names, RunOptions, names
from casebook.text import counted, storable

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
    read_as: str | None = None,
) -> Added:
    from casebook.attachments.incoming import checked
    from casebook.bank.capture.chat import cases_in, losses_in
    from casebook.bank.capture.saved_files import SCREENSHOT_QUESTION, saved_file
    from casebook.bank.capture.sources import find_sources
    from casebook.bank.headers import is_chinese
    from casebook.bank.model_drafts import draft_rules
    from casebook.commands.capture_documents import DocumentDrafts

    if read_as not in (None, "conversation", "document"):
        raise CasebookError('--as takes "conversation" or "document".')
    if read_as == "document" and (title or not model):
        raise CasebookError("--as document needs --model, to draft the cases, and takes no --title.")
    source = source if isinstance(source, bytes) else user_path(source)
    found = find_sources(source, tuple(names(title)), drafting=bool(model), read_as=read_as)
    if found.documents and (wanted or turn is not None):
        found.warnings.append("--wanted and --turn are for conversations, so the documents do not use them.")
    for warning in found.warnings:
        context.notify(warning)
    if wanted and len(found.chats) == 1:  # said of this very conversation, so it beats the file's own line
        found.chats[0].wanted = dict.fromkeys(list(found.chats[0].wanted)[-1:], storable(wanted))
    domain, tags = domain and storable(domain), tuple(storable(each) for each in names(tag))
    cases = []
    for chat in found.chats:
        own = cases_in(chat, storable(wanted), turn)
        found.left_out += losses_in(chat, own)
        cases += [
            checked(replace(case, domain=domain, tags=tags), partial(saved_file, source), found.left_out)
            for case in own
        ]
    destination = open_destination(context, tab, map)
    if (
        cases
        and cases[0].user_input == SCREENSHOT_QUESTION
        and (destination.bank.language == "zh" or is_chinese(wanted))
    ):
        cases[0] = replace(cases[0], user_input=translate(SCREENSHOT_QUESTION, "zh"))
    faults: list[str] = []
    already: list[str] = []
    if model:
        new, held = split_new(destination.bank, cases)
        known = list(dict.fromkeys(case.domain for case in destination.bank.cases if case.domain))[:50]

        async def draft(case: Case, writer: "Model") -> list[Case]:
            return [await draft_rules(writer, case, known)]

        documents = DocumentDrafts(context, found.documents, destination.bank, model, known)
        if len(documents.jobs) > 1:
            context.inform(
                f"Drafting from {counted(len(documents.jobs), 'part')}, with a call for each new one."
            )
        jobs, already = documents.jobs + jobs_for(new, draft), documents.already
        drafted, faults = draft_each(context, model, jobs, flags, some_done=bool(already))
        cases = [case for case, _ in held] + drafted
        cases += [
            replace(case, domain=domain or case.domain, tags=(*tags, *case.tags)) for case in documents.cases
        ]
        found.left_out += documents.left_out
    added = destination.write(destination.plan(cases), dry_run=dry_run)
    return replace(
        added,
        already=list(dict.fromkeys(already + added.already)),
        left_out=found.left_out + faults + added.left_out,
        warnings=found.warnings,
        incomplete=bool(faults),
    )
