"""`--judge external`: requests go out in a file, and verdicts come back in one."""

import json

import pytest

from casebook import CasebookError, Workspace
from tests.support.assistants import verdict_on
from tests.support.banks import HEADERS, ROWS, answers, edit, journal, make_bank, score_table, write_answers
from tests.support.pictures import picture

RIGHT = [("FR", "It is Paris."), ("IT", "It is Rome."), ("PE", "No idea.")]


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def bench(bank, warnings):
    return Workspace(bank, on_warning=warnings.append)


@pytest.fixture
def start(bench, tmp_path):
    def run(pairs=RIGHT, **options):
        return bench.run(answers=write_answers(tmp_path / "a.jsonl", pairs), judge="external", **options)

    return run


@pytest.fixture
def requests(bench, tmp_path):
    def export(run=None):
        bench.export("judge-requests", tmp_path / "requests.jsonl", run)
        return [json.loads(line) for line in (tmp_path / "requests.jsonl").read_text().splitlines()]

    return export


def replies_to(requests):
    return [{"id": each["id"], "reply": verdict_on(each["messages"])} for each in requests]


def statuses(report):
    return {result.id: result.status for result in report.runs[0].results}


def test_answers_of_several_models_wait_and_are_then_scored_in_code(casebook, server, bank, tmp_path, write):
    server.answers = answers("PE")
    models = ["--model", "openai/first", "--model", "openai/second", "--api-base", server.url]
    waiting = casebook("run", *models, "--repeat", 2, "--judge", "external", "--json", code=3)
    assert [(run["ungraded"], run["failed"]) for run in waiting.json["runs"]] == [(6, 0), (6, 0)]
    casebook("export", "--format", "judge-requests", "--out", "requests.jsonl")
    text = (tmp_path / "requests.jsonl").read_text()
    lines = [json.loads(line) for line in text.splitlines()]
    assert len({line["id"] for line in lines}) == 12 and all(
        list(line) == ["id", "messages"] for line in lines
    )
    assert not any(word in text for word in ("openai/", "FR", "PE"))

    write("verdicts.jsonl", replies_to(lines))
    runs = casebook("resume", "--verdicts", "verdicts.jsonl", "--judge-name", "Second", "--json").json["runs"]
    assert [(run["passed"], run["failed"], run["self_judged"]) for run in runs] == [
        (4, 2, False),
        (4, 2, True),
    ]
    assert runs[0]["judges"] == ["Second (external)"] and len(server.requests) == 12
    assert "judged by Second (external)" in score_table(bank, runs[0]["tab"])[0]
    casebook("verify")


def test_bad_replies_are_named_and_the_others_count(bench, start, requests, write, warnings, tmp_path):
    make_bank(tmp_path, [[f"c{n}", f"Question {n}?", "Names Paris", ""] for n in range(7)])
    start([(f"c{n}", "Paris") for n in range(7)])
    good, twice, differing, cut, both, chatty, missing = replies_to(requests())
    yes, no = ({"id": "I1", "present": present} for present in (True, False))
    lines = [good, twice, twice, differing, differing | {"reply": json.dumps({"rules": [no]})}]
    lines += [cut | {"reply": cut["reply"][:-20]}, both | {"reply": json.dumps({"rules": [yes, no]})}]
    lines += [chatty | {"reply": "Looks right."}, {"id": "J-000000000000", "reply": ""}, {"reply": "x"}]
    report = bench.resume(verdicts=write("v.jsonl", lines))
    assert (report.exit_code, report.runs[0].passed, report.runs[0].failed) == (3, 2, 0)
    for reply, words in [
        (twice, "counts once"),
        (differing, "replies that differ"),
        (cut, "unfinished"),
        (both, "both true and false"),
        (chatty, "no JSON object"),
        (missing, "No reply came"),
        ({"id": "J-000000000000"}, "no run of this bank"),
        ({"id": "Line 10"}, "not valid JSON"),
    ]:
        assert any(reply["id"] in warning and words in warning for warning in warnings), words
    assert "Looks right." in [fault.get("reply") for fault in journal(tmp_path, 1, "fault")]
    assert len(left := requests()) == 5
    assert bench.resume(verdicts=write("v.jsonl", replies_to(left))).runs[0].passed == 7


def test_quotes_are_checked_and_code_decides_its_own_rules(bench, start, requests, write, tmp_path):
    make_bank(tmp_path, [["a", "A?", "Names Paris\nliteral:capital", ""], ["b", "B?", "literal:yes", ""]])
    assert statuses(start([("a", "Paris"), ("b", "yes")])) == {"a": "ungraded", "b": "pass"}
    (request,) = requests()
    assert "literal" not in request["messages"][1]["content"]
    rules = [{"id": name, "present": True, "quote": "invented"} for name in ("I1", "I2")]
    verdicts = write("v.jsonl", [{"id": request["id"], "reply": json.dumps({"rules": rules, "score": 100})}])
    result = bench.resume(verdicts=verdicts).runs[0].results[0]
    assert (result.status, result.score, result.rules[0].unverified_quote) == ("fail", 50, True)


def test_a_verdict_for_another_run_or_a_changed_request_is_refused(bench, start, requests, write, bank):
    start()
    old = replies_to(requests())
    bench.resume(verdicts=write("old.jsonl", old), judge_name="One")
    edit(bank, "Cases", C3="Names Milan")
    assert bench.regrade().runs[0].judges == ["external"]
    with pytest.raises(CasebookError, match=f"belongs to run 1: {old[0]['id']}"):
        bench.resume(verdicts=write("old.jsonl", old))
    new = replies_to(requests())
    changed = new[0] | {"id": new[0]["id"][:-4] + "zzzz"}
    with pytest.raises(CasebookError, match=f"has changed.*{changed['id']}"):
        bench.resume(verdicts=write("new.jsonl", [changed]))
    report = bench.resume(verdicts=write("new.jsonl", new), judge_name="Two")
    assert report.runs[0].comparison.broke == ["IT"] and "judge" in report.runs[0].comparison.changed


def test_a_verdict_that_was_given_stands(bench, start, requests, write, warnings):
    start()
    replies = replies_to(requests())
    before = statuses(bench.resume(verdicts=write("v.jsonl", replies)))
    rules = [{"id": "I1", "present": True}, {"id": "N1", "present": False}]
    again = [each | {"reply": json.dumps({"rules": rules})} for each in replies]
    assert statuses(bench.resume(verdicts=write("v.jsonl", again))) == before
    assert before["PE"] == "fail" and "No longer open" in warnings[-1]


def test_the_judge_gets_what_a_called_one_gets(bench, server, requests, write, tmp_path):
    write("map.png", picture())
    make_bank(tmp_path, [[*ROWS[0], "Sure?", "map.png"]], [*HEADERS, "next_turns", "attachments"])
    server.answer = lambda request: "It is Paris."
    endpoints = {"api_base": server.url, "judge_api_base": server.url}
    bench.run(model="openai/m", judge=["openai/j", "external"], judge_calls="per-rule", **endpoints)
    exported, sent = requests(), [json.loads(each.raw)["messages"] for each in server.judged]
    assert len(sent) == 2 and sorted((each["messages"] for each in exported), key=str) == sorted(
        sent, key=str
    )
    assert "image_url" in str(exported) and "Sure?" in str(exported)
    bench.resume(verdicts=write("v.jsonl", replies_to(exported[:1])))
    assert requests() == exported[1:]
    assert bench.resume(verdicts=write("v.jsonl", replies_to(exported[1:]))).exit_code == 0
    assert len(server.judged) == 2


def test_jobs_that_cannot_wait_refuse_it(bench, server, requests, tmp_path):
    make_bank(tmp_path, [[*ROWS[0], "Paris"]], [*HEADERS, "expected"])
    with pytest.raises(CasebookError, match="cannot wait for an external judge"):
        bench.check(deep=True, judge="external")
    with pytest.raises(CasebookError, match="cannot wait for an external judge"):
        bench.royale(model=["openai/a", "openai/b"], api_base=server.url, judge="external")
    bench.run(model="openai/m", judge="openai/j", api_base=server.url, judge_api_base=server.url)
    with pytest.raises(CasebookError, match="Run 1 has no external judge"):
        requests()


def test_an_alias_that_was_called_external_is_still_called(bench, start, server, write):
    write("casebook.toml", f'[models.external]\nmodel = "openai/j"\napi_base = "{server.url}"\n')
    assert start().exit_code == 0 and len(server.judged) == 3
