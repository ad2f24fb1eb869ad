import pytest

from casebook import Workspace
from casebook.errors import CasebookError
from casebook.prompts import Turn
from casebook.rubrics.code_rules import decide
from casebook.rubrics.reasons import wording_for


@pytest.fixture
def imported(tmp_path, cases_of):
    def bring(source):
        added = Workspace(tmp_path / "bank.csv").import_cases(source)
        return list(cases_of("bank.csv").values()), "\n".join(added.left_out)

    return bring


def passes(case, answer):
    turns = [Turn("", answer)]
    return all(decide(rule, turns, wording_for(case)).present != rule.forbids for rule in case.rules)


@pytest.mark.parametrize(
    ("assertion", "good", "bad"),
    [
        ("Paris (FR)", "Paris (FR)\n", "It is Paris (FR)"),
        ("Note: a  b", "Note: a  b", "Note: a b"),
        ("equals:one\ntwo", "one\ntwo", "one two"),
        ("contains: 1,000", "fee 1,000", "fee 1000"),
        ("icontains: a.b", "A.B", "axb"),
        ("not-contains: AI", "human", "an AI"),
        ('contains-any: "a, b", c', "a, b", "a b"),
        ("icontains-all: a,b", "B A", "a"),
        ("not-contains-all: a,b", "a", "b\na"),
        ("not-icontains-any: a,b", "c", "B"),
        ("starts-with: Yes", "Yes, so", "So, Yes"),
        (r"regex: ^\d{3}$", "123", "1234"),
    ],
)
def test_an_assertion_decides_as_it_did_in_promptfoo(imported, write, assertion, good, bad):
    cell = assertion.replace('"', '""')
    (case,), _ = imported(write("tests.csv", f'question,__expected\nQ,"{cell}"\n'))
    assert passes(case, good) and not passes(case, bad)


def test_a_csv_keeps_rubrics_thresholds_and_metadata(imported, write):
    text = (
        "topic,__expected1,__expected2,__threshold,__description,__metadata:category,__metadata:tags[]\n"
        'tides,grade:Explains {{topic}},similar(0.8):The moon,0.5,Sea,science,"a,b\\,c"\n'
    )
    (case,), left_out = imported(write("tests.csv", text))
    assert [rule.text for rule in case.rules] == [
        "Explains tides",
        "Agrees with the expected answer: The moon",
    ]
    assert (case.pass_score, case.domain, case.tags) == (50, "science", ("a", "b,c"))
    assert case.metadata == {"description": "Sea"} and "this file has no prompt" in left_out


def test_a_csv_that_a_spreadsheet_saved_its_own_way_reads_the_same(imported, write):
    text = "Tests;March\nQuestion;__EXPECTED;__Threshold\nA?;contains: a;0,5\nB?;contains: b;high\n"
    cases, left_out = imported(write("tests.csv", text))
    assert [(case.rules[0].text, case.pass_score) for case in cases] == [
        ("literal: a", 50),
        ("literal: b", 100),
    ]
    assert "row 4: its threshold is not a number" in left_out


def test_a_configuration_gives_whole_prompts_with_defaults_files_and_scenarios(imported, write):
    write(
        "chat.json", [{"role": "system", "content": "Be {{tone}}."}, {"role": "user", "content": "{{ q }}"}]
    )
    write("more/a.csv", "q,__expected\nFrom CSV,factuality: Yes\n")
    write("long.txt", 'Say "no"\n')
    config = """
prompts: [file://chat.json, Another prompt]
assertionTemplates: {polite: {type: llm-rubric, value: Is polite, weight: 2}}
defaultTest:
  vars: {tone: brief}
  assert: [{$ref: '#/assertionTemplates/polite'}]
tests:
  - vars: {q: [007, no]}
  - vars: {q: file://long.txt, tone: kind}
    assert: [{type: assert-set, assert: [{type: not-llm-rubric, value: Apologises}]}]
  - file://more/*.csv
scenarios:
  - config: [{vars: {tone: rude}}]
    tests: [{vars: {q: 'So {{tone}}?'}}]
"""
    cases, left_out = imported(write("promptfooconfig.yaml", config))
    assert [(case.system_prompt, case.user_input) for case in cases] == [
        ("Be brief.", "007"),
        ("Be brief.", "no"),
        ("Be kind.", 'Say "no"'),
        ("Be brief.", "From CSV"),
        ("Be rude.", "So rude?"),
    ]
    assert [(rule.id, rule.text, rule.weight) for rule in cases[2].rules] == [
        ("I1", "Is polite", 2),
        ("N1", "Apologises", None),
    ]
    assert cases[3].expected == "Yes" and "only the first of its prompts" in left_out


def test_code_is_listed_and_never_run_and_no_file_outside_is_read(imported, write, tmp_path):
    script = f"open({str(tmp_path / 'ran')!r}, 'w')"
    write("suite/hook.py", script)
    write("private.txt", "PRIVATE")
    config = f"""
prompts: ['{{{{q}}}}']
tests:
  - vars: {{q: a}}
    assert: [{{type: python, value: "{script}"}}, {{type: contains, value: 'file://hook.py'}}]
  - vars: {{q: 'file://hook.py'}}
  - vars: {{q: 'file://../private.txt'}}
  - file://hook.py:make_tests
  - vars: {{q: b}}
    assert: [{{type: contains, value: '{{{{ range(9).join() }}}}'}}, {{type: latency, threshold: 5}}]
"""
    cases, left_out = imported(write("suite/config.yaml", config))
    assert [(case.user_input, case.gradable) for case in cases] == [("a", False), ("b", False)]
    for told in (
        "test 1: the assertion `python`",
        "test 2: left out",
        "outside the folder",
        "test 4",
        "`latency`",
    ):
        assert told in left_out
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tests: !!python/object/apply:os.getcwd []", "line 1 is not plain YAML"),
        ("tests:\n  - vars: {a: b\n", "line 3 is not plain YAML"),
        ("tests: &a [*a]", "repeat without end"),
        ("prompts: [file://make.py:prompt]\ntests: []", "is code"),
        ("- file://config.yaml", "refers to itself"),
        ("name: some other tool", "no case to import"),
    ],
)
def test_a_file_that_cannot_be_used_is_explained(imported, write, text, message):
    with pytest.raises(CasebookError, match=message):
        imported(write("config.yaml", text))
