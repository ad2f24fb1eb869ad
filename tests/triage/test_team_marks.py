"""Agree, a team's own categories, and the warnings and hints round marks and gates."""

import pytest

from casebook import CasebookError, Workspace
from casebook.reports.hints import finishing_commands, with_bank
from tests.support.banks import make_bank, mark, score_table

HEADERS = ["id", "question", "must_include", "metadata: a", "metadata: b"]
ROWS = [
    ["FR", "France?", "literal: Paris", "Paris", "Lyon"],
    ["PE", "Peru?", "literal: Lima", "Quito", "Quito"],
]


@pytest.fixture
def team(tmp_path):
    (tmp_path / "casebook.toml").write_text('[categories]\n"Retrieval miss" = "Meta"\n')
    bank, warnings = make_bank(tmp_path, ROWS, HEADERS), []
    bench = Workspace(bank, on_warning=warnings.append)
    bench.run(answers_column="a")
    return bank, bench, warnings


def test_agree_confirms_the_graders_and_unread_marks_are_warned_of(team):
    bank, bench, warnings = team
    mark(bank, "Run 1 a", "FR", verdict="Agree")
    mark(bank, "Run 1 a", "PE", verdict="同意")
    bench.report()
    bench.compare(min_pass_rate=0.1)
    assert ["leave out 2 marks" in warning for warning in warnings] == [True, True]
    assert {each.id: each.verdict for each in bench.triage().marks} == {"FR": "pass", "PE": "fail"}
    bench.report()
    assert len(warnings) == 2


@pytest.mark.parametrize("word", ["对", "正确"])
def test_right_is_ambiguous_only_on_a_failed_row(team, word):
    bank, bench, _ = team
    for case in ("FR", "PE"):
        mark(bank, "Run 1 a", case, verdict=word)
    triaged = bench.triage()
    assert [each.id for each in triaged.marks] == ["FR"] and "ambiguous" in triaged.problems[0]


def test_a_teams_category_counts_under_its_bloom_category(team):
    bank, bench, _ = team
    bench.mark(case="PE", category="retrieval MISS")
    run = bench.run(answers_column="a").runs[0]
    assert run.categories["Meta"] == 1 and "Retrieval miss 1" in score_table(bank, run.tab)[0]
    with pytest.raises(CasebookError, match="Meta or Retrieval miss"):
        bench.mark(case="PE", category="Typo")


def test_a_gate_that_a_new_column_disarms_says_how_to_arm_it(team):
    _, bench, _ = team
    done = bench.run(answers_column="b", fail_on_regression=True)
    assert done.exit_code == 0 and 'give --model "a" every time' in done.runs[0].warnings[-1]
    compared = bench.compare(1, 2, fail_on_regression=True)
    assert (compared.exit_code, compared.difference, compared.flips[0].question) == (1, -0.5, "France?")
    assert bench.run(answers_column="b", model="a", fail_on_regression=True).exit_code == 1


def test_a_hint_names_the_bank_and_the_command_that_can_help():
    assert finishing_commands(2, ["Mend that, then run `casebook regrade`."]) == ["casebook regrade --run 2"]
    assert with_bank(finishing_commands(2, ["Timed out."])[0], "b.xlsx") == "casebook resume b.xlsx --run 2"
