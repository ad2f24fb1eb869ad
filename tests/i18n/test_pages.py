"""The dashboard and the web app in Chinese, in Chromium."""

import pytest

from tests.support.chinese import english_in
from tests.support.web_app import WebApp, own_home

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def page(browser):
    return browser.new_page(viewport={"width": 390, "height": 800})


def assert_chinese(page, week):
    """What is shown and what a screen reader says, on a page that fits a phone."""
    labels = page.eval_on_selector_all(
        "[aria-label], [title], [placeholder]",
        "(all) => all.flatMap((each) => [each.ariaLabel, each.title, each.placeholder]).join('\\n')",
    )
    assert page.get_attribute("html", "lang") == "zh-Hans"
    assert english_in(f"{page.inner_text('body')}\n{labels}", *week.quoted) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_dashboard_is_chinese_and_quotes_faithfully(week, page):
    week.casebook("report", "--html", "dashboard.html")
    page.goto((week.casebook.folder / "dashboard.html").as_uri())
    page.locator('.grid button[aria-label^="CASE-022 · Run 1"]').click()
    trace = page.inner_text("#trace")
    assert "与参考答案一致：" in trace and week.answer in trace and week.reason in trace
    assert_chinese(page, week)


def test_each_screen_of_the_web_app_is_chinese(week, page, tmp_path, monkeypatch):
    for name, value in own_home(tmp_path).items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("CASEBOOK_LANG")
    web = WebApp(week.casebook.folder / "bank.xlsx")
    screens = {
        "start": "29 个用例",
        "run": "添加模型",
        "relay": "获取问题",
        "review": week.answer,
        "add": "截图",
    }
    try:
        page.goto(web.address)
        for screen, text in screens.items():
            page.goto(f"{web.origin}/#{screen}")
            page.locator("#screen").get_by_text(text).filter(visible=True).first.wait_for()
            assert_chinese(page, week)
        (rule,) = web.get("answer", run=1, case="CASE-022")["result"]["rules"]
        assert rule["text"].startswith("与参考答案一致：") and rule["reason"] == week.reason
        (refusal,) = web.get("queue", 400, run=9)["errors"]
        assert "9" in refusal and english_in(refusal) == []
    finally:
        page.goto("about:blank")
        web.close()
