"""Triage on a Google sheet, through the real gspread and a stand-in for Google."""

import pytest

from tests.support.banks import HEADERS, ROWS, answers
from tests.support.google_server import google_sheet

TAB = "Run 1 model"


@pytest.fixture
def google(casebook, server):
    """A sheet whose first run failed FR."""
    with google_sheet({"Cases": [HEADERS, *ROWS]}) as sheet:
        casebook.env |= sheet.environment
        server.answers = answers("FR")
        casebook("run", sheet.url, *server.flags())
        yield sheet


def write(google, case, header, text):
    rows = google.rows(TAB)
    top, row = ([cells[:1] for cells in rows].index([first]) for first in ("Case", case))
    google.type_in(TAB, row, rows[top].index(header), text)


def writes(google):
    return sum(method == "POST" for method, _ in google.requests)


def test_marks_count_once_and_the_overview_follows(casebook, server, google):
    write(google, "FR", "Your verdict", "ok")
    write(google, "FR", "Reviewer", "R1")
    write(google, "IT", "Your verdict", "maybe")
    tabs = google.rows("Cases"), google.rows(TAB)
    done = casebook("triage", google.link_to(TAB), "--json")
    assert [(each["id"], each["verdict"], each["reviewer"]) for each in done.json["marks"]] == [
        ("FR", "pass", "R1")
    ]
    assert f"tab {TAB} " in done.stderr and ", cell " in done.stderr and '"maybe"' in done.stderr
    assert next(row for row in google.rows("Overview") if row[:1] == ["1 · model"])[1] in ("1", "100%")
    assert (google.rows("Cases"), google.rows(TAB)) == tabs

    written = writes(google)
    assert casebook("triage", google.url, "--json").json["added"] == 0 and writes(google) == written

    write(google, "IT", "Your verdict", "不通过")
    google.book.titled(TAB)["properties"]["title"] = "Checked"
    again = casebook("run", google.url, *server.flags(), "--json")
    assert again.statuses == {"FR": "pass", "IT": "fail", "PE": "pass"}


def test_a_viewer_can_read_marks_and_a_sheet_that_is_not_shared_is_an_error(casebook, google):
    write(google, "FR", "Your verdict", "Pass")
    google.role = "viewer"
    assert casebook("triage", google.url, "--json").json["added"] == 1
    google.role = None
    assert "not shared" in casebook("triage", google.url, code=2).stderr
