"""A Google Sheets link wherever a file goes, through the command."""

from tests.support.banks import score_table
from tests.support.google_server import LOST_REPLY, SHEET_ID, google_sheet
from tests.support.workbooks import undated

CASES = [
    ["id", "question", "must_include", "first", "second"],
    ["007", "Capital of France?", "literal: Paris", "Paris", "=1+1"],
    ["IT", "Capital of Italy?", "literal: Rome", "Milan", "Rome"],
]
MORE = [CASES[0], ["PE", "Capital of Peru?", "literal: Lima", "Lima", "Lima"]]


def run(casebook, google, column="first", link=None, code=0):
    flags = ["--answers-column", column, "--model", "m", "--json"]
    return casebook("run", link or google.url, *flags, env=google.environment, code=code)


def test_each_run_adds_one_tab_in_a_handful_of_requests_and_marks_come_back(casebook):
    with google_sheet({"Cases": CASES}) as google:
        google.write_faults.append(LOST_REPLY)
        assert run(casebook, google).statuses == {"007": "pass", "IT": "fail"}
        google.requests.clear()
        second = run(casebook, google, "second").run
        assert len(google.requests) <= 12
        assert [method for method, _ in google.requests].count("POST") == 1
        assert (second["comparison"]["fixed"], second["comparison"]["broke"]) == (["IT"], ["007"])
        assert google.titles() == ["Cases", "Overview", "Run 1 m", "Run 2 m"]
        assert google.rows("Cases") == CASES

        rows = google.rows("Run 2 m")
        top = next(index for index, row in enumerate(rows) if row[:1] == ["Case"])
        assert (rows[top + 1][0], rows[top + 1][rows[top].index("Answer")]) == ("007", "=1+1")
        google.type_in("Run 2 m", top + 1, rows[top].index("Your verdict"), "Pass")
        casebook("triage", google.url, env=google.environment)
        report = casebook("report", google.url, "--json", env=google.environment)
        assert report.statuses == {"007": "pass", "IT": "pass"}


def test_a_link_to_one_tab_runs_that_tab(casebook):
    with google_sheet({"Cases": CASES, "More": MORE}) as google:
        assert run(casebook, google, link=google.link_to("More")).statuses == {"PE": "pass"}
        everything = run(casebook, google, link=google.link_to("Run 1 m"))
        assert set(everything.statuses) == {"007", "IT", "PE"}


def test_a_public_sheet_has_its_scores_in_a_local_workbook(casebook, tmp_path):
    with google_sheet({"Cases": CASES, "More": MORE}, credentials=False) as google:
        assert set(run(casebook, google).statuses) == {"007", "IT", "PE"}
        assert run(casebook, google, link=google.link_to("More")).statuses == {"PE": "pass"}
        assert google.titles() == ["Cases", "More"]
    _, table = score_table(tmp_path / f"{SHEET_ID}.scores.xlsx", "Run 2 m")
    assert [row["Case"] for row in table] == ["PE"]


def test_resume_adds_the_tab_once_the_sheet_can_be_changed(casebook, tmp_path):
    with google_sheet({"Cases": CASES}) as google:
        google.role = "viewer"
        refused = run(casebook, google, code=3)
        assert "can be read but not changed" in refused.stderr
        assert (refused.run["tab"], google.titles()) == (None, ["Cases"])
        assert len(score_table(tmp_path / f"{SHEET_ID}.results.xlsx", "Run 1 m")[1]) == 2
        google.role = "editor"
        assert (
            undated(casebook("resume", google.url, "--json", env=google.environment).run["tab"]) == "Run 1 m"
        )
        assert google.titles() == ["Cases", "Overview", "Run 1 m"]
