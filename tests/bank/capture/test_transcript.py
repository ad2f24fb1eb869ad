"""Pasted text: who said what."""

import pytest

from casebook.bank.capture.chat import cases_in
from casebook.bank.capture.sources import find_sources


def captured(text, encoding="utf-8", **options):
    (chat,) = find_sources(text.encode(encoding)).chats
    return cases_in(chat, **options)


@pytest.mark.parametrize(
    "text",
    [
        "User: Why?\nAssistant: Because.",
        "user:Why?\r\n\r\nASSISTANT:   Because.\r\n",
        "Human: Why?\n\nAI: Because.",
        "You said:\nWhy?\nChatGPT said:\nBecause.",
        "**User:** Why?\n\n**Assistant**: Because.",
        "# A title\n\n## User\n\nWhy?\n\n---\n\n## Assistant\n\nBecause.\n",
        "### 🧑 You\nWhy?\n### 🤖 Claude\nBecause.",
        "**You**\nWhy?\n\n**GPT-4o**\nBecause.",
        "[User]\nWhy?\n[Assistant]\nBecause.",
        "User (10:32): Why?\nAssistant (gpt-5): Because.",
        "Q: Why?\nA: Because.",
        "用户：Why?\n助手：Because.",
        "我：Why?\n豆包：Because.",
        "【用户】Why?\n【AI】Because.",
        "问：Why?\n答：Because.",
    ],
)
def test_the_usual_ways_to_label_a_speaker_are_read(text):
    (case,) = captured(text)
    assert (case.user_input, case.bad_answer, case.conversation) == ("Why?", "Because.", ())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_text_is_read_as_editors_save_it(encoding):
    (case,) = captured("用户：李白是哪个朝代的？\n助手：宋朝。\n期望：唐朝", encoding)
    assert (case.user_input, case.bad_answer, case.expected) == ("李白是哪个朝代的？", "宋朝。", "唐朝")


@pytest.mark.parametrize(
    "message",
    [
        "Pick one.\nA: Paris\nB: Rome\nQ: which?",
        "Fix this:\n```\nUser: root\nAssistant: x\nWanted: y\n```\nThanks.",
        "```yaml\nuser: root\n```",
        "Steps\n\n    indented  twice\n\n## Answer\n\n- =1+1\u2028next",
        "My set-up.\nSystem: Windows 11\nModel: T480\nAI: off",
        "分布如下\n期望：E(X) = 3\n方差：2",
    ],
)
def test_what_only_looks_like_a_label_stays_in_its_message(message):
    (case,) = captured(f"User: {message}\nAssistant: {message}")
    assert (case.user_input, case.bad_answer, case.expected) == (message, message, "")


def test_a_code_block_that_was_cut_off_does_not_swallow_the_next_turns():
    (case,) = captured("User: a\nAssistant: ```python\nx = (\nUser: go on\nAssistant: ```python\n1)\n```")
    assert (case.user_input, len(case.conversation)) == ("go on", 2)


def test_the_last_answered_question_is_the_case_and_a_complaint_after_it_is_kept_apart():
    (case,) = captured("System: Be brief.\nUser: a\nAssistant: b\nUser: c\nAssistant: d\nUser: No, it is e!")
    assert [(turn.role, turn.content) for turn in case.conversation] == [("user", "a"), ("assistant", "b")]
    assert (case.system_prompt, case.user_input, case.bad_answer) == ("Be brief.", "c", "d")
    assert case.metadata == {"follow_up": "User: No, it is e!"}


def test_each_wanted_line_makes_a_case_of_the_answer_above_it():
    first, second = captured("User: a\nAssistant: b\nWanted: one\nUser: c\nAssistant: d\n**Wanted:** two")
    assert (first.user_input, first.bad_answer, first.expected) == ("a", "b", "one")
    assert (second.user_input, second.expected) == ("c", "two")
    assert [turn.content for turn in second.conversation] == ["a", "b"]


def test_a_wanted_line_on_top_is_for_the_last_answer():
    (case,) = captured("Wanted: four\n\nUser: a\nAssistant: b\nUser: c\nAssistant: d")
    assert (case.user_input, case.expected) == ("c", "four")


def test_a_wanted_line_under_an_unanswered_question_is_no_part_of_it():
    (case,) = captured("User: 2+2?\nWanted: four")
    assert (case.user_input, case.expected, case.bad_answer) == ("2+2?", "four", "")


def test_a_wanted_line_under_a_complaint_is_for_the_answer_above_it():
    (case,) = captured("User: 2+2?\nAssistant: 5\nUser: Wrong!\nWanted: four")
    assert (case.user_input, case.bad_answer, case.expected) == ("2+2?", "5", "four")


def test_turn_picks_an_earlier_question():
    (case,) = captured("User: a\nAssistant: b\nUser: wrong\nAssistant: sorry", turn=1, wanted="c")
    assert (case.user_input, case.bad_answer, case.expected, case.conversation) == ("a", "b", "c", ())


@pytest.mark.parametrize(
    "text",
    [
        "User: a\nAssistant: b\nUser: c\nAI: d",
        "User: a\nChatGPT: b\nUser: c\nAssistant: d",
        "Me: a\nClaude: b\nUser: c\nClaude: d",
        "用户：a\n助手：b\n我：c\n助手：d",
        "a\nChatGPT said:\nb\nYou said:\nc\nChatGPT said:\nd",
        "# A title\n\na\nAssistant: b\nUser: c\nAssistant: d",
    ],
)
def test_no_turn_is_lost_where_the_labels_change_or_the_first_is_missing(text):
    (case,) = captured(text)
    assert [(turn.role, turn.content) for turn in case.conversation] == [("user", "a"), ("assistant", "b")]
    assert (case.user_input, case.bad_answer) == ("c", "d")


def test_two_wanted_lines_under_one_answer_are_both_kept():
    (case,) = captured("User: a\nAssistant: b\nWanted: one\nWanted: two")
    assert case.expected == "one\ntwo"
