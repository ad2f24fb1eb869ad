import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casebook.cases.case_json import to_json
from casebook.errors import CasebookError
from tests.support.bank_loader import read_csv, read_file, read_json, rows_of

CASE = {"id": "A", "input": {"user_input": "Why?"}, "expected": "So."}

TEXT = st.text(st.characters(exclude_categories=["Cs", "Cc"], include_characters="\n\t"), max_size=12)
LINE = st.text('ab 1,.-(是)"', max_size=8).map("Says {}".format)
RULE = st.tuples(
    st.sampled_from(["", "- ", "2. ", "- 1. ", "literal: "]),
    LINE,
    st.sampled_from(["", " (weight 2.5)", "(权重 1)"]),
).map("".join)
RULES = st.lists(RULE, max_size=3).map("\n".join)
ROW = st.fixed_dictionaries(
    {
        "question": TEXT.map("Q{}".format),
        "system": TEXT,
        "conversation": st.just("") | st.tuples(LINE, LINE).map("User: {0[0]}\n助手：{0[1]}".format),
        "expected": TEXT.map("E{}".format),
        "must_include": RULES,
        "must_not_include": RULES,
        "pass_score": st.sampled_from(["", "0", "0.5%", "1%", "0.07", "66,7", "1"]),
        "bloom": st.sampled_from(["", "Factual", "关系/时序"]),
        "domain": LINE,
        "tags": TEXT,
        "private": st.sampled_from(["", "yes", "否"]),
        "published_at": st.just("") | st.dates().map(str),
        "tests": st.sampled_from(["", "assert f(1)\nassert f(2)", '[{"input": " 1", "output": "\\n"}]']),
        "tolerance": st.sampled_from(["", "1e-6", "0"]),
        "bad_answer": TEXT,
        "Notes": TEXT,
        "metadata: prompt": TEXT,
    }
)


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(st.lists(ROW, min_size=1, max_size=3))
def test_any_clean_bank_survives_sheet_to_json_to_sheet(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("bank")
    sheet = read_csv(folder, list(rows[0]), *([row[header] for header in rows[0]] for row in rows))
    as_json = read_json(folder, [to_json(case) for case in sheet.cases])
    again = read_csv(folder, *rows_of(as_json.cases))
    assert sheet.errors + as_json.errors + again.errors == []
    assert sheet.cases == as_json.cases == again.cases


def test_history_that_a_bank_brings_is_kept(tmp_path):
    entry = {"run": 1, "model": "x", "prompt_version": None, "score": 100, "passed": True}
    entry |= {"failure_reason": None, "tested_at": "2026-12-25T09:30:00Z"}
    bank = read_json(tmp_path, [CASE | {"execution_history": [entry]}, CASE | {"id": "B"}])
    assert bank.imported_history == {"A": {"execution_history": [entry], "reviews": []}}


def test_every_broken_case_is_listed(tmp_path):
    broken = [
        CASE,
        7,
        CASE,
        CASE | {"id": "C", "coding": {}},
        CASE | {"evaluation": {"pass_score": float("nan")}},
    ]
    errors = read_json(tmp_path, broken).errors
    assert sorted(error[:17] for error in errors) == [f"bank.json, case {number}" for number in (2, 3, 4, 5)]


def test_rules_in_the_wrong_place_draw_a_warning(tmp_path):
    bank = read_json(tmp_path, [CASE | {"must_not_include": ["Lies"], "GPT4": "So."}])
    assert bank.column("gpt4") == {"A": "So."}
    assert len(bank.warnings) == 1 and '"must_not_include"' in bank.warnings[0]


def test_json_from_a_chat_window_is_read(tmp_path):
    path = tmp_path / "bank.json"
    path.write_text(f"```json\n{json.dumps(CASE | {'expected': 'So' + chr(0xD800), 'format': '1'})}\n```\n")
    assert read_file(path).cases[0].expected == "So\ufffd"


@pytest.mark.parametrize(
    ("text", "cause"),
    [('[\n{"id": 1,,}]', "line 2"), ('{"a": 1}', "casebook import"), ("[" * 100_000, "too deeply")],
    ids=["syntax", "foreign", "deep"],
)
def test_a_file_that_is_no_bank_is_refused(tmp_path, text, cause):
    (tmp_path / "bank.json").write_text(text)
    with pytest.raises(CasebookError, match=cause):
        read_file(tmp_path / "bank.json")


@pytest.mark.parametrize("shape", ["[%s]", '{"name": "x", "cases": [%s]}'])
def test_too_many_cases_are_refused_before_they_are_built(tmp_path, monkeypatch, shape):
    (tmp_path / "bank.json").write_text(shape % ",".join(["{}"] * 500_001))
    monkeypatch.delattr("casebook.bank.json_reader._decode")
    with pytest.raises(CasebookError, match="more than 500,000 cases"):
        read_file(tmp_path / "bank.json")


def test_braces_in_a_case_are_not_counted_as_cases(tmp_path):
    assert len(read_json(tmp_path, [CASE | {"expected": "{}" * 500_001}]).cases) == 1


def test_running_out_of_memory_is_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr("casebook.bank.json_reader.read_text", lambda _: bytes(2**62))
    with pytest.raises(CasebookError, match=r"bank\.json is too large for the memory"):
        read_json(tmp_path, [CASE])
