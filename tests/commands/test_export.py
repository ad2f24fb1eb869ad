"""Leaving for another tool, and coming back."""

import json

import pytest
import yaml

from casebook import Workspace
from casebook.bank.exporters.inspect import write_inspect
from casebook.bank.exporters.promptfoo import write_promptfoo
from casebook.cases.case import Case, Coding, Rule
from casebook.prompts import Message

CASES = [
    Case("plain", "首都是哪里？", expected="北京", domain="geo", tags=("a", "b,c")),
    Case(
        "ruled",
        "Which stock can't lose?",
        "Be careful.",
        (Message("user", "Hi {{name}}"), Message("assistant", "Hello")),
        must_include=(Rule("I1", "Names the risk", 3), Rule("I2", "literal: risk")),
        must_not_include=(Rule("N1", "Promises returns"), Rule("N2", "regex: (?i)sure thing")),
        pass_score=75,
    ),
    Case(
        "template",
        "What is {{ env.HOME }} or {% if %} {# x #}?",
        must_include=(Rule("I1", "literal: {{ x }}"),),
    ),
    Case("file", "file://hook.py", must_include=(Rule("I1", "literal: file://hook.py"),)),
]
UNFIT = [
    Case("code", "Add.", coding=Coding(asserts="assert f()")),
    Case("off", "Q", expected="A", enabled=False),
    Case("draft", "Q"),
]


@pytest.mark.parametrize(
    ("writer", "name"),
    [
        (write_promptfoo, "p.yaml"),
        (write_promptfoo, "p.json"),
        (write_inspect, "i.jsonl"),
        (write_inspect, "i.json"),
    ],
)
def test_cases_come_back_as_they_left(tmp_path, cases_of, writer, name):
    written, left_out = writer(CASES + UNFIT, tmp_path / name)
    assert written == len(CASES)
    assert [line.partition(":")[0] for line in left_out if "left out" in line] == ["code", "off", "draft"]
    Workspace(tmp_path / "bank.csv").import_cases(tmp_path / name)
    assert list(cases_of("bank.csv").values()) == CASES


def test_csv_says_what_it_cannot_hold(tmp_path, cases_of):
    assert any("weights" in line for line in write_promptfoo(CASES, tmp_path / "p.csv")[1])
    assert any("messages" in line for line in write_inspect(CASES, tmp_path / "i.csv")[1])
    Workspace(tmp_path / "bank.csv").import_cases(tmp_path / "p.csv")
    assert [case.question_hash for case in cases_of("bank.csv").values()] == [
        case.question_hash for case in CASES
    ]


def test_promptfoo_is_given_no_template_to_run_and_no_file_to_load(tmp_path):
    write_promptfoo(CASES, tmp_path / "p.yaml")
    for test in yaml.safe_load((tmp_path / "p.yaml").read_text())["tests"]:
        prompt = test["vars"]["prompt"]
        assert not any(opening in prompt for opening in ("{{", "{%", "{#"))
        assert not any(text.startswith("file://") for text in [prompt, *(a["value"] for a in test["assert"])])


def test_a_case_whose_rules_are_all_lost_is_not_exported_to_pass_unjudged(tmp_path):
    case = Case("han", "Q", must_include=(Rule("I1", r"regex: \p{Han}"),))
    written, left_out = write_promptfoo([case], tmp_path / "p.yaml")
    assert (written, len(left_out)) == (0, 2)
    assert yaml.safe_load((tmp_path / "p.yaml").read_text())["tests"] == []


def test_inspects_target_states_every_rule_and_its_input_none(casebook, write, tmp_path):
    write("bank.csv", "question,must_include,must_not_include\nSafe stock?,Names the risk,Promises returns\n")
    casebook("export", "bank.csv", "--format", "inspect", "--out", "set.jsonl")
    sample = json.loads((tmp_path / "set.jsonl").read_text())
    assert sample["input"] == "Safe stock?"
    assert sample["target"].splitlines() == [
        "The answer must do this: Names the risk",
        "The answer must not do this: Promises returns",
    ]
