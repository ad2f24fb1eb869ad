"""The chats that support teams have, and the pictures in conversations."""

import base64
import json
import zipfile

import pytest

from casebook import Workspace
from casebook.bank.capture.chat import cases_in, losses_in
from casebook.bank.capture.sources import find_sources
from casebook.context import Context
from tests.support.pictures import picture, workbook_with

RED = picture()
BASE64 = base64.b64encode(RED).decode()
SAID = ["Hi", "Hello", "Where is it?\nOrder: 12", "Lost."]


def captured(text):
    (chat,) = find_sources(text.encode()).chats
    (case,) = cases = cases_in(chat)
    return case, list(losses_in(chat, cases))


@pytest.mark.parametrize(
    "names", ["客户 客服", "Customer Agent", "Customer Bot", "访客 机器人", "Buyer 小助", "P1 P2"]
)
@pytest.mark.parametrize(
    "form",
    [
        "{}: {}",
        "**{}：** {}",
        "[10:32] {}: {}",
        "{} 2025-03-01 10:32:05\n{}\n",
        "{} (3/1/25, 10:32 AM): {}",
        "3/1/25, 10:32 - {}: {}",
        "2025/3/1 10:32 {}\n{}",
    ],
)
def test_any_two_steady_speakers_are_read(names, form):
    text = "\n".join(form.format(name, said) for name, said in zip(names.split() * 2, SAID, strict=True))
    case, notes = captured(f"Subject: A parcel\n{text}\nWanted: Apologises")
    assert [turn.content for turn in case.conversation] + [case.user_input, case.bad_answer] == SAID
    assert case.expected == "Apologises" and len(notes) == 1 + (names == "P1 P2")
    assert any("text above the first turn" in note for note in notes)


def test_a_greeting_tells_who_answers_and_a_handover_keeps_the_side():
    assert captured("P1: How can I help?\nP2: Why?\nP1: Because.")[0].user_input == "Why?"
    case, _ = captured("用户：a\n机器人：b\n用户：c\n人工客服：d")
    assert (case.user_input, case.bad_answer) == ("c", "d")


def test_a_chat_that_is_quoted_in_a_question_stays_in_it():
    question = "Sum this up.\nCustomer: a\nAgent: b"
    assert captured(f"User: {question}\nAssistant: c")[0].user_input == question


def test_a_picture_that_the_chat_only_mentions_draws_a_warning():
    assert "[图片] stands for a picture" in captured("客户：[图片]\n客户：这是什么？\n客服：不知道")[1][0]


def test_a_table_of_messages_gives_a_case_for_each_conversation(write):
    rows = [
        "会话ID;发送方;消息内容;时间",
        "7;客服;b;2025-03-01 10:01",
        "8;客户;c;",
        "7;客户;a;2025-03-01 10:00",
        "8;客服;d;",
    ]
    chats = find_sources(write("chats.csv", "\n".join(rows).encode("gbk"))).chats
    assert [(case.user_input, case.bad_answer) for chat in chats for case in cases_in(chat)] == [
        ("a", "b"),
        ("c", "d"),
    ]


def test_ai_studio_is_read_without_its_thoughts():
    chunks = [
        {"role": "user", "inlineImage": {"mimeType": "image/png", "data": BASE64}},
        {"role": "user", "text": "Why?"},
        {"role": "model", "text": "Hmm", "isThought": True},
        {"role": "model", "text": "Because.", "parts": [{"text": "Be"}, {"text": "cause."}]},
    ]
    case, _ = captured(
        json.dumps({"systemInstruction": {"text": "Be brief."}, "chunkedPrompt": {"chunks": chunks}})
    )
    assert (case.system_prompt, case.user_input, case.bad_answer) == ("Be brief.", "Why?", "Because.")
    assert case.attachments[0].data == RED


def pictures_of(path):
    bank = Context(path).read_bank()
    assert bank.errors == []
    return [[bank.attachment_sources[each.sha256]() for each in case.attachments] for case in bank.cases]


@pytest.mark.parametrize("name", ["bank.xlsx", "bank.csv", "bank.json"])
def test_a_screenshot_becomes_one_row_however_often_it_is_captured(tmp_path, write, name):
    workspace = Workspace(tmp_path / name)
    assert "see the whole picture" in workspace.capture(write("shot.png", RED), wanted="Says red").left_out[0]
    assert workspace.capture(RED, wanted="Says red").added == []
    workspace.capture(picture("blue"), wanted="Says blue")
    assert pictures_of(tmp_path / name) == [[RED], [picture("blue")]]


def test_an_upload_is_found_in_chatgpts_export(tmp_path):
    parts = [{"content_type": "image_asset_pointer", "asset_pointer": "file-service://file-A1"}, "Why?"]
    message = {"author": {"role": "user"}, "content": {"parts": parts}}
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("conversations.json", json.dumps([{"mapping": {"1": {"message": message}}}]))
        archive.writestr("user.json", "{}")
        archive.writestr("file-A1-shot.png", RED)
    Workspace(tmp_path / "bank.csv").capture(tmp_path / "export.zip", wanted="Says red")
    assert pictures_of(tmp_path / "bank.csv") == [[RED]]


@pytest.mark.parametrize(
    "part",
    [
        {"type": "image", "image": "red.png"},
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{BASE64}"}},
        {"type": "image", "source": {"type": "base64", "data": BASE64}},
    ],
)
def test_an_imported_message_keeps_its_picture(tmp_path, write, part):
    write("set/red.png", RED)
    sample = {
        "input": [{"role": "user", "content": [part, {"type": "text", "text": "Why?"}]}],
        "target": "Red",
    }
    assert Workspace(tmp_path / "bank.csv").import_cases(write("set/data.jsonl", [sample])).left_out == []
    assert pictures_of(tmp_path / "bank.csv") == [[RED]]


def test_promptfoo_and_another_workbook_bring_their_pictures(tmp_path, write):
    write("set/red.png", RED)
    test = {"vars": {"image": "file://red.png"}, "assert": [{"type": "contains", "value": "Red"}]}
    config = write("set/promptfooconfig.json", {"prompts": ["What is this? {{image}}"], "tests": [test]})
    book = workbook_with(
        tmp_path / "set/other.xlsx", [["question", "expected"], ["Why?", "Red"]], [("A2", RED)]
    )
    for source in (config, book):
        Workspace(tmp_path / "bank.xlsx").import_cases(source)
    assert pictures_of(tmp_path / "bank.xlsx") == [[RED], [RED]]
