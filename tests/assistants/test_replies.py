"""Reading replies out of a chat window's text, or out of JSON."""

import json

import pytest

from casebook.runner.relay.replies import read_replies
from tests.support.assistants import pasted

A, B = "Q-0123456789ab", "Q-ba9876543210"
CODE = "Use this:\n\n```python\n    print(1)\n```"


def read(text):
    return [(each.id, each.text, each.cut_off) for each in read_replies(text).found]


@pytest.mark.parametrize(
    "text",
    [
        "[{a}]\nOne.\n[END]\n[{b}]\n{code}\n[END]",
        "Sure! Here are {a} and {b}:\n\n**[{a}]**\n\nOne.\n\n**[END]**\n\n---\n\n"
        "**[{b}]**\n{code}\n[END]\nMore?",
        "I will answer:\n- {a}\n- {b}\n\n[{a}]\nOne.\n[END]\n[{b}]\n{code}\n[END]",
        "### 1. {a}\r\nOne.\r\n\r\n---\r\n\r\n### 2. {b}\r\n{code}\r\n[End]",
        "[{a}]\rOne.[END]\r[{b}]\r{code}\r[END]",
        "[{a}] One. [END] [{b}]\n{code}\n[END]",
        "> [{a}]\n> One.\n> [END]\n\n"
        "   [{b}]\n   Use this:\n\n   ```python\n       print(1)\n   ```\n   [END]",
        "<think>\n{a} asks for one.\n{b}: code.\n</think>\n"
        "[{a}]\nOne.\n[END]\n[{b}]\n{code}\n[END]\n{b} was hard.",
        "\\[{a}\\] One. \\[END\\]\n\n**Answer to {b}:**\n{code}\n\\[END\\]",
        "````text\n[{a}]\nOne.\n[{b}]\n{code}\n````\nI hope that helps!",
        "```\n[{a}]\nOne.\n```\nAnd the next:\n```\n[{b}]\n{code}\n```",
        "【{upper}】\nOne.\n【END】\n- `{dashed}`：\n{code}\n【结束】",
        "<question {a}>\nWhy?\n</question {a}>\n[END]\n"
        "## Question {a}\n[{a}]\nOne.\n[END]\n[{b}]\n{code}\n[END]",
    ],
)
def test_what_chat_windows_do_to_a_reply_is_undone(text):
    text = text.format(a=A, b=B, code=CODE, upper=A.upper(), dashed=B.replace("-", "\u2011"))
    assert read(text) == [(A, "One.", False), (B, CODE, False)]


@pytest.mark.parametrize(
    "answer", ["**Bold** start", "- a\n- b", "END", "x = a[end]", "Stop at [END]", "[1, 2]", "1. One\n\n---"]
)
def test_an_answer_is_kept_word_for_word(answer):
    assert read_replies(pasted([(A, answer)])).found[0].text == answer


@pytest.mark.parametrize(
    "form",
    [
        "Here:\n```json\n{line}\n```",
        "\ufeff{line}\r\n{{",
        "[\n{indented}\n]",
        "Here:\n```json\n[\n{indented}\n]\n```",
        "Here:\n[\n{line},\n]",
        "Here:\n{indented}\nDone.",
    ],
)
def test_json_is_found_among_other_lines(form):
    record = {"id": A, "reply": "One."}
    text = form.format(line=json.dumps(record), indented=json.dumps(record, indent=2))
    assert [(each.id, each.text) for each in read_replies(text).found] == [(A, "One.")]


def test_a_broken_line_of_json_is_named_and_costs_no_other():
    first, second = (json.dumps({"id": name, "reply": "One."}) for name in (A, B))
    replies = read_replies(f"Here:\n{first[:-3]}\n{second}")
    assert ([each.id for each in replies.found], replies.problems[0][:6]) == ([B], "Line 2")


def test_a_last_answer_with_no_end_mark_may_be_cut_off():
    assert read(f"[{A}]\nOne.\n[{B}]\nIt is") == [(A, "One.", False), (B, "It is", True)]


def test_a_reply_under_a_miscopied_id_joins_no_other():
    assert read(f"[{A}]\nOne.\n[{B[:-1]}]\nTwo.\n[END]") == [(A, "One.", False), (B[:-1], "Two.", False)]


def test_talk_about_a_question_is_not_its_answer():
    assert read(f"{B}: I cannot see its picture.\n\n[{A}]\n{A} is easy.\n[END]") == [
        (A, f"{A} is easy.", False)
    ]
