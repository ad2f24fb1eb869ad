import pytest

from casebook.bank.row_writer import to_cells
from casebook.cases.case_json import to_json
from tests.support.bank_loader import read_csv, read_json

STYLE = """
domains = ["Support"]
tags = "polite"
must_include = ["Greets"]
must_not_include = ["Swears (weight 2)"]
"""
ROWS = [
    ["id", "question", "expected", "must_include", "domain", "tags"],
    ["A", "One?", "", "Helps", "support", ""],
    ["B", "Two?", "Yes", "", "", "Polite"],
    ["C", "Three?", "Yes", "", "maths", ""],
    ["D", "Four?", "", "", "support", ""],
]


def share(folder, text):
    (folder / "rubrics").mkdir(exist_ok=True)
    (folder / "rubrics/style.toml").write_text(text)


def test_a_set_applies_by_domain_or_tag_after_the_cases_own_rules(tmp_path):
    share(tmp_path, STYLE)
    bank = read_csv(tmp_path, *ROWS)
    shared = [("I1", None), ("I2", "style"), ("N1", "style")]
    assert [[(rule.id, rule.source) for rule in case.rules] for case in bank.cases] == [
        shared,
        shared,
        shared[:1],
    ]
    assert [case.id for case in bank.drafts] == ["D"]
    assert to_cells(bank.cases[0])["must_include"] == "Helps"


def test_editing_a_set_changes_the_keys_of_its_cases_only(tmp_path):
    share(tmp_path, STYLE)
    before = read_csv(tmp_path, *ROWS).cases
    share(tmp_path, STYLE.replace("Greets", "Thanks"))
    after = read_csv(tmp_path, *ROWS).cases
    assert [old.key_hash == new.key_hash for old, new in zip(before, after, strict=True)] == [
        False,
        False,
        True,
    ]
    assert read_json(tmp_path, [to_json(case) for case in before]).cases == after


def test_a_json_bank_has_its_shared_rules_once_with_or_without_the_set(tmp_path):
    share(tmp_path, STYLE)
    cases = read_csv(tmp_path, *ROWS).cases
    assert read_json(tmp_path, [to_json(case) for case in cases]).cases == cases
    (tmp_path / "rubrics/style.toml").unlink()
    assert read_json(tmp_path, [to_json(case) for case in cases]).cases == cases


def test_a_star_means_every_case(tmp_path):
    share(tmp_path, 'domains = ["*"]\nmust_not_include = ["Swears"]')
    assert [len(case.must_not_include) for case in read_csv(tmp_path, *ROWS).cases] == [1, 1, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tags = [“a”]", "straight quotes"),
        ('tags = ["a"]\nmust_inclde = []', "must_inclde"),
        ('must_include = ["Greets"]', "applies to no case"),
        ('tags = ["a"]\nmust_include = ["regex: ("]', "not a valid pattern"),
        ("format = 2", "Upgrade"),
    ],
)
def test_a_broken_set_is_an_error_that_names_its_file(tmp_path, text, cause):
    share(tmp_path, text)
    [error] = read_csv(tmp_path, *ROWS).errors
    assert error.startswith("rubrics/style.toml: ") and cause in error
