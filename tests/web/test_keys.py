"""A key that is entered in the page goes to one address, and nowhere else."""

import json
import sys

import keyring
import pytest
from keyring.backend import KeyringBackend

from casebook import Workspace
from tests.support.model_server import ModelServer, error

KEY = "sk-entered-0123456789"


class SystemStore(KeyringBackend):
    priority = 5
    viable = False  # so that keyring never picks it by itself

    def __init__(self):
        self.held, self.locked = {}, False

    def get_password(self, service, username):
        return self.held.get((service, username))

    def set_password(self, service, username, password):
        if self.locked:
            raise keyring.errors.KeyringLocked
        self.held[service, username] = password

    def delete_password(self, service, username):
        del self.held[service, username]


@pytest.fixture
def store():
    keyring.set_keyring(SystemStore())
    return keyring.get_keyring()


def keys_seen(server):
    return {{k.lower(): v for k, v in each.headers.items()}.get("authorization") for each in server.requests}


def add_settings(folder, text):
    with (folder / "casebook.toml").open("a") as settings:
        settings.write(text)


def test_a_key_reaches_its_address_and_no_file_or_reply(web, server, tmp_path, home):
    server.answer = lambda request: f"Paris, says {KEY}"
    name = web.add_model(server, "model", KEY)
    assert web.run(models=[name], judges=[name])["phase"] == "finished"
    assert keys_seen(server) == {f"Bearer {KEY}"}
    assert web.target(name)["keys"][0]["source"] == "given"
    web.get("answer", run=1, case="FR")
    web.post("key", 400, name=name, variable=1, key=KEY)
    files = [path.read_bytes() for root in (tmp_path, home) for path in root.rglob("*") if path.is_file()]
    assert not any(KEY in text for text in web.replies) and not any(KEY.encode() in data for data in files)


def test_testing_a_key_says_whether_it_works(web, server):
    name = web.add_model(server, "model", KEY)
    assert web.post("test", name=name)["ok"] and keys_seen(server) == {f"Bearer {KEY}"}
    server.answer = lambda request: error(401, f"Wrong key {KEY}")
    refused = web.post("test", name=name)
    assert not refused["ok"] and "refused the key" in refused["detail"] and KEY not in refused["detail"]


def test_a_typed_address_gets_neither_a_stored_key_nor_the_environment_s(web, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-from-the-environment")
    web.add_model(server, "model", KEY)
    with ModelServer() as other:
        name = web.post("models", provider="openai", model="model", address=other.url)["name"]
        assert web.target(name)["keys"][0]["source"] is None
        assert web.run(models=[name], judges=[name])["phase"] == "failed" and not other.requests
        keyless = web.add_model(other, "open")
        web.run(models=[keyless], judges=[keyless])
        assert keys_seen(other) == {None}


def test_a_key_does_not_follow_a_model_to_a_new_address(web, server, tmp_path):
    name, settings = web.add_model(server, "model", KEY), tmp_path / "casebook.toml"
    (need,) = web.target(name)["keys"]
    with ModelServer() as other:
        settings.write_text(settings.read_text().replace(server.url, other.url))
        assert not web.post("test", name=name)["ok"] and not other.requests
        web.post("key", 400, name=name, variable=need["variable"], address=need["address"], key=KEY)


def test_a_provider_s_model_is_listed_with_its_cost_before_any_key(web):
    name = web.post("models", provider="anthropic", model="claude-sonnet-4-5")["name"]
    need = {"variable": "ANTHROPIC_API_KEY", "address": "https://api.anthropic.com", "source": None}
    assert name == "anthropic/claude-sonnet-4-5" and web.target(name)["keys"] == [need]
    assert web.post("estimate", models=[name], judges=[name])["estimates"][0]["cost_usd"] > 0


def test_a_command_needs_consent_from_a_terminal_and_inherits_no_key(web, bank, server, tmp_path):
    seen = tmp_path / "seen.txt"
    program = f"import os; open({str(seen)!r}, 'w').write(str(os.environ)); print('Paris')"
    add_settings(tmp_path, f"[apps.own]\ncommand = {json.dumps([sys.executable, '-c', program])}\n")
    plan = {"models": ["own"], "judges": [web.add_model(server, "judge", KEY)]}
    assert "--allow-unconfined" in web.target("own")["problem"]
    assert web.run(**plan)["phase"] == "failed" and not seen.exists()
    Workspace(bank).run(model="own", judge="openai/j", judge_api_base=server.url, allow_unconfined=True)
    seen.unlink()
    assert web.run(**plan)["phase"] == "finished"
    assert "PATH" in seen.read_text() and KEY not in seen.read_text()


def test_an_app_takes_its_key_from_the_page_but_never_its_address(web, server, tmp_path, monkeypatch):
    monkeypatch.setenv("APP_PATH", "chat/completions")
    add_settings(
        tmp_path,
        f'[apps.own]\nurl = "{server.url}/{{{{env.APP_PATH}}}}"\nanswer = "choices[0].message.content"\n'
        'headers = { Authorization = "Bearer {{env.APP_KEY}}" }\n'
        'body = { model = "m", messages = "{{messages}}" }\n',
    )
    assert [need["variable"] for need in web.target("own")["keys"]] == ["APP_KEY"]
    web.enter_key("own", KEY)
    assert web.run(models=["own"], judges=[web.add_model(server, "judge")])["progress"]["passed"] == 3
    assert keys_seen(server) == {f"Bearer {KEY}", None}


def test_without_a_key_store_a_key_lasts_only_while_the_web_app_runs(launch, bank, server):
    first = launch(bank)
    name = first.add_model(server, "model", KEY)
    assert first.get("choices")["keys_last"] is False
    assert launch(bank).target(name)["keys"][0]["source"] is None


def test_a_key_store_keeps_a_key_until_it_is_forgotten(store, launch, bank, server):
    name = launch(bank).add_model(server, "model", KEY)
    later = launch(bank)
    assert list(store.held.values()) == [KEY] and later.target(name)["keys"][0]["source"] == "given"
    later.enter_key(name, None)
    assert not store.held and later.target(name)["keys"][0]["source"] is None
    store.locked = True
    assert later.enter_key(name, KEY) == {"lasts": False}
    assert later.target(name)["keys"][0]["source"] == "given"
