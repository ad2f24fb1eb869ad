import pytest

from tests.support.transcripts import TOOLS, workspace_with


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("calls:", "nothing after its colon"),
        ("calls: refund(order_id=1", "not closed"),
        ("calls: refund(123)", "is not a name, an equals sign and a value"),
        ("calls: refund(a=1, a=2)", "gives a twice"),
        ('calls: refund(a="1)', "do not pair up"),
        ("retrieved: ", "nothing after its colon"),
        ("turn 0: Says no", "Count from turn 1"),
        ("turn 3: Says no", "A has 2 turns"),
        ("turn 2:", "nothing after its colon"),
        ("turn 1: turn 2: Says no", "names two turns"),
        ("turn 1: regex: (", "not a valid pattern"),
        ("json_schema: absent.json", "is not a file"),
        ("json_schema: ../outside.json", "outside the workspace"),
        ("json_schema: https://schemas.invalid/a.json", "is not fetched"),
        ("json_schema: {'type': 1}", "is not valid JSON"),
        ('json_schema: {"type": "text"}', "not a valid JSON Schema"),
        ('json_schema: {"$ref": "#/$defs/absent"}', "not in the schema itself"),
    ],
)
def test_check_names_a_malformed_rule_by_its_cell(tmp_path, rule, cause):
    case = {"question": "Q", "next_turns": "R", "must_include": "Fine", "must_include 2": rule}
    (problem,) = workspace_with(tmp_path, case).check().errors
    assert "tab Cases, cell E2" in problem and cause in problem


@pytest.mark.parametrize("rule", ["Calls: the customer by name", "JSON: has a key for the name"])
def test_a_sentence_that_starts_like_a_prefix_stays_with_the_judge(tmp_path, cases_of, rule):
    checked = workspace_with(tmp_path, {"question": "Q", "must_include": rule}).check()
    assert "will be judged by meaning" in checked.warnings[0]
    assert [(each.text, each.extended) for each in cases_of("bank.xlsx")["A"].rules] == [(rule, False)]


@pytest.mark.parametrize(
    ("row", "named", "problem"),
    [
        (
            ["pay", "", "", ""],
            "pey",
            'cell C2: tools is "pey". The Tools tab has no tool "pey". Did you mean "pay"?',
        ),
        (["pay now", "", "", ""], "refund", "tab Tools, cell A4: Providers refuse"),
        (["refund", "", "", "Again"], "refund", "tab Tools, cell A4: Give each tool a name of its own"),
        (["pay", "", "{oops", ""], "pay", "tab Tools, cell C4: The schema of the parameters is not valid"),
        (
            ["pay", "", '{"id": "string"}', ""],
            "pay",
            "cell C4: The parameters are not the schema of an object",
        ),
    ],
)
def test_check_names_a_malformed_tool_by_its_cell(tmp_path, row, named, problem):
    case = {"question": "Q", "tools": named, "expected": "A"}
    (found,) = workspace_with(tmp_path, case, Tools=[*TOOLS, row]).check().errors
    assert problem in found


def test_a_rule_about_a_tool_that_is_not_offered_draws_a_warning(tmp_path):
    case = {"question": "Q", "tools": "refund", "must_not_include": "calls: refnd"}
    (warning,) = workspace_with(tmp_path, case, Tools=TOOLS).check().warnings
    assert 'cell D2: rule N1 names the tool "refnd"' in warning


def test_a_tab_named_tools_may_still_hold_cases(tmp_path, cases_of):
    own = [["id", "question", "expected", "tools"], ["T", "Which saw?", "A hacksaw", "saw"]]
    workspace_with(tmp_path, {"question": "Q", "expected": "A"}, Tools=own)
    assert (cases_of("bank.xlsx")["T"].tools, cases_of("bank.xlsx")["T"].metadata) == ((), {"tools": "saw"})
