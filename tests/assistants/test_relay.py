"""`relay`: batches of text go to a chat window or an assistant, and pasted replies come back."""

import json
import re
from pathlib import Path

import pytest

from casebook import CasebookError, Workspace
from tests.support.assistants import capital, pasted, replies_to, verdict_on_text
from tests.support.banks import HEADERS, ROWS, make_bank, score_table
from tests.support.model_server import error
from tests.support.pictures import picture
from tests.support.workbooks import tab_names

UNKNOWN = "Q-0123456789ab"


@pytest.fixture
def bench(bank):
    return Workspace(bank, on_warning=lambda message: None)


def finished(bench, step, wrong=(), **options):
    while step.stage != "done":
        step = bench.relay(replies=pasted(replies_to(step, wrong)), **options)
    return step.report.runs[0]


def test_a_person_pastes_questions_and_then_requests(casebook, bank):
    asked = casebook("relay", "--model", "Kimi", code=3)
    assert "Paris" not in asked.output and "casebook" not in asked.stdout
    questions = re.findall(r"<question (\S+)>\n(.*)", asked.stdout)
    answers = pasted((name, capital(text, ["Peru"])) for name, text in questions)
    judging = casebook("relay", "--replies", "-", input=answers, code=3)
    assert tab_names(bank) == ["Cases"]
    requests = re.findall(r"<request (\S+)>\n(.*?)\n</request", judging.stdout, re.DOTALL)
    curled = [(name, re.sub(r'"(.*?)"', r"“\1”", verdict_on_text(text))) for name, text in requests]
    fenced = pasted((name, f"```json\n{verdict}\n```") for name, verdict in curled)
    table = casebook("relay", "--replies", "-", "--judge-name", "kimi", input=fenced).stdout
    assert "2 of 3 passed" in table and "Facts 1" in table
    assert "| Failed | PE |" in table and "judged by itself" in table
    summary = score_table(bank, "Run 1 Kimi")[0]
    for caution in ("asked in a batch", "The judge is the model under test"):
        assert caution in table and caution in summary
    assert "cannot prove" not in summary
    casebook("verify")


def test_bad_replies_are_named_and_asked_again(bench, tmp_path):
    make_bank(tmp_path, [[f"c{n}", f"Capital of France {n}?", "Names Paris", ""] for n in range(5)])
    good, doubled, empty, missing, cut = (item.id for item in bench.start_relay("Kimi").items)
    text = pasted([(good, "Paris"), (doubled, "Paris"), (doubled, "Lyon"), (empty, ""), (UNKNOWN, "?")])
    step = bench.relay(replies=f"{text}\n[{cut}]\nIt is")
    assert (step.taken, [item.id for item in step.items]) == (1, [doubled, empty, missing, cut])
    named = [re.findall(r"Q-\w+", problem) for problem in step.problems]
    assert named == [[doubled], [empty], [cut], [UNKNOWN], [missing]]
    with pytest.raises(CasebookError, match="No reply was found"):
        bench.relay(replies="Paris")
    assert "No longer open" in bench.relay(replies=pasted([(good, "Lyon")])).problems[0]
    assert finished(bench, step).passed == 5


def test_an_assistants_run_says_what_cannot_be_proved_and_shows_flips(bench, bank):
    first = finished(bench, bench.start_relay("me", assistant=True), ["Peru"])
    assert (first.self_judged, first.batched, first.key_seen) == (True, False, False)
    bench.start_relay("me")
    bench.relay(give_up=True)
    second = finished(bench, bench.start_relay("me", assistant=True), ["Italy"], batched=True)
    assert (second.comparison.fixed, second.comparison.broke, second.comparison.changed) == (
        ["PE"],
        ["IT"],
        [],
    )
    summary = score_table(bank, second.tab)[0]
    assert all(
        words in summary for words in ("cannot prove", "had been shown", "in a batch", "model under test")
    )
    assert "| Fail → pass | PE |\n| Pass → fail | IT |" in bench.report().outline()
    assert bench.regrade().runs[0].batched


def test_an_assistant_is_told_of_batched_and_of_its_earlier_name(casebook, bench):
    finished(bench, bench.start_relay("Claude Opus", assistant=True))
    told = casebook("relay", "--model", "Claude", "--assistant", code=3).stderr
    assert "were named Claude Opus" in told and "--batched" in told
    casebook("relay", "--give-up", code=3)
    assert "new name" not in casebook("relay", "--model", "Claude Opus", "--assistant", code=3).stderr
    assert finished(bench, bench.relay()).comparison.baseline == 1


def test_one_question_at_a_time_is_no_batch_and_repeats_are_kept_apart(bench):
    assert not finished(bench, bench.start_relay("Kimi", batch=1)).batched
    step = bench.start_relay("Kimi", repeat=2)
    assert (len({item.text for item in step.items}), len(step.items), step.waiting) == (3, 3, 6)
    assert finished(bench, step).passed == 6


def test_each_turn_follows_the_reply_to_the_last_with_its_picture(bench, tmp_path, write):
    write("map.png", picture())
    rows = [[*ROWS[0], "Be brief.", "Sure?", "map.png"], ["T", "Refund me", "calls: refund", "", "", "", ""]]
    make_bank(tmp_path, rows, [*HEADERS, "system_prompt", "next_turns", "attachments"])
    (first,) = bench.start_relay("Kimi").items
    assert "Be brief." in first.text and "Sure?" not in first.text
    assert Path(first.files[0]).read_bytes().startswith(b"\x89PNG") and "map" not in Path(first.files[0]).name
    (second,) = bench.relay(replies=json.dumps({"id": first.id, "reply": "Lyon."})).items
    assert second.text.index("Lyon.") < second.text.index("Sure?")
    step = bench.relay(replies=pasted([(second.id, "No, Paris.")]))
    assert "Lyon." in step.items[0].text and len(step.items[0].files) == 1
    run = finished(bench, step)
    assert (run.passed, [turn.answer for turn in run.results[0].turns]) == (1, ["Lyon.", "No, Paris."])


def test_requests_wait_for_the_last_answer_or_for_giving_up(bench, tmp_path):
    first, late, _ = replies_to(bench.start_relay("Kimi"))
    bench.relay(replies=pasted([first]))
    for refused in (
        bench.resume,
        lambda: bench.export("judge-requests", tmp_path / "r"),
        lambda: bench.start_relay("Other"),
    ):
        with pytest.raises(CasebookError, match="Run 1 still has open questions"):
            refused()
    step = bench.relay(give_up=True)
    assert (step.stage, bench.open_relay(), bench.relay(replies=pasted([late])).taken) == (
        "verdicts",
        None,
        0,
    )
    run = finished(bench, step)
    assert (run.passed, run.failed, run.ungraded) == (1, 0, 2)
    assert "1 of 1 passed" in score_table(tmp_path / "bank.xlsx", run.tab)[0]


def test_a_called_model_is_judged_in_a_chat_window(bench, server):
    bench.run(model=["openai/a", "openai/b"], api_base=server.url, judge="external")
    step = bench.relay(batch=4)
    assert (step.stage, len(step.items), step.waiting) == ("verdicts", 4, 6)
    run = finished(bench, step, judge_name="Kimi")
    assert (run.passed, run.judges, run.batched) == (3, ["Kimi (external)"], False)


def test_verdicts_are_taken_without_asking_again_for_an_answer_that_failed(bench, server):
    server.answer = lambda request: error(400) if "Peru" in request.raw else capital(request.raw)
    bench.run(model="openai/unpriced", api_base=server.url, judge="external")
    run = finished(bench, bench.relay(), max_cost=0)  # as the web app and the MCP server do
    assert (run.passed, run.failed, run.ungraded, len(server.requests)) == (2, 0, 1, 3)


def test_giving_up_on_a_verdict_adds_a_tab_with_the_others(bench, server, bank):
    bench.run(model="openai/a", api_base=server.url, judge="external")
    bench.relay(replies=pasted(replies_to(bench.relay())[:2]))
    run = bench.relay(give_up=True).report.runs[0]
    assert "2 of 2 passed" in score_table(bank, run.tab)[0] and run.ungraded == 1


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_workspace_gains_only_the_skill(tmp_path, write, lang):
    write("casebook.toml", 'bank = "mine.csv"\n')
    made = Workspace.init(tmp_path, lang, skill=True)
    assert made.created == ["skills/casebook/SKILL.md"] and made.created[0] in made.sentence
    assert (tmp_path / made.created[0]).read_text(encoding="utf-8").startswith("---\nname: casebook\n")


def test_the_skill_runs_the_folders_own_spreadsheet_and_not_the_starter(casebook, tmp_path, write):
    for name in ("shop.csv", "other.csv", "~$shop.xlsx", "old.scores.xlsx"):
        write(name, "question,expected\nWhen do we open?,At nine\n")
    assert "(other.csv, shop.csv)" in casebook("init", "--skill", code=2).stderr
    (tmp_path / "other.csv").unlink()
    assert "Its bank is shop.csv" in casebook("init", "--skill").stdout
    assert "When do we open?" in casebook("relay", "--model", "me", "--assistant", code=3).stdout
    assert not (tmp_path / "bank.xlsx").exists() and not (tmp_path / "rubrics").exists()
