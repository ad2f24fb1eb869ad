import pytest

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
