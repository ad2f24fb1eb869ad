import io
import json
import tracemalloc
import zipfile

import openpyxl
import pytest
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table

from casebook.bank.capture.sources import find_sources
from tests.support.workbooks import convert, read_tab


def node(parent, role, *parts, content_type="text", **message):
    content = {"content_type": content_type, "parts": list(parts)}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, **message}}


def chatgpt(title, question="Capital of Australia?", answer="Sydney."):
    mapping = {
        "root": {"parent": None, "message": None},
        "hidden": node("root", "system", "x", metadata={"is_visually_hidden_from_conversation": True}),
        "question": node("hidden", "user", question),
        "search": node("question", "assistant", "search(x)", recipient="web"),
        "found": node("search", "tool", "results"),
        "shown": node("found", "assistant", answer + " \ue200cite\ue202turn0\ue201"),
        "edited": node("hidden", "user", "A question that was edited away"),
        "other": node("edited", "assistant", "An answer on another branch"),
    }
    return {"title": title, "id": f"id-{len(question)}", "mapping": mapping, "current_node": "shown"}


def claude(name):
    def message(uuid, parent, sender, *content, **more):
        return {"uuid": uuid, "parent_message_uuid": parent, "sender": sender, "content": content, **more}

    thought = {"type": "thinking", "thinking": "Hmm."}
    pasted = [{"extracted_content": "A long contract."}]
    messages = [
        message("1", "0", "human", {"type": "text", "text": "Sum it up."}, attachments=pasted),
        message("2", "1", "assistant", {"type": "text", "text": "First try."}, created_at="2026-01-01"),
        message(
            "3", "1", "assistant", thought, {"type": "text", "text": "Retried."}, created_at="2026-01-02"
        ),
    ]
    return {"uuid": name, "name": name, "chat_messages": messages}


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content))
    return data.getvalue()


@pytest.fixture
def formatted(small_bank):
    book = openpyxl.load_workbook(small_bank)
    sheet = book["Cases"]
    for row in sheet.iter_rows():
        for cell in row:
            cell.font = Font(name="Georgia", bold=cell.row == 1)
            cell.fill = PatternFill("solid", fgColor="FFE699" if cell.row == 1 else "F2F2F2")
            cell.alignment = Alignment(wrap_text=True, vertical="top")
    sheet.add_table(Table(displayName="Bank", ref="A1:D3"))
    sheet.add_data_validation(DataValidation("list", '"finance,maths"', sqref="D2:D3"))
    book.create_sheet("Notes")["A1"] = "=COUNTA(Cases!A:A)"
    book.save(small_bank)
    return small_bank


@pytest.fixture
def fails(write):
    write("AI fails/1.txt", "User: Is 91 prime?\nAssistant: BAD yes.\nWanted: Says KEY seven")
    write(
        "AI fails/2.md",
        "## User\nHi\n## Assistant\nHello\n## User\n=1+1?\n## Assistant\nBAD\n\nWanted: KEY two",
    )
    write("AI fails/3.txt", "用户：李白是哪个朝代的？\n助手：BAD 宋朝\n期望回答：KEY 唐朝".encode("gbk"))
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "Why?"}]},
        {"role": "ai", "content": "BAD"},
    ]
    write("AI fails/4.json", {"messages": messages, "wanted": "KEY because"})
    write("AI fails/older/5.json", chatgpt("Capital", answer="BAD Sydney") | {"wanted": "KEY Canberra"})
    write("AI fails/.DS_Store", b"\0\1")
    return write("AI fails/screen.png", b"\x89PNG").parent


def test_five_saved_conversations_become_five_runnable_rows(casebook, server, formatted, fails):
    before = read_tab(formatted, "Cases")
    report = casebook("capture", formatted, "--from", fails, "--json").json
    assert report["added"] == [f"CASE-{number:03}" for number in range(10, 15)]
    assert (report["first_row"], report["new_columns"]) == (4, ["conversation", "bad_answer"])
    assert "screen.png" in report["left_out"][0]

    sheet = openpyxl.load_workbook(formatted)["Cases"]
    assert [list(row[:4]) for row in read_tab(formatted, "Cases")[:3]] == [list(row) for row in before]
    assert (sheet["B5"].value, sheet["B5"].data_type) == ("=1+1?", "s")
    assert (sheet["B8"].font.name, sheet["B8"].fill.fgColor.rgb, sheet["F1"].font.b) == (
        "Georgia",
        "00F2F2F2",
        True,
    )
    assert sheet.tables["Bank"].ref == "A1:F8"
    assert "D8" in sheet.data_validations.dataValidation[0].sqref

    statuses = casebook("run", formatted, *server.flags(), "--json").statuses
    assert len(statuses) == 7 and set(statuses.values()) <= {"pass", "fail"}
    assert not any("KEY" in request.raw or "BAD" in request.raw for request in server.asked)
    assert ["Hi", "Hello", "=1+1?"] in [[turn["content"] for turn in each.messages] for each in server.asked]


@pytest.mark.libreoffice
def test_the_workbook_still_opens_in_a_spreadsheet_program(casebook, formatted, fails, tmp_path):
    casebook("capture", formatted, "--from", fails)
    convert([formatted], "xlsx", tmp_path / "opened")
    assert read_tab(tmp_path / "opened" / "bank.xlsx", "Cases") == read_tab(formatted, "Cases")


def test_a_dry_run_shows_the_rows_and_a_second_capture_adds_nothing(casebook, small_bank, fails):
    before = small_bank.read_bytes()
    shown = casebook("capture", small_bank, "--from", fails, "--dry-run").stdout
    assert "Would add 5 cases" in shown and "Says KEY seven" in shown and small_bank.read_bytes() == before
    casebook("capture", small_bank, "--from", fails)
    after = small_bank.read_bytes()
    assert len(casebook("capture", small_bank, "--from", fails, "--json").json["already"]) == 5
    assert small_bank.read_bytes() == after


def test_pasted_text_starts_a_bank_and_keeps_earlier_turns_word_for_word(casebook, cases_of):
    earlier = "Look:\n```\nUser: x\n```"
    text = f"User: {earlier}\nAssistant: ok\nUser: \x1b[31mWhy?\nAssistant: No.\nWanted: old"
    outcome = casebook(
        "capture", "new.xlsx", "--from", "-", "--wanted", "Explains why", "--tag", "a", input=text
    )
    (case,) = cases_of("new.xlsx").values()
    assert (case.id, case.expected, case.tags, case.enabled) == ("CASE-001", "Explains why", ("a",), True)
    assert (case.conversation[0].content, case.user_input) == (earlier, "\x1b[31mWhy?")
    assert "\x1b" not in outcome.output


def test_a_conversation_with_no_sentence_is_a_draft_and_says_so(casebook, small_bank):
    assert (
        "Nothing to grade by yet: CASE-010"
        in casebook("capture", small_bank, input="User: a\nAssistant: b").stdout
    )


def test_a_chatgpt_export_gives_the_branch_that_was_showing(casebook, write, cases_of):
    parts = {
        "conversations-000.json": [chatgpt("Soup", "Salt?")],
        "conversations-001.json": [chatgpt("Capitals")],
    }
    export = write("export.zip", zipped(parts | {"user.json": {"email": "x"}, "message_feedback.json": []}))
    report = casebook(
        "capture", "b.csv", "--from", export, "--title", "capital", "--wanted", "C", "--json"
    ).json
    (case,) = cases_of("b.csv").values()
    assert (case.system_prompt, case.user_input, case.bad_answer) == ("", "Capital of Australia?", "Sydney.")
    assert len(report["left_out"]) == 1 and "tool use" in report["left_out"][0]


def test_a_claude_export_gives_the_latest_branch_with_its_pasted_text(casebook, write, cases_of):
    export = write("conversations.json", [claude("Contract"), claude("Contract two")])
    casebook("capture", "b.json", "--from", export, "--title", "Contract", "--wanted", "Is short")
    (case,) = cases_of("b.json").values()
    assert (case.user_input, case.bad_answer) == ("A long contract.\n\nSum it up.", "Retried.")


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ([chatgpt("Soup"), chatgpt("Bread")], [], 'Pick one with --title, such as: "Soup", "Bread"'),
        ([chatgpt("Soup"), chatgpt("Bread")], ["--title", "Braed"], 'Try one of: "Bread"'),
        ([chatgpt("Soup", "a"), chatgpt("Soup", "bb")], ["--title", "Soup"], "(id id-2): bb"),
        ('[\n{"role": "user", "content": "a"},\n{"role": ', [], "saved, line 3 is not valid JSON"),
        ("Just a note.", [], 'with "User:" before each question'),
        ("", [], "No conversation was found"),
        (b"\x89PNG\xff\xfe\x00\x81\xff", [], "saved"),
        (zipped({"conversations.json": []})[:-30], [], "cannot be unzipped"),
        ("User: a\nAssistant: b", ["--turn", "2"], "has 1 question"),
        ("User: " + "long " * 7000, [], "a cell holds 32,767"),
    ],
    ids=range(10),
)
def test_bad_input_is_explained_and_leaves_the_bank_alone(
    casebook, small_bank, write, content, flags, message
):
    before = small_bank.read_bytes()
    assert (
        message in casebook("capture", small_bank, "--from", write("saved", content), *flags, code=2).stderr
    )
    assert small_bank.read_bytes() == before


def test_half_an_emoji_in_an_export_is_no_obstacle(write):
    (chat,) = find_sources(write("c.json", [chatgpt("T", "Cut \ud83d")])).chats
    assert chat.messages[0].content == "Cut \ufffd"


def test_an_export_is_read_one_conversation_at_a_time(write):
    export = write("conversations.json", [chatgpt(f"Chat {n}", "words " * 5000) for n in range(1000)])
    tracemalloc.start()
    (chat,) = find_sources(export, ("Chat 999",)).chats
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert chat.title == "Chat 999" and peak < export.stat().st_size / 3
