"""What a colleague does with the page: reads its conclusion, compares, sends an address, and marks."""

import itertools
import json
import random
import shutil

import pytest

from casebook import Workspace
from casebook.history.store import History
from casebook.reports.dashboard import page as page_module
from casebook.reports.reporter import Reporter
from tests.support.banks import make_bank, write_answers
from tests.support.model_server import error

pytestmark = pytest.mark.browser

HEADERS = ["id", "question", "must_include"]
# The page's script is a module, so a second copy of it is run to reach its functions.
COMPARED = """(pairs) => pairs.map(([first, second]) => {
  const found = compare(runNumbered(first), runNumbered(second));
  const id = (place) => figures.cases[place].id;
  const ids = (flips) => flips.map((flip) => id(flip.place)).sort();
  return {
    broke: ids(found.broke), fixed: ids(found.fixed), flaky: ids(found.flaky), changed: found.changed,
    apart: Object.fromEntries([...found.apart].map(([place, why]) => [id(place), why])),
    causes: Object.fromEntries(found.flips.map((flip) => [id(flip.place), likelyCause(found, flip)])),
    comparable: found.comparable, p: found.p,
  };
})"""


def rows(count):
    return [[f"C{n}", f"Question {n}?", "literal: yes"] for n in range(count)]


def answer(bank, model, passing, total=20, **options):
    answers = [(f"C{n}", "yes" if n in passing else "no") for n in range(total)]
    path = write_answers(bank.with_name("a.jsonl"), answers)
    Workspace(bank).run(model=model, answers=str(path), no_tab=True, **options)


def written(bank, **options):
    return Workspace(bank).dashboard(bank.with_name("page.html"), **options).path


def assert_page_and_command_agree(page, folder):
    reporter = Reporter(History(folder, "bank", print))
    pairs = [
        pair
        for pair in itertools.permutations(reporter.summaries, 2)
        if pair[0].header.answering.mode == pair[1].header.answering.mode
    ]
    script = page.text_content("script[type=module]").partition("// What a run's figures and")[0]
    numbers = [[run.number for run in pair] for pair in pairs]
    compared = f"async (pairs) => {{ {script}; return JSON.stringify(({COMPARED})(pairs)); }}"
    shown = json.loads(page.evaluate(compared, numbers))
    for pair, on_page in zip(pairs, shown, strict=True):
        found = reporter.compare(*pair)
        assert on_page == {
            **{name: sorted(getattr(found, name)) for name in ("broke", "fixed", "flaky")},
            "changed": found.changed,
            "apart": found.not_comparable,
            "causes": {flip.id: flip.cause for flip in found.flips},
            "comparable": found.comparable,
            "p": pytest.approx(found.p_value),
        }, [run.number for run in pair]
    return shown


def test_every_pair_of_runs_compares_as_the_command_does(visit, history, server, tmp_path):
    assert_page_and_command_agree(visit(), history.folder)
    chance, cases = random.Random(3), rows(12)
    server.answer = lambda request: chance.choice(["yes", "no", "yes indeed", "no never"])
    bank = make_bank(tmp_path, cases, HEADERS)
    workspace, options = Workspace(bank), server.options() | {"no_tab": True, "concurrency": 1}
    workspace.run(**options)
    workspace.run(**options)
    workspace.run(**options, repeat=2, temperature=0.5)
    cases[0][0], cases[1][1], cases[2][2] = "RENAMED", "Another question?", "literal: no"
    make_bank(tmp_path, [*cases[:-1], ["NEW", "New?", "literal: yes"]], HEADERS)
    workspace.regrade(run=2, no_tab=True)
    workspace.run(**options, environment="staging")
    workspace.run(**options, case=["C3", "C4"])
    workspace.mark(run=1, case="C5", verdict="bad case")
    for case in ("C6", "C7", "C8"):
        workspace.mark(run=2, case=case, verdict="pass")
    shown = assert_page_and_command_agree(visit(written(bank)), tmp_path)
    assert {"chance", "flaky", "environment"} <= {
        cause for each in shown for cause in each["causes"].values()
    }
    reasons = {why for each in shown for why in each["apart"].values()}
    assert {"new case", "question edited", "rules edited", "marked as a bad case"} <= reasons


def test_the_conclusion_agrees_with_the_facts(visit, tmp_path):
    bank = make_bank(tmp_path, rows(20), HEADERS)
    answer(bank, "good", range(18), prompt_version="v1")
    answer(bank, "poor", range(9), prompt_version="v1")
    page = visit(written(bank))
    assert page.inner_text("#conclusion h1") == "good leads with 90%, and the lead is real"
    assert "These are different models" in page.inner_text("#last-change")
    assert "no earlier result of the same model" in page.inner_text("#what-broke")
    assert "broke" not in page.inner_text("#summary") and "(was" not in page.inner_text("#bloom")

    answer(bank, "good", range(1, 19), prompt_version="v2")
    answer(bank, "poor", range(1, 17), prompt_version="v2")
    page = visit(written(bank))
    assert "its lead over poor could be chance" in page.inner_text("#conclusion h1")
    change = page.inner_text("#last-change")
    assert "(v1 → v2)" in change and "45% → 80%" in change and "8 fixed and 1 broke" in change
    assert "too large to be chance" in change and "C0" in page.inner_text("#what-broke")
    assert page.locator("#trend .version").all_text_contents() == ["v2", "v1"]
    assert "(was" in page.inner_text("#bloom")

    answer(bank, "poor", range(3), total=5, prompt_version="v2", case=["C0", "C1", "C2", "C3", "C4"])
    assert "(was" not in visit(written(bank)).inner_text("#bloom")
    make_bank(tmp_path, [[case, question, "literal: no"] for case, question, _ in rows(20)], HEADERS)
    Workspace(bank).regrade(run=3, no_tab=True)
    page = visit(written(bank))
    assert "only their grading changed" in page.inner_text("#last-change")
    assert "Run 6" in page.locator("#leaderboard .board").first.inner_text()


def test_a_tie_is_called_one_and_a_rerun_hides_neither_the_change_nor_its_outage(visit, server, tmp_path):
    bank = make_bank(tmp_path, rows(8), HEADERS)
    wrong = {"one": "0", "two": "1"}
    server.answer = lambda request: "no" if wrong[request.model] in request.question else "yes"
    workspace, options = Workspace(bank), server.options(["openai/one", "openai/two"]) | {"no_tab": True}
    workspace.run(**options, environment="old")
    workspace.run(**options, environment="new")
    page = visit(written(bank))
    assert "are level at 88%" in page.inner_text("#conclusion h1")
    assert not any(words in page.inner_text("#conclusion .lead") for words in ("Next is", "in 100"))
    assert page.locator("#trend .version").all_text_contents() == ["new", "old"]
    assert "(was" in page.inner_text("#bloom")

    workspace.run(**options | {"model": "openai/one"}, environment="new", repeat=3)
    page = visit(written(bank))
    assert "(was" not in page.inner_text("#bloom")
    assert page.locator("#last-change h2").count() == 2 and "(old → new)" in page.inner_text("#last-change")
    page = visit(written(bank), "#run=5&case=C1&sample=3")
    page.reload()
    assert page.get_attribute("[data-key=sample-2]", "aria-pressed") == "true"

    server.answer = lambda request: {"1": "no", "2": "yes"}.get(request.question[-2]) or error(400)
    workspace.run(**options | {"model": "openai/two"}, environment="new")
    page = visit(written(bank))
    assert "an unfinished run could overtake it" in page.inner_text("#conclusion h1")
    assert "not over the same cases" in page.inner_text("#last-change")
    assert "6 ungraded answers could hide more" in page.inner_text("#what-broke")
    assert "(was" not in page.inner_text("#bloom")


def test_a_long_name_leaves_the_rate_and_the_version_in_view_on_a_phone(visit, tmp_path):
    bank = make_bank(tmp_path, rows(20), HEADERS)
    answer(bank, "an_instruct_model_of_seventy_billion_weights_" * 2, range(9), prompt_version="v7")
    page = visit(written(bank))
    page.set_viewport_size({"width": 390, "height": 800})
    rate = page.locator("#leaderboard td strong").bounding_box()
    assert rate["x"] + rate["width"] < 390 - 24
    assert page.inner_text("[data-key=run] option").startswith("Run 1 · v7 · ")
    page.wait_for_function("() => document.documentElement.scrollWidth <= 390")


def test_a_flip_made_by_a_mark_shows_the_note_and_the_rule_in_dispute(visit, tmp_path):
    bank = make_bank(tmp_path, rows(1), HEADERS)
    for reply in ("yes", "yes, fool"):
        path = write_answers(tmp_path / "a.jsonl", [("C0", reply)])
        Workspace(bank).run(model="m", answers=str(path), no_tab=True)
    Workspace(bank).mark(case="C0", verdict="fail", note="Rude.\nVery.")
    page = visit(written(bank))
    assert all(part in page.inner_text(".flip") for part in ("Rude.\nVery.", "In dispute", "literal: yes"))
    assert "Colleagues failed 1" in page.inner_text("#bloom") and "empty" not in page.inner_text("#bloom")


def test_the_address_holds_the_view_and_back_closes_a_trace(visit):
    page = visit()
    page.select_option("[data-key=compared]", index=2)  # the baseline, so the two swap
    page.fill("#search", "secret")
    page.select_option("[data-key=show]", label="Fail")
    for key in ("theme", "flips-fixed", "language"):
        page.click(f"[data-key={key}]")
    page.locator(".grid .case").first.click()
    seen, address = page.text_content("main") + page.text_content("#trace"), page.url
    assert all(part in address for part in ("run=1", "against=2", "lang=zh", "flips=fixed", "show=fail"))
    page.reload()
    page.wait_for_selector("#trace[open]")
    assert (page.text_content("main") + page.text_content("#trace"), page.url) == (seen, address)
    assert (page.input_value("#search"), page.get_attribute("html", "data-theme")) == ("secret", "dark")
    page.go_back()
    page.wait_for_selector("#trace", state="hidden")
    assert page.url == address.partition("&case=")[0]


def test_an_address_that_leads_nowhere_says_so(visit):
    page = visit(address="#run=99&case=BROKE")
    assert page.inner_text("#missing") == "This page has no run 99. It shows run 2 instead."
    assert not page.is_visible("#trace")
    page = visit("redacted.html", "#run=2&against=4&case=GONE&search=nothing")
    assert page.inner_text("#missing").endswith("same mode. Run 2 has no case GONE.")
    assert "No case matches" in page.text_content("#grid")


def test_marks_outlive_a_reload_and_count_once_their_file_is_read(visit, history, tmp_path):
    page = visit(address="#run=2&case=BROKE")
    page.click("[data-key=dispute]")
    page.keyboard.press("Enter")
    page.select_option("[data-key=mark-category]", label="Tone")
    page.fill("[data-key=mark-reviewer]", "Support")
    page.type("[data-key=mark-note]", "jk\n错")
    page.click("[data-key=next]")
    page.click("[data-key=mark-pass]")
    page.reload()
    assert "2 marks are not saved yet" in page.inner_text("#trace .marks-bar")
    with page.expect_download() as download:
        page.click("#trace [data-key=save-marks]")
    download.value.save_as(tmp_path / "marks.json")
    assert "Your marks are saved" in page.inner_text("#trace .marks-bar")
    workspace = Workspace(shutil.copytree(history.folder, tmp_path / "copy"))
    read = workspace.triage(tmp_path / "marks.json")
    assert [(m.id, m.verdict, m.own_category, m.note, m.reviewer) for m in read.marks] == [
        ("BROKE", "fail", "Tone", "jk\n错", "Support"),
        ("__proto__", "pass", None, "", "Support"),
    ]
    assert (read.problems, workspace.triage(tmp_path / "marks.json").added) == ([], 0)
    assert [(rate.before, rate.after) for rate in read.rates if rate.run == 2] == [(0.4, 0.6)]
    page.click("[data-key=mark-pass]")
    assert page.get_attribute("[data-key=mark-pass]", "aria-pressed") == "true"  # it has been sent
    page = visit(workspace.dashboard(tmp_path / "again.html").path, "#run=2&case=__proto__")
    assert "Support: Pass" in page.inner_text("#trace") and page.inner_text("#pass-rate") == "60%"


def test_in_another_sites_frame_marks_are_still_saved_to_a_file(browser, history):
    frame = "<iframe src='/page#run=2&case=DOWN' width=900 height=700></iframe>"
    bodies = {"": frame, "page": (history.folder / "full.html").read_text("utf-8")}

    def serve(route):
        route.fulfill(body=bodies.get(route.request.url.rpartition("/")[2], ""), content_type="text/html")

    with browser.new_context(offline=True) as context:
        context.route("**/*", serve)
        page = context.new_page()
        page.goto("http://localhost/")
        inner = page.frame_locator("iframe")
        inner.locator("[data-key=mark-pass]").click()
        assert inner.locator("[data-key=mark-agree]").count() == 0  # the graders gave no verdict
        assert inner.locator("#trace [data-key=save-marks]").inner_text() == "Save marks to a file"


def test_a_long_history_is_compressed_and_says_what_was_left_out(visit, casebook, tmp_path, monkeypatch):
    bank = make_bank(tmp_path, rows(2), HEADERS)
    for run in range(1, 5):
        replies = [("C0", f"{'yes' * (run > 1)} run{run} " + "word " * 120_000), ("C1", "yes")]
        path = write_answers(tmp_path / "a.jsonl", replies)
        Workspace(bank).run(model="m", answers=str(path), no_tab=True)
    monkeypatch.setattr(page_module, "MOST_TRACED_SAMPLES", 4)
    path = written(bank)
    assert path.stat().st_size < 400_000
    page = visit(path, "#run=4&against=1")
    assert "the answers of 2 of its 4 runs" in page.inner_text("#conclusion")
    assert "--all" in page.inner_text(".flip .side") and "run4" in page.text_content(".flip .answer")
    assert Workspace(bank).dashboard(path, all_runs=True).runs_in_full == 4
    casebook("report", bank, "--html", "all.html", "--all")
    assert "run1" in visit(tmp_path / "all.html", "#run=1&case=C0").text_content("#trace .answer")
