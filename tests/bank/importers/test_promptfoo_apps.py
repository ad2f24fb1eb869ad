import json
import tomllib

import yaml

from casebook import Workspace
from tests.support.model_server import Response
from tests.support.transcripts import TOOLS, workspace_with

CONFIG = """
prompts: ["Help: {{ query }}"]
providers:
  - id: https
    label: Support desk
    config:
      url: URL
      headers: {Authorization: Bearer sk-live-0123456789}
      body: {model: desk, messages: [{role: user, content: "{{prompt}}"}], tier: "{{tier}}",
             lang: "{{language}}", top: 3, zip: "10", user: null}
      transformResponse: json.data['the text'][0]
      maxRetries: 2
  - {id: "https://shop.invalid/chat", config: {body: "{{prompt}}", transformResponse: "json.a + json.b"}}
  - id: openai:gpt-4o
    config:
      tools: [{type: function, function: {name: refund, parameters: {type: object, minProperties: 1}}}]
tests:
  - vars: {query: Refund, tier: gold, language: fr, ticket: 007}
    assert:
      - {type: is-json, value: {type: object, additionalProperties: false, properties: {n: {minimum: 2}}}}
      - {type: not-is-json}
      - {type: tool-call-f1, value: [refund]}
      - {type: "trajectory:tool-args-match", value: {name: refund, args: {id: 7}}}
      - {type: llm-rubric, value: "retrieved: is a word it avoids"}
"""


def test_an_http_provider_becomes_an_app_that_gets_the_tests_variables(tmp_path, write, server, monkeypatch):
    source = write("promptfooconfig.yaml", CONFIG.replace("URL", server.url).partition("  - id: openai")[0])
    with source.open("a") as stream:
        stream.write("tests: [{vars: {query: Hi, tier: gold, language: fr}, assert: [{type: is-json}]}]")
    workspace = Workspace(tmp_path / "bank.xlsx")
    assert workspace.import_cases(source, dry_run=True).apps == ["support-desk"]
    assert not (tmp_path / "casebook.toml").exists()
    told = "\n".join(workspace.import_cases(source).left_out)
    assert all(each in told for each in ("SUPPORT_DESK_AUTHORIZATION", "maxRetries", "json.a + json.b"))
    assert "sk-live" not in told + (tmp_path / "casebook.toml").read_text()
    monkeypatch.setenv("SUPPORT_DESK_AUTHORIZATION", "sk-live-0123456789")
    server.answer = lambda request: Response(200, {"data": {"the text": ["[1]"]}})
    assert Workspace(tmp_path / "bank.xlsx").run(model="support-desk").runs[0].passed == 1
    (request,) = server.asked
    assert request.headers["Authorization"] == "Bearer sk-live-0123456789"
    assert request.body == {"model": "desk", "messages": [{"role": "user", "content": "Help: Hi"}]} | {
        "tier": "gold", "lang": "fr", "top": 3, "zip": "10", "user": None
    }  # fmt: skip
    again = Workspace(tmp_path / "bank.xlsx").import_cases(source)
    assert (again.added, again.apps) == ([], [])


def test_a_table_that_is_there_already_is_never_changed(tmp_path, write):
    write("casebook.toml", '[apps.support-desk]\npython = "a:b"\n')
    source = write("promptfooconfig.yaml", CONFIG.replace("URL", "https://desk.invalid"))
    added = Workspace(tmp_path / "bank.csv").import_cases(source)
    assert "has that name already" in added.left_out[-1]
    assert tomllib.loads((tmp_path / "casebook.toml").read_text()) == {
        "apps": {"support-desk": {"python": "a:b"}}
    }


def test_tools_json_assertions_and_unused_variables_are_carried(tmp_path, write, cases_of):
    source = write("promptfooconfig.yaml", CONFIG.replace("URL", "https://desk.invalid"))
    added = Workspace(tmp_path / "bank.csv").import_cases(source)
    (case,) = cases_of("bank.csv").values()
    assert [(tool.name, tool.parameters["minProperties"]) for tool in case.tools] == [("refund", 1)]
    assert [rule.kind for rule in case.rules] == ["json_schema", "calls", "calls", None, "json"]
    assert json.loads(case.rules[0].schema) == {
        "type": "object", "additionalProperties": False, "properties": {"n": {"minimum": 2}}
    }  # fmt: skip
    assert (case.rules[2].text, case.metadata["ticket"]) == ('calls: refund({"id": 7})', "007")
    assert any("no result for a call" in line for line in added.left_out)


def exporting(tmp_path):
    (tmp_path / "casebook.toml").write_text(
        '[apps.shop]\nurl = "https://shop.invalid/chat"\napi_key_env = "SHOP_KEY"\nanswer = "data.text"\n'
        'sources = "docs"\nbody = { q = "{{question}}", tier = "{{Price tier}}" }\n'
        '[apps.local]\npython = "a:b"\n'
    )
    return workspace_with(
        tmp_path,
        {"question": "Pay!", "tools": "refund", "must_include": "calls: refund(id=7)"},
        {
            "question": "Who?",
            "must_include": 'json_schema: {"type": "object"}\nretrieved: x',
            "bad_answer": "No",
        },
        {"question": "One?", "next_turns": "Two?", "expected": "2", "Price tier": "gold"},
        Tools=TOOLS,
    )


def test_an_export_to_promptfoo_carries_apps_tools_and_json_and_reads_back(tmp_path, cases_of):
    told = "\n".join(exporting(tmp_path).export("promptfoo", tmp_path / "out.yaml").left_out)
    lost = (
        "app local",
        "left out: sources",
        "A: its tools' results",
        "B: rule I2",
        "B: bad_answer",
        "C: left out",
    )
    assert [each for each in lost if each not in told] == []
    (provider,) = yaml.safe_load((tmp_path / "out.yaml").read_text())["providers"]
    assert provider["config"]["body"] == {"q": "{{question}}", "tier": "{{Price_tier}}"}
    assert provider["config"]["headers"]["Authorization"] == "Bearer {{env.SHOP_KEY}}"
    Workspace(tmp_path / "back.csv").import_cases(tmp_path / "out.yaml")
    before, after = cases_of("bank.xlsx"), cases_of("back.csv")
    assert [after[id].rules for id in "AB"] == [before["A"].rules, before["B"].rules[:1]]
    assert after["A"].tools[0].parameters == before["A"].tools[0].parameters


def test_an_export_to_inspect_names_what_it_leaves_out(tmp_path):
    told = "\n".join(exporting(tmp_path).export("inspect", tmp_path / "out.jsonl").left_out)
    assert all(each in told for each in ("A: left out", "B: rule I2", "B: bad_answer", "C: left out"))
    (sample,) = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert sample["target"] == 'The answer must be valid JSON that fits this JSON Schema: {"type":"object"}'


def test_a_choice_is_exported_for_the_grader_and_its_background_is_named(tmp_path):
    case = {
        "question": "Pick one.",
        "options": "A. Tea\nB. Milk",
        "expected": "B",
        "background": "It is white.",
    }
    (told,) = workspace_with(tmp_path, case).export("promptfoo", tmp_path / "out.yaml").left_out
    (test,) = yaml.safe_load((tmp_path / "out.yaml").read_text())["tests"]
    assert test["assert"] == [{"type": "llm-rubric", "value": "Chooses the right option, and no other: B"}]
    assert told.startswith("A: background was left out")
