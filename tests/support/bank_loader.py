"""Small banks, saved as real files and read back."""

import csv
import json

from casebook.bank.loader import read_bank
from casebook.bank.row_writer import to_cells
from casebook.sheets.locations import open_spreadsheet
from tests.support.workbooks import make_workbook


def read_file(path, **options):
    source = path if path.suffix == ".json" else open_spreadsheet(str(path))
    return read_bank(source, root=path.parent, **options)


def read_tabs(folder, tabs, **options):
    return read_file(make_workbook(folder / "bank.xlsx", tabs), **options)


def read_rows(folder, *rows, **options):
    return read_tabs(folder, {"Cases": rows}, **options)


def read_csv(folder, *rows, **options):
    with (folder / "bank.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)
    return read_file(folder / "bank.csv", **options)


def read_json(folder, data):
    (folder / "bank.json").write_text(json.dumps(data), encoding="utf-8")
    return read_file(folder / "bank.json")


def rows_of(cases):
    """A header row, then a row for each case."""
    cells = [to_cells(case) for case in cases]
    headers = list(dict.fromkeys(header for row in cells for header in row))
    return [headers, *([row.get(header, "") for header in headers] for row in cells)]
