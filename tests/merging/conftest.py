import pytest

from tests.support.team import Copy


@pytest.fixture
def ours(tmp_path, server):
    """A workspace with one run."""
    copy = Copy.new(tmp_path / "我们 ours", server)
    copy.run("PE")
    return copy


@pytest.fixture
def theirs(ours):
    return ours.clone("他们 theirs")
