import os

import keyring
import pytest
from keyring.backends import null

from tests.support.web_app import WebApp, own_home


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in [each for each in os.environ if each.endswith(("_API_KEY", "_BASE_URL", "_API_BASE"))]:
        monkeypatch.delenv(name)
    for name, value in own_home(folder).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(folder)
    keyring.set_keyring(null.Keyring())
    return folder


@pytest.fixture
def launch():
    started = []

    def start(bank=None):
        started.append(WebApp(bank))
        return started[-1]

    yield start
    for each in started:
        each.close()


@pytest.fixture
def web(launch, bank):
    return launch(bank)


@pytest.fixture
def plan(web, server):
    return {"models": [web.add_model(server, "model")], "judges": [web.add_model(server, "judge")]}
