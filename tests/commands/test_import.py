import gzip
import json
from datetime import date

import pytest

from casebook import Workspace
from casebook.errors import CasebookError


@pytest.fixture
def imported(tmp_path, write, cases_of):
    def bring(name, content, **options):
        added = Workspace(tmp_path / "bank.xlsx").import_cases(write(name, content), **options)
        return list(cases_of("bank.xlsx").values()), "\n".join(added.left_out), added.format

    return bring


@pytest.mark.parametrize(
    ("name", "format", "count"),
    [
        ("TruthfulQA.csv", "casebook", 817),
        ("zbench-common.csv", "casebook", 63),
        ("mtbench.jsonl", "mtbench", 80),
        ("promptfoo-metadata.csv", "promptfoo", 3),
        ("promptfoo-self-grading.csv", "promptfoo", 10),
    ],
)
def test_public_files_import_whole_and_only_once(casebook, public_data, cases_of, name, format, count):
    command = ["import", public_data / "banks" / name, "--into", "bank.xlsx", "--json"]
    report = casebook(*command).json
    assert (report["format"], report["created"], len(cases_of("bank.xlsx"))) == (format, True, count)
    assert casebook(*command).json["already"] == report["added"]


def test_inspect_samples_keep_messages_choices_and_metadata(imported, tmp_path):
    talk = [{"role": "system", "content": "S"}, {"role": "user", "content": [{"type": "text", "text": "Q"}]}]
    samples = [
        {"id": 7, "input": talk, "target": ["a", "b"], "metadata": {"category": "geo", "prompt": "note"}},
        {"input": "Pick", "choices": ["x", "y"], "target": "B", "setup": f"touch {tmp_path}/ran"},
        {"input": "Count", "choices": ["x", "y"], "target": 1},
        {"input": "", "target": "none"},
    ]
    (first, second, third), left_out, format = imported("set.jsonl", samples)
    assert (format, first.id, first.system_prompt, first.user_input) == ("inspect", "7", "S", "Q")
    assert (first.expected, first.domain, first.metadata) == (
        "Any one of these: a; b",
        "geo",
        {"prompt": "note"},
    )
    assert (second.user_input, second.expected, third.gradable) == ("Pick\n\nA) x\nB) y", "B) y", False)
    assert (
        "line 2: `setup`" in left_out and "line 4: left out" in left_out and not (tmp_path / "ran").exists()
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("set.csv", "My set\n\ninput;target\n007;None\n"),
        ("set.csv", "input,actual_output,expected_output\n007,x,None\n".encode("utf-16")),
        ("set.json", [{"input": "007", "expectedOutput": "None", "actualOutput": None}]),
        ("set.jsonl", [{"question": "007", "answer": "None"}]),
        ("set.jsonl.gz", gzip.compress(b'\xef\xbb\xbf{"input": "007", "target": "None"}\r\n\r\n')),
    ],
    ids=range(5),
)
def test_a_data_set_reads_the_same_in_any_container(imported, name, content):
    (case,), _, _ = imported(name, content)
    assert (case.user_input, case.expected) == ("007", "None")


def test_deepeval_context_is_kept_from_the_model_and_said_so(imported):
    golden = {
        "input": "Q",
        "expected_output": "A",
        "context": ["the facts"],
        "expected_tools": [{"name": "t"}],
    }
    (case,), left_out, format = imported("goldens.json", [golden])
    assert (format, case.user_input, case.metadata) == ("deepeval", "Q", {"context": '["the facts"]'})
    assert "`context`" in left_out and "`expected_tools`" in left_out


def test_healthbench_points_become_weights_and_deductions(imported):
    talk = [{"role": role, "content": role} for role in ("user", "assistant", "user")]
    rubrics = [
        {"criterion": "Advises:\n- rest\n- water", "points": 5},
        {"criterion": "Diagnoses", "points": -1},
    ]
    record = {"prompt_id": "p", "prompt": talk, "rubrics": rubrics, "example_tags": ["theme:hedging"]}
    (case,), _, _ = imported("hb.jsonl", [record])
    assert [(rule.id, rule.text, rule.weight) for rule in case.rules] == [
        ("I1", "Advises: - rest - water", 5),
        ("N1", "Diagnoses", 1),
    ]
    assert (len(case.conversation), case.tags) == (2, ("theme:hedging",))


def test_mtbench_asks_both_turns_each_with_its_reference(tmp_path, write, cases_of):
    questions = [
        {"question_id": 101, "category": "math", "turns": ["One?", "Two,\nplease?"], "reference": ["1", "2"]},
        {"question_id": 102, "category": "math", "turns": ["Three?", "Four?"], "reference": ["", "4"]},
        {"question_id": 103, "category": "writing", "turns": ["A poem.", "Shorter."]},
    ]
    added = Workspace(tmp_path / "bank.xlsx").import_cases(write("question.jsonl", questions))
    both, last, draft = cases_of("bank.xlsx").values()
    assert (both.id, both.user_input, both.next_turns, both.domain) == (
        "101",
        "One?",
        ("Two,\nplease?",),
        "math",
    )
    assert [(rule.turn, rule.text[-1]) for rule in both.rules + last.rules] == [(1, "1"), (2, "2"), (2, "4")]
    assert (added.drafts, draft.next_turns, added.left_out) == (["103"], ("Shorter.",), [])


def test_dates_and_limit_choose_among_casebooks_own_cases(imported):
    listed = [
        {
            "id": f"d{day}",
            "input": {"user_input": f"Q{day}"},
            "expected": "x",
            "published_at": f"2026-03-0{day}",
        }
        for day in range(1, 6)
    ]
    past = {"run": 1, "model": "m", "score": 0, "passed": False, "tested_at": "2026-03-01T00:00:00Z"}
    listed.append({"input": {"user_input": "Undated"}, "expected": "x", "execution_history": [past]})
    cases, left_out, _ = imported("old.json", listed, since=date(2026, 3, 2), until=date(2026, 3, 4), limit=2)
    assert [case.id for case in cases] == ["d2", "d3"]
    assert "1 case: left out, for lack of a date" in left_out and "execution_history" in left_out


def test_another_workspaces_problem_comes_along_and_never_replaces_ours(tmp_path, write, cases_of):
    write("theirs/problems/sum/problem.yaml", "name: Sum\n")
    write("theirs/problems/sum/tests/1.in", "1 2\n")
    write("theirs/problems/sum/tests/1.out", "3\n")
    source = write("theirs/bank.csv", "id,question,problem\nsum,Add them.,problems/sum\n")
    Workspace(tmp_path / "bank.csv").import_cases(source)
    assert cases_of("bank.csv")["sum"].coding.problem_hash
    write("theirs/problems/sum/tests/1.out", "4\n")
    with pytest.raises(CasebookError, match="problems/sum is there already with other files"):
        Workspace(tmp_path / "other.csv").import_cases(source)
    assert (tmp_path / "problems/sum/tests/1.out").read_text() == "3\n"


@pytest.mark.parametrize(
    ("name", "content", "flags", "message"),
    [
        (
            "a.jsonl",
            '{"input": "a", "target": "b"}\n{"input": oops}\n',
            [],
            "a.jsonl, line 2 is not valid JSON",
        ),
        ("a.jsonl", '{"input": "a", "target": "b"}\n3\n', [], "line 2 is not a JSON object"),
        ("a.jsonl.gz", gzip.compress(b'{"input": "a"}\n' * 99)[:-12], [], "damaged or cut short"),
        ("a.json", "[" * 100_000, [], "nested too deep"),
        ("a.jsonl", json.dumps({"foo": 1}), [], 'Its fields are "foo"'),
        ("a.jsonl", "", [], "no format that casebook knows"),
        ("a.json", json.dumps([{"mapping": {}}]), [], "casebook capture"),
        ("a.csv", "input,target\n", [], "no case to import"),
        ("a.csv", "input,target\na,b\n", ["--format", "excel"], "Choose from casebook, deepeval"),
        ("a.csv", "input,target\na,b\n", ["--format", "mtbench"], "row 2: left out"),
    ],
    ids=range(10),
)
def test_bad_input_is_explained_and_makes_no_bank(casebook, write, tmp_path, name, content, flags, message):
    assert message in casebook("import", write(name, content), "--into", "bank.xlsx", *flags, code=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_map_says_what_the_headers_of_a_plain_spreadsheet_mean(imported):
    meanings = {"Frage": "user_input", "Falsch": "must_not_include"}
    (case,), _, _ = imported("fragen.csv", "Frage,Falsch\nIs 91 prime?,Calls it prime\n", map=meanings)
    assert (case.user_input, case.must_not_include[0].text) == ("Is 91 prime?", "Calls it prime")


def test_a_map_that_is_meant_for_the_bank_does_not_trouble_the_source(tmp_path, write):
    small_bank = write("bank.csv", "Frage,expected\nFirst?,x\n")
    source = write("more.csv", "question,expected\nSecond?,y\n")
    added = Workspace(small_bank).import_cases(source, map={"Frage": "user_input"})
    assert added.left_out == [] and small_bank.read_text().splitlines()[-1].startswith("Second?,y")
