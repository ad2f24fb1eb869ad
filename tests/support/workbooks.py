"""Workbooks made and read by other programs than casebook, so that tests do not trust its own code."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.utils.escape import unescape


def make_workbook(path, tabs):
    """Save `{tab: rows}` with openpyxl. As there, text that starts with `=` becomes a formula."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in tabs.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if value == "" else value for value in row])
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    book.save(path)
    return Path(path)


def undated(name):
    """A tab's name without the day of its run, which is how tests name it."""
    return re.sub(r" (\d{4}-)?\d\d-\d\d$", "", name)


def tab_of(book, name):
    """A tab of an openpyxl workbook, by its name with or without the day."""
    return book[next((each for each in book.sheetnames if name == undated(each)), name)]


def read_tab(path, name):
    """A tab's values as openpyxl reads them: rows of one length, with None for a blank."""
    rows = tab_of(openpyxl.load_workbook(path), name).iter_rows(values_only=True)
    return [[unescape(value) if isinstance(value, str) else value for value in row] for row in rows]


def tab_names(path):
    return list(map(undated, openpyxl.load_workbook(path).sheetnames))


def convert(paths, kind, out_dir):
    """Have LibreOffice open files and save them as `kind`, such as `ods`. Skips where it is missing."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    with tempfile.TemporaryDirectory() as profile:
        command = ["soffice", f"-env:UserInstallation={Path(profile).as_uri()}", "--headless"]
        command += ["--convert-to", kind, "--outdir", str(out_dir), *map(str, paths)]
        subprocess.run(command, check=True, capture_output=True, timeout=600)
    results = [Path(out_dir) / f"{Path(path).stem}.{kind.partition(':')[0]}" for path in paths]
    assert [result for result in results if not result.exists()] == [], "LibreOffice could not open these"
    return results


def resave_in_libreoffice(path):
    """Open and save a workbook in place, as a colleague would."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copyfile(convert([path], Path(path).suffix[1:], folder)[0], path)
    return Path(path)


def render(path, out_dir):
    """One PNG for each tab, in order, as LibreOffice draws it."""
    if not shutil.which("pdftoppm"):
        pytest.skip("pdftoppm is not installed")
    one_page_a_tab = 'pdf:calc_pdf_Export:{"SinglePageSheets":{"type":"boolean","value":"true"}}'
    [pdf] = convert([path], one_page_a_tab, out_dir)
    subprocess.run(["pdftoppm", "-png", "-scale-to", "2000", pdf, pdf.with_suffix("")], check=True)
    return sorted(Path(out_dir).glob(f"{pdf.stem}-*.png"))
