"""A whole tournament on the shipped repository tasks, and what can befall a round."""

import json
import shutil
import subprocess
import threading

import pytest
from markdown_it import MarkdownIt

from tests.support.banks import make_bank, mark
from tests.support.command import REPOSITORY
from tests.support.lineup import ANT, BEE, COD, MODELS, answering, by_model, lineup
from tests.support.model_server import error, judge_by_last_word, verdict
from tests.support.sandboxes import require
from tests.support.workbooks import read_tab, tab_names

TASKS = REPOSITORY / "cases" / "repositories"
# Each model's style shows in its diff. By the standard weights a fair judge gives them 60, 80 and 60.
STYLES = {"ant": "terse", "bee": "tidy", "cod": "loose"}
FLAWS = {"terse": {"I3", "I4", "I5"}, "tidy": {"I4", "I5"}, "loose": {"I2", "I4", "I5"}}


def patch_by(request):
    task = "split-bill" if "bills/split.py" in request.question else "stale-cache"
    fix = (
        ""
        if (request.model, task) == ("cod", "stale-cache")
        else (TASKS / task / "reference.patch").read_text()
    )
    notes = f"+{STYLES[request.model]}\n+Written by {request.model}\n"
    opening = (
        "diff --git a/NOTES b/NOTES\nnew file mode 100644\n--- /dev/null\n+++ b/NOTES\n@@ -0,0 +1,2 @@\n"
    )
    return f"```diff\n{fix}{opening}{notes}```"


def biased_judge(request):
    """ant gives its own style 20 points more, and bee gives everyone 10 more."""
    diff, rules = request.judging
    style = next(style for style in FLAWS if f"+{style}" in diff)
    forgiven = {"ant": {"I3"} if style == "terse" else set(), "bee": {"I4"}, "cod": set()}[request.model]
    return verdict({rule: rule not in FLAWS[style] - forgiven for rule in rules})


@pytest.mark.sandbox
def test_three_models_play_to_a_winner_and_the_planted_bias_is_recovered(casebook, server, tmp_path):
    require("bubblewrap")
    shutil.copytree(TASKS, tmp_path / "tasks")
    bank = make_bank(
        tmp_path, [[task, f"tasks/{task}"] for task in ("split-bill", "stale-cache")], ["id", "problem"]
    )
    server.answer, server.judge = patch_by, biased_judge

    first = casebook("royale", bank, *lineup(server), "--json").json
    assert [(s["model"], s["correctness"], s["peer_score"]) for s in first["rounds"][0]["standings"]] == [
        (BEE, 1, 80),
        (ANT, 1, 65),
        (COD, 0.5, 32.5),
    ]
    assert (first["survivors"], first["winner"]) == ([ANT, BEE], None)
    assert len(server.judged) == 5 * 3, "the patch that failed its tests reaches no judge"
    assert all("Written by [name]" in request.judging[0] for request in server.judged)
    assert not any("general problem" in r.raw or "test_leftovers" in r.raw for r in server.asked)

    server.requests.clear()
    final = casebook("royale", bank, "--json").json
    assert (final["winner"], final["rounds"][1]["decided_by"]) == (BEE, "peer_score")
    assert {request.model for request in server.asked} == {"ant", "bee"}
    assert {request.model for request in server.judged} == {"ant", "bee", "cod"}
    assert final["self_bias"] == [
        {"model": ANT, "raw": 20, "leniency": 0, "net": 20, "answers": 4},
        {"model": BEE, "raw": 10, "leniency": 10, "net": 0, "answers": 4},
        {"model": COD, "raw": 0, "leniency": 0, "net": 0, "answers": 1},
    ]
    review = tmp_path / final["rounds"][1]["review"]
    assert "| openai/ant | 20 | 0 | 20 | 4 |" in review.read_text()
    assert "openai/bee wins the tournament" in read_tab(bank, "Royale 1 round 2")[1][0]

    answer = review.parent / "answers" / "openai-ant" / "split-bill"
    subprocess.run(
        ["git", "apply", answer / "answer.diff"], cwd=tmp_path / "tasks/split-bill/repo", check=True
    )
    assert "bills/split.py" in (answer / "transcript.txt").read_text().partition("== answer ==")[0]
    judges = json.loads((answer / "judgments.json").read_text())["judges"]
    assert [(each["score"], each["author"], len(each["findings"])) for each in judges] == [
        (80, True, 6),
        (70, False, 6),
        (60, False, 6),
    ]

    server.requests.clear()
    before = bank.read_bytes()
    assert "The winner is openai/bee" in casebook("royale", bank).stdout
    assert (server.requests, bank.read_bytes()) == ([], before)
    casebook("verify", bank)


def test_a_fault_eliminates_nobody_and_a_later_call_pays_only_for_what_is_missing(casebook, server, bank):
    answering(server, cod=["FR"])
    server.judge = lambda r: error(400) if r.model == "bee" and "Rome" in r.raw else judge_by_last_word(r)
    done = casebook("royale", *lineup(server), "--json", code=3)
    assert (done.json["survivors"], done.json["rounds"]) == (MODELS, [])
    assert "nobody is eliminated" in done.stderr

    mark(bank, "Run 3 cod", "FR", verdict="Pass")
    mark(bank, "Run 1 ant", "PE", verdict="Bad case")
    server.judge = judge_by_last_word
    server.requests.clear()
    standings = casebook("royale", "--json").json["rounds"][0]["standings"]
    assert [request.model for request in server.requests] == ["bee"] * 3
    assert by_model(standings)[COD]["correctness"] == 1


def test_a_killed_round_resumes_without_paying_twice(casebook, server, bank):
    answering(server, cod=["FR"])
    stuck = threading.Event()

    def hang_at_the_tenth(request):
        if len(server.judged) == 10:
            stuck.set()
            server.closing.wait()
        return judge_by_last_word(request)

    server.judge = hang_at_the_tenth
    with casebook.start("royale", *lineup(server), "--concurrency", 1) as process:
        try:
            assert stuck.wait(120)
            assert "is playing" in casebook("royale", code=2).stderr
        finally:
            process.kill()
    result = casebook("royale", "--json").json
    assert (result["survivors"], len(result["rounds"])) == ([ANT, BEE], 1)
    assert (len(server.asked), len(server.judged)) == (9, 27 + 1)


def test_runs_that_a_kill_kept_from_being_recorded_are_made_on_resuming(casebook, server, bank, tmp_path):
    server.answer = lambda request: error(400)
    casebook("royale", *lineup(server), "--no-tab", code=3)
    shutil.rmtree(tmp_path / "runs/bank/3")
    (tmp_path / "runs/bank/ledger.jsonl").unlink()
    answering(server, cod=["FR"])
    standings = casebook("royale", "--json").json["rounds"][0]["standings"]
    assert (standings[-1]["model"], standings[-1]["run"]) == (COD, 3)


def test_a_later_call_adds_the_tab_that_an_open_workbook_refused(casebook, server, bank, tmp_path):
    answering(server, cod=["FR"])
    lock = tmp_path / "~$bank.xlsx"
    lock.write_text("open in Excel")
    before = bank.read_bytes()
    assert casebook("royale", *lineup(server), "--json", code=3).json["survivors"] == [ANT, BEE]
    assert bank.read_bytes() == before
    lock.unlink()
    server.requests.clear()
    assert casebook("royale", "--json").json["rounds"][0]["tab"] == "Royale 1 round 1"
    assert server.requests == [] and {"Run 3 cod", "Royale 1 round 1"} <= set(tab_names(bank))

    log = tmp_path / "runs/bank/royale.jsonl"
    lines = log.read_text().splitlines(keepends=True)
    log.write_text(lines[0])
    assert "cut short" in casebook("verify", code=1).output
    log.write_text("".join(lines).replace(f'"eliminated":"{COD}"', f'"eliminated":"{ANT}"'))
    assert "line 2 was edited" in casebook("verify", code=1).output
    assert "line 2 was edited" in casebook("royale", code=2).stderr


def test_tournaments_are_named_and_restarted_and_a_refused_start_leaves_none(casebook, server, bank):
    server.answer = lambda request: error(401)
    casebook("royale", *lineup(server, ["openai/x", "openai/y", "openai/z"]), code=2)
    answering(server, bee=["FR"], cod=["FR", "IT"])
    assert casebook("royale", *lineup(server), "--name", "../May", "--json").json["tournament"] == 1
    assert "--restart" in casebook("royale", "--model", "openai/elk", code=2).stderr
    assert "keeps its mode" in casebook("royale", "--mode", "repair", code=2).stderr
    duel = casebook("royale", *server.flags(BEE, COD), "--name", "duel", "--json").json
    assert (duel["winner"], duel["self_bias"]) == (BEE, [])
    again = casebook("royale", "--name", "../May", "--restart", "--case", "IT", "--json").json
    assert (again["tournament"], again["lineup"], again["round"]) == (3, MODELS, 1)
    assert again["rounds"][0]["review"] == "runs/bank/royale/3-May/round-1/review.md"


def test_hostile_names_and_reasons_stay_text(casebook, server, tmp_path):
    hostile = "![x](http://x.test/a.png) <img src=x> | =1+1\n# big"
    rows = [[id, f"Say {id}", "Says yes", ""] for id in ("../up", "..\\up", "CON", "用例|1")]
    bank = make_bank(tmp_path, rows)
    server.judge = lambda request: json.dumps({"rules": [{"id": "I1", "present": False, "reason": hostile}]})
    review = tmp_path / casebook("royale", bank, *lineup(server), "--json").json["rounds"][0]["review"]
    assert len(list(review.parent.glob("answers/*/*/transcript.txt"))) == 12

    page = MarkdownIt().enable("table").render(review.read_text(encoding="utf-8"))
    assert "<img" not in page and page.count("<h1>") == 1
    assert "![x](http://x.test/a.png) &lt;img src=x&gt; | =1+1 # big" in page and ">用例|1</td>" in page


def test_marks_let_a_round_end_that_a_lasting_fault_holds_up(casebook, server, bank, tmp_path):
    answering(server, ant=["FR"], cod=["PE"])
    answer = server.answer
    server.answer = lambda r: error(400) if r.model == "bee" and "France" in r.question else answer(r)
    server.judge = lambda r: error(400) if r.model == "bee" and "Rome" in r.raw else judge_by_last_word(r)
    casebook("royale", *lineup(server), code=3)
    mark(bank, "Run 2 bee", "FR", verdict="Bad case")
    for tab in ("Run 1 ant", "Run 2 bee", "Run 3 cod"):
        mark(bank, tab, "IT", verdict="Pass")

    done = casebook("royale", "--json").json
    assert (done["survivors"], done["faults"]) == ([ANT, BEE], [])
    standings = by_model(done["rounds"][0]["standings"])
    assert standings[ANT]["peer_score"] == standings[BEE]["peer_score"] == 100, "a bad case counts for nobody"
    review = tmp_path / done["rounds"][0]["review"]
    assert "- **openai/bee**: Excluded\n" in review.read_text()
    assert json.loads((review.parent / "answers/openai-ant/IT/judgments.json").read_text())["score"] is None


def test_a_mistyped_name_is_told_from_a_missing_lineup(casebook, server, bank):
    answering(server)
    casebook("royale", *lineup(server), "--name", "spring", "--no-tab")
    assert 'no tournament "sprign". Did you mean' in casebook("royale", "--name", "sprign", code=2).stderr
