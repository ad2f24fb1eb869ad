"""A Lark link wherever a file goes, through the command."""

import json

import openpyxl

from tests.support.banks import score_table
from tests.support.lark_book import embedded
from tests.support.lark_server import APP_ID, BASE, HOST, SECRET, SHEET
from tests.support.pictures import picture

CASES = [
    ["id", "question", "must_include", "first", "second"],
    ["007", "Capital of France?", "literal: Paris", "Paris", "=1+1"],
    ["IT", "Capital of Italy?", "literal: Rome", "Milan", "Rome"],
]


def run(casebook, lark, link, *more, column="first", code=0):
    flags = ["--answers-column", column, "--model", "m", "--json", *more]
    return casebook("run", link, *flags, env=lark.environment, code=code)


def test_runs_add_tabs_marks_come_back_and_old_tabs_are_archived(casebook, serve, tmp_path):
    lark, link = serve({"Cases": CASES}), f"{HOST}/wiki/wikSheet"
    assert run(casebook, lark, link).statuses == {"007": "pass", "IT": "fail"}
    second = run(casebook, lark, f"{link}?sheet={lark.book.tabs[0].id}", column="second").run
    assert (second["comparison"]["fixed"], second["comparison"]["broke"]) == (["IT"], ["007"])
    assert (lark.titles(), lark.rows("Cases")) == (["Cases", "Overview", "Run 1 m", "Run 2 m"], CASES)

    rows = lark.rows("Run 2 m")
    top = next(index for index, row in enumerate(rows) if row[:1] == ["Case"])
    assert (rows[top + 1][0], rows[top + 1][rows[top].index("Answer")]) == ("007", "=1+1")
    verdict = top + 1, rows[top].index("Your verdict")
    assert "Pass" in lark.book.titled("Run 2 m").dropdowns[verdict]
    lark.type_in("Run 2 m", *verdict, "Pass")
    casebook("triage", link, env=lark.environment)
    assert casebook("report", link, "--json", env=lark.environment).statuses == {"007": "pass", "IT": "pass"}

    casebook("archive", link, "--keep", 1, env=lark.environment)
    assert lark.titles() == ["Cases", "Overview", "Run 2 m"]
    assert len(score_table(tmp_path / "wikSheet.archive-1.xlsx", "Run 1 m")[1]) == 2
    kept = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert not any(secret.encode() in kept for secret in (SECRET, *lark.tokens))


def test_several_models_add_a_compare_tab_and_keep_tabs_archives(casebook, serve, server, tmp_path):
    lark = serve({"Cases": [row[:3] for row in CASES]})
    models = "".join(
        f'[models.{name}]\nmodel = "openai/{name}"\napi_base = "{server.url}"\n' for name in "ab"
    )
    (tmp_path / "casebook.toml").write_text(f'bank = "{lark.url}"\nkeep_tabs = 2\n{models}')
    casebook("run", "--model", "a", env=lark.environment)
    casebook("run", "--model", "a", "--model", "b", env=lark.environment)
    assert [title.split()[0] for title in lark.titles()] == ["Cases", "Overview", "Run", "Run", "Compare"]
    assert (tmp_path / f"{SHEET}.archive-1.xlsx").is_file()


def test_capture_adds_a_row_and_sync_writes_the_ids(casebook, serve):
    lark = serve(
        {
            "Cases": [
                ["question", "must_include", "attachments"],
                ["What is it?", "literal: red", embedded("boxOne")],
            ]
        }
    )
    lark.media["boxOne"] = picture()
    casebook("capture", lark.url, input="User: =2+2?\nAssistant: 5\nWanted: 4", env=lark.environment)
    casebook("sync", lark.url, "--write-ids", env=lark.environment)
    header, first, second = lark.rows("Cases")
    assert second[0] == "=2+2?" and first[header.index("id")] != second[header.index("id")]
    cases = json.loads((casebook.folder / "cases" / f"{SHEET}.json").read_text())
    assert len(cases[0]["input"]["attachments"]) == 1


def test_resume_adds_the_tab_once_the_sheet_can_be_changed(casebook, serve, tmp_path):
    lark = serve({"Cases": CASES})
    lark.role = "viewer"
    assert "can be read but not changed" in run(casebook, lark, lark.url, code=3).stderr
    assert len(score_table(tmp_path / f"{SHEET}.results.xlsx", "Run 1 m")[1]) == 2
    lark.role = "editor"
    casebook("resume", lark.url, env=lark.environment)
    assert lark.titles() == ["Cases", "Overview", "Run 1 m"]


def test_a_base_has_its_scores_and_marks_in_a_workbook(casebook, lark, server, tmp_path):
    records = [
        {name: [{"type": "text", "text": text}] for name, text in zip(CASES[0], row, strict=True)}
        for row in CASES[1:]
    ]
    lark.tables["Cases"] = dict.fromkeys(CASES[0], 1), records
    assert run(casebook, lark, lark.base_url).statuses == {"007": "pass", "IT": "fail"}
    book = openpyxl.load_workbook(scores := tmp_path / f"{BASE}.scores.xlsx")
    cells = {
        cell.value: cell
        for row in book.worksheets[-1].iter_rows()
        for cell in row
        if cell.column == 1 or cell.value == "Your verdict"
    }
    book.worksheets[-1].cell(cells["IT"].row, cells["Your verdict"].column, "Pass")
    book.save(scores)
    casebook("triage", lark.base_url, env=lark.environment)
    assert casebook("report", lark.base_url, "--json", env=lark.environment).statuses["IT"] == "pass"
    assert "cannot take a tab" in run(casebook, lark, lark.base_url, "--scores", lark.base_url, code=2).stderr
    drafting = ["capture", lark.base_url, "--model", "openai/writer", "--api-base", server.url]
    refused = casebook(*drafting, input="Item 1 may be returned in 30 days.", env=lark.environment, code=2)
    assert "nothing was drafted" in refused.stderr and not server.requests


def test_set_up_is_explained_and_is_never_in_the_workspace(casebook, lark, tmp_path):
    assert "Set CASEBOOK_LARK_APP_ID" in casebook("check", lark.url, code=2).output
    assert "Markdown & CSV" in casebook("check", "https://www.notion.so/team/0123abcd", code=2).output
    (tmp_path / "casebook.toml").write_text(f'bank = "{lark.url}"\n')
    checks = {
        each["name"]: each for each in casebook("doctor", "--json", env=lark.environment).json["checks"]
    }
    assert APP_ID in checks["Lark"]["detail"] and "Team bank" in checks["Bank"]["detail"]
    (tmp_path / "casebook.toml").write_text('[lark]\nendpoint = "http://127.0.0.1:9"\n')
    assert "not set up in this file" in casebook("check", lark.url, env=lark.environment, code=2).output
