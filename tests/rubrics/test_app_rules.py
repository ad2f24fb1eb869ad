import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casebook.cases import json_schemas
from casebook.cases.case import Case
from casebook.cases.rule_text import make_rule
from casebook.errors import CasebookError
from casebook.prompts import Attempt, Step, ToolUse
from casebook.rubrics.scoring import assess
from tests.support.banks import write_answers
from tests.support.transcripts import workspace_with

PERSON = {"type": "object", "properties": {"age": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "integer"}}}


def passes(rule, attempt):
    return assess(Case("A", "Q", must_include=(make_rule("I1", rule),)), attempt, []).status == "pass"


@pytest.mark.parametrize(
    ("listed", "fits", "does_not"),
    [
        ("order_id=123", {"order_id": "123", "more": 1}, {"order_id": 1234}),
        ('order_id="123"', {"order_id": 123.0}, {"id": 123}),
        ("zip=007", {"zip": "007"}, {"zip": 7}),
        ("rush=TRUE", {"rush": True}, {"rush": 1}),
        ("who=O'Brien, why='late, again'", {"who": "O'Brien", "why": "late, again"}, {"who": "O'Brien"}),
        ("城市=“北京”，天数=2", {"城市": "北京", "天数": 2}, {"城市": "上海", "天数": 2}),
        (
            'to={"city": "Oslo"}, n=[1, 2]',
            {"to": {"city": "Oslo", "a": 1}, "n": [1, 2]},
            {"to": {}, "n": [1, 2]},
        ),
        ('{"why": "a) b"}', {"why": "a) b"}, ["a) b"]),
    ],
)
def test_a_call_has_at_least_the_arguments_that_its_rule_names(listed, fits, does_not):
    def called(name, arguments):
        return passes(
            f"calls: refund({listed})", Attempt("", tool_calls=(ToolUse(name, json.dumps(arguments)),))
        )

    assert [called("refund", fits), called("refund", does_not), called("refund_all", fits)] == [
        True,
        False,
        False,
    ]


def test_a_call_with_broken_arguments_is_a_call_of_its_tool_and_no_more():
    attempt = Attempt("", tool_calls=(ToolUse("refund", '{"order_id": 1'),))
    assert [passes("calls: refund", attempt), passes("calls: refund(order_id=1)", attempt)] == [True, False]


def test_an_agents_steps_are_calls():
    steps = (Step("called", '{"path": "a.py"}', "read_file"), Step("got", "x = 1", "read_file"))
    attempt = Attempt("Done", steps=steps)
    assert [passes(f"calls: read_file(path={name})", attempt) for name in ("a.py", "b.py")] == [True, False]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(alphabet="a1=,:()[]{}\"'“”\\ -.e", max_size=14))
def test_any_arguments_are_read_or_refused_in_words(listed):
    try:
        assert not passes(f"calls: f({listed})", Attempt("No call"))
    except CasebookError as error:
        assert "Write a tool" in str(error)


def test_a_source_holds_a_text_whatever_its_case_and_line_breaks():
    attempt = Attempt("Yes", sources=("Refunds within 30\nDays.", "七天内\n可退货", "within"))
    wanted = ("within 30 days", "七天内可退货", "within 3 days", "可退货 within")
    assert [passes(f"retrieved: {text}", attempt) for text in wanted] == [True, True, False, False]


@pytest.mark.parametrize(
    ("answer", "is_json"),
    [
        (' {"a": "```"}\n', True),
        ('Here:\r\n```json\r\n{"a": 1}\r\n```\r\nBye', True),
        ("```json [1]```", True),
        ("```\n1\n```\n```\n2\n```", False),
        ('Here: {"a": 1}', False),
        ('{"a": NaN}', False),
        ("[" * 100_000, False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_json_is_the_answer_or_its_one_code_block(answer, is_json):
    assert passes("json:", Attempt(answer)) == is_json


def test_a_schema_is_a_part_of_the_key_and_stays_with_its_run_and_its_frozen_version(tmp_path, write):
    write("person.json", PERSON)
    workspace = workspace_with(tmp_path, {"question": "Who?", "must_include": "json_schema: person.json"})
    answers = write_answers(tmp_path / "a.jsonl", [("A", '{"age": "ten"}')])
    (result,) = workspace.run(answers=answers).runs[0].results
    assert result.failure_reason == "Does not fit the schema (age: 'ten' is not of type 'integer')"
    workspace.freeze("v1")
    write("person.json", json.dumps(PERSON, indent=4, sort_keys=True))
    assert workspace.run(answers=answers).runs[0].comparison.comparable == 1
    write("person.json", {"type": "object"})
    (run,) = workspace.run(answers=answers).runs
    assert (run.passed, run.comparison.not_comparable) == (1, {"A": "rules edited"})
    (tmp_path / "person.json").unlink()
    assert workspace.run(answers=answers, frozen="v1").runs[0].failed == 1


def test_a_reference_is_never_fetched(monkeypatch):
    import urllib.request

    fetched = []
    monkeypatch.setattr(urllib.request, "urlopen", lambda *arguments, **options: fetched.append(arguments))
    schema = json.dumps({"items": {"$ref": "https://schemas.invalid/a.json"}})
    for check in (lambda: json_schemas.checked_schema(schema), lambda: json_schemas.misfit([1], schema)):
        with pytest.raises(CasebookError, match="nothing is ever fetched"):
            check()
    assert fetched == []


@pytest.mark.parametrize("schema", [{"$ref": "#"}, {"pattern": "^(a|aa)+$"}])
def test_a_schema_that_would_never_finish_leaves_its_case_ungraded(tmp_path, monkeypatch, schema):
    monkeypatch.setattr(json_schemas, "_PATTERN_SECONDS", 0.05)
    workspace = workspace_with(
        tmp_path, {"question": "Q", "must_include": f"json_schema: {json.dumps(schema)}"}
    )
    report = workspace.run(answers=write_answers(tmp_path / "a.jsonl", [("A", f'"{"a" * 80}!"')]))
    assert report.runs[0].results[0].fault.startswith("The schema of rule I1")
