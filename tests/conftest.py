import pytest

from tests.support.banks import answers, make_bank
from tests.support.command import REPOSITORY, Casebook
from tests.support.model_server import ModelServer


@pytest.fixture
def casebook(tmp_path):
    return Casebook(tmp_path)


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def public_data():
    """Other people's workbooks, banks and labels, which are no part of the project."""
    folder = REPOSITORY.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"the public data is not at {folder}")
    return folder


@pytest.fixture
def bank(tmp_path, server):
    """`bank.xlsx` with three cases, which the server answers rightly, in a workspace that names it."""
    (tmp_path / "casebook.toml").write_text('bank = "bank.xlsx"\n')
    server.answers = answers()
    return make_bank(tmp_path)
