import pytest

from casebook.sandbox.backends import open_sandbox
from tests.repository.tasks import pack_own_pytest
from tests.support.sandboxes import require


@pytest.fixture(scope="session")
def bubblewrap(tmp_path_factory):
    require("bubblewrap")
    opened = open_sandbox("bubblewrap", root=tmp_path_factory.mktemp("workspace"))
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    pack_own_pytest(folder)
    return folder


@pytest.fixture
def offline_index(wheels, monkeypatch):
    """Requirements come from `wheels` alone, and are built into a cache that the tests share."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(wheels.parent / "cache"))
    monkeypatch.setenv("PIP_CONFIG_FILE", "/dev/null")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("UV_OFFLINE", "1")
    for name in ("PIP_FIND_LINKS", "UV_FIND_LINKS"):
        monkeypatch.setenv(name, str(wheels))
