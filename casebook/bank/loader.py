"""Reading a bank, wherever it is kept."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from casebook.bank.bank import Bank
from casebook.bank.case_collector import CaseCollector, Languages
from casebook.bank.header_map import HeaderMap
from casebook.bank.repeats import said_once
from casebook.bank.sheet_reader import SheetReader
from casebook.bank.variables import with_variables
from casebook.errors import CasebookError
from casebook.sheets.protocol import Spreadsheet


def read_bank(
    source: Spreadsheet | Path,
    *,
    root: Path,
    tabs: Sequence[str] = (),
    mapping: Mapping[str, str] = {},
    languages: Languages | None = None,
    was_metadata: Callable[[str | None], bool] = lambda name: False,
    named: Sequence[str] = (),
    categories: Mapping[str, str] = {},
) -> Bank:
    """Read a spreadsheet, or the JSON bank at a path, in the workspace `root`.

    Problems in the rows are all listed in `errors`. A file that cannot be read at all, or a tab or
    column in `tabs` or `mapping` that does not exist, raises `CasebookError`.
    `was_metadata` is that of `HeaderMap`, and `named` holds the headers that the workspace's apps name.
    `categories` are the team's own, each with its Bloom category.
    """
    with suppress(MemoryError):  # leaving the block frees what was read, so that there is room to say so
        return _read(source, root, tabs, HeaderMap(mapping, was_metadata), languages, named, categories)
    raise CasebookError(
        f"{source.name} is too large for the memory that is free. Split it into several banks."
    )


def _read(
    source: Spreadsheet | Path,
    root: Path,
    tabs: Sequence[str],
    meanings: HeaderMap,
    languages: Languages | None,
    named: Sequence[str],
    categories: Mapping[str, str],
) -> Bank:
    bank = Bank(source.name)
    collector = CaseCollector(bank, root, languages, named)
    if isinstance(source, Path):
        from casebook.bank.json_reader import read_json_bank

        read_json_bank(source, collector)
    else:
        SheetReader(source, collector, meanings, categories).read(tabs)
        for name in named:
            with suppress(CasebookError):  # it is said when that app is run
                bank.cases = with_variables(bank, bank.cases, [name], "")
    bank.errors, bank.warnings = said_once(bank.errors), said_once(bank.warnings)
    if not bank.errors and not any(case.enabled for case in bank.cases):
        bank.errors.append(f"{bank.name} has nothing to run. {_how_to_start(bank)}")
    return bank


def _how_to_start(bank: Bank) -> str:
    if bank.cases:
        return "Every case is disabled. Write yes under enabled for at least one."
    if bank.drafts:
        return "Every case is a draft. Give at least one an expected answer, a rule or tests."
    if bank.name.lower().endswith(".json"):
        return "Add a case to its list; cases/case.schema.json shows how one is written."
    return 'Put the headers "question" and "expected" on a visible tab, with a case under them.'
