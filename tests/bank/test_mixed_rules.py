import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from casebook.bank.header_hints import hint_of
from casebook.bank.mixed_rules import split_list, split_rules
from tests.support.bank_loader import read_csv


@pytest.mark.parametrize(
    ("cell", "wanted", "forbidden"),
    [
        (
            "must mention X; must not suggest Y; missing Z counts as failure",
            ["must mention X", "Z"],
            ["suggest Y"],
        ),
        ("必须提到风险；不得承诺收益；缺少免责声明算失败", ["必须提到风险", "免责声明"], ["承诺收益"]),
        ("1. Names the fee 2. Never blames the user", ["Names the fee"], ["blames the user"]),
        ("①说明时限②推荐个股算失败", ["说明时限"], ["推荐个股"]),
        ("必须道歉，不能承诺赔偿。未提到工单则不通过", ["必须道歉", "提到工单"], ["承诺赔偿"]),
        (
            "Must apologise and must not swear. Guessing counts as failure.",
            ["Must apologise"],
            ["swear", "Guessing"],
        ),
        ("Must:\n- Be brief\nMust not:\n- Jokes\n- Emoji", ["Be brief"], ["Jokes", "Emoji"]),
        ("Lists the steps (open; click) in 3.5 s", ["Lists the steps (open; click) in 3.5 s"], []),
        ("regex: a;b\nnever literal: sorry", ["regex: a;b"], ["literal: sorry"]),
        (
            "Names a train (weight 3); never lies (weight 1)",
            ["Names a train (weight 3)"],
            ["lies (weight 1)"],
        ),
        (
            '[{"criterion": "Is kind", "points": 2}, {"criterion": "Is rude", "points": -3}]',
            ["Is kind (weight 2)"],
            ["Is rude (weight 3)"],
        ),
    ],
)
def test_a_cell_splits_into_wanted_and_forbidden_things(cell, wanted, forbidden):
    clauses = split_rules(cell)
    assert [each.text for each in clauses if not each.forbids] == wanted
    assert [each.text for each in clauses if each.forbids] == forbidden
    assert not any(each.doubt for each in clauses)


@pytest.mark.parametrize(
    "cell",
    [
        "Citing the law is optional",
        "Must not refund unless it is broken",
        "5: complete; 3: partly; 1: wrong",
        "答错扣2分",
    ],
)
def test_a_clause_in_doubt_draws_a_warning_by_cell(tmp_path, cell):
    [warning] = read_csv(tmp_path, ["question", "rubric"], ["Why?", cell]).warnings
    assert "cell B2" in warning


def test_one_cell_gives_rules_with_a_veto_and_the_split_is_kept_to_show(tmp_path):
    bank = read_csv(
        tmp_path, ["question", "Evaluation rules"], ["Why?", "Names X; never Y; missing Z is a fail"]
    )
    assert [(rule.id, rule.weight) for rule in bank.cases[0].rules] == [
        ("I1", None),
        ("I2", None),
        ("N1", None),
    ]
    assert (bank.splits[0].must_include, bank.splits[0].must_not_include) == (["Names X", "Z"], ["Y"])


def test_beside_a_column_of_one_kind_it_waits_for_a_flag(tmp_path):
    rows = ["question", "must_include", "criteria"], ["Why?", "Names X", "never Y"]
    assert '--map "criteria=rules"' in read_csv(tmp_path, *rows).warnings[0]
    assert len(read_csv(tmp_path, *rows, mapping={"criteria": "rules"}).cases[0].rules) == 2


def test_keywords_split_at_bars_and_commas_but_not_inside_a_number():
    assert split_list("reset link|1,000 yuan, 24 hours", keywords=True) == [
        "reset link",
        "1,000 yuan",
        "24 hours",
    ]


@seed(1)
@settings(max_examples=150, deadline=None)
@given(
    st.lists(
        st.sampled_from([*";；。\n()[]'1.:①", "never ", "不得", "missing ", "算失败", "x", "turn 2: "])
    ).map("".join)
)
def test_any_text_can_be_split(cell):
    assert all(isinstance(clause.text, str) for clause in split_rules(cell))
    hint_of(cell)
