"""`export`: cases or results in another format."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Unpack

import msgspec
from msgspec import Struct

from casebook.bank.contents import Bank
from casebook.cases.case import Case
from casebook.errors import CasebookError
from casebook.files import replacing
from casebook.reports.results import Report
from casebook.runner.prompting import prompt_for
from casebook.runner.selection import select_cases
from casebook.settings import RunOptions, names
from casebook.sheets.delimited import write_rows
from casebook.workspace import reading
from casebook.workspace.home import Home, Location
from casebook.workspace.planning import merged_options, prompt_text_for, template_for

CASE_FORMATS = ("prompts", "promptfoo", "inspect")
RESULT_FORMATS = ("csv", "jsonl")


class Exported(Struct):
    format: str
    path: str
    records: int
    left_out: list[str] = []


def export(
    home: Home, format: str, out: Location, run: int | str | None = None, **options: Unpack[RunOptions]
) -> Exported:
    """Write cases, chosen as for `run`, or one run's results."""
    path = home.output_path(out)
    if format in RESULT_FORMATS:
        return Exported(format, str(path), _write_results(format, path, reading.report(home, run)))
    if format not in CASE_FORMATS:
        raise CasebookError(f'There is no format "{format}". Use {", ".join(CASE_FORMATS + RESULT_FORMATS)}.')
    merged = merged_options(home, options)
    bank = home.accept(home.read_bank(names(merged.get("tab")), merged.get("map")))
    models = [home.described(name) for name in names(merged.get("model"))]
    cases = select_cases(bank.cases, merged, home.settings.suites, models)
    if format == "prompts":
        _write_lines(path, _prompts(home, bank, cases, merged.get("prompt_version")))
        return Exported(format, str(path), len(cases))
    from casebook.bank.exporters.inspect import write_inspect
    from casebook.bank.exporters.promptfoo import write_promptfoo

    left_out = (write_inspect if format == "inspect" else write_promptfoo)(cases, path)
    return Exported(format, str(path), len(cases), left_out)


def _prompts(home: Home, bank: Bank, cases: Sequence[Case], version: str | None) -> Iterable[object]:
    text, template = prompt_text_for(bank, version), template_for(home.root, cases)
    for case in cases:
        prompt = prompt_for(case, prompt_text=text, template=template, files=home.root)
        yield {"id": case.id, "messages": prompt.messages}


def _write_results(format: str, path: Path, report: Report) -> int:
    rows = report.rows()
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
