import json
import subprocess
import sys

import jsonschema
import pytest

from casebook.cases.case_json import from_json
from casebook.cases.case_schema import bank_schema
from casebook.errors import CasebookError
from casebook.package_data import shipped
from tests.support.bank_loader import read_json

CASE = {"id": "A", "input": {"user_input": "Why?"}, "expected": "So."}
TEST = {"input": "1", "output": "2"}


def test_the_shipped_schema_is_the_one_that_the_models_generate():
    stored = json.loads(shipped("cases/case.schema.json").read_bytes())
    assert stored == bank_schema(), "Run: python -m casebook.cases.case_schema > cases/case.schema.json"


@pytest.mark.parametrize(
    "part",
    [
        {"coding": {"tests": [TEST | {"visble": True}] * 2}},
        {
            "input": {
                "user_input": "Why?",
                "conversation": [{"role": "user", "content": "Hi", "visble": True}],
            }
        },
        {"visble": True},
    ],
)
def test_a_stray_key_passes_loader_and_schema_and_one_warning_names_it(tmp_path, part):
    cases = [CASE | part, CASE | part | {"id": "B"}]
    jsonschema.validate(cases, bank_schema())
    bank = read_json(tmp_path, cases)
    [warning] = [each for each in bank.warnings if '"visble"' in each]
    assert warning.startswith("bank.json, case 1") and (bank.errors, len(bank.cases)) == ([], 2)


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (
            {"evaluation": {"must_inclde": ["x"]}},
            'evaluation has the unknown key "must_inclde". Use must_include',
        ),
        ({"evaluation": {"must_include": "x"}}, 'evaluation.must_include is "x". Write a list'),
        ({"evaluation": {"pass_score": True}}, "evaluation.pass_score is true. Write a number or text"),
        ({"coding": {"tests": [TEST, {"input": ""}]}}, "coding.tests[1].output is missing."),
        ({"coding": {"time_limit_ms": 0}}, "coding.time_limit_ms is 0. Write 1 or more."),
        ({"reviews": "none"}, 'reviews is "none". Write a list'),
    ],
)
def test_loader_and_schema_refuse_the_same_mistake(part, cause):
    assert not jsonschema.Draft202012Validator(bank_schema()).is_valid(CASE | part)
    with pytest.raises(CasebookError) as refusal:
        from_json(CASE | part, "here")
    [problem] = refusal.value.problems
    assert problem.startswith(f"here: {cause}")


def test_numbers_and_flags_in_quotes_give_the_same_case():
    plain = {"tests": [TEST | {"visible": True}], "time_limit_ms": 500, "tolerance": 0.0}
    quoted = {"tests": [TEST | {"visible": "true"}], "time_limit_ms": "500", "tolerance": "0"}
    first, second = (from_json(CASE | {"coding": coding}, "here") for coding in (plain, quoted))
    assert (first, first.key_hash) == (second, second.key_hash)


def test_a_run_writes_valid_case_json_without_importing_the_validators(tmp_path):
    (tmp_path / "bank.csv").write_text("id,question,must_include,old\nA,Why?,literal: So,So.\n")
    program = (
        "import sys, casebook; casebook.Workspace('bank.csv').run(answers_column='old');"
        "assert not {'pydantic', 'jsonschema'} & set(sys.modules)"
    )
    root = f"import sys; sys.path.insert(0, {str(shipped('cases').parent)!r});"
    subprocess.run([sys.executable, "-c", root + program], cwd=tmp_path, check=True)
    written = json.loads((tmp_path / "cases/bank.json").read_bytes())
    jsonschema.validate(written, bank_schema())
    assert [entry["passed"] for entry in written[0]["execution_history"]] == [True]
