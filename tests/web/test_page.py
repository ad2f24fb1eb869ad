"""The page in Chromium. Set CASEBOOK_AXE to the path of axe-core's axe.min.js to check accessibility too."""

import os
import re
import threading
from pathlib import Path

import pytest

from casebook import Workspace
from casebook.web.api import frame
from tests.support.banks import HEADERS, ROWS, answers, make_bank
from tests.support.model_server import error
from tests.support.pictures import picture

pytestmark = pytest.mark.browser
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

MARKUP = '<img src=x onerror="window.broken = 1"><b>bold</b>'
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "color_scheme": "dark"}


@pytest.fixture
def visit(browser, launch):
    """Opens a page. The test fails on a script error, a breach of the policy, or a request to elsewhere."""
    contexts, trouble = [], []

    def open_page(web, screen="", **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda problem: trouble.append(problem.stack))
        page.on("console", lambda said: "Failed to load" in said.text or trouble.append(said.text))
        page.on("request", lambda sent: web.origin in sent.url or trouble.append(sent.url))
        page.goto(f"{web.address}#{screen}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not trouble


def shows(page, text):
    """The text appears, on a screen that fits its window and that axe-core finds no fault in."""
    expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth && !window.broken")
    if axe := os.environ.get("CASEBOOK_AXE"):
        page.evaluate(Path(axe).read_text())
        assert page.evaluate("axe.run({iframes: false}).then((found) => found.violations)") == []


def named(page, name):
    return page.get_by_role("button", name=name, exact=True).last


def press(page, control, key="Enter"):
    """Reach a control with Tab alone."""
    expect(control).to_be_enabled()
    for _ in range(40):
        if control.evaluate("(node) => node === document.activeElement"):
            return page.keyboard.press(key)
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reached {control}")


def test_the_weekly_job_is_done_with_the_keyboard_alone(launch, visit, bank, server):
    server.answers = answers("IT", "PE")
    page = visit(launch())
    shows(page, "Take the starter")
    assert "token" not in page.url
    press(page, named(page, "Choose a workbook"))
    shows(page, "Up one folder")
    press(page, page.get_by_label("A folder, or"), "ControlOrMeta+a")
    page.keyboard.type(f"{bank}\n")
    shows(page, "3 cases are ready to run")
    press(page, page.get_by_role("link", name="Choose models"))
    press(page, named(page, "Add a model"))
    press(page, page.get_by_role("combobox", name="Provider"), "End")
    for typed in ("model", server.url):
        page.keyboard.press("Tab")
        page.keyboard.type(typed)
    page.keyboard.press("Enter")
    shows(page, f"It is sent only to {server.url}")
    page.keyboard.type("sk-typed-123456\n")
    shows(page, "works.")
    press(page, page.locator('[data-key^="judges model"]'), "Space")
    shows(page, "3 calls to judge")
    press(page, named(page, "Start the run"))
    press(page, page.get_by_role("link", name="Review the answers"))
    shows(page, "Names Rome")
    page.keyboard.press("j")
    shows(page, "Names Lima")
    page.keyboard.type("nA fair pass")
    page.keyboard.press("Escape")
    page.keyboard.press("p")
    shows(page, "Names Paris")
    page.keyboard.press("b")
    shows(page, "Names Rome")
    page.keyboard.press("a")
    shows(page, "All reviewed")
    results = Workspace(bank).report().runs[0].results
    assert [each.status for each in results] == ["excluded", "fail", "pass"]
    assert results[2].reviews[0].note == "A fair pass"


def test_on_a_phone_an_answer_stays_text_and_is_marked_by_touch(web, plan, visit, server, bank):
    web.run(**plan)
    server.answers["Capital of Peru?"] = f"Atlantis {MARKUP} {'x' * 300}"
    web.run(**plan)
    page = visit(web, "review", **PHONE)
    shows(page, MARKUP)
    shows(page, "It is Lima.")
    expect(page.locator(".answer mark")).to_have_text("Atlantis")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") not in ("", "rgba(0, 0, 0, 0)")
    named(page, "Pass").tap()
    shows(page, "PE counts as: Pass")
    assert Workspace(bank).report().runs[0].passed == 3


def test_a_dropped_workbook_is_read_again_when_it_is_saved(launch, visit, bank):
    web = launch()
    page = visit(web)
    shows(page, "Open your workbook")
    page.evaluate(
        """(bytes) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([new Uint8Array(bytes)], "bank.xlsx"));
          document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        list(bank.read_bytes()),
    )
    shows(page, "3 cases are ready to run")
    folder = Path(web.get("state")["bank"]["info"]["folder"])
    make_bank(folder, [[*ROWS[0], MARKUP], [*ROWS[1], "80"]], [*HEADERS, "pass_score"])
    shows(page, "Cases · E2")
    page.get_by_label("Use “pass_score” as").select_option("metadata")
    shows(page, "2 cases are ready to run")


def test_closing_the_page_loses_neither_a_run_nor_a_half_typed_case(web, plan, visit, server):
    released, right = threading.Event(), server.answer
    server.answer = lambda request: ("Italy" not in request.question or released.wait(60)) and right(request)
    web.post("run", **plan)
    page = visit(web, "add")
    with page.expect_response(lambda reply: reply.url.endswith("/api/drafts")):
        page.get_by_label("The conversation").fill("User: Capital of Chad?\nAssistant: Lagos.")
    page.close()
    page = visit(web, "run")
    shows(page, "Capital of Peru?")
    named(page, "Stop").click()
    shows(page, "Nothing is paid for twice")
    released.set()
    named(page, "Resume").click()
    shows(page, "3 of 3 passed")
    expect(page.locator(".tiles")).to_contain_text("3 of 3")
    page.get_by_role("link", name="Add a case").click()
    page.get_by_label("What did you want").fill("Names N'Djamena")
    named(page, "Add to the bank").click()
    shows(page, "to tab Cases, row 5")
    page.get_by_label("The conversation").fill("User: Not added yet")
    page.locator("[type=file]").set_input_files(
        {"name": "a.png", "mimeType": "image/png", "buffer": picture()}
    )
    page.get_by_label("What did you want").fill("Says red")
    named(page, "Add to the bank").click()
    shows(page, "to tab Cases, row 6")
    expect(page.get_by_label("The conversation")).to_have_value("User: Not added yet")


def test_a_spending_limit_asks_for_prices_and_a_raised_one_lets_the_run_resume(web, plan, visit, server):
    web.add_model(server, "typo")
    web.post("drafts", name="plan", value=plan | {"versions": []})
    page = visit(web, "run")
    page.locator('[data-key="edit models typo"]').click()
    named(page, "Remove this model").click()
    named(page, "Remove").click()
    expect(page.get_by_text("typo")).to_have_count(0)
    limit = page.get_by_label("Spending limit")
    limit.fill("0")
    shows(page, "Give a spending limit above 0")
    limit.fill("0.01")
    for role, name in (("models", "model"), ("judges", "judge")):
        shows(page, f"The price of {name} is not known")
        expect(named(page, "Start the run")).to_be_disabled()
        page.locator(f'[data-key="edit {role} {name}"]').click()
        page.get_by_label("Input price").fill("1000")
        page.get_by_label("Output price").fill("0")
        shows(page, "per million tokens")
        named(page, "Save").click()
    shows(page, "About $")
    named(page, "Start the run").click()
    named(page, "Back to the set-up").click()
    limit.fill("1000")
    named(page, "Resume").click()
    shows(page, "3 of 3 passed")


def test_an_outage_is_said_once_and_review_goes_on_to_the_command_s_next_run(web, plan, visit, server):
    server.answer = lambda request: (
        error(400, "Down") if "Italy" in request.question else f"Lima, says {request.model}"
    )
    web.run(models=[*plan["models"], web.add_model(server, "other")], judges=plan["judges"])
    page = visit(web, "run")
    shows(page, "1 of 2 passed · 1 answer not graded yet")
    expect(page.locator(".notice p", has_text="Down")).to_have_count(2)
    for case, verdict in {"FR": "Agree", "PE": "Agree", "IT": "Bad case"}.items():
        web.post("mark", run=1, case=case, verdict=verdict)
    page.goto(f"{web.origin}/#review?run=1")
    shows(page, "Run 2 · other has")
    page.get_by_role("link", name="Review the next run").click()
    expect(page.get_by_label("Which run")).to_have_value("2")


def test_results_are_the_dashboard_whose_marks_are_recorded(web, plan, visit, bank, tmp_path):
    page = visit(web, "results")
    shows(page, "No runs yet")
    web.run(**plan)
    page.reload()
    inner = page.frame_locator("iframe")
    expect(inner.locator("#pass-rate")).to_have_text("100%")
    expect(inner.locator(".brand, [data-key=language], [data-key=theme]")).to_have_count(0)
    not_the_frames = {"type": "casebook-mark", "run": 1, "case": "FR", "sample": 1, "verdict": "Fail"}
    page.evaluate("(mark) => postMessage(mark, location.origin)", not_the_frames)
    inner.locator("#search").fill("italy")
    expect(page).to_have_url(re.compile("search=italy"))
    page.reload()
    inner.locator(".grid .case").click()
    inner.locator("[data-key=mark-fail]").click()
    named(page, "Quit").click()
    shows(page, "1 mark in Results is not saved yet")
    page.keyboard.press("Escape")
    page.route("**/api/mark", lambda route: route.fulfill(status=400, json={"errors": ["No room."]}), times=1)
    save = inner.locator("#trace [data-key=save-marks]")
    save.click()
    shows(page, "No room.")
    expect(inner.locator("#trace .marks-bar")).to_contain_text("1 mark is not saved yet")
    save.click()
    shows(page, "IT counts as: Fail")
    expect(inner.locator("#pass-rate")).to_have_text("67%")
    expect(inner.locator("#trace")).to_contain_text("Marked by a colleague")
    expect(save).to_be_hidden()
    assert [each.status for each in Workspace(bank).report().runs[0].results] == ["pass", "fail", "pass"]
    inner.locator("[data-key=close]").click()
    expect(inner.locator("#search")).to_have_value("italy")
    named(page, "Save the page to send").click()
    with page.expect_download() as saved:
        named(page, "Save").click()
    assert saved.value.suggested_filename == "bank-results.html"
    assert Path(saved.value.path()).read_text().lower().startswith("<!doctype html>")
    saved.value.save_as(sent := tmp_path / "sent.html")
    colleague = page.context.browser.new_page()
    colleague.goto(f"{sent.as_uri()}#run=1&case=PE")
    colleague.click("[data-key=mark-fail]")
    with colleague.expect_download() as returned:
        colleague.click("#trace [data-key=save-marks]")
    returned.value.save_as(marks := tmp_path / "marks.json")
    colleague.close()
    named(page, "Read colleagues' marks").click()
    page.get_by_label("Files that colleagues sent back").set_input_files(marks)
    named(page, "Read the marks").click()
    shows(page, "marks.json: 1 new mark.")
    expect(inner.locator("#pass-rate")).to_have_text("33%")


def test_the_language_switch_takes_its_texts_from_the_server_and_quit_ends_it(web, visit, monkeypatch):
    texts = {"zh": {"{n} cases are ready to run": "{n} 个用例可以运行"}, "en": {}}
    monkeypatch.setattr(frame, "page_catalog", texts.get)
    page = visit(web)
    page.get_by_label("Language", exact=True).select_option("zh")
    shows(page, "3 个用例可以运行")
    expect(page.locator("html")).to_have_attribute("lang", re.compile("zh"))
    named(page, "Quit").click()
    named(page, "Quit").click()
    shows(page, "casebook has stopped")
