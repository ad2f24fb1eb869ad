import pytest

from tests.modes.coding import make_coding_bank
from tests.support.sandboxes import require


@pytest.fixture
def coding_bank(tmp_path):
    """`bank.xlsx` with a programming problem, a repository task and a question in prose."""
    require("bubblewrap")
    return make_coding_bank(tmp_path)
