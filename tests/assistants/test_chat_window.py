"""The web app's relay, in Chromium."""

import re

import pytest

from tests.support.assistants import capital, pasted, verdict_on_text
from tests.support.banks import score_table
from tests.web.conftest import home, launch, web  # noqa: F401
from tests.web.test_page import PHONE, named, shows, visit  # noqa: F401

pytestmark = pytest.mark.browser


def copied(page, tag):
    return re.findall(
        rf"<{tag} (\S+)>\n(.*?)\n</{tag}", page.get_by_label("Text to copy").input_value(), re.S
    )


def paste(page, pairs):
    page.get_by_label("The chat's reply").fill(pasted(pairs))
    named(page, "Take the reply").click()


def judge_all(page):
    shows(page, "3 requests are left")
    page.get_by_label("Which assistant judged").fill("Doubao")
    paste(page, [(name, verdict_on_text(text)) for name, text in copied(page, "request")])
    shows(page, "The run is finished")


def test_a_run_is_asked_and_judged_by_pasting(web, visit, bank):  # noqa: F811
    page = visit(web, "run", **PHONE)
    page.get_by_role("link", name="Use a chat window").click()
    shows(page, "One is the fairest test")
    page.get_by_label("Who answers").fill("Kimi")
    named(page, "Get the questions").click()
    shows(page, "3 questions are left")
    *answers, last = [(name, capital(text, ["Peru"])) for name, text in copied(page, "question")]
    paste(page, answers)
    shows(page, f"No reply came for {last[0]}")
    page.reload()
    shows(page, "1 question is left")
    assert not any("Paris" in each for each in page.get_by_label("Text to copy").input_value().split())
    paste(page, [last])
    judge_all(page)
    shows(page, "asked in a batch")
    assert "2 of 3 passed" in score_table(bank, "Run 1 Kimi")[0]


def test_a_called_model_is_judged_by_pasting(web, visit, server):  # noqa: F811
    web.run(models=[web.add_model(server, "model")], judges=["external"])
    page = visit(web, "run")
    shows(page, "The answers wait for a judge")
    named(page, "Go on in a chat window").click()
    judge_all(page)
    assert len(server.requests) == 3
