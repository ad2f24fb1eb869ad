import pytest

from casebook.sheets.locations import open_spreadsheet
from tests.sheets.conformance import SpreadsheetConformance
from tests.support.workbooks import make_workbook


class TestExcel(SpreadsheetConformance):
    @pytest.fixture
    def make(self, tmp_path):
        return lambda tabs: open_spreadsheet(str(make_workbook(tmp_path / "bank.xlsx", tabs)))
