"""A picture from its cell to the model, the judge, history and the reports."""

import json
import zipfile

import pytest
from openpyxl import load_workbook
from PIL import Image

from casebook import Workspace
from tests.support.model_server import error, verdict
from tests.support.pictures import picture, pictures_in, workbook_with
from tests.support.workbooks import make_workbook

RED, BLUE, KEY = picture("red"), picture("blue"), picture("green")
ROWS = [
    ["id", "question", "image", "expected"],
    ["a", "What colour is this?", None, "Red"],
    ["b", "What colour is this?", None, "Blue"],
]


@pytest.fixture
def pictured(tmp_path, server):
    server.answer = lambda request: "Red" if RED in pictures_in(request.messages) else "Blue"
    server.judge = lambda request: verdict({"I1": True})
    return workbook_with(tmp_path / "bank.xlsx", ROWS, [("C2", RED), ("C3", BLUE), ("D2", KEY)])


def seen(requests):
    return sorted(pictures_in(request.messages) for request in requests)


def stored(folder):
    return sorted(path.read_bytes() for path in (folder / "cases" / "attachments").glob("*.png"))


def test_the_model_and_the_judge_see_the_question_picture_and_never_the_keys(pictured, server, tmp_path):
    workspace = Workspace(pictured)
    workspace.run(**server.options(), repeat=2)
    assert seen(server.asked) == seen(server.judged) == sorted([[RED], [BLUE]] * 2)
    assert stored(tmp_path) == sorted([RED, BLUE])
    (attachment,) = json.loads((tmp_path / "cases" / "bank.json").read_text())[0]["input"]["attachments"]
    assert (tmp_path / attachment["path"]).read_bytes() == RED
    assert not any("duplicate" in warning for warning in workspace.check().warnings)


def test_an_estimate_stores_nothing(pictured, server, tmp_path):
    Workspace(pictured).dry_run(**server.options())
    assert not (tmp_path / "cases").exists()


def test_a_judge_that_is_asked_again_sees_the_picture_again(pictured, server):
    replies = iter(["Hmm.", verdict({"I1": True})])
    server.judge = lambda request: next(replies)
    Workspace(pictured).run(**server.options(), case="a")
    assert seen(server.judged) == [[RED], [RED]]


def test_a_run_resumes_with_the_picture_that_it_began_with(pictured, server):
    answer, server.answer = server.answer, lambda request: error(400)
    workspace = Workspace(pictured)
    assert workspace.run(**server.options(), case="a", no_tab=True).runs[0].ungraded == 1
    workbook_with(pictured, ROWS, [("C2", BLUE), ("C3", BLUE)])
    server.answer = answer
    assert workspace.resume().runs[0].results[0].answer == "Red"


def test_a_frozen_version_keeps_its_pictures(pictured, server, tmp_path):
    workspace = Workspace(pictured)
    workspace.freeze("v1")
    workbook_with(pictured, ROWS, [])
    for path in (tmp_path / "cases" / "attachments").iterdir():
        path.unlink()
    workspace.run(**server.options(), frozen="v1")
    assert seen(server.asked) == seen(server.judged) == sorted([[RED], [BLUE]])
    assert workspace.verify().ok


def test_verify_names_an_edited_picture_and_the_next_run_mends_it(pictured, server, tmp_path):
    workspace = Workspace(pictured)
    workspace.run(**server.options())
    copy = next((tmp_path / "cases" / "attachments").glob("*.png"))
    copy.write_bytes(KEY)
    (change,) = workspace.verify().changes
    assert copy.name in change and "was edited" in change
    workspace.run(**server.options())
    assert workspace.verify().ok and [KEY] not in seen(server.requests)


def test_the_local_judge_leaves_a_picture_case_ungraded(pictured, server):
    pytest.importorskip("transformers")
    (run,) = Workspace(pictured).run(model="openai/model", api_base=server.url, judge="local").runs
    assert run.ungraded == 2 and "cannot see" in run.results[0].fault


def test_text_is_sent_inline_and_a_files_name_only_if_the_question_has_it(write, tmp_path):
    write("terms.txt", "退款 30 days\r\n".encode("gbk"))
    write("forged.pdf", b"%PDF-1.4 ...")
    write("red.png", RED)
    bank = write(
        "bank.csv", 'question,attachments,expected\nSee terms.txt,"terms.txt\nforged.pdf\nred.png",No\n'
    )
    Workspace(bank).export("prompts", tmp_path / "out.jsonl")
    text = (tmp_path / "out.jsonl").read_text()
    (message,) = json.loads(text)["messages"]
    parts = {part["type"]: part for part in message["content"]}
    assert parts["text"]["text"] == '<file name="terms.txt">\n退款 30 days\n</file>\n\nSee terms.txt'
    assert parts["file"]["file"]["file_data"].startswith("data:application/pdf;base64,")
    assert pictures_in([message]) == [RED] and "forged" not in text and "red.png" not in text


def test_score_tabs_show_thumbnails_and_share_their_bytes(pictured, server):
    workspace, before = Workspace(pictured), zipfile.ZipFile(pictured).read("xl/drawings/drawing1.xml")
    for _ in range(2):
        workspace.run(**server.options())
    sheet = load_workbook(pictured).worksheets[-1]
    named = [sheet.cell(i.anchor._from.row + 1, i.anchor._from.col + 1).value for i in sheet._images]
    assert sorted(named) == ["the picture in C2", "the picture in C3"]
    with zipfile.ZipFile(pictured) as archive:
        assert sum(name.endswith(".jpeg") for name in archive.namelist()) == 2
        assert archive.read("xl/drawings/drawing1.xml") == before


def test_many_thumbnails_go_two_abreast(tmp_path, server):
    names = [f"{shade}.png" for shade in range(6)]
    for shade, name in enumerate(names):
        Image.new("L", (300, 300), shade).save(tmp_path / name)
    rows = [["question", "image", "must_include"], ["Darkest?", "\n".join(names), "literal: first"]]
    bank = make_workbook(tmp_path / "bank.xlsx", {"Cases": rows})
    Workspace(bank).run(**server.options())
    sheet = load_workbook(bank).worksheets[-1]
    corners = [image.anchor._from for image in sheet._images]
    assert (len({at.colOff for at in corners}), len({at.rowOff for at in corners}), len(corners)) == (2, 3, 6)
    assert sheet.row_dimensions[corners[0].row + 1].height < 200


def test_the_dashboard_has_the_pictures_unless_it_is_redacted(pictured, server, tmp_path):
    workspace = Workspace(pictured)
    workspace.run(**server.options())
    workspace.dashboard(tmp_path / "full.html")
    workspace.dashboard(tmp_path / "redacted.html", redact=True)
    assert (tmp_path / "full.html").read_text().count("data:image/jpeg") == 2
    redacted = (tmp_path / "redacted.html").read_text()
    assert "data:image/jpeg" not in redacted and "the picture in" not in redacted


def test_an_agent_leaves_a_picture_case_ungraded(pictured, tmp_path):
    (tmp_path / "casebook.toml").write_text('[agents.mine]\ncommand = ["echo", "{task}"]\n')
    workbook_with(pictured, [["question", "must_include"], ["What colour?", "literal: Red"]], [("A2", RED)])
    (run,) = Workspace(pictured).run(agent="mine").runs
    assert run.ungraded == 1 and "attachments" in run.results[0].fault
