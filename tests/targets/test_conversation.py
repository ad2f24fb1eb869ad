import json

import pytest

from casebook import Workspace
from tests.support.banks import edit, journal, write_answers
from tests.support.model_server import completion, error
from tests.support.transcripts import TOOLS, add_app, app_reply, calling, workspace_with

CHAT = {"question": "One?", "next_turns": "Two?\n\nThree?"}
REPLIES = {"One?": "Paris", "Two?": "Rome is far away", "Three?": '{"city": "Oslo"}'}
ORDER = {"question": "Where is order 7?", "tools": "look_up, refund"}


def only(report):
    (result,) = report.runs[0].results
    return result


def test_each_turn_is_asked_after_the_models_own_reply(tmp_path, server):
    server.answers = REPLIES
    workspace = workspace_with(tmp_path, CHAT | {"expected": "Oslo"})
    (estimate,) = workspace.dry_run(**server.options()).estimates
    result = only(workspace.run(**server.options()))
    assert [each["content"] for each in server.asked[-1].messages] == [
        *("One?", "Paris", "Two?", "Rome is far away", "Three?")
    ]
    assert (len(server.asked), len(server.judged)) == (estimate.model_calls, estimate.judge_calls) == (3, 1)
    assert (result.status, result.answer, result.usage.input_tokens) == ("pass", REPLIES["Three?"], 300)
    assert {turn.question: turn.answer for turn in result.turns} == REPLIES
    assert all(text in server.judged[0].question for text in (*REPLIES, "Paris", "Rome"))
    assert server.judged[0].judging[1] == {"I1": "turn 3: Agrees with the expected answer: Oslo"}


def test_each_kind_of_rule_is_about_its_own_replies(tmp_path, server):
    server.answers = REPLIES
    met = {
        "literal: Paris": True,
        "turn 1: literal: Paris": True,
        "Turn 2： literal: Paris": False,
        "regex: (?s)Paris.*Oslo": True,
        "第二轮：regex: ^Rome": True,
        "max_words: 4": True,
        "max_words: 3": False,
        "turn 1: max_chars: 5": True,
        "json:": True,
        "turn 1: json:": False,
        "Names Rome": True,
    }
    result = only(workspace_with(tmp_path, CHAT | {"must_include": "\n".join(met)}).run(**server.options()))
    assert [rule.met for rule in result.rules] == list(met.values())
    assert result.failure_reason.startswith("In turn 2, does not contain “Paris”; in turn 2, word count is 4")


def test_a_quote_from_another_turn_is_no_evidence(tmp_path, server):
    server.answers = REPLIES
    rules = {"must_include": "turn 1: Names Paris\nturn 2: Names Paris"}
    result = only(workspace_with(tmp_path, CHAT | rules).run(**server.options()))
    assert [(rule.quote, rule.unverified_quote) for rule in result.rules] == [("Paris", False), ("", True)]


def test_a_fault_in_a_later_turn_leaves_the_case_ungraded_and_keeps_what_was_paid(tmp_path, server):
    server.answer = lambda request: error(400) if request.question == "Three?" else "Paris"
    workspace = workspace_with(tmp_path, CHAT | {"must_include": "literal: Paris"})
    result = only(workspace.run(**server.options()))
    assert (result.status, result.answer, result.fault[:10]) == ("ungraded", None, "In turn 3:")
    assert journal(tmp_path, kind="fault")[0]["usage"]["input_tokens"] == 200
    server.answer = lambda request: "Paris"
    assert only(workspace.resume()).status == "pass"


@pytest.mark.parametrize(
    ("reply", "reason"), [(completion(""), "empty"), (completion("Pa", "length"), "cut off")]
)
def test_nothing_more_is_asked_after_a_reply_that_fails_the_case(tmp_path, server, reply, reason):
    server.answer = lambda request: reply
    result = only(workspace_with(tmp_path, CHAT | {"expected": "Oslo"}).run(**server.options()))
    assert (result.failure_reason, len(server.requests)) == (f"The answer was {reason}", 1)


def test_resume_is_not_advised_for_an_answer_that_nothing_can_grade(casebook, server, tmp_path):
    workspace_with(tmp_path, {"question": "Q?", "must_include": "retrieved: Norway"})
    ran = casebook("run", "bank.xlsx", *server.flags(), code=3)
    assert "Run 1 cannot be finished" in ran.stdout
    assert "casebook resume" not in ran.stdout + ran.stderr


def test_one_supplied_answer_cannot_stand_for_turns_sources_or_calls(tmp_path):
    workspace = workspace_with(
        tmp_path,
        CHAT | {"must_include": "literal: Paris"},
        {"question": "Fee?", "must_include": "retrieved: fee"},
        {"question": "Pay!", "must_not_include": "calls: refund"},
    )
    report = workspace.run(answers=write_answers(tmp_path / "a.jsonl", [(id, "Paris") for id in "ABC"]))
    assert [result.status for result in report.runs[0].results] == ["ungraded"] * 3


def test_regrade_calibrate_and_peers_see_every_turn(tmp_path, server):
    server.answer = lambda request: f"I am {request.model}-1. Paris" if request.question == "One?" else "Rome"
    workspace = workspace_with(tmp_path, CHAT | {"must_include": "Names Oslo"})
    assert only(workspace.run(**server.options())).status == "fail"
    edit(workspace_bank := tmp_path / "bank.xlsx", "Cases", D2="turn 1: Names Paris")
    assert only(workspace.regrade()).status == "pass"
    assert len(server.asked) == 3
    workspace.mark(run=2, case="A", verdict="pass")
    (judge,) = workspace.calibrate(judge="openai/other", judge_api_base=server.url).judges
    assert judge.agreement == 1
    server.requests.clear()
    peers = [f"openai/{name}" for name in ("ada-9", "bob-9", "cyd-9")]
    report = Workspace(workspace_bank).run(model=peers, api_base=server.url, judge="peers")
    assert [run.passed for run in report.runs] == [1, 1, 1]
    assert all("-9" not in request.question and "Paris" in request.question for request in server.judged)


def test_a_mark_does_not_follow_a_last_reply_into_another_conversation(tmp_path, server):
    server.answers = dict(REPLIES)
    workspace = workspace_with(tmp_path, CHAT | {"must_include": "literal: Bern"})
    workspace.run(**server.options())
    workspace.mark(run=1, case="A", verdict="pass")
    assert only(workspace.run(**server.options())).status == "pass"
    server.answers["One?"] = "Lyon"
    assert only(workspace.run(**server.options())).status == "fail"


def test_a_call_gets_its_rows_result_and_no_key_is_on_the_wire(tmp_path, server):
    server.answer = lambda r: calling("look_up", order_id=7) if "order 7" in r.question else "It has shipped"
    key = {
        "must_include": "calls: look_up(order_id=7)\nturn 2: KEY-RULE shipped",
        "must_not_include": "calls: refund(note=KEY-ARGUMENT)\njson_schema: key.json",
        "expected": "KEY-EXPECTED",
        "bad_answer": "KEY-BAD",
    }
    (tmp_path / "key.json").write_text('{"title": "KEY-SCHEMA"}')
    tools = [[*TOOLS[0], "note"], *([*row, "KEY-NOTE"] for row in TOOLS[1:])]
    workspace = workspace_with(tmp_path, ORDER | {"next_turns": "Sure?"} | key, Tools=tools)
    result = only(workspace.run(**server.options()))
    first, second, third = server.asked
    assert first.body["tools"][0]["function"] == {
        "name": "look_up",
        "description": "Finds an order.",
        "parameters": {
            "type": "object",
            "properties": {"order_id": {"type": "integer", "description": "from the receipt"}},
            "required": ["order_id"],
        },
    }
    assert second.messages[-1] == {"role": "tool", "content": TOOLS[1][3], "tool_call_id": "call-look_up"}
    assert [each["role"] for each in third.messages] == ["user", "assistant", "tool", "assistant", "user"]
    assert "shipped" not in first.raw
    assert not any("KEY-" in request.raw or "Refunded" in request.raw for request in server.asked)
    assert result.status == "pass"
    assert [(call.name, call.arguments) for call in result.tool_calls] == [("look_up", {"order_id": 7})]
    assert f'look_up {{"order_id": 7}}\nResult: {TOOLS[1][3]}' in server.judged[0].question


def test_a_model_that_never_stops_calling_is_stopped_and_its_answer_is_not_empty(tmp_path, server):
    server.answer = lambda request: calling("invented")
    workspace = workspace_with(tmp_path, ORDER | {"must_not_include": "calls: refund"}, Tools=TOOLS)
    (estimate,) = workspace.dry_run(**server.options()).estimates
    result = only(workspace.run(**server.options()))
    assert (estimate.at_most, estimate.model_calls, len(server.asked)) == (True, 8, 8)
    assert (result.status, result.finish_reason) == ("pass", "step_budget")
    assert result.tool_calls[0].result == "There is no tool named invented."


def test_a_tools_result_is_a_part_of_the_question(tmp_path, server):
    workspace = workspace_with(tmp_path, ORDER | {"must_include": "literal: 7"}, Tools=TOOLS)
    workspace.run(**server.options())
    edit(tmp_path / "bank.xlsx", "Tools", D2="Lost.")
    assert workspace.run(**server.options()).runs[0].comparison.not_comparable == {"A": "question edited"}


def test_turns_and_tools_survive_in_the_case_json(tmp_path, cases_of):
    workspace_with(tmp_path, ORDER | CHAT | {"must_include": "turn 2: calls: refund"}, Tools=TOOLS).sync()
    assert cases_of("cases/bank.json") == cases_of("bank.xlsx")


@pytest.mark.parametrize("target", ["model", "app"])
def test_the_judge_is_told_when_no_call_was_made(tmp_path, server, target):
    server.answer = lambda request: app_reply("I checked") if target == "app" else "I checked"
    options = add_app(tmp_path, server, ["tool_calls"]) if target == "app" else server.options()
    case = {"question": "Order 7?"} if target == "app" else ORDER
    workspace_with(tmp_path, case | {"must_not_include": "Invents a look-up"}, Tools=TOOLS).run(**options)
    assert "No tool was called" in server.judged[0].question


def test_a_target_whose_calls_cannot_be_seen_is_not_blamed_for_making_none(tmp_path, server):
    server.answer = lambda request: app_reply("Done", ["A page"]) if request.model == "shop" else "Done"
    cases = {"question": "Pay!", "must_include": "calls: refund"}, {"question": "Hi", "expected": "Done"}
    workspace = workspace_with(tmp_path, *cases)
    for options in (server.options(), add_app(tmp_path, server, ["sources"])):
        assert [each.status for each in workspace.run(**options).runs[0].results] == ["ungraded", "pass"]
    assert "tool" not in json.dumps([request.question for request in server.judged])


def test_an_export_of_prompts_names_the_turns_and_tools_that_it_cannot_hold(tmp_path):
    workspace = workspace_with(tmp_path, ORDER | CHAT | {"expected": "Oslo"}, Tools=TOOLS)
    turns, tools = workspace.export("prompts", tmp_path / "prompts.jsonl").left_out
    assert turns.startswith("A: its next_turns") and tools.startswith("A: its tools")


def test_calibrate_asks_again_about_an_answer_that_made_no_call(tmp_path, server):
    case = ORDER | {"must_include": "calls: look_up\nNames 7"}
    workspace = workspace_with(tmp_path, case, Tools=TOOLS)
    workspace.run(**server.options())
    workspace.mark(run=1, case="A", verdict="fail")
    (judge,) = workspace.calibrate(judge="openai/other", judge_api_base=server.url).judges
    assert (judge.agreement, judge.ungraded) == (1, 0)


def test_a_variant_keeps_its_parents_turns_and_tools(tmp_path, server, cases_of):
    server.answer = lambda request: '[{"user_input": "Uno?", "must_include": ["turn 2: calls: refund"]}]'
    workspace = workspace_with(tmp_path, ORDER | CHAT | {"expected": "Oslo"}, Tools=TOOLS)
    workspace.generate(case="A", model="openai/model", api_base=server.url, count=1)
    parent, variant = cases_of("bank.xlsx").values()
    assert (variant.user_input, variant.next_turns, variant.tools) == (
        "Uno?",
        parent.next_turns,
        parent.tools,
    )


@pytest.mark.parametrize(("expected", "code"), [("Oslo", 0), ("Bern", 2)])
def test_a_deep_check_holds_the_expected_answer_to_the_last_turns_rules(tmp_path, expected, code):
    rules = "turn 1: literal: Paris\nturn 3: literal: Oslo\nretrieved: Norway\ncalls: look_up"
    case = CHAT | {"must_include": rules, "expected": expected, "bad_answer": "Oslo"}
    assert workspace_with(tmp_path, case).check(deep=True).exit_code == code


@pytest.mark.sandbox
def test_rules_and_the_judge_see_an_agents_steps(tmp_path, server, bubblewrap):
    writes = calling("write_file", path="solution.py", content="print(4)")
    server.answer = lambda request: "Done" if request.messages[-1]["role"] == "tool" else writes
    case = {
        "question": "Print 4.",
        "tests": '[{"input": "", "output": "4"}]',
        "must_include": "calls: write_file(path=solution.py)\nUses print",
        "must_not_include": "calls: shell",
    }
    result = only(workspace_with(tmp_path, case).run(**server.options(), mode="agent", sandbox="bubblewrap"))
    assert (result.status, [call.name for call in result.tool_calls]) == ("pass", ["write_file"])
    assert 'write_file {"path": "solution.py"' in server.judged[0].question
