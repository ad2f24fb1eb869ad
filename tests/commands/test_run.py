"""The main job: a bank in, a blinded and judged run out."""

import json
import time

import jsonschema
import openpyxl
import pytest

from tests.support.banks import (
    HEADERS,
    ROWS,
    answers,
    case_json,
    journal,
    make_bank,
    score_table,
    write_answers,
)
from tests.support.command import REPOSITORY
from tests.support.model_server import completion, verdict
from tests.support.workbooks import read_tab, tab_names, tab_of, undated


def test_a_run_grades_records_and_adds_a_tab(casebook, server, bank, tmp_path):
    server.answers = answers("IT")
    done = casebook("run", *server.flags(), "--json")

    run = done.run
    assert (run["run"], run["model"], run["mode"], undated(run["tab"])) == (
        1,
        "openai/model",
        "model",
        "Run 1 model",
    )
    assert (run["passed"], run["failed"], run["ungraded"]) == (2, 1, 0)
    assert run["pass_rate"] == pytest.approx(2 / 3)
    assert run["categories"] == {"Facts": 1, "Relations": 0, "Procedures": 0, "Meta": 0}
    assert run["cost_usd"] is None and run["comparison"] is None
    assert done.statuses == {"FR": "pass", "IT": "fail", "PE": "pass"}
    assert "Pass rate 67%" in done.stderr

    summary, rows = score_table(bank, "Run 1 model")
    assert "Pass rate 67%: 2 of 3 passed" in summary
    assert [(row["Case"], row["Result"]) for row in rows[:1]] == [("IT", "Fail")]
    assert "Missed: Names Rome" in rows[0]["Rules"] and "Avoided: Names Atlantis" in rows[0]["Rules"]
    assert "“Paris”" in next(row for row in rows if row["Case"] == "FR")["Rules"]
    sheet = tab_of(openpyxl.load_workbook(bank), "Run 1 model")
    assert sheet.freeze_panes and sheet.auto_filter.ref
    assert '"Pass,Fail,Bad case,Agree"' in [each.formula1 for each in sheet.data_validations.dataValidation]
    assert read_tab(bank, "Cases") == [HEADERS, *ROWS]

    cases = case_json(tmp_path)
    jsonschema.validate(list(cases.values()), json.loads((REPOSITORY / "cases/case.schema.json").read_text()))
    (entry,) = cases["IT"]["execution_history"]
    assert (entry["run"], entry["score"], entry["passed"]) == (1, 0, False)
    assert entry["failure_reason"].startswith("Facts: ")


def test_no_part_of_a_key_goes_over_the_wire_to_the_model(casebook, server, tmp_path):
    secret = [
        "expected",
        "must_include",
        "must_not_include",
        "bad_answer",
        "notes",
        "domain",
        "tags",
        "difficulty",
    ]
    headers = ["id", "question", "system_prompt", "conversation", *secret, "tests"]
    keys = [f"{column} MARKER" for column in secret]
    rows = [
        ["MARKER-1", "First?", "Be brief.", "User: Hello\nAssistant: Hi", *keys, ""],
        ["MARKER-2", "Write f.", "", "", *keys, "assert f() == 'MARKER'"],
        ["MARKER-3", "Echo.", "", "", *keys, '[{"input": "MARKER", "output": "MARKER"}]'],
    ]
    make_bank(tmp_path, rows, headers, Prompts=[["version", "system_prompt"], ["v1", "You are kind."]])
    server.answer = lambda request: "<think>hidden thought</think>Fine."
    flags = [*server.flags("openai/secret-name"), "--prompt-version", "v1"]
    casebook("run", "bank.xlsx", *flags, code=None)

    assert len(server.asked) == 3
    assert not any("MARKER" in request.raw + str(request.headers) for request in server.asked)
    first = next(request for request in server.asked if request.question == "First?")
    assert [(turn["role"], turn["content"]) for turn in first.messages] == [
        ("system", "You are kind.\n\nBe brief."),
        ("user", "Hello"),
        ("assistant", "Hi"),
        ("user", "First?"),
    ]
    assert set(first.body) == {"model", "messages"}
    assert server.judged
    assert not any(
        "secret-name" in request.raw or "hidden thought" in request.raw for request in server.judged
    )

    casebook("export", "bank.xlsx", "--format", "prompts", "--out", "prompts.jsonl", "--prompt-version", "v1")
    exported = [json.loads(line) for line in (tmp_path / "prompts.jsonl").read_text().splitlines()]
    assert sorted(json.dumps(each["messages"]) for each in exported) == sorted(
        json.dumps(r.messages) for r in server.asked
    )


def test_rules_never_go_to_the_endpoint_of_the_model(casebook, server, bank):
    done = casebook("run", *server.flags(judges=()), "--judge", "openai/judge", code=2)
    assert "OPENAI_API_KEY" in done.stderr
    assert server.requests == []


def test_the_trace_is_recorded_and_the_key_is_not(casebook, server, bank, tmp_path):
    (tmp_path / "casebook.toml").write_text(
        f'bank = "bank.xlsx"\n[run]\nmodel = "ours"\njudge = "ours"\ntemperature = 1.0\n'
        f'[models.ours]\nmodel = "openai/x"\napi_base = "{server.url}"\napi_key_env = "OUR_KEY"\n'
        "price = {input = 1.0, output = 10.0}\n"
    )
    server.answer = lambda request: "<think>I could say Atlantis. No.</think>Paris, Rome or Lima."
    done = casebook("run", "--temperature", "0.5", "--json", env={"OUR_KEY": "sk-very-secret"})

    assert server.asked[0].headers["Authorization"] == "Bearer sk-very-secret"
    assert server.asked[0].body["temperature"] == 0.5
    assert done.run["passed"] == 3 and done.run["self_judged"]
    assert "The judge is the model under test" in done.stderr
    assert done.run["cost_usd"] == pytest.approx(0.0009) == done.run["judge_cost_usd"]
    header, answer = journal(tmp_path)[0], journal(tmp_path, kind="answer")[0]
    assert header["bank_version"] and header["casebook_version"] and answer["prompt_hash"]
    assert answer["attempt"]["reasoning"] == "I could say Atlantis. No."
    assert answer["attempt"]["raw"].startswith("<think>") and answer["attempt"]["finish_reason"] == "stop"
    assert {"input_tokens", "output_tokens", "latency_ms", "cost_usd"} <= set(answer["attempt"]["usage"])
    assert not any(b"very-secret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert "very-secret" not in done.output


def test_several_models_run_side_by_side_within_one_bound(casebook, server, bank):
    server.answer = lambda request: time.sleep(0.03) or ("Paris" if request.model == "a" else "Rome, Lima")
    runs = casebook("run", *server.flags("openai/a", "openai/b"), "--concurrency", 2, "--json").json["runs"]
    assert [(run["run"], run["passed"], run["comparison"]) for run in runs] == [(1, 1, None), (2, 2, None)]
    assert tab_names(bank) == ["Cases", "Overview", "Run 1 a", "Run 2 b", "Compare 1-2"]
    assert server.most_in_flight <= 2


def test_three_repeats_are_three_calls_and_three_answers(casebook, server, bank):
    replies = iter(["Paris", "B", "C"])
    server.answer = lambda request: next(replies)
    run = casebook("run", *server.flags(), "--case", "FR", "--repeat", 3, "--json").run
    assert sorted(result["answer"] for result in run["results"]) == ["B", "C", "Paris"]
    assert (run["passed"], run["failed"], run["cases"]) == (1, 2, 1)
    assert sorted(row["Sample"] for row in score_table(bank, run["tab"])[1]) == [1, 2, 3]


def test_empty_and_cut_off_answers_fail_without_a_judge_or_a_category(casebook, server, tmp_path):
    make_bank(tmp_path, [[id, id, "", "Promises returns"] for id in ("null", "think", "empty")])
    server.answers = {"null": completion(None, "length"), "think": "<think>Let me", "empty": ""}
    done = casebook("run", "bank.xlsx", *server.flags(), "--json")
    assert [(r["status"], r["category"], r["cut_off"]) for r in done.run["results"]] == [
        ("fail", None, True),
        ("fail", None, True),
        ("fail", None, False),
    ]
    assert "--max-tokens" in done.stderr and not server.judged


def test_awkward_answers_stay_text_everywhere(casebook, server, tmp_path):
    texts = [
        "=1+1",
        "- point",
        "@x",
        "\x1b[31mred",
        "a\ufffeb",
        "a\ud800b",
        "https://x.example/" + "a" * 3000,
    ]
    texts += ["a\u2028b", "[red]x[/red]", "w" * 60_000]
    make_bank(tmp_path, [[f"c{n}", f"q{n}", "Names Paris", ""] for n in range(len(texts))])
    server.answers = {f"q{n}": text for n, text in enumerate(texts)}
    server.judge = lambda request: json.dumps(
        {"rules": [{"id": "I1", "reason": request.judging[0][:40], "quote": "", "present": False}]}
    )
    done = casebook("run", "bank.xlsx", *server.flags(), "--json")

    stored = [text.replace("\ud800", "\ufffd") for text in texts]
    assert [result["answer"] for result in done.run["results"]] == stored
    assert "\x1b" not in done.output + casebook("history", "bank.xlsx", "--case", "c3").output
    shown = [row["Answer"] for row in score_table(tmp_path / "bank.xlsx", "Run 1 model")[1]]
    assert shown[:-1] == stored[:-1]
    assert len(shown[-1]) <= 32_767 and shown[-1].strip("w")
    sheet = tab_of(openpyxl.load_workbook(tmp_path / "bank.xlsx"), "Run 1 model")
    assert not any(cell.data_type == "f" for row in sheet.iter_rows() for cell in row)
    casebook("export", "bank.xlsx", "--format", "csv", "--out", "results.csv")
    assert ",=1+1" not in (tmp_path / "results.csv").read_text()
    casebook("verify", "bank.xlsx")


def test_judges_that_disagree_leave_it_to_a_person(casebook, server, bank, tmp_path):
    server.judge = lambda request: verdict(
        {"I1": request.model == "yes" or "Paris" in request.raw, "N1": False}
    )
    done = casebook("run", *server.flags(judges=["openai/yes", "openai/no"]), "--json")
    assert done.statuses == {"FR": "pass", "IT": "undecided", "PE": "undecided"}
    assert (done.run["pass_rate"], done.run["undecided"]) == (1, 2)
    assert case_json(tmp_path)["IT"]["execution_history"] == []
    assert "you decide" in score_table(bank, "Run 1 model")[1][0]["Worth a look"]
    server.requests.clear()
    casebook("resume")
    assert server.requests == []


def test_per_rule_judging_makes_a_call_for_each_rule(casebook, server, bank):
    assert casebook("run", *server.flags(), "--judge-calls", "per-rule", "--json").run["passed"] == 3
    assert sorted(list(request.judging[1]) for request in server.judged) == [["I1"]] * 3 + [["N1"]] * 3


def test_ready_answers_are_graded_and_no_model_is_asked(casebook, server, bank, tmp_path):
    write_answers(tmp_path / "a.jsonl", [("FR", "Paris"), ("FR", "Lyon"), ("IT", "Rome")])
    done = casebook(
        "run", "--answers", "a.jsonl", "--model", "chat", *server.judge_flags("openai/j"), "--json"
    )
    assert (done.run["model"], done.run["pass_rate"], done.run["cost_usd"]) == ("chat", 0.75, None)
    assert [result["id"] for result in done.run["results"]] == ["FR", "FR", "IT"]
    assert "PE" in done.stderr and not server.asked


def test_a_column_of_answers_in_a_chinese_csv_gets_a_chinese_tab_beside_it(casebook, tmp_path):
    source = "编号,问题,必须包含,GPT4\n"
    source += "007,法国的首都？,literal:巴黎,巴黎。\n008,秘鲁的首都？,literal:利马,不知道\n"
    (tmp_path / "bank.csv").write_bytes(source.encode("gbk"))
    assert casebook("run", "bank.csv", "--answers-column", "GPT4", "--json").statuses == {
        "007": "pass",
        "008": "fail",
    }
    summary, rows = score_table(tmp_path / "bank.scores.xlsx", "Run 1 GPT4")
    assert "通过率 50%" in summary
    assert [(row["用例"], row["结果"]) for row in rows] == [("008", "不通过"), ("007", "通过")]
    assert (tmp_path / "bank.csv").read_bytes() == source.encode("gbk")


def test_a_chinese_tab_words_casebooks_own_rule_and_reasons_in_chinese(casebook, server, tmp_path):
    make_bank(tmp_path, [["a", "法国的首都？", "巴黎"]], ["编号", "问题", "参考答案"])
    server.answer = lambda request: ""
    casebook("run", "bank.xlsx", *server.flags())
    (row,) = score_table(tmp_path / "bank.xlsx", "Run 1 model")[1]
    assert (row["原因"], row["规则"]) == ("回答为空", "与参考答案一致：巴黎")


def test_a_flag_for_ready_answers_beats_the_settings_and_its_label_can_be_the_judge(casebook, server, bank):
    (bank.parent / "casebook.toml").write_text('[run]\nanswers_column = "GPT4"\n')
    path = write_answers(bank.parent / "a.jsonl", [("FR", "Paris")])
    done = casebook("run", bank, "--answers", path, "--model", "big", *server.judge_flags("big"), "--json")
    assert done.statuses == {"FR": "pass"} and done.run["self_judged"]


def test_a_dry_run_counts_calls_and_touches_nothing(casebook, server, bank, tmp_path):
    before = bank.read_bytes()
    flags = ["--model", "openai/gpt-4o-mini", *server.judge_flags("openai/j"), "--repeat", 2]
    (estimate,) = casebook("run", *flags, "--dry-run", "--json", env={"OPENAI_API_KEY": "k"}).json[
        "estimates"
    ]
    assert (estimate["model_calls"], estimate["judge_calls"], estimate["judge_cost_usd"]) == (6, 6, None)
    assert 0 < estimate["cost_usd"] < 0.01
    assert not server.requests and bank.read_bytes() == before and not (tmp_path / "runs").exists()


def test_filters_and_suites_choose_cases(casebook, tmp_path):
    headers = [
        "id",
        "question",
        "must_include",
        "domain",
        "tags",
        "enabled",
        "private",
        "published_at",
        "reply",
    ]
    today = time.strftime("%Y-%m-%d")
    rows = [
        ["a", "A?", "literal:x", "law", "hard", "", "yes", "2020-01-01", "x"],
        ["b", "B?", "literal:x", "Law", "", "", "", today, "x"],
        ["c", "C?", "literal:x", "maths", "hard", "", "", "", "x"],
        ["d", "D?", "literal:x", "law", "hard", "no", "", today, "x"],
    ]
    make_bank(tmp_path, rows, headers)
    (tmp_path / "casebook.toml").write_text(
        '[suites.easy]\nwithout_tag = "hard"\n[models.reply]\ncutoff = 2019-06-01\n'
    )
    for flags, ids in {
        "--domain law": "ab",
        "--domain law --tag hard": "a",
        "--suite easy": "b",
        "--suite fresh-30d": "b",
        "--suite post-cutoff": "ab",
        "--suite private": "a",
        "--limit 2": "ab",
    }.items():
        done = casebook("run", "bank.xlsx", "--answers-column", "reply", "--no-tab", "--json", *flags.split())
        assert "".join(done.statuses) == ids, flags
    assert tab_names(tmp_path / "bank.xlsx") == ["Cases"]


def test_synthetic_cases_are_counted_apart(casebook, tmp_path):
    rows = [["a", "A?", "literal:x", "", "x"], ["b", "B?", "literal:x", "synthetic", "y"]]
    make_bank(tmp_path, rows, ["id", "question", "must_include", "tags", "reply"])
    run = casebook("run", "bank.xlsx", "--answers-column", "reply", "--json").run
    assert (run["pass_rate"], run["synthetic"]["failed"]) == (1, 1)
