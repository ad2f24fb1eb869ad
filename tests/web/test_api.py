"""The weekly job, by the requests that the page makes."""

import base64
import shutil
import threading
from pathlib import Path

import pytest

from casebook import Workspace
from tests.support.banks import HEADERS, ROWS, answers, make_bank, mark
from tests.support.google_server import google_sheet
from tests.support.lark_server import lark_sheet
from tests.support.model_server import error
from tests.support.pictures import opened, picture
from tests.support.workbooks import tab_names


def test_a_dropped_workbook_gets_a_new_folder_each_time(launch, bank, home):
    web, locations = launch(), []
    assert web.get("state")["bank"] is None
    for _ in range(2):
        web.client.post("/api/open/upload", params={"name": "../题库.xlsx"}, content=bank.read_bytes())
        locations.append(Path(web.get("state")["bank"]["info"]["location"]))
    assert locations == [home / "Documents/casebook" / name / "题库.xlsx" for name in ("题库", "题库 2")]
    assert locations[0].read_bytes() == bank.read_bytes()
    assert launch().get("state")["recent"] == [str(each) for each in reversed(locations)]


def test_the_starter_opens_with_nothing_to_mend(launch):
    web = launch()
    web.post("open/starter", language="zh")
    assert web.get("bank")["errors"] == [] and web.get("choices")["suites"] == ["prose", "code"]


@pytest.mark.parametrize("online_sheet", [google_sheet, lark_sheet])
def test_a_link_gets_a_workspace_of_its_own(launch, home, monkeypatch, online_sheet):
    web = launch()
    assert "not a link to a Google sheet" in web.post("open/link", 400, location="sheet")["errors"][0]
    assert "Export" in web.post("open/link", 400, location="https://www.notion.so/a1")["errors"][0]
    with online_sheet({"Cases": [HEADERS, *ROWS]}) as sheet:
        for name, value in sheet.environment.items():
            monkeypatch.setenv(name, value)
        web.post("open/link", location=sheet.url)
        assert web.get("bank")["cases"] == 3 and web.post("workbook") == {"link": sheet.url}
    assert Path(web.get("state")["bank"]["info"]["folder"]).is_relative_to(home / "Documents/casebook")


def test_problems_come_by_cell_and_a_doubt_is_settled_from_its_choices(web, tmp_path):
    stamp = web.get("state")["bank"]["stamp"]
    make_bank(tmp_path, [[*ROWS[0], "high", "A note"]], [*HEADERS, "pass_score", "context"])
    assert web.get("state")["bank"]["stamp"] != stamp
    found = web.get("bank")
    assert (found["errors"][0]["tab"], found["errors"][0]["cell"]) == ("Cases", "E2")
    doubted = found["columns"][-1]
    assert doubted["samples"] == ["A note"] and "passage" in doubted["choices"] and not found["warnings"]
    web.post("column", name=doubted["name"], column="passage")
    assert Workspace(tmp_path).columns().columns[-1].role == "sent"


def test_a_stopped_run_resumes_in_a_later_launch_and_pays_for_nothing_twice(web, plan, server, launch, bank):
    released, right = threading.Event(), server.answer
    server.answer = lambda request: ("Italy" not in request.question or released.wait(60)) and right(request)
    assert web.post("estimate", **plan)["estimates"][0]["model_calls"] == 3 and not server.requests
    web.post("run", **plan)
    web.job_when(lambda job: job["progress"]["passed"] == 2)
    assert {each["id"] for each in web.get("arrivals")["runs"][0]["latest"]} == {"FR", "PE"}
    web.post("run", 400, **plan)
    web.post("open/starter", 400, language="en")
    web.post("stop")
    assert web.job_when()["phase"] == "stopped"
    web.close()
    released.set()
    later = launch(bank)
    assert [run["run"] for run in later.get("choices")["unfinished"]] == [1]
    later.post("resume", run=1)
    assert later.job_when()["phase"] == "finished" and len(server.asked) == 4
    assert any(name.startswith("Run 1") for name in tab_names(bank))


def test_an_outage_is_shown_as_unfinished_and_never_as_a_failure(web, plan, server):
    right = server.answer
    server.answer = lambda request: error(400, "Down") if "Italy" in request.question else right(request)
    job = web.run(**plan)
    assert (job["phase"], job["progress"]["failed"]) == ("incomplete", 0) and "Down" in job["errors"][0]
    assert "no answer to pass" in web.post("mark", 400, run=1, case="IT", verdict="Pass")["errors"][0]


def test_the_queue_leads_with_what_broke_and_shares_its_marks_with_the_tab(web, plan, server, bank):
    server.answers = answers("FR")
    web.run(**plan)
    server.answers = answers("FR", "PE")
    web.run(**plan)
    entries = web.get("queue")["entries"]
    assert [(each["id"], each["reasons"]) for each in entries[:2]] == [("PE", ["Regression"]), ("FR", [])]
    detail = web.get("answer", run=2, case="PE")
    assert (detail["result"]["answer"], detail["earlier"]["answer"]) == ("No idea.", "It is Lima.")
    tab = next(name for name in tab_names(bank) if name.startswith("Run 2"))
    mark(bank, tab, "FR", verdict="Bad case")
    web.post("preferences", reviewer="Support")
    assert web.post("mark", run=2, case="PE", verdict="Pass", note="Fair")["status"] == "pass"
    results = {each.id: each for each in Workspace(bank).report().runs[0].results}
    assert (results["PE"].reviews[0].reviewer, results["FR"].status) == ("Support", "excluded")


def test_a_screenshot_becomes_a_row_whose_picture_shows_in_review(web, plan, server, bank):
    before, shot = bank.read_bytes(), base64.b64encode(picture("red", (60, 30))).decode()
    assert web.post("case", picture=shot, wanted="Says red", dry_run=True)["rows"]
    assert bank.read_bytes() == before
    (added,) = web.post("case", picture=shot, wanted="Says red")["added"]
    server.answer = lambda request: "It is red."
    web.run(**plan)
    (shown,) = web.get("answer", run=1, case=added)["attachments"]
    assert opened(base64.b64decode(shown["jpeg"])).size == (60, 30)


def test_pasted_text_is_never_read_as_a_path(web, write):
    path = write("chat.txt", "User: Private?\nAssistant: Yes.")
    (problem,) = web.post("case", 400, text=str(path), wanted="No")["errors"]
    assert "No conversation" in problem and 'Put "User:"' in problem and "--" not in problem


def test_a_model_goes_by_its_own_name_unless_that_means_another(web, server):
    def add(model, address=server.url):
        return web.post("models", provider="openai", model=model, address=address, needs_key=False)["name"]

    host = server.url.split("/")[2]
    assert [add("team/atlas"), add("team/atlas")] == ["atlas", "atlas"]
    assert [add(name) for name in ("atlas", "local", "gpt-4o")] == [
        f"{name}@{host}" for name in ("atlas", "local", "gpt-4o")
    ]
    web.run(models=["atlas"], judges=["atlas"])
    web.post("models/remove", name="atlas")
    assert add("other/atlas") == f"other/atlas@{host}"  # or its runs would be taken for those of the first
    assert add("team/atlas") == "atlas"


def test_pricing_and_removing_a_model_leave_the_rest_of_the_settings(web, tmp_path):
    settings = tmp_path / "casebook.toml"
    kept = '# Ours\n[run]\nmodel = "usual"\n\n[models.usual]\nmodel = "openai/usual"\n'
    kept += "price = {input = 1.0, output = 2.0, cached_input = 0.5}\n"
    settings.write_text(kept + '\n[models.typo]\nmodel = "opnai/typo"\n')
    assert [web.target(name)["removable"] for name in ("usual", "typo")] == [False, True]
    assert "[run]" in web.post("models/remove", 400, name="usual")["errors"][0]
    assert "0 or more" in web.post("models/price", 400, name="usual", input=-1, output=2)["errors"][0]
    web.post("models/price", 400, name="unlisted", input=1, output=2)
    web.post("models/price", name="usual", input=3, output=2)
    web.post("models/remove", name="typo")
    assert settings.read_text().strip() == kept.replace("input = 1.0", "input = 3.0").strip()


def test_marks_are_read_from_the_bank_s_tabs_and_from_copies_of_one_name(web, plan, bank, tmp_path):
    def send(content, **name):
        return web.client.post("/api/results/marks", params=name, content=content).json()

    web.run(**plan)
    tab = next(name for name in tab_names(bank) if name.startswith("Run 1"))
    copies = []
    for verdict in ("Fail", "Pass"):
        copy = Path(shutil.copy(bank, tmp_path / "copy.xlsx"))
        mark(copy, tab, "FR", verdict=verdict, reviewer=verdict)
        copies.append(copy.read_bytes())
    read = [send(copy, name="../bank.xlsx") for copy in (*copies, copies[0])]
    assert [each["added"] for each in read] == [1, 1, 0] and read[-1]["conflicts"] == ["FR"]
    mark(bank, tab, "IT", verdict="Bad case")
    assert "leave out 1 mark" in web.post("results")["warnings"][0]
    assert send(b"")["added"] == 1 and not web.post("results")["warnings"]
    assert send(b"[]", name="notes.json")["errors"][0].startswith("notes.json is not a file of marks")


def test_the_workbook_is_handed_to_the_desktop(web, bank, write, monkeypatch, tmp_path):
    for opener in ("xdg-open", "open"):
        write(f"bin/{opener}", f'#!/bin/sh\necho "$1" > "{tmp_path}/opened"\n').chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    web.post("workbook")
    assert (tmp_path / "opened").read_text().strip() == str(bank)
    monkeypatch.setenv("PATH", str(tmp_path / "none"))
    assert str(bank) in web.post("workbook", 400)["errors"][0]
