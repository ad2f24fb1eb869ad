import pytest

from tests.support.app_server import AppServer, AppWorkspace


@pytest.fixture(autouse=True)
def own_machine(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    monkeypatch.setenv("CASEBOOK_RETRY_SECONDS", "0.001")


@pytest.fixture
def app():
    with AppServer() as running:
        yield running


@pytest.fixture
def shop(tmp_path):
    return AppWorkspace(tmp_path)


@pytest.fixture
def table(app):
    return {"url": f"{app.url}/chat", "body": {"query": "{{question}}"}, "answer": "answer"}
