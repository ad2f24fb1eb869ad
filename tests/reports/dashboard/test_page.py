"""The dashboard in real Chromium."""

import shutil

import pytest
from msgspec.structs import replace

from casebook import Workspace
from casebook.history.store import History, RunPlan
from casebook.i18n import page_catalog
from tests.support.banks import journal_path, make_bank, write_answers
from tests.support.pictures import picture, workbook_with
from tests.support.transcripts import add_app, app_reply, workspace_with

pytestmark = pytest.mark.browser


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def shown_cases(page):
    return texts(page, ".grid .case strong")


def open_case(page, case, run=2):
    page.locator(f'.grid button[aria-label^="{case} · Run {run}"]').click()
    return page.locator("#trace")


def test_figures_follow_marks_and_leave_out_what_is_ungraded(visit):
    page = visit()
    assert page.inner_text("#pass-rate") == "40%"
    assert "2 of 5 passed" in page.inner_text("#summary")
    assert "changed 1 result. The graders alone gave 20%." in page.inner_text("#summary")
    assert "1 ungraded: the judge gave no verdict. (DOWN)" in texts(page, "#summary .caution")
    assert page.get_attribute('.grid [aria-label^="DOWN · Run 2"]', "class") == "cell ungraded"
    assert page.get_attribute('.grid [aria-label^="MARKED · Run 2"]', "class") == "cell pass marked"
    assert texts(page, ".heat tr:has-text('law') button") == ["100% n=1"] * 2
    assert texts(page, ".heat tr:has-text('travel') button") == ["50% n=2"] * 2


def test_flips_mark_differences_quotes_and_the_cause(visit):
    page = visit()
    broke, fixed = ".flip:has(h3:text-is('BROKE'))", ".flip:has(h3:text-is('FIXED'))"
    assert (texts(page, f"{broke} del"), texts(page, f"{broke} ins")) == (["Paris"], ["Lyon"])
    assert texts(page, f"{broke} .answer mark") == ["SECRET-answer"] * 2
    assert texts(page, f"{broke} .cause") == ["Likely cause: the prompt"]
    assert texts(page, f"{broke} .rules strong") == ["Hit: ", "Missed: "]
    assert (texts(page, f"{fixed} del"), texts(page, f"{fixed} ins mark")) == (["里昂"], ["巴黎"])
    assert "Confirmed: passed 3/3 → 0/3 when asked again" in texts(page, f"{broke} .chip")
    assert "Asked again: 3 confirmed." in page.inner_text("#summary")
    assert "could be chance" not in page.inner_text("#summary") + page.inner_text("#flips")
    page.click("[data-key=flips-fixed]")
    assert texts(page, ".flip h3") == ["FIXED"]


def test_markup_is_only_ever_text(visit):
    page = visit()
    trace = open_case(page, "__proto__")
    answer = trace.locator(".answer").text_content()
    assert answer.startswith("</script><script>window.broken = 1</script><img src=x")
    assert "{{ 7 * 7 }} **bold** &amp; \\x1b[31m \\u202e" in answer
    assert "<img src=x onerror=alert(1)>" in texts(page, ".heat tbody th")
    assert page.locator("img, body style").count() == 0
    assert page.evaluate("window.broken") is None


def test_charts_are_first_drawn_at_their_real_size(visit):
    page = visit()
    assert [round(plot.bounding_box()["height"]) for plot in page.locator(".plot").all()] == pytest.approx(
        [320, 320], abs=3
    )


def test_a_viewer_without_scripts_gets_the_figures_in_words(browser, history):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((history.folder / "full.html").as_uri())
        assert "2 priced v2 40% 12%–77% 1" in " ".join(page.inner_text("main").split())
        assert page.locator("main > section:visible").count() == 0


def test_an_unknown_cost_is_named_and_never_drawn(visit):
    page = visit()
    assert texts(page, "#cost .point .number") == ["1", "2"]
    assert "the cost is unknown: 3" in page.inner_text("#cost")
    page.click("#trend [data-key=point-3] .dot")
    assert texts(page, ".tile .figure")[-1] == "Unknown"


def test_modes_share_no_line_and_no_ranking(visit):
    page = visit()
    assert page.locator("#trend .point").count() == 3
    assert "Run 4" not in "".join(texts(page, "main > section"))
    assert texts(page, "#leaderboard > div.board .rank")[1:] == ["1", "2"]
    page.select_option("[data-key=mode]", label="Repair mode")
    assert (page.locator("#trend .point").count(), page.locator("#trend .line").count()) == (1, 0)
    assert texts(page, "#leaderboard tbody th small") == ["Run 4 · unblinded"]


@pytest.mark.parametrize(
    ("run", "case", "parts"),
    [
        (
            2,
            "BROKE",
            ["SECRET-prompt second", "SECRET-system", "SECRET-reasoning", "SECRET-reason <", "$0.002"],
        ),
        (2, "MARKED", ["The graders: Fail", "SECRET-who: Pass", "SECRET-note\n", "Avoided: SECRET-veto"]),
        (2, "DOWN", ["neither a pass nor a failure", "SECRET-fault", "Must: Says yes"]),
        (4, "CODE", ["VerdictRE", "SECRET-code", "Steps", "Said", "Attempts2"]),
        (2, "CODE", ["Double it.", "Example 1", "s of CPU time"]),
    ],
)
def test_a_link_leads_to_a_full_trace(visit, run, case, parts):
    trace = visit(address=f"#run={run}&case={case}").text_content("#trace[open]")
    assert [part for part in parts if part not in trace] == []
    assert "{{ statement" not in trace and "other words than these" not in trace


def test_an_apps_trace_has_its_turns_sources_and_calls(visit, server, tmp_path):
    server.answers = {
        "Refund?": app_reply("In 30 days.", ["Refunds take <b>30</b> days."]),
        "Pay me.": app_reply("Done.", calls=[{"name": "refund", "arguments": {"order_id": 7}}]),
    }
    case = {"question": "Refund?", "next_turns": "Pay me.", "must_include": "turn 2: calls: refund"}
    workspace = workspace_with(tmp_path, case)
    workspace.run(**add_app(tmp_path, server), no_tab=True)
    trace = visit(workspace.dashboard(tmp_path / "page.html").path, "#case=A").inner_text("#trace")
    parts = ["In 30 days.", "Refunds take <b>30</b> days.", "Pay me.", "Done.", 'refund {"order_id": 7}']
    assert sorted(parts, key=trace.index) == parts


def test_a_trace_shows_the_picture_that_the_model_saw(visit, server, tmp_path):
    rows = [["id", "question", "must_include"], ["A", "What colour?", "literal: red"]]
    workspace = Workspace(workbook_with(tmp_path / "bank.xlsx", rows, [("B2", picture())]))
    workspace.run(**server.options(), no_tab=True)
    page = visit(workspace.dashboard(tmp_path / "page.html").path, "#case=A")
    assert (
        page.locator("#trace img").evaluate("(image) => image.decode().then(() => image.naturalWidth)") == 40
    )


def test_search_and_filters(visit):
    page = visit()
    assert shown_cases(page)[:2] == ["BROKE", "__proto__"]
    for search, found in [
        ("LYON", ["BROKE"]),
        ("里昂", ["FIXED"]),
        ("law secret-note", ["MARKED"]),
        (".*(", []),
    ]:
        page.fill("#search", search)
        assert shown_cases(page) == found
    page.click("#clear")
    page.select_option("[data-key=show]", label="Fail")
    assert shown_cases(page) == ["BROKE", "__proto__", "CODE"]
    page.click("[data-key=cluster-Procedures]")
    assert shown_cases(page) == ["CODE"]
    page.locator(".heat tr:has-text('law') button").last.click()
    assert shown_cases(page) == ["DOWN", "MARKED"]
    assert page.inner_text("#summary h2").startswith("Run 3")


def test_the_keyboard_alone_reaches_a_trace_and_comes_back(visit):
    page = visit()

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    press("]", "[", "/", *["Tab"] * 6, "ArrowRight", "ArrowRight", "Enter")
    assert page.evaluate("location.hash") == "#run=2&case=BROKE"
    press("ArrowRight", "j")
    assert page.evaluate("location.hash") == "#run=2&case=__proto__&in=1"
    press("Escape")
    assert page.evaluate("document.activeElement.title").startswith("BROKE · Run 2")


def test_a_phone_never_scrolls_sideways_in_either_language(visit):
    page = visit()
    page.set_viewport_size({"width": 360, "height": 740})
    for title in (page_catalog("zh", "dashboard")["Compare two runs"], "Compare two runs"):
        page.click("[data-key=language]")
        assert page.inner_text("#flips h2") == title
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert open_case(page, "__proto__").locator(".body").evaluate("body => body.scrollWidth") <= 360


def test_dark_follows_the_system_yields_to_the_switch_and_never_prints(visit):
    page = visit()

    def dark():
        return page.evaluate("getComputedStyle(document.body).color") == "rgb(231, 234, 242)"

    assert not dark()
    page.emulate_media(color_scheme="dark")
    assert dark()
    page.click("[data-key=theme]")
    assert not dark()
    page.click("[data-key=theme]")
    page.emulate_media(media="print")
    assert not dark()


def test_a_redacted_page_still_works(visit):
    page = visit("redacted.html")
    assert (page.inner_text("#pass-rate"), page.locator(".flip").count()) == ("40%", 3)
    page.fill("#search", "code")
    trace = open_case(page, "CODE").text_content()
    assert "left out of this file" in trace and "VerdictWA" in trace


def test_the_local_judge_is_flagged_and_a_run_with_no_grades_has_no_point(visit, history, tmp_path):
    copy = shutil.copytree(history.folder, tmp_path / "copy")
    stored = History(copy, "bank", print)
    source = stored.load(1)
    grading = replace(source.header.grading, stored_judges=({"name": "local", "model": "local"},))
    plan = RunPlan(replace(source.header, id="local", grading=grading), list(source.cases.values()))
    stored.close(stored.begin(plan))
    page = visit(Workspace(copy).dashboard(tmp_path / "page.html", run=5).path)
    assert "for screening only" in page.inner_text("#summary")
    assert "nothing was graded: 5" in page.inner_text("#trend")
    assert (page.inner_text("#pass-rate"), page.locator("#trend .point").count()) == ("–", 3)


def test_an_assistants_own_run_carries_its_cautions(visit, tmp_path):
    workspace = Workspace(
        make_bank(tmp_path, [["A", "Why?", "literal: yes"]], ["id", "question", "must_include"])
    )
    workspace.run(model="m", answers=str(write_answers(tmp_path / "a.jsonl", [("A", "yes")])), no_tab=True)
    stored = History(tmp_path, "bank", print)
    source = stored.load(1)
    answering = source.header.answering
    answering = replace(
        answering, stored_target=answering.stored_target | {"relay": "assistant", "key_seen": True}
    )
    plan = RunPlan(replace(source.header, id="relayed", answering=answering), list(source.cases.values()))
    stored.close(stored.begin(plan))
    said = visit(workspace.dashboard(tmp_path / "page.html", run=2).path).inner_text("#summary")
    assert "An assistant ran this itself" in said and "shown some of the key" in said
    assert "was not confined" not in said


def test_a_run_whose_journal_was_changed_is_named_and_not_ranked(visit, history, tmp_path):
    journal = journal_path(shutil.copytree(history.folder, tmp_path / "copy"), 3)
    journal.write_bytes(journal.read_bytes().replace(b"Certainly", b"Surely"))
    page = visit(Workspace(tmp_path / "copy").dashboard(tmp_path / "page.html", run=3).path)
    assert "its figures are unsound" in page.inner_text("#summary")
    assert texts(page, "#leaderboard .caution") == ["Runs not ranked, as the journal has been changed: 3"]


def test_a_long_bank_is_paged_on_screen_and_whole_on_paper(visit, casebook, tmp_path):
    make_bank(
        tmp_path, [[f"C{n}", f"问题 {n}", "literal: yes"] for n in range(300)], ["编号", "问题", "必须包含"]
    )
    samples = [*((f"C{n}", f"yes {n}") for n in range(300)), ("C299", "no")]
    casebook("run", "bank.xlsx", "--answers", write_answers(tmp_path / "a.jsonl", samples), "--model", "m")
    page = visit(Workspace(tmp_path / "bank.xlsx").dashboard(tmp_path / "page.html").path)
    assert page.get_attribute("html", "lang") == "zh-Hans"
    assert (len(shown_cases(page)), texts(page, ".grid .cell")[0]) == (50, "≈")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(shown_cases(page)) == 300
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    page.click("[data-key=page-1]")
    assert shown_cases(page)[-1] == "C298"
    page.click("[data-key=page1]")
    assert open_case(page, "C299", run=1).locator(".answer").text_content() == "no"
    page.click("[data-key=sample-0]")
    assert page.text_content("#trace .answer") == "yes 299"
