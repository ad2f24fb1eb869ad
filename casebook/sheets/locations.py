"""From a path or a link to the spreadsheet that it names."""

from pathlib import Path

from casebook.errors import CasebookError
from casebook.sheets.google.access import GoogleAccess
from casebook.sheets.protocol import Spreadsheet

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
DELIMITED_SUFFIXES = (".csv", ".tsv")
READ_ONLY_SUFFIXES = (".xls", ".ods")
RECORD_SUFFIXES = (".json", ".jsonl")


def is_url(location: str) -> bool:
    return location.strip().lower().startswith(("http://", "https://"))


def takes_tabs(location: str) -> bool:
    """Whether a score tab can be added to it."""
    return is_url(location) or Path(location).suffix.lower() in WORKBOOK_SUFFIXES


def open_spreadsheet(
    location: str, *, backups: Path | None = None, google: GoogleAccess | None = None
) -> Spreadsheet:
    """Nothing is read yet. Before a file is changed, a copy of it goes into the folder `backups`."""
    if is_url(location):
        from casebook.sheets.google.spreadsheet import GoogleSpreadsheet

        return GoogleSpreadsheet(location, google or GoogleAccess())
    path = Path(location)
    suffix = path.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        from casebook.sheets.excel.spreadsheet import ExcelSpreadsheet

        return ExcelSpreadsheet(path, backups)
    if suffix in DELIMITED_SUFFIXES:
        from casebook.sheets.csv_file import DelimitedSpreadsheet

        return DelimitedSpreadsheet(path, backups)
    if suffix in READ_ONLY_SUFFIXES + RECORD_SUFFIXES:
        from casebook.sheets.read_only import ReadOnlySpreadsheet

        return ReadOnlySpreadsheet(path)
    known = ", ".join(WORKBOOK_SUFFIXES + DELIMITED_SUFFIXES + READ_ONLY_SUFFIXES)
    raise CasebookError(
        f"{location} is not a kind of spreadsheet that casebook reads ({known}). Save or export it as .xlsx."
    )
