"""Another workspace's bank, with what its rules and its apps need."""

import csv

import pytest

from casebook import Workspace

SCHEMA = '{"type": "object",\n "required": ["status"]}'


@pytest.fixture
def here(tmp_path):
    (tmp_path / "here").mkdir()
    return tmp_path / "here"


def imported(here, rows, schema="schemas/order.json", **options):
    there = here.with_name("there")
    (there / schema).parent.mkdir(parents=True, exist_ok=True)
    (there / schema).write_text(SCHEMA)
    (there / "old.csv").write_text(rows)
    workspace = Workspace(here / "new.csv")
    return workspace, workspace.import_cases(there / "old.csv", **options)


def test_a_schemas_file_comes_with_its_rule(here):
    rows = "question,must_include\nStatus?,json_schema: schemas/order.json"
    imported(here, rows, dry_run=True)
    assert not (here / "schemas").exists()
    workspace, _ = imported(here, rows)
    assert (here / "schemas/order.json").read_text() == SCHEMA
    assert workspace.check().errors == []


@pytest.mark.parametrize("name", ["order.json", ".vscode/settings.json", "conftest.py", "cases/new.json"])
def test_a_schema_goes_into_its_rule_where_its_file_would_do_harm(here, name):
    (here / "order.json").write_text("{}")
    workspace, added = imported(here, f"question,must_include\nStatus?,turn 1: json_schema: {name}", name)
    assert added.rows[0]["must_include"] == 'turn 1: json_schema: {"required":["status"],"type":"object"}'
    assert not (here / name).exists() or (here / name).read_text() == "{}"
    assert workspace.check().errors == []


def test_a_column_that_one_question_names_is_kept_for_every_row(here):
    imported(here, "question,Tier,expected\nI am {{Tier}}.,gold,Yes\nAnd me?,basic,No")
    with (here / "new.csv").open(encoding="utf-8-sig") as rows:
        assert [row["Tier"] for row in csv.DictReader(rows)] == ["gold", "basic"]
