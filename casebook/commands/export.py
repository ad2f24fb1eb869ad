"""`export`: cases or results in another format."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from casebook.bank.bank import Bank
from casebook.cases.case import Case
from casebook.context import Context, Location
from casebook.errors import CasebookError
from casebook.exit_codes import CommandResult
from casebook.files import replacing
from casebook.options import ExportOptions, RunOptions, flag, one_version, only, options_of
from casebook.planning.coding_terms import template_for, with_limits
from casebook.planning.option_precedence import resolve
from casebook.planning.run_plan import bank_for, chosen_cases
from casebook.planning.selection import select_cases
from casebook.planning.targets import prompt_text_for
from casebook.prompts import Message
from casebook.reports.exports import predictions
from casebook.reports.exports.tables import write_table
from casebook.reports.reporter import Reporter
from casebook.reports.results import Report
from casebook.runner.prompt_builder import prompt_for
from casebook.targets.spec import TargetSpec
from casebook.text import suggestion

CASE_FORMATS = ("prompts", "promptfoo", "inspect", "worktrees")
RESULT_FORMATS = ("csv", "jsonl", "xlsx", *predictions.FORMATS)
JUDGE_REQUESTS = "judge-requests"


class ExportResult(CommandResult):
    format: str
    path: str
    records: int
    left_out: list[str] = msgspec.field(default_factory=list)


def export(
    context: Context, format: str, out: Location, run: int | str | None, flags: RunOptions
) -> ExportResult:
    if format not in (known := (*CASE_FORMATS, *RESULT_FORMATS, JUDGE_REQUESTS)):
        raise CasebookError(
            f'There is no format "{format}".{suggestion(format, known)} Use {", ".join(known)}.'
        )
    _warn_of_unused(context, format, {"run": run, **flags})
    if format == JUDGE_REQUESTS:
        return _export_judge_requests(context, context.output_path(out), run)
    if format in RESULT_FORMATS:
        return _export_results(
            context, format, context.output_path(out, workbook=format == "xlsx"), run, flags
        )
    options = resolve(context.settings, only(flags, ExportOptions), group=ExportOptions)
    if format == "worktrees":
        from casebook.commands.export_work_trees import write_work_trees

        return ExportResult(format, os.path.expanduser(out), write_work_trees(context, out, options))
    path = context.output_path(out)
    bank, files = bank_for(context, options)
    cases = chosen_cases(context, context.accept(bank).cases, options)
    if format == "prompts":
        from casebook.bank.exporters.portable import unasked_parts

        cases = with_limits(context, cases, options, files)
        text = prompt_text_for(bank, one_version(options))
        template = template_for(context, cases, options, files)
        _write_lines(path, _prompts(context.root / files, cases, text, template))
        return ExportResult(format, str(path), len(cases), list(unasked_parts(cases)))
    from casebook.bank.exporters.inspect import write_inspect
    from casebook.bank.exporters.promptfoo import write_promptfoo

    left_out = [f"The Prompts tab was left out: {', '.join(bank.prompts)}."] if bank.prompts else []
    if format == "inspect":
        written, lost = write_inspect(cases, path)
    else:
        cases, apps = _with_apps(context, bank, cases, left_out)
        written, lost = write_promptfoo(cases, path, apps)
    return ExportResult(format, str(path), written, left_out + lost)


def _with_apps(
    context: Context, bank: Bank, cases: list[Case], left_out: list[str]
) -> tuple[list[Case], dict[str, dict[str, Any]]]:
    """The apps that promptfoo can call, and the cases with the cells that those name."""
    from casebook.bank.exporters.promptfoo_providers import why_not_portable
    from casebook.bank.variables import with_variables

    apps = {}
    for name, table in context.settings.apps.items():
        from casebook.targets.apps.table import check_table

        try:
            columns = check_table(name, table).columns
            if cause := why_not_portable(table):
                raise CasebookError(f"In promptfoo, {cause}.")
            cases, apps[name] = with_variables(bank, cases, columns, f"[apps.{name}]"), table
        except CasebookError as error:
            left_out.append(f"The app {name} was left out. {error}")
    return cases, apps


def _warn_of_unused(context: Context, format: str, given: Mapping[str, object]) -> None:
    unused = ["prompt_version", "frozen"] if format in RESULT_FORMATS else ["run"]
    if format == JUDGE_REQUESTS:
        unused = list(options_of(ExportOptions))
    for name in unused + ["prompt_version"] * (format in ("promptfoo", "inspect")):
        if given.get(name) is not None:
            context.notify(f"{flag(name)} does nothing for the format {format}.")


def _prompts(files: Path, cases: Sequence[Case], text: str, template: str) -> Iterable[object]:
    for case in cases:
        prompt = prompt_for(case, prompt_text=text, template=template, files=files)
        yield {"id": case.id, "messages": [_exported(message) for message in prompt.messages]}


def _exported(message: Message) -> object:
    """With attachments, the content is OpenAI's list of parts."""
    if not message.media:
        return message
    from casebook.models.routes.chat_format import chat_message

    return chat_message(message, "openai")


def _export_judge_requests(context: Context, path: Path, run: int | str | None) -> ExportResult:
    from casebook.commands.verdicts import refuse_while_open, require_external, runs_named, waiting_requests

    chosen = runs_named(context.history.summaries(), run)
    require_external(chosen)
    refuse_while_open(context)
    requests = waiting_requests([context.history.load(summary.number) for summary in chosen])
    _write_lines(
        path,
        (
            {"id": each.id, "messages": list(map(_exported, each.prompt(context.root).messages))}
            for each in requests
        ),
    )
    return ExportResult(JUDGE_REQUESTS, str(path), len(requests))


def _export_results(
    context: Context, format: str, path: Path, run: int | str | None, options: RunOptions
) -> ExportResult:
    reporter = Reporter(context.history)
    summary = reporter.find(run)
    recorded = reporter.load(summary)
    cases = [snapshot.case for snapshot in recorded.cases.values()]
    model = context.described(summary.header.model)
    models: list[TargetSpec] = [model if model.cutoff else summary.header.answering.target]
    chosen = {case.id for case in select_cases(cases, options, context.settings.suites, models)}
    if format not in predictions.FORMATS:
        rows = [row for row in Report([reporter.report(summary)]).rows() if row["id"] in chosen]
        return ExportResult(format, str(path), write_table(format, path, rows))
    summary = replace(summary, outcomes=[each for each in summary.outcomes if each.id in chosen])
    found = predictions.predictions(format, recorded, summary, context.root)
    _write_predictions(path, found.records, lines=format == "swebench" and path.suffix != ".json")
    return ExportResult(format, str(path), len(found.records), found.left_out)


def _write_predictions(path: Path, records: Sequence[object], *, lines: bool) -> None:
    """In ASCII, since their readers open a file in whatever encoding the system prefers."""
    texts = map(json.dumps, records) if lines else [json.dumps(records, indent=2)]
    with replacing(path) as stream:
        stream.writelines(f"{text}\n".encode() for text in texts)


def _write_lines(path: Path, records: Iterable[object]) -> None:
    with replacing(path) as stream:
        for record in records:
            stream.write(msgspec.json.encode(record) + b"\n")
