"""`export`: cases or results in another format."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Unpack

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from casebook.bank.bank import Bank
from casebook.cases.case import Case
from casebook.context import Context, Location
from casebook.errors import CasebookError
from casebook.files import replacing
from casebook.planning.run_plan import merged_options, prompt_text_for, template_for
from casebook.planning.selection import select_cases
from casebook.reports.exports import predictions
from casebook.reports.reporter import Reporter
from casebook.reports.results import Report
from casebook.runner.prompt_builder import prompt_for
from casebook.settings import RunOptions, check_options, names, suggestion
from casebook.sheets.csv_file import write_rows

CASE_FORMATS = ("prompts", "promptfoo", "inspect", "worktrees")
RESULT_FORMATS = ("csv", "jsonl", *predictions.FORMATS)


class ExportResult(Struct):
    format: str
    path: str
    records: int
    left_out: list[str] = []


def export(
    context: Context, format: str, out: Location, run: int | str | None = None, **options: Unpack[RunOptions]
) -> ExportResult:
    """Write cases or one run's results, chosen as for `run`."""
    if format not in (known := (*CASE_FORMATS, *RESULT_FORMATS)):
        raise CasebookError(
            f'There is no format "{format}".{suggestion(format, known)} Use {", ".join(known)}.'
        )
    if format == "worktrees":
        from casebook.commands.export_work_trees import write_work_trees

        return ExportResult(format, os.path.expanduser(out), write_work_trees(context, out, **options))
    path = context.output_path(out)
    if format in RESULT_FORMATS:
        return _export_results(context, format, path, run, check_options(options))
    merged = merged_options(context, options)
    bank = context.accept(context.read_bank(names(merged.get("tab")), merged.get("map")))
    models = [context.described(name) for name in names(merged.get("model"))]
    cases = select_cases(bank.cases, merged, context.settings.suites, models)
    if format == "prompts":
        _write_lines(path, _prompts(context, bank, cases, merged.get("prompt_version")))
        return ExportResult(format, str(path), len(cases))
    from casebook.bank.exporters.inspect import write_inspect
    from casebook.bank.exporters.promptfoo import write_promptfoo

    left_out = (write_inspect if format == "inspect" else write_promptfoo)(cases, path)
    return ExportResult(format, str(path), len(cases), left_out)


def _prompts(context: Context, bank: Bank, cases: Sequence[Case], version: str | None) -> Iterable[object]:
    text, template = prompt_text_for(bank, version), template_for(context.root, cases)
    for case in cases:
        prompt = prompt_for(case, prompt_text=text, template=template, files=context.root)
        yield {"id": case.id, "messages": prompt.messages}


def _export_results(
    context: Context, format: str, path: Path, run: int | str | None, options: RunOptions
) -> ExportResult:
    reporter = Reporter(context.history)
    summary = reporter.find(run)
    recorded = reporter.load(summary)
    cases = [snapshot.case for snapshot in recorded.cases.values()]
    model = context.described(summary.header.model)
    models = [model if model.cutoff else summary.header.asking.model]
    chosen = {case.id for case in select_cases(cases, options, context.settings.suites, models)}
    if format not in predictions.FORMATS:
        rows = [row for row in Report([reporter.report(summary)]).rows() if row["id"] in chosen]
        return ExportResult(format, str(path), _write_results(format, path, rows))
    summary = replace(summary, outcomes=[each for each in summary.outcomes if each.id in chosen])
    found = predictions.predictions(format, recorded, summary, context.root)
    _write_predictions(path, found.records, lines=format == "swebench" and path.suffix != ".json")
    return ExportResult(format, str(path), len(found.records), found.left_out)


def _write_predictions(path: Path, records: Sequence[object], *, lines: bool) -> None:
    """In ASCII, since their readers open a file in whatever encoding the system prefers."""
    texts = map(json.dumps, records) if lines else [json.dumps(records, indent=2)]
    with replacing(path) as stream:
        stream.writelines(f"{text}\n".encode() for text in texts)


def _write_results(format: str, path: Path, rows: Sequence[dict[str, object]]) -> int:
    if format == "jsonl":
        _write_lines(path, rows)
    else:
        cells = (
            [value if isinstance(value, str | int | float | None) else str(value) for value in row.values()]
            for row in rows
        )
        write_rows(path, [list(rows[0]), *cells])
    return len(rows)


def _write_lines(path: Path, records: Iterable[object]) -> None:
    with replacing(path) as stream:
        for record in records:
            stream.write(msgspec.json.encode(record) + b"\n")
