"""From a path or a link to the spreadsheet that it names."""

from pathlib import Path

from casebook.errors import CasebookError
from casebook.links import LarkLink, parse_link
from casebook.sheets.google.access import GoogleAccess
from casebook.sheets.lark.limits import CELL_UNITS as LARK_CELL_UNITS
from casebook.sheets.limits import EXCEL_CELL_UNITS, GOOGLE_CELL_UNITS
from casebook.sheets.protocol import Spreadsheet

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
DELIMITED_SUFFIXES = (".csv", ".tsv")
READ_ONLY_SUFFIXES = (".xls", ".ods")
RECORD_SUFFIXES = (".json", ".jsonl")


def is_url(location: str) -> bool:
    return location.strip().lower().startswith(("http://", "https://"))


def takes_tabs(location: str) -> bool:
    """Whether a score tab can be added to it."""
    if is_url(location):
        link = parse_link(location)
        return not (isinstance(link, LarkLink) and link.kind == "base")
    return Path(location).suffix.lower() in WORKBOOK_SUFFIXES


def cell_limit(location: str) -> int | None:
    """The most that a cell there holds, in UTF-16 units."""
    if not is_url(location):
        return EXCEL_CELL_UNITS if takes_tabs(location) else None
    return LARK_CELL_UNITS if isinstance(parse_link(location), LarkLink) else GOOGLE_CELL_UNITS


def open_spreadsheet(
    location: str, *, backups: Path | None = None, google: GoogleAccess | None = None
) -> Spreadsheet:
    """Nothing is read yet. Before a file is changed, a copy of it goes into the folder `backups`."""
    if is_url(location) and isinstance(link := parse_link(location), LarkLink):
        from casebook.sheets.lark.spreadsheet import LarkSpreadsheet

        return LarkSpreadsheet(link)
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
