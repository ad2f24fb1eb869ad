"""What a colleague sees on a score tab."""

import openpyxl
import pytest

from casebook import Workspace
from tests.support.banks import make_bank, score_table
from tests.support.workbooks import tab_of

HEADERS = ["id", "question", "must_include", "domain", "enabled", "metadata: Note", "metadata: team", "Ours"]
ROWS = [
    ["A", "Capital of France?", "literal: Paris", "maps", "", "from a ticket", "Support", "Paris"],
    ["B", "Capital of Peru?", "literal: Lima", "maps", "", "", "Sales", "Quito"],
    ["C", "Capital of Italy?", "literal: Rome", "maps", "", "", "", ""],
    ["D", "Capital of Chad?", "literal: Djamena", "maps", "no", "", "", "Paris"],
]


def graded(folder, **options):
    bank = make_bank(folder, ROWS, HEADERS)
    return bank, Workspace(bank).run(answers_column="Ours", **options).runs[0]


def test_everything_up_to_your_verdict_fits_a_laptop(tmp_path):
    bank, run = graded(tmp_path)
    sheet = tab_of(openpyxl.load_workbook(bank), run.tab)
    header = next(row for row in sheet.iter_rows() if row[0].value == "Case")
    front = header[: [cell.value for cell in header].index("Your verdict") + 1]
    assert {"Result", "Question", "Answer", "Why"} < {cell.value for cell in front}
    assert sum(sheet.column_dimensions[cell.column_letter].width * 8 for cell in front) + 60 <= 1366


def test_the_banks_labels_are_shown_and_never_read_back_as_marks(tmp_path):
    bank, run = graded(tmp_path)
    row = next(row for row in score_table(bank, run.tab)[1] if row["Case"] == "A")
    assert (row["Domain"], row["team"], row["Note (bank)"]) == ("maps", "Support", "from a ticket")
    assert "Expected" not in row and Workspace(bank).triage().added == 0


def test_the_tab_says_what_was_left_out_and_that_blanks_lift_the_rate(tmp_path):
    bank, run = graded(tmp_path)
    summary = score_table(bank, run.tab)[0]
    assert run.left_out == {"no answer": 1, "switched off": 1}
    assert "2 cases left out: 1 with no answer, 1 switched off." in summary and "may lift the pass" in summary


@pytest.mark.parametrize(("length", "day"), [(4, slice(0, 10)), (18, slice(5, 10)), (24, slice(0))])
def test_a_tab_is_named_with_as_much_of_the_date_as_fits(tmp_path, length, day):
    _, run = graded(tmp_path, model="m" * length)
    assert run.tab == f"Run 1 {'m' * length} {run.started_at[day]}".strip()
