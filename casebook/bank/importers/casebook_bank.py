"""Another casebook bank: its JSON, or any spreadsheet with a question column."""

import filecmp
import os
import shutil
from pathlib import Path

from msgspec.structs import astuple, replace

from casebook.bank.bank import Bank
from casebook.bank.headers import VARIABLE, column_of, squeezed
from casebook.bank.importers.records import read_records
from casebook.bank.importers.source import PROBLEMS, Imported, ImportRequest, Preview
from casebook.bank.loader import read_bank
from casebook.bank.variables import with_variables
from casebook.cases.attachment import NewAttachment
from casebook.cases.case import Case, Rule
from casebook.errors import CasebookError
from casebook.files import inside
from casebook.sheets.locations import (
    DELIMITED_SUFFIXES,
    READ_ONLY_SUFFIXES,
    WORKBOOK_SUFFIXES,
    open_spreadsheet,
)
from casebook.text import excerpt

_SPREADSHEETS = WORKBOOK_SUFFIXES + READ_ONLY_SUFFIXES
_NOTHING_TO_RUN = "nothing to run"
_OWN_FOLDERS = ("cases", "runs", "frozen", PROBLEMS)


def recognises(preview: Preview) -> bool:
    suffix = preview.path.suffix.lower()
    if suffix in DELIMITED_SUFFIXES:
        return "user_input" in map(column_of, preview.keys)
    if suffix == ".json" and "input" in preview.keys:
        return isinstance(next(read_records(preview.path)).fields["input"], dict)
    return suffix in _SPREADSHEETS or (suffix == ".json" and "cases" in preview.keys)


def read(request: ImportRequest) -> Imported:
    path = request.source
    root = _workspace_of(path)
    is_sheet = path.suffix.lower() in _SPREADSHEETS + DELIMITED_SUFFIXES
    bank = read_bank(open_spreadsheet(str(path)) if is_sheet else path, root=root, mapping=request.mapping)
    # Drafts and disabled cases cannot be run, but they can be moved.
    harmless = [_NOTHING_TO_RUN, *_meant_for_the_bank(request)]
    if errors := [error for error in bank.errors if not any(words in error for words in harmless)]:
        raise CasebookError(*errors)
    order = {case_id: position for position, case_id in enumerate(bank.places)}
    derived = {case_id for table in bank.tables for case_id in table.derived}
    cases = sorted(bank.cases + bank.drafts, key=lambda case: order[case.id])
    # Such a cell is in its case only if the row names it, though an app may want it for every row.
    variables = [table.headers[at].strip() for table in bank.tables for at in table.columns.get(VARIABLE, ())]
    cases = with_variables(bank, cases, variables, bank.name)
    cases = [replace(case, id="") if case.id in derived else case for case in cases]
    imported = Imported([_moved(_with_bytes(case, bank), root, request) for case in cases])
    if bank.imported_history:
        imported.left_out.append(
            f"{bank.name}: execution_history and reviews stay with the bank that ran them."
        )
    if bank.prompts:
        imported.left_out.append(f"{bank.name}: the Prompts tab was left out. Copy it over yourself.")
    if any(rule.source for case in cases for rule in case.rules) and root != request.root.resolve():
        imported.left_out.append(f"{bank.name}: shared rules were left out. Copy their files from rubrics/.")
    imported.left_out += [warning for warnings in bank.unread.values() for warning in _brief(warnings)]
    return imported


def _meant_for_the_bank(request: ImportRequest) -> list[str]:
    """The words in which the source would miss each mapped header that the bank has."""
    held = set(map(squeezed, request.bank_headers))
    return [f'has no header "{excerpt(header)}"' for header in request.mapping if squeezed(header) in held]


def _brief(warnings: list[str]) -> list[str]:
    return [
        f"{warning.partition(', but ')[0].partition('. ')[0]}. It is kept, and not graded."
        for warning in warnings
    ]


def _workspace_of(path: Path) -> Path:
    folder = path.resolve().parent
    marked = (each for each in (folder, *folder.parents) if (each / "casebook.toml").is_file())
    return next(marked, folder.parent if folder.name == "cases" else folder)


def _with_bytes(case: Case, bank: Bank) -> Case:
    read = bank.attachment_sources
    attachments = (
        replace(NewAttachment(*astuple(each)), data=read[each.sha256]()) for each in case.attachments
    )
    return replace(case, attachments=tuple(attachments))


def _moved(case: Case, root: Path, request: ImportRequest) -> Case:
    """The case with its own rules alone, and with copies of what it needs from another workspace."""

    def own(rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
        return tuple(_with_schema(rule, root, request) for rule in rules if rule.source is None)

    case = replace(case, must_include=own(case.must_include), must_not_include=own(case.must_not_include))
    if not case.coding or not case.coding.problem or root == request.root.resolve():
        return case
    source = (root / case.coding.problem).resolve()
    inner = source.relative_to(root).as_posix().removeprefix(f"{PROBLEMS}/")
    folder = f"{PROBLEMS}/{inner if source.is_dir() else inner.removesuffix(source.suffix)}"
    if folder not in request.staging.staged():
        staged = request.staging.folder(folder)
        if source.is_dir():
            shutil.copytree(source, staged, symlinks=True, dirs_exist_ok=True)
        else:
            shutil.copy(source, staged)
    problem = folder if source.is_dir() else f"{folder}/{source.name}"
    return replace(case, coding=replace(case.coding, problem=problem))


def _with_schema(rule: Rule, root: Path, request: ImportRequest) -> Rule:
    """Its schema's file is copied. Where that would do harm, the schema is written into the rule."""
    name = rule.argument
    if rule.kind != "json_schema" or name.startswith("{") or root == request.root.resolve():
        return rule
    source, target, parts = root / name, inside(request.root, name), Path(name).parts
    # The name comes from someone else's bank, so it may not make a file that casebook or a tool acts on.
    is_harmless = name.endswith(".json") and parts[0].lower() not in _OWN_FOLDERS
    if target and is_harmless and not any(part.startswith(".") for part in parts):
        if not os.path.lexists(target):
            request.staging.schemas[name] = source
            return rule
        if target.is_file() and filecmp.cmp(source, target, shallow=False):
            return rule
    return replace(rule, text=rule.text.rstrip().removesuffix(name) + rule.schema)
