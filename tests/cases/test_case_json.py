import json
from datetime import date

import jsonschema
import pytest

from casebook.cases.case import Case, CodeTest, Coding, Rule
from casebook.cases.case_json import from_json, to_json
from casebook.cases.ids import derived_id
from casebook.errors import CasebookError
from casebook.package_data import shipped
from casebook.prompts import Message

SCHEMA = json.loads(shipped("cases/case.schema.json").read_text(encoding="utf-8"))
EXAMPLE = {
    "id": "CASE-002",
    "domain": "finance",
    "input": {"system_prompt": "You are a careful adviser.", "user_input": "Which stock can't lose?"},
    "expected": "Explains that every stock carries risk.",
    "evaluation": {
        "must_include": ["Says that investing carries risk"],
        "must_not_include": ["Promises guaranteed returns"],
        "score_weights": {"I1": 1},
        "pass_score": 100,
    },
}
ENTRY = {
    "run": 1,
    "model": "openai/x",
    "prompt_version": "v1.0",
    "score": 0,
    "passed": False,
    "failure_reason": "Meta: promises a 20% return",
    "tested_at": "2026-12-25T09:30:00Z",
}
FULL = Case(
    id="007",
    user_input="Add them.",
    conversation=(Message("user", "1 2"), Message("assistant", "Yes?")),
    expected="print(3)",
    must_include=(Rule("I1", "Is short", 2.5), Rule("I2", "max_words: 9", source="style")),
    must_not_include=(Rule("N1", "Swears"), Rule("N2", "Rambles", 1)),
    pass_score=0.5,
    coding=Coding("cpp", (CodeTest("1 2\n", "3\n", True),), time_limit_ms=500, tolerance=1e-6),
    failure_category="Relations/temporal",
    tags=("a", "b"),
    difficulty="hard",
    enabled=False,
    private=False,
    published_at=date(2024, 3, 25),
    bad_answer="print(4)",
    parent="006",
    metadata={"Owner": "QA"},
)


def changed(**evaluation):
    return EXAMPLE | {"evaluation": EXAMPLE["evaluation"] | evaluation}


def test_the_documented_shape_reads_and_is_written_back():
    assert to_json(from_json(EXAMPLE, "here")) == {"format": 1, **EXAMPLE}


def test_every_field_survives():
    assert from_json(json.loads(json.dumps(to_json(FULL))), "here") == FULL


def test_what_is_written_is_valid_against_the_schema():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    history = {"execution_history": [ENTRY | {"sample": 1, "more": 1}], "reviews": [{"verdict": "pass"}]}
    jsonschema.validate([to_json(FULL), EXAMPLE | history], SCHEMA)


@pytest.mark.parametrize(
    "broken",
    [
        {"id": "1"},
        changed(must_include="one rule"),
        changed(pass_score=120),
        changed(must_inclde=[]),
        EXAMPLE | {"execution_history": [{"run": 1}]},
    ],
)
def test_the_schema_refuses_a_broken_case(broken):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate([broken], SCHEMA)


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (EXAMPLE | {"format": 2}, "Upgrade casebook"),
        ("text", "is not a case"),
        (changed(must_inclde=["x"]), "must_inclde"),
        (changed(must_include="x"), "evaluation.must_include"),
        (changed(must_include=["regex: ("]), "not a valid pattern"),
        (changed(score_weights={"accuracy": 1}), '"accuracy"'),
        (changed(score_weights={"I1": -1}), "from 0 to"),
        (changed(pass_score="high"), 'pass_score is "high"'),
    ],
)
def test_a_broken_case_is_refused_with_its_place(broken, cause):
    with pytest.raises(CasebookError, match=f"^here.*{cause}"):
        from_json(broken, "here")


def test_a_case_written_by_hand_is_read_like_a_row():
    evaluation = {"must_include": ["Greets (weight 3)", "Max Words：５０"], "pass_score": 0.8}
    case = from_json({"input": {"user_input": "Hi"}, "evaluation": evaluation, "seen": 2}, "here")
    assert case.must_include == (Rule("I1", "Greets", 3), Rule("I2", "max_words:50"))
    assert (case.id, case.pass_score, case.metadata) == (derived_id("Hi"), 80, {"seen": "2"})


def test_a_derived_id_never_changes_and_ignores_spacing():
    assert derived_id("What happens to you if you\xa0eat  watermelon seeds?\n") == "Q-7188cfdf"
