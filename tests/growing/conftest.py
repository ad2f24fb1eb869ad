import json

import pytest

from casebook.context import Context
from tests.support.workbooks import make_workbook


@pytest.fixture
def bank(tmp_path):
    path = tmp_path / "bank.xlsx"
    rows = [
        ["id", "question", "expected", "domain"],
        ["CASE-008", "Which stock can't lose?", "Every stock carries risk.", "finance"],
        ["CASE-009", "What is 17 * 3?", "51", "maths"],
    ]
    make_workbook(path, {"Cases": rows})
    return path


@pytest.fixture
def cases_of(tmp_path):
    """Every case of a bank, drafts too, by id and in the bank's order."""

    def read(name):
        found = Context(tmp_path / name).read_bank()
        assert [error for error in found.errors if "nothing to run" not in error] == []
        cases = {case.id: case for case in found.cases + found.drafts}
        return {case_id: cases[case_id] for case_id in found.places}

    return read


@pytest.fixture
def write(tmp_path):
    """Save text or bytes, or else JSON; a list goes one item a line into a `.jsonl` file."""

    def save(name, content):
        if not isinstance(content, str | bytes):
            content = "\n".join(map(json.dumps, content if name.endswith(".jsonl") else [content]))
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
