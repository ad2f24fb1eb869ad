import runpy
import subprocess
import sys
import tomllib

import pytest

from casebook.bank.coverage import CoverageGoals, coverage_of
from casebook.bank.lint import lint_bank
from casebook.bank.loader import read_bank
from casebook.package_data import shipped
from casebook.sheets.locations import open_spreadsheet

ROOT = shipped(".")
pytestmark = pytest.mark.parametrize(("name", "language"), [("starter", "en"), ("starter.zh", "zh")])


def read(path):
    return read_bank(open_spreadsheet(str(path)), root=ROOT)


def test_a_starter_is_sound_and_broad(name, language):
    bank = read(ROOT / f"sheets/{name}.xlsx")
    assert bank.errors + bank.warnings + lint_bank(bank, ROOT) == []
    assert (bank.language, list(bank.prompts), len(bank.tables)) == (language, ["v1", "v2"], 1)
    pictured, choice, filled = bank.cases[-3:]
    assert pictured.attachments[0].is_picture and len(choice.options) == 3 and "{{" not in filled.user_input
    assert 20 <= len(bank.cases) <= 30
    assert min(share.cases for share in coverage_of(bank.cases, CoverageGoals()).categories) >= 3
    assert all(bool(case.coding) == bool({"code", "编程"} & set(case.tags)) for case in bank.cases)
    assert {rule.source for case in bank.cases for rule in case.rules} == {None, "safety", "house-style"}


def test_a_starter_is_built_from_its_source(tmp_path, name, language):
    source = tomllib.loads((ROOT / f"sheets/{name}.toml").read_text(encoding="utf-8"))
    runpy.run_path(str(ROOT / "sheets/build.py"))["build"](source).save(tmp_path / "built.xlsx")
    books = [open_spreadsheet(str(path)) for path in (tmp_path / "built.xlsx", ROOT / f"sheets/{name}.xlsx")]
    built, kept = (book.read([tab.name for tab in book.tabs()]) for book in books)
    assert [(g.name, g.rows, list(g.pictures)) for g in built] == [
        (g.name, g.rows, list(g.pictures)) for g in kept
    ]


def test_the_reference_programs_pass_their_tests(name, language):
    coding = [case for case in read(ROOT / f"sheets/{name}.xlsx").cases if case.coding and case.expected]
    assert len(coding) == 2
    for case in coding:
        command = [sys.executable, "-S", "-c", f"{case.expected}\n{case.coding.asserts}"]
        for given, wanted in [(test.input, test.output) for test in case.coding.tests] or [("", "")]:
            done = subprocess.run(command, input=given, capture_output=True, text=True, check=True)
            assert done.stdout.strip() == wanted
